# hashline: ignore-file
import shutil

import pytest

from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.fix import edits_for_renames
from lsp_server.documents.repairs import accept, choices
from tests.support.planner import BRACES, SLID, hashed, version

OLD, NEW = version(BRACES), version(SLID)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f.js:2:b18, f.js:4:B18", "f.js:4:b18, f.js:6:b18"),
        ("f.js:3:[b() {]..4:b18", "f.js:5:[b() {]..6:b18"),
        (f"f.js:4:b18{OLD}.", f"f.js:6:b18{NEW}."),
        ("\ufeff\U0001f600 f.js:4:b18\r\nend", "\ufeff\U0001f600 f.js:6:b18\r\nend"),
        ("[f.js:3-4](f.js#L3-L4)", "[f.js:5-6](f.js#L5-L6)"),
        ("[x](../f.js#L4) [y](/f.js?plain=1#L4)", "[x](../f.js#L6) [y](/f.js?plain=1#L6)"),
        ("[x](%66.js#L4) ..\\f.js:4", "[x](%66.js#L6) ..\\f.js:6"),
        ("test_f.js:4 f.js:4", "test_f.js:4 f.js:6"),
    ],
)
def test_only_the_anchors_change_and_only_once(planner, before, after):
    planner.write("f.js", BRACES)
    planner.write("docs/notes.md", before)
    planner.commit()
    planner.write("f.js", SLID)
    assert planner.fixed("docs/notes.md", links=True) == hashed(after)
    assert planner.codes(links=True) == []
    planner.undo()
    assert planner.text("docs/notes.md") == hashed(before)


def test_links_that_change_places_stay_there(planner):
    first, second = "a\nb\nc\nd\n", "e\nf\ng\nh\n"
    planner.read("f.txt", first + second)
    planner.write("notes.md", "f.txt:1\nf.txt:5\n")
    planner.findings(links=True)
    planner.apply("file f.txt\nmove 1:[a]..4:[d] after 8:[h]\n")
    for _ in range(2):
        assert planner.fixed("notes.md", links=True) == "f.txt:5\nf.txt:1\n"
    assert planner.codes("notes.md", links=True) == []


def test_a_changed_line_is_never_fixed(planner):
    planner.read("f.txt", "a\nb\nc\n")
    planner.write("notes.md", "f.txt:2:[b] f.txt:3:[c]")
    planner.write("f.txt", "top\na\nB\nc\n")
    assert planner.fixed("notes.md") == hashed("f.txt:2:[b] f.txt:4:[c]")
    assert planner.codes() == ["anchor-changed"]


def test_a_fix_does_not_verify_a_guess(planner):
    planner.write("f.js", BRACES)
    planner.write("p.hashline", "file f.js\ndelete 4:b18\n")
    planner.findings()
    planner.read("f.js", SLID)
    assert planner.fixed("p.hashline") == "file f.js\ndelete 6:b18\n"
    assert planner.refusal().code == "anchor-unverified"


def test_a_stated_version_moves_with_its_anchors(planner):
    planner.read("f.js", BRACES)
    planner.write("p.hashline", f'file "f.js" {OLD} # why\nmove 1:[a() {{]..2:b18 after 4:b18\n')
    planner.write("f.js", SLID)
    fixed = hashed(f'file "f.js" {NEW} # why\nmove 3:[a() {{]..4:b18 after 6:b18\n')
    assert planner.fixed("p.hashline") == fixed


def test_a_section_is_split_around_an_anchor_that_cannot_follow(planner):
    def plan(*lines):
        return hashed("\n  ".join(["- ```hashline", *lines, "```\n"]))

    today = SLID.replace("b()", "c()")
    old, new, changed = f"file f.js {OLD}", f"file f.js {version(today)}", "delete 3:[b() {]"
    planner.read("f.js", BRACES)
    planner.write("p.md", plan(old, "delete 2:b18", changed, "delete 4:b18"))
    planner.write("f.js", today)
    assert planner.fixed("p.md") == plan(new, "delete 4:b18", old, changed, new, "delete 6:b18")
    assert planner.codes() == ["anchor-changed"]


def test_an_applied_edit_keeps_its_anchor_and_version(planner):
    planner.read("f.js", BRACES)
    applied = f"file f.js {OLD}\ninsert-before 1:[a() {{]\n+// one\n+// two\n"
    planner.apply(applied)
    planner.write("p.hashline", f"{applied}delete 4:b18\n")
    assert planner.fixed("p.hashline") == hashed(f"{applied}file f.js {NEW}\ndelete 6:b18\n")


