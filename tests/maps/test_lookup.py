import pytest

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import language_for
from lsp_server.maps.lookup import enclosing, find_symbol
from lsp_server.maps.outline import outline_of

SHOP = """\
class Cart:
    def total(self): ...
    def clear(self): ...

class Till:
    @property
    def total(self): ...
    @total.setter
    def total(self, value):
        ...

def clear(): ...
"""


def outline(source=SHOP, path="a.py"):
    return outline_of(language_for(path), Text(source).canonical)


def refusal(query, found=None):
    with pytest.raises(HashlineError) as caught:
        find_symbol(found or outline(), query)
    return caught.value.code, caught.value.details["candidates"]


@pytest.mark.parametrize(
    ("query", "line"),
    [("Cart.total", 2), ("clear", 12), ("clear@3", 3), ("total@7", 7), ("Till.total@10", 9)],
)
def test_finding(query, line):
    assert find_symbol(outline(), query).name_line + 1 == line


@pytest.mark.parametrize(
    ("path", "source", "query", "kind"),
    [
        ("a.rs", "struct A;\nimpl A { fn b() {} }", "A.b", "method"),
        ("a.rs", "struct A;\nimpl A { fn b() {} }", "A::b", "method"),
        ("a.rs", "struct A;\nimpl A { fn b() {} }", "A", "struct"),
        ("a.rs", "struct A;\nimpl A { fn b() {} }", "A@2", "impl"),
        ("a.go", "package p\nfunc (a *A) b() {}", "A.b", "method"),
        ("a.go", "package p\nfunc (a *A) b() {}", "b", "method"),
        ("a.cpp", "namespace n { void A::b() {} }", "A.b", "function"),
        ("a.json", '{"left-pad@1": 1}', "left-pad@1", "key"),
    ],
)
def test_names_in_other_languages(path, source, query, kind):
    assert find_symbol(outline(source, path), query).kind == kind


def test_an_ambiguous_name_lists_its_bearers():
    assert refusal("total") == (
        "ambiguous-symbol",
        ["Cart.total@2", "Till.total@7", "Till.total@9"],
    )


def test_a_missing_name_lists_the_most_alike_first():
    code, candidates = refusal("Cart.totl")
    assert (code, candidates[0]) == ("symbol-not-found", "Cart.total@2")


def test_a_wrong_line_is_not_taken_for_the_nearest():
    assert refusal("Cart.total@3") == ("symbol-not-found", ["Cart.total@2"])


@pytest.mark.parametrize("query", ["", "otal", "art.total", "@", "total@" + "9" * 5000], ids=len)
def test_a_piece_of_a_name_is_no_name(query):
    assert refusal(query)[0] == "symbol-not-found"


def test_a_dot_inside_a_name_parts_nothing():
    assert refusal("py", outline("# Using cart.py", "a.md"))[0] == "symbol-not-found"


def test_enclosing():
    found = [enclosing(outline(), line) for line in (0, 3, 5, 9)]
    assert [each and each[0] for each in found] == ["Cart", None, "Till.total", "Till.total"]
