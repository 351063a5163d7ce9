"""`Mapping.reformatted` pairs what a formatter changed, and nothing whose meaning did."""

import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server.align import gaps
from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import as_pairs


def groups(old, new):
    """The groups of some lines between two others, with the first as line 0."""
    found = align(*(["top()", *text.split("\n"), "end()"] for text in (old, new))).reformatted()
    return [tuple(span.moved_to(span.start - 1) for span in group) for group in found]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x=f( 'a',-1 )", 'x = f("a", -1)'),
        ("x = f(a, b)", "x = f(\n    a,\n    b,\n)"),
        ("x = a + \\\n    b", "x = (\n    a\n    + b\n)"),
        ("if (a and b):", "if (\n    a\n    and b\n):"),
        ("return (a, b)", "return a, b"),
        ("for (a, b) in c:", "for a, b in c:"),
        ("from m import a", "from m import (\n    a,\n)"),
        ("f('a '\n  f'{b}')", 'f(f"a {b}")'),
        ("x = U'a', 0XFF, 1., .5", 'x = "a", 0xFF, 1.0, 0.5'),
        ("''' Say it. '''", '"""Say it."""'),
        ("if a: b() #why", "if a:\n    b()  # why"),
        ("class A():", "class A:"),
        ("xs.map(x => x)", "xs.map((x) => x)"),
    ],
)
def test_a_statement_in_another_layout_is_one_group(old, new):
    sizes = Span(0, old.count("\n") + 1), Span(0, new.count("\n") + 1)
    assert groups(old, new) == [sizes]
    assert groups(new, old) == [sizes[::-1]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = (a + b) * c", "x = a + b * c"),
        ("x = (a,)", "x = (a)"),
        ("x = d[a,]", "x = d[a]"),
        ("f((a, b))", "f(a, b)"),
        ("x = f()", "x = f"),
        ("x = not (a or b)", "x = not a or b"),
        ("assert (a, b)", "assert a, b"),
        ("x = ['a', 'b']", "x = ['a' 'b']"),
        ("cp 'a' 'b'", "cp 'ab'"),
        ("x = 'a  b'", "x = 'a b'"),
        ("x = '''a  b'''", "x = '''a b'''"),
        ('x = "it\'s"', "x = 'it\"s'"),
        ("x = f'{a}'", "x = '{a}'"),
        ("x = 1.10", "x = 1.1"),
        ("x = a * * b", "x = a ** b"),
        ("# why\nb()", "# why b()"),
        ("return\nx", "return x"),
        ("f = () => ({ a })", "f = () => { a }"),
        ("total", "total;"),
    ],
)
def test_lines_whose_meaning_changed_are_in_no_group(old, new):
    assert groups(old, new) == groups(new, old) == []


def test_groups_are_as_small_as_they_can_be():
    found = groups("f(a,\n  b)\ng( c )", "f(\n    a,\n    b,\n)\ng(c)")
    assert found == [((0, 1), (0, 2)), ((1, 2), (2, 4)), ((2, 3), (4, 5))]


def test_every_line_of_real_code_is_followed_through_ruff():
    source = Path(gaps.__file__).read_text("utf-8")
    ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length", "60", "-"]
    old = source.splitlines()
    new = subprocess.check_output(ruff, input=source, encoding="utf-8").splitlines()
    mapping = align(old, new)
    kept = dict(as_pairs(mapping.certain_runs()))
    assert len(mapping.reformatted()) > 30
    for side, lines, same in ((0, old, kept), (1, new, kept.values())):
        followed = {*same, *(n for group in mapping.reformatted() for n in range(*group[side]))}
        assert [line for n, line in enumerate(lines) if line.strip() and n not in followed] == []