def test_an_unfinished_edit_is_not_put_under_another_version(planner):
    planner.read("f.js", BRACES)
    planner.write("p.hashline", plan := f"file f.js {OLD}\ndelete 2:b18\nreplace 4:b18\n")
    planner.write("f.js", SLID)
    assert planner.fixed("p.hashline") == plan


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("n.md", "f:2:[b]", "f:2:[B]"),
        ("n.md", "f:1:[a]..3:[c]", "f:1:[a]..3:[c]{}"),
        (
            "p.hashline",
            "file f\ndelete 2:[b]\ndelete 3:[c]",
            "file f {}\ndelete 2:[B]\nfile f\ndelete 3:[c]",
        ),
    ],
)
def test_accepting_a_changed_line(planner, name, before, after):
    planner.read("f", "a\nb\nc\n")
    planner.write(name, before)
    planner.findings()
    planner.write("f", today := "a\nB\nc\n")
    workspace = planner.project.session().workspace
    analysis = DocumentAnalyzer(workspace).analyze(workspace.open(name))
    anchor = analysis.anchors[0]
    accepted = accept(analysis, anchor, choices(anchor)[0]).spliced.text.raw
    assert accepted == hashed(after.format(version(today)))
    planner.write(name, accepted)
    assert planner.codes() == []


@pytest.mark.parametrize(("session", "authors"), [("default", []), ("agent", ["agent"])])
def test_only_an_agents_fix_is_listed_for_review(project, planner, session, authors):
    planner.read("f.txt", "one\ntwo\n")
    planner.write("N.md", "See f.txt:2:[two].\n")
    written = planner.text("N.md")
    planner.findings()
    planner.write("f.txt", "zero\none\ntwo\n")
    assert project.json("check", "--fix", "--session", session)["fixed"] == 1
    assert [each["session"] for each in project.json("changes")["changes"]] == authors
    project.run("undo")
    assert (planner.text("N.md"), project.json("changes")["changes"]) == (written, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [("note.md", "See a.txt:2:[beta]{}."), ("p.hashline", "file a.txt {}\ndelete 2:[beta]\n")],
)
def test_a_version_that_will_never_be_committed_is_restated(planner, name, text):
    planner.write("a.txt", "alpha\n")
    planner.commit()
    cited, later = "alpha\nbeta\n", "alpha\nbeta\ngamma\n"
    planner.read("a.txt", cited)
    planner.write(name, text.format(version(cited)))
    planner.write("a.txt", later)
    assert planner.fixed(name) == hashed(text.format(version(later)))
    planner.commit()
    planner.forget()
    assert planner.codes() == []
    planner.write("a.txt", f"{later}delta\n")
    assert planner.fixed(name) == hashed(text.format(version(later)))


def test_without_git_a_version_is_restated_only_for_lines_that_moved(planner):
    shutil.rmtree(planner.project.root / ".git")
    planner.write("hashline.toml", "")
    planner.read("a.txt", "alpha\n")
    note = hashed("a.txt:1:[alpha]" + version("alpha\n"))
    planner.write("note.md", note)
    planner.write("a.txt", "alpha\nbeta\n")
    assert planner.fixed("note.md") == note


@pytest.mark.parametrize("later", ["top\n{}", "{}end\n"])
def test_a_restated_range_still_needs_its_inside_to_be_seen(planner, later):
    text = "one\ntwo\nthree\nfour\n"
    planner.write("a.txt", "one\n")
    planner.commit()
    planner.read("a.txt", text, limit=1)
    planner.read("a.txt", offset=3, limit=1)
    planner.write("p.hashline", f"file a.txt {version(text)}\ndelete 1:[one]..3:[three]\n")
    planner.write("a.txt", later.format(text))
    assert version(later.format(text)) in planner.fixed("p.hashline")
    assert planner.refusal().code == "lines-not-shown"


def test_a_renamed_files_range_still_needs_its_inside_to_be_seen(planner):
    text = "one\ntwo\nthree\nfour\n"
    planner.read("a.txt", text, limit=1)
    planner.read("a.txt", offset=3, limit=1)
    planner.write("p.hashline", f"file a.txt {version(text)}\ndelete 1:[one]..3:[three]\n")
    old, new = (planner.project.root / name for name in ("a.txt", "b.txt"))
    [(_, repair)] = edits_for_renames(planner.project.session().workspace, {str(old): str(new)})
    old.rename(new)
    assert planner.refusal(repair.spliced.text.raw).code == "lines-not-shown"
    assert planner.apply() and planner.text("b.txt") == "four\n"
