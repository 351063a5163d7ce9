# hashline: ignore-file
"""Plain links, in the forms that people write them."""

import pytest

from lsp_server.anchors.citation import links_in
from lsp_server.documents.check import check
from lsp_server.documents.fix import edits_for_renames
from tests.support.author import numbered


def shifted(planner, name, text):
    """Commit a document, push the cited file down two lines, and repair."""
    planner.write("src/net/pool.txt", numbered(30))
    planner.write(name, text)
    planner.commit()
    planner.write("src/net/pool.txt", "one\ntwo\n" + numbered(30))
    return planner.fixed(name, links=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("pool.txt:12 net/pool.txt#L1", "pool.txt:14 net/pool.txt#L3"),
        ("ool.txt:12 ./pool.txt:12", "ool.txt:12 ./pool.txt:12"),
        ("pool.txt:4,11-12,19.", "pool.txt:6,13-14,21."),
        ("pool.txt:4, 11 and 19.", "pool.txt:6, 13 and 21."),
        ("`pool.txt:7` and `:22` say", "`pool.txt:9` and `:24` say"),
        ("`pool.txt:7:5`, `:9-10`/`#L20`", "`pool.txt:9:5`, `:11-12`/`#L22`"),
        ("pool.txt:7 or :22, on port `:20`", "pool.txt:9 or :24, on port `:20`"),
        ("[x](../src/net/pool.txt#L3C12-L5C4)", "[x](../src/net/pool.txt#L5C12-L7C4)"),
        ("[pool.txt:3](../src/net/pool.txt#L3)", "[pool.txt:5](../src/net/pool.txt#L5)"),
        ("[lines 3-4](/src/net/pool.txt#L3-L4)", "[lines 5-6](/src/net/pool.txt#L5-L6)"),
        ("[step 3](/src/net/pool.txt#L3)", "[step 3](/src/net/pool.txt#L5)"),
        ("[pool.txt:3](https://example.com/#L3)", "[pool.txt:3](https://example.com/#L3)"),
    ],
)
def test_forms(planner, before, after):
    assert shifted(planner, "docs/note.md", before) == after
    assert planner.codes(links=True) == []
    planner.commit()
    planner.forget()
    assert planner.codes(links=True) == []


def test_a_name_that_fits_several_files_or_none_is_counted(planner):
    planner.write("lib/pool.txt", numbered(30))
    text = "pool.txt:3 and gone.py:4, at 10:30"
    assert shifted(planner, "docs/note.md", text) == text
    [result] = check(planner.project.session(), links=True)
    assert (result.findings, result.skipped) == ([], 2)


def test_a_bare_name_is_followed_from_the_folder_that_it_was_in(planner):
    planner.write("a/pool.txt", numbered(30))
    planner.write("note.md", "pool.txt:3")
    planner.commit()
    planner.git("mv", "a", "b")
    planner.write("b/pool.txt", "top\n" + numbered(30))
    planner.commit()
    assert planner.fixed("note.md", links=True) == "pool.txt:4"


def test_a_markdown_link_that_would_not_open_is_a_finding(planner):
    shifted(planner, "docs/note.md", "[x](pool.txt#L3)")
    assert planner.codes(links=True) == ["file-not-found"]


@pytest.mark.parametrize("link", ["src/old.txt:3", "old.txt:3"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_link_to_a_deleted_file_is_a_finding(planner, link, committed):
    planner.write("src/old.txt", numbered(9))
    planner.write("note.md", link)
    planner.commit()
    planner.git("rm", "-q", "src/old.txt")
    if committed:
        planner.commit()
    assert planner.codes(links=True) == ["file-not-found"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.py", 'assert out == "é pool.txt:3"  # See pool.txt:{}.\n'),
        ("t.py", 'EXPECTED = """\npool.txt:3: error\n"""\n# "pool.txt:{}"\n'),
        ("t.py", 'x = "src/net/pool.txt:3:[line 3]"\n"""src/net/pool.txt:{}:[line 3]"""\n'),
        ("t.js", "const a = `pool.txt:3`; /* pool.txt:{} */\n"),
        ("t.go", 'package t\nvar a = []string{{\n"pool.txt:3", // pool.txt:{}\n}}\n'),
        ("t.zig", "const a = \"pool.txt:3\"; // It's pool.txt:{}, isn't it?\n"),
    ],
)
def test_a_string_literal_is_reported_but_not_rewritten(planner, name, text):
    fixed = shifted(planner, name, text.format(3))
    planner.write("expected", text.format(5))
    assert fixed == planner.text("expected")
    assert planner.codes(name, links=True) == ["anchor-moved"]
    assert "string literal" in planner.project.notices[0]


def test_the_end_of_a_range_is_no_link():
    [link] = links_in("a.py:3:8b1..7:250, b.py:9", 0)
    assert (link.paths, link.span) == (("b.py",), (8, 9))


def test_a_repair_that_changes_how_many_links_there_are_pins_each_to_its_own_file(planner):
    planner.write("a.txt", numbered(9))
    planner.write("b.txt", numbered(9).replace("line", "other"))
    planner.write("c.txt", numbered(9).replace("line", "third"))
    planner.write("note.md", "a.txt:3 b.txt:4 c.txt:5")
    planner.commit()
    planner.git("mv", "a.txt", "123")  # Without a letter, it is not taken for a path.
    for name in ("b.txt", "c.txt"):
        planner.write(name, "new\n" + planner.text(name))
    assert planner.fixed("note.md", links=True) == "123:3 b.txt:5 c.txt:6"
    assert planner.codes(links=True) == []


def test_a_link_without_a_path_follows_a_line_of_its_own_document(planner):
    text = 'See [rule](#L3) and [level](#L2).\n<a id="L2"></a>\nThe rule.\n\n[again]: #L3\n'
    planner.write("docs/note.md", text)
    planner.commit()
    planner.write("docs/note.md", "# Top\n" + text)
    fixed = "# Top\n" + text.replace("#L3", "#L4")
    assert planner.fixed("docs/note.md", links=True) == fixed
    assert planner.codes(links=True) == []
    planner.commit()
    planner.forget()
    assert planner.codes(links=True) == []
    old, new = (str(planner.project.root / name) for name in ("docs/note.md", "rules.md"))
    assert edits_for_renames(planner.project.session().workspace, {old: new}) == []
