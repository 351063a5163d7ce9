"""Searching a whole file agrees with matching each line alone."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_server.errors import HashlineError
from lsp_server.features.search.regex import LinePattern

ATOMS = ["a", "b", "ab", "Ab", "aba", " ", r"\.", ".", "é", "[ab]", "[^a]", r"\w", r"\s", r"\S"]
REPEATS = ["", "", "", "?", "*", "+", "{2}", "{0,2}", "*?"]


def sequences(atoms):
    item = st.tuples(atoms, st.sampled_from(REPEATS)).map("".join)
    branch = st.lists(item, min_size=1, max_size=3).map("".join)
    return st.lists(branch, min_size=1, max_size=2).map("|".join)


flat = sequences(st.sampled_from(ATOMS))
patterns = st.tuples(
    st.sampled_from(["", "", "^", r"\A", "(?i)"]),
    sequences(st.sampled_from(ATOMS) | flat.map("({})".format)),
    st.sampled_from(["", "", "$"]),
).map("".join)


def scan(pattern, lines, wanted, literal=False, ignore_case=False):
    data = "".join(f"{line}\n" for line in lines).encode()
    return LinePattern(pattern, literal, ignore_case).scan(data, wanted)


@settings(max_examples=400)
@given(
    pattern=patterns,
    lines=st.lists(st.text("aabbA .é", max_size=6), min_size=1, max_size=12),
    ignore_case=st.booleans(),
)
def test_totals_and_numbers_agree_with_pythons_engine(pattern, lines, ignore_case):
    expression = re.compile(pattern, re.ASCII | (re.IGNORECASE if ignore_case else 0))
    matching = {line for line in set(lines) if expression.search(line)}
    expected = [number for number, line in enumerate(lines) if line in matching]
    for wanted in (0, 3, len(lines)):
        found = scan(pattern, lines, wanted, ignore_case=ignore_case)
        assert found == (len(expected), expected[:wanted])


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        *[(f"abcd{repeat}", "abc") for repeat in ("?", "*", "*?", "??", "{0}", r"\Q\E?")],
        ("abc+def", "abccdef"),
        ("abcd|x", "x"),
        ("abcd|", "x"),
        ("wxyz|abc", "abc"),
        ("(abcd)?x", "x"),
        ("(?i)abcd", "ABCD"),
        ("[abcd]", "a"),
        ("[!-[:alpha:]|x]abc", "Aa"),
        (r"\x61bc", "abc"),
        (r"\141bc", "abc"),
        (r"\pLbc", "abc"),
        (r"a\tbc", "a\tbc"),
        (r"ab\.?cd", "abcd"),
        ("abcé?", "abc"),
        ("ab.cd", "ab-cd"),
    ],
)
def test_a_match_need_not_hold_all_the_letters_of_its_pattern(pattern, line):
    assert scan(pattern, [line], 9) == (1, [0])


@pytest.mark.parametrize("pattern", [r"a\sb", "a[^x]b", "(?s)a.b", r"a\nb", r"a\W*b", r"a\x0ab"])
def test_no_match_spans_two_lines(pattern):
    assert scan(pattern, ["a", "b"], 9) == scan(pattern, ["a", "b"], 0) == (0, [])


def test_quoted_and_literal_text_is_no_pattern():
    lines = ["a.b(", "axb(", "é|\\"]
    assert scan("a.b(", lines, 9, literal=True) == scan(r"\Qa.b(", lines, 9) == (1, [0])
    assert scan("É|\\", lines, 9, literal=True, ignore_case=True) == (1, [2])
    assert scan("é|\\", lines, 0, literal=True) == (1, [])


@pytest.mark.parametrize(
    "pattern",
    ["", "(", "a)(b", "(?<=a)b", r"(a)\1", "a\nb", r"\C", "\udcff", "a" * 10_001, "(a{999}){999}"],
    ids=range(10),
)
def test_a_broken_pattern_is_an_error(pattern):
    with pytest.raises(HashlineError) as refusal:
        LinePattern(pattern).check()
    assert refusal.value.code == "invalid-pattern"
