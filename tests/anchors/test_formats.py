"""Lines, hashes, versions and the spelling of anchors."""

import pytest

from lsp_server import HashlineError, line_hash
from lsp_server.anchors.anchor import parse_range, parse_version
from lsp_server.anchors.text import Text, line_hashes


@pytest.mark.parametrize(
    ("line", "digits"),
    [
        ("", "d05"),  # xxh32's published value for no input is 02cc5d05.
        ("a", "456"),  # 550d7456
        ("abc", "3ff"),  # 32d153ff
        ("}", "b18"),
        ("x = 1", "207"),
        ("x = 1 ", "89f"),
        ("\u00e9", "927"),
        ("e\u0301", "04b"),
        ("\U0001f600 = 1", "560"),
    ],
)
def test_a_hash_is_the_low_twelve_bits_of_xxh32(line, digits):
    assert line_hash(line) == digits
    assert line_hashes([line, "a"]) == [digits, "456"]


@pytest.mark.parametrize(
    ("raw", "lines"),
    [
        ("", [""]),
        ("\ufeff", [""]),
        ("\n", [""]),
        ("a", ["a"]),
        ("a\n", ["a"]),
        ("a\n\n", ["a", ""]),
        ("a\rb\r\nc\nd", ["a", "b", "c", "d"]),
        ("a\n\rb", ["a", "", "b"]),
        ("\ufeffa\n\ufeffb", ["a", "\ufeffb"]),
        ("a\f\v\x1c\x85\u2028\u2029b\n", ["a\f\v\x1c\x85\u2028\u2029b"]),
    ],
)
def test_a_line_ends_at_lf_crlf_or_cr_and_nowhere_else(raw, lines):
    text = Text(raw)
    assert text.lines == lines
    assert text.bom + "".join(map(str.__add__, text.lines, text.endings)) == raw
    assert Text.from_canonical(text.canonical).lines == lines


def test_a_version_names_the_lines_however_they_are_saved():
    savings = ["a\nb\n", "a\r\nb\r\n", "a\rb\r", "a\nb", "\ufeffa\r\nb\n"]
    assert len({Text(raw).version for raw in savings}) == 1
    others = ["a\nb\n", "a\nb\n\n", "a\nb \n", "ab\n", "b\na\n"]
    assert len({Text(raw).version for raw in others}) == len(others)


def test_a_version_never_changes_between_releases():
    assert Text("").version == "99aa06d3"  # The published xxh3-128 of no input.


@pytest.mark.parametrize(
    "spelling", ["12:3c8", "12:3C8", ">>12:3c8", ">>> 12:3c8|a..b", "    12:3c8|x", "012:3c8 "]
)
def test_an_anchor_may_come_as_it_was_printed(spelling):
    assert str(parse_range(spelling)) == "12:3c8"


@pytest.mark.parametrize(
    "spelling",
    ["", "12", "3c8", "0:3c8", "-1:3c8", "12:3c", "12:3c8a", "12:xyz", "5:3c8..4:3c8", "1:3c8.."],
)
def test_what_is_no_anchor_is_refused(spelling):
    with pytest.raises(HashlineError) as caught:
        parse_range(spelling)
    assert caught.value.code == "invalid-anchor"


def test_a_version_may_come_with_its_at_sign():
    assert parse_version("@5D41402A") == parse_version("5d41402a") == "5d41402a"
    with pytest.raises(HashlineError, match="eight hex digits"):
        parse_version("5d41")
