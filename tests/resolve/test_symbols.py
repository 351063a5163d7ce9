"""Reading and replacing by name, editing by a map's anchors, and the syntax check."""

import re

import pytest

from lsp_server.features.index.show import map_tool
from tests.support.author import Author, replace_symbol
from tests.support.project import anchors_in, insert_after, set_line

SHOP = """\
import math


class Cart:
    @property
    def total(self):
        return 1

    def empty(self):
        return True


class Order:
    def total(self):
        return 2
"""
NEW_TOTAL = replace_symbol("Cart.total", "def total(self):\n    return 0\n")
REPLACED = SHOP.replace("    @property\n", "").replace("return 1", "return 0")


@pytest.fixture(autouse=True)
def shop(project):
    project.write("shop.py", SHOP)


@pytest.mark.parametrize(
    ("query", "lines"), [("Cart.total", [5, 6, 7]), ("empty", [9, 10]), ("total@14", [14, 15])]
)
def test_a_symbol_is_read_with_its_decorators(author, query, lines):
    assert list(author.anchors("shop.py", symbol=query)) == lines


@pytest.mark.parametrize(
    ("query", "code"), [("total", "ambiguous-symbol"), ("totl", "symbol-not-found")]
)
def test_a_name_that_is_not_one_symbol_lists_candidates(author, query, code):
    author.read("shop.py")
    for error in (
        author.refused("read", "shop.py", symbol=query),
        author.refused("edit", "shop.py", replace_symbol(query, "pass")),
    ):
        assert error.code == code
        assert {"Cart.total@6", "Order.total@14"} <= set(error.details["candidates"])


def test_a_map_is_appended_on_request_and_to_a_truncated_read(project, author):
    assert "class Order" in author.read("shop.py", limit=1, with_map=True).text
    assert "class Order" not in author.read("shop.py", limit=1).text
    project.write("long.py", "# filler\n" * 2_100 + "def last():\n    pass\n")
    assert "def last()" in author.read("long.py").text


def test_a_new_body_is_indented_into_place(project, author):
    author.read("shop.py", symbol="Cart.total")
    author.edit("shop.py", NEW_TOTAL)
    assert project.text("shop.py") == REPLACED


def test_a_body_that_is_indented_already_and_an_empty_one(project, author):
    author.read("shop.py")
    indented = replace_symbol("Cart.total", "    def total(self):\n        return 0")
    author.edit("shop.py", indented, replace_symbol("Order", ""))
    assert project.text("shop.py") == REPLACED.partition("class Order")[0]


def test_a_symbol_that_only_moved_is_replaced(project, author):
    author.read("shop.py", symbol="Cart.total")
    project.write("shop.py", "import os\n" + SHOP.replace("True", "False"))
    assert author.edit("shop.py", NEW_TOTAL).data["moved"] == 1
    assert project.text("shop.py") == "import os\n" + REPLACED.replace("True", "False")


@pytest.mark.parametrize(
    "today",
    [
        SHOP.replace("return 1", "return 11"),
        SHOP.replace("return 1\n", "return 1\n        log()\n"),
        SHOP.replace("    @property", "    @cache\n    @property"),
    ],
)
def test_a_changed_symbol_is_refused_until_it_is_read_again(project, author, today):
    author.read("shop.py", symbol="Cart.total")
    project.write("shop.py", today)
    assert author.refused("edit", "shop.py", NEW_TOTAL).code == "hash-mismatch"
    author.read("shop.py", symbol="Cart.total")
    author.edit("shop.py", NEW_TOTAL)
    assert project.text("shop.py") == REPLACED


def test_a_later_read_alone_does_not_excuse_a_change(project, author):
    author.read("shop.py")
    project.write("shop.py", SHOP.replace("return 1", "return 11"))
    version = author.version("shop.py")
    assert version in author.refused("edit", "shop.py", NEW_TOTAL).message
    author.edit("shop.py", NEW_TOTAL, version=version)
    assert project.text("shop.py") == REPLACED


def test_a_symbol_that_was_not_shown_is_not_replaced(author):
    author.read("shop.py", symbol="Order")
    assert author.refused("edit", "shop.py", NEW_TOTAL).code == "file-not-read"


