"""Replacing by name never takes lines that the author did not know to be the symbol's."""

import pytest

from lsp_server.features.index.show import map_tool
from tests.support.author import replace_symbol
from tests.support.project import insert_after

VIEW = "@login_required\ndef view():\n    return 1\n"
NEW_VIEW = replace_symbol("view", "def view():\n    return 2")
# A file with `a` and its neighbour, and a body for `a` that leaves something open.
LEFT_OPEN = {
    "s.py": ("def a(x):\n    return x\ndef b(y):\n    if y:\n        go()\n", "def a(x):\n    (x"),
    "s.c": ("int a() {\n}\nint b() {\n  return 2;\n}\n", "int a() {\n  if (x) {\n}"),
    "s.md": ("# a\none\n\n# b\ntwo\n", "# a\n```sh"),
}


@pytest.mark.parametrize("name", LEFT_OPEN)
def test_mending_one_s_own_open_bracket_does_not_erase_the_next_symbol(project, author, name):
    text, broken = LEFT_OPEN[name]
    author.given(name, text)
    author.edit(name, replace_symbol("a", broken))
    assert author.refused("edit", name, replace_symbol("a", "x")).code == "hash-mismatch"


def test_a_symbol_with_a_syntax_error_is_not_replaced_but_its_neighbour_is(project, author):
    broken = "int a() {\n  if (x) {\n}\nint b() {\n}\n"
    author.given("s.c", "int z() {\n}\n" + broken)
    assert author.refused("edit", "s.c", replace_symbol("a", "x")).code == "symbol-malformed"
    author.edit("s.c", replace_symbol("z", "int z;"))
    assert project.text("s.c") == "int z;\n" + broken


def test_a_new_section_does_not_stand_for_the_unread_text_below_it(project, author):
    project.write("s.md", "# a\none\ntwo\n")
    author.edit("s.md", insert_after(author.anchors("s.md", limit=2)[2], "# new"))
    assert author.refused("edit", "s.md", replace_symbol("new", "")).code == "file-not-read"


@pytest.mark.parametrize("window", [{"offset": 2}, {"limit": 2}, None])
def test_unseen_decorators_or_an_unseen_end_need_a_read(project, author, window):
    project.write("v.py", VIEW)
    if window:
        author.read("v.py", **window)
    else:
        map_tool(author.session, "v.py")
    assert author.refused("edit", "v.py", NEW_VIEW).code == "file-not-read"
    author.read("v.py", symbol="view")
    author.edit("v.py", NEW_VIEW)
    assert project.text("v.py") == "def view():\n    return 2\n"


def test_a_symbol_that_its_author_extended_past_a_blank_line_is_replaced(project, author):
    at = author.given("v.py", "def view():\n    go()\n\nx = 1\n")
    author.edit("v.py", insert_after(at[3], "    stop()"))
    author.edit("v.py", NEW_VIEW)
    assert project.text("v.py") == "def view():\n    return 2\nx = 1\n"
