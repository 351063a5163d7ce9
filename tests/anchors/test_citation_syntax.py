# hashline: ignore-file
import pytest

from lsp_server.anchors.citation import citations_in, links_in
from lsp_server.anchors.text import Text
from lsp_server.edits.document import Kind, parse_document


@pytest.mark.parametrize(
    ("line", "path", "anchors", "version"),
    [
        ("See src/a.py:12:3c8.", "src/a.py", "12:3c8", None),
        ("(src/a.py:12:3C8..14:a01)", "src/a.py", "12:3c8..14:a01", None),
        ("`my file.py:1:3c8@5d41402a`", "my file.py", "1:3c8", "5d41402a"),
        ("a.py:1:3c8 @5D41402A, and", "a.py", "1:3c8", "5d41402a"),
        ("a.py:1:3c8@5d41402a9", "a.py", "1:3c8", None),
        ("[why](../a.py:1:3c8)", "../a.py", "1:3c8", None),
        ("**app/(shop)/[id].tsx:1:3c8**", "app/(shop)/[id].tsx", "1:3c8", None),
        ("__a.py:1:3c8 is bold__", "a.py", "1:3c8", None),
        ("ask @a.py:1:3c8", "a.py", "1:3c8", None),
        ("请看src/a.py:1:3c8。", "src/a.py", "1:3c8", None),
        ("\u201cgröße.py:1:3c8\u201d", "größe.py", "1:3c8", None),
        ("| Makefile:1:3c8 |", "Makefile", "1:3c8", None),
    ],
)
def test_citations(line, path, anchors, version):
    [found] = citations_in(line, 0)
    assert path in found.paths
    assert (str(found.anchors), found.version) == (anchors, version)


@pytest.mark.parametrize(
    "line",
    [
        "12:3c8",
        "at 10:30:123",
        "a.py:1:3c8f",
        "a.py:0:3c8",
        "a.py:3:abc..1:abc",
        "https://example.com/a.py:1:3c8",
        "a.py:>>1:3c8|a search row",
    ],
)
def test_not_citations(line):
    assert list(citations_in(line, 0)) == []


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        ("[x](a.py#L12)", ["line 12"]),
        ("[x](a.py#L12-L20)", ["lines 12-20"]),
        ("[x](a.py?plain=1#L12)", ["line 12"]),
        ("a.py:12, a.py:12-20", ["line 12", "lines 12-20"]),
        ("a.py:12\u201320 a.py:12..20", ["lines 12-20", "lines 12-20"]),
        ("a.py:12:5: error", ["line 12"]),
        ("a.py:12:3c8", []),
        ("a.py#L12C2-L20C3 a.py#L4C1", ["lines 12-20", "line 4"]),
        ("a.py:4,11-12,19.", ["line 4", "lines 11-12", "line 19"]),
        ("a.py:4, 11 and 19.", ["line 4", "line 11", "line 19"]),
        ("a.py:4, 11 lines later", ["line 4"]),
        ("[b.py:3](a.py#L3)", ["line 3"]),
        ("[a.py:3](https://example.com/a.py#L3)", []),
        ("image:3.11", []),
        ("https://example.com/blob/main/a.py#L12", []),
        ("http://localhost:8000/a.py#L12", []),
    ],
)
def test_links(line, lines):
    found = list(links_in(line, 0))
    assert [str(each.span) for each in found] == lines
    assert all("a.py" in each.paths for each in found)


@pytest.mark.parametrize(
    ("path", "piece"),
    [
        ("test_cart.py", "cart.py"),
        ("src/_cart.py", "cart.py"),
        ("größe.py", "e.py"),
        ("数据/a.py", "/a.py"),
        ("(shop)/page.tsx", "/page.tsx"),
        ("other\\a.py", "a.py"),
        ("logo@x.svg", "x.svg"),
    ],
)
def test_the_end_of_a_name_is_not_another_file(path, piece):
    [found] = links_in(f"See {path}:12", 0)
    assert path in found.paths
    assert piece not in found.paths


def test_exempt_lines():
    text = """\
a.py:1:abc
a.py:2:abc  # hashline: ignore
// hashline: off
a.py:3:abc
// hashline: on
a.py:4:abc, where "hashline: ignore" is only quoted
"""
    found = parse_document(Text(text), Kind.OTHER).citations
    assert [str(each.anchors) for each in found] == ["1:abc", "4:abc"]


def test_a_plans_comments_cite_but_its_bodies_do_not():
    text = "# As in a.py:1:abc\nfile f\nreplace 1:abc\n+# See a.py:2:abc\n"
    found = parse_document(Text(text), Kind.PLAN).citations
    assert [str(each.anchors) for each in found] == ["1:abc"]