def test_its_own_change_inside_a_symbol_counts_only_against_a_stated_version(project, author):
    at, version = author.anchors("shop.py"), author.version("shop.py")
    author.edit("shop.py", set_line(at[7], "        return 11"))
    assert author.refused("edit", "shop.py", NEW_TOTAL, version=version).code == "hash-mismatch"
    author.edit("shop.py", NEW_TOTAL)
    assert project.text("shop.py") == REPLACED


def test_another_session_s_change_counts(project, author):
    author.read("shop.py")
    other = Author(project, "other")
    other.edit("shop.py", set_line(other.anchors("shop.py")[7], "        return 11"))
    assert author.refused("edit", "shop.py", NEW_TOTAL).code == "hash-mismatch"


def test_a_line_number_picks_the_overload_that_was_seen_there(project, author):
    one, two = "void f(int a) {\n  one();\n}\n", "void f(char a) {\n  two();\n}\n"
    author.given("a.cpp", one + two)
    project.write("a.cpp", "// 1\n// 2\n// 3\n" + one + two)
    author.edit("a.cpp", replace_symbol("f@4", "void f(char a) {}"))
    assert project.text("a.cpp") == f"// 1\n// 2\n// 3\n{one}void f(char a) {{}}\n"


def test_a_symbol_that_shares_its_line_is_not_replaced(author):
    author.given("a.js", "function a() {} function b() {}\n")
    error = author.refused("edit", "a.js", replace_symbol("a", "function a() { go(); }"))
    assert error.code == "symbol-shares-line"


def range_in_map(author, name):
    shown = map_tool(author.session, "shop.py").text
    return re.search(r"\d+:\w{3}\.\.\d+:\w{3}", next(r for r in shown.split("\n") if name in r))[0]


def test_a_map_s_anchors_can_be_edited_without_a_read(project, author):
    empty = range_in_map(author, "def empty")
    project.write("shop.py", "import os\n" + SHOP)
    order = replace_symbol("Order", "class Order: ...")
    author.edit("shop.py", insert_after(empty, "\n    size = 0"), order)
    cart = SHOP.partition("class Order")[0].replace("True\n", "True\n\n    size = 0\n")
    assert project.text("shop.py") == f"import os\n{cart}class Order: ...\n"


def test_a_map_s_range_guards_the_lines_between_its_ends(project, author):
    cart = range_in_map(author, "class Cart")
    project.write("shop.py", SHOP.replace("return 1", "return 11"))
    assert author.refused("edit", "shop.py", set_line(cart, "")).code == "hash-mismatch"


def test_a_map_is_no_read_of_the_whole_file(author):
    range_in_map(author, "class Cart")
    assert author.refused("write", "shop.py", "").code == "lines-not-shown"


@pytest.mark.parametrize(("mode", "warnings"), [("warn", 1), ("off", 0)])
def test_a_new_syntax_error_is_written_with_a_warning(project, author, mode, warnings):
    project.write("hashline.toml", f"edit.syntax_check = '{mode}'")
    done = author.edit("shop.py", set_line(author.anchors("shop.py")[9], "    def empty(self:"))
    assert done.text.count("[Warning: New syntax error near line 9.]") == warnings
    assert "def empty(self:" in project.text("shop.py")


def test_a_setting_refuses_new_syntax_errors_but_not_old_ones(project, author):
    project.write("hashline.toml", "edit.syntax_check = 'block'")
    broken = set_line(author.anchors("shop.py")[9], "    def empty(self:")
    assert author.refused("edit", "shop.py", broken).code == "syntax-regression"
    assert author.refused("write", "new.json", '{"a": }').code == "syntax-regression"
    at = author.given("old.py", "def broken(:\n    pass\nx = 1\n")
    done = author.edit("old.py", set_line(at[3], "x = 2"))
    assert (list(anchors_in(done.text)), done.data["warnings"]) == ([3], [])


def test_undo_may_bring_a_syntax_error_back(project, author):
    project.write("hashline.toml", "edit.syntax_check = 'block'")
    author.edit("a.py", set_line(author.given("a.py", "x = (\n")[1], "x = ()"))
    author.undo()
    assert project.text("a.py") == "x = (\n"
