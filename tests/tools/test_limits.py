"""Input past each limit is refused, and odd input below it is served, under a cap on resources."""

import json
import os
import sys

import pytest

from lsp_server import limits, line_hash
from lsp_server.anchors.text import Text
from tests.support.author import copy_lines, replace
from tests.support.confinement import limited
from tests.support.project import anchors_in, set_line

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

# The CPU cap stops a runaway. It is far above what any of these takes.
CAPPED = limited(AS=768 * 2**20, CPU=30)
X = line_hash("x")


def request(text, *edits):
    return json.dumps({"edits": edits, "version": Text(text).version})


def refusal(project, *arguments, stdin=""):
    error = project.json(*arguments, stdin=stdin, **CAPPED)["error"]
    return f"{error['code']}: {error['message']}"


def test_a_huge_file_is_refused_unread(project):
    os.truncate(project.write("a.txt", ""), 100 * limits.MAX_FILE_BYTES)
    assert refusal(project, "read", "a.txt") == (
        "too-large: a.txt is larger than the limit of 64 MiB."
    )


@pytest.mark.parametrize("endings", ["\n", "\r", "\n\r."])
def test_too_many_lines(project, endings):
    project.write("a.txt", endings * (limits.MAX_FILE_LINES // len(endings.strip(".")) + 1))
    assert refusal(project, "read", "a.txt") == "too-large: a.txt has more than 2,000,000 lines."


@pytest.mark.parametrize("arguments", [("edit", "a.txt"), ("write", "a.txt"), ("apply", "-")])
def test_too_long_a_request(project, arguments):
    why = refusal(project, *arguments, stdin=" " * (limits.MAX_REQUEST_BYTES + 1))
    assert why.startswith("too-large: Nothing was written.") and "16 MiB" in why


def test_too_many_edits(project):
    project.write("a.txt", "x\n")
    many = limits.MAX_EDITS + 1
    calls = {
        ("edit", "a.txt"): request("x\n", *[set_line(f"1:{X}", "y")] * many),
        ("apply", "-"): "file a.txt\n" + f"insert-after 1:{X}\n+y\n" * many,
    }
    for arguments, stdin in calls.items():
        assert "10,000" in refusal(project, *arguments, stdin=stdin)


@pytest.mark.parametrize(
    "edits",
    [
        [copy_lines(f"1:{X}", f"100000:{X}", f"1:{X}")] * 5_000,
        [replace("x", "y" * 1_000_000, all=True)],
    ],
    ids=["copies", "replacements"],
)
def test_a_short_request_for_a_huge_file(project, edits):
    project.write("a.txt", text := "x\n" * 100_000)
    why = refusal(project, "edit", "a.txt", stdin=request(text, *edits))
    assert why.startswith("too-large: Nothing was written.")
    assert project.text("a.txt") == text


@pytest.mark.parametrize("opening", ["[", '{"edits":'])
def test_a_request_nested_too_deeply(project, opening):
    assert "nested too deeply" in refusal(project, "edit", "a.txt", stdin=opening * 1_000_000)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ("#" * (limits.MAX_SETTINGS_BYTES + 1), "1,000,000 bytes"),
        ("a = " + "[" * 400_000 + "]" * 400_000, "100 levels"),
        ("a" + ".a" * 400_000 + " = 1", "32 parts"),
    ],
    ids=["size", "nesting", "dotted key"],
)
def test_settings_past_a_limit(project, settings, why):
    project.write("hashline.toml", settings)
    assert why in refusal(project, "read", "a.txt")


def test_one_very_long_line_is_clipped_and_can_be_edited(project):
    project.write("a.txt", text := "x " * 10_000_000 + "end\n")
    assert len(project.run("read", "a.txt", **CAPPED).stdout) < 2 * limits.MAX_ROW_CHARS
    project.run("edit", "a.txt", stdin=request(text, replace("end", "END")), **CAPPED)
    assert project.text("a.txt") == text.replace("end", "END")


def test_deep_nesting_in_a_source_does_not_stop_an_edit(project):
    project.write("a.py", text := "x\n" + "(" * 100_000 + ")" * 100_000 + "\n")
    project.run("edit", "a.py", stdin=request(text, set_line(f"1:{X}", "y")), **CAPPED)
    assert project.text("a.py") == "y" + text[1:]


def test_identical_lines_by_the_hundred_thousand(project):
    """Its own edit is followed exactly; after someone else's, no twin is picked."""
    project.write("a.txt", text := "x\n" * 300_000)
    at = anchors_in(project.run("read", "a.txt", "--offset", 150_000, **CAPPED).stdout)
    for line in (150_000, 150_001):
        project.run("edit", "a.txt", stdin=request(text, set_line(at[line], "a\nb")), **CAPPED)
    assert project.text("a.txt") == "x\n" * 149_999 + "a\nb\n" * 2 + "x\n" * 149_999
    project.write("a.txt", project.text("a.txt") + "x\n")
    why = refusal(project, "edit", "a.txt", stdin=request(text, set_line(at[151_000], "y")))
    assert why.startswith("hash-mismatch")


def test_too_many_citations(project):
    project.write("a.txt", "x\n")
    project.write("notes.md", f"a.txt:1:{X}\n" * (limits.MAX_CITATIONS + 1))
    done = project.run("check", "notes.md", **CAPPED)
    assert done.returncode == 1 and "more than 50,000 citations" in done.stdout + done.stderr
