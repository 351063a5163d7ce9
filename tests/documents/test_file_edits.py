# hashline: ignore-file
"""Plans that create, remove and rename files, and move lines between them."""

import pytest

from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.completions import suggestions
from tests.support.planner import hashed, version

ABC = "alpha\nbeta\ngamma\ndelta\n"
BEFORE = {"a.txt": ABC, "b.txt": "one\ntwo\n", "old.txt": "old\nolder\n", "unused.txt": "u\n"}
PLAN = """\
create lib/c.txt
+header
file a.txt
move 4:[delta] to lib/c.txt
copy 3:[gamma] after 1:[one] in b.txt
indent 1:[alpha]..2:[beta] by 2
file old.txt
replace 1:[old]
+new
rename old.txt to lib/new.txt
remove unused.txt
"""
AFTER = {
    "a.txt": "  alpha\n  beta\ngamma\n",
    "b.txt": "one\ngamma\ntwo\n",
    "lib/c.txt": "header\ndelta\n",
    "lib/new.txt": "new\nolder\n",
}


def files(planner):
    root = planner.project.root
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.txt")}


@pytest.fixture
def seen(planner):
    for name, text in BEFORE.items():
        planner.read(name, text)
    return planner


def test_it_is_previewed_applied_once_and_undone(seen):
    assert "--- a/old.txt\n+++ b/lib/new.txt" in seen.apply(PLAN, dry_run=True).text
    assert (seen.codes(), files(seen)) == ([], BEFORE)
    assert seen.apply().data["edits"] == 7
    assert files(seen) == AFTER
    assert seen.codes() == ["edit-applied"] * 7
    assert seen.refusal().code == "no-op"
    seen.undo()
    assert files(seen) == BEFORE
    seen.apply()
    assert files(seen) == AFTER


def test_it_is_known_on_another_machine_and_pending_after_a_revert(seen):
    seen.write("p.hashline", PLAN)
    seen.commit()
    seen.apply()
    seen.commit()
    seen.git("revert", "--no-edit", "HEAD")
    seen.apply()
    assert files(seen) == AFTER
    seen.commit()
    seen.forget()
    assert seen.refusal().code == "no-op"


def test_a_created_file_that_was_edited_further_stays_applied(seen):
    seen.apply("create c.txt\n+first = 1\n")
    seen.write("c.txt", "first = 2\n")
    assert seen.refusal().code == "no-op"


def test_a_move_that_was_restored_on_one_side_is_refused(seen):
    seen.commit()
    seen.apply("file a.txt\nmove 4:[delta] after 2:[two] in b.txt\ndelete 1:[alpha]\n")
    seen.git("restore", "a.txt")
    assert "taken back" in seen.refusal().message


@pytest.mark.parametrize(
    ("plan", "code"),
    [
        ("create b.txt\n+one", "file-exists"),
        ("rename a.txt to b.txt", "file-exists"),
        ("rename gone.txt to c.txt", "file-not-found"),
        ("rename gone.txt to b.txt\ncreate c.txt", "file-not-found"),
        ("remove gone.txt", "file-not-found"),
        ("create ../c.txt", "outside-workspace"),
        ("rename a.txt to ../c.txt", "outside-workspace"),
        ("create c.txt\nrename a.txt to c.txt", "overlapping-edit"),
        ("file a.txt\ndelete 1:[alpha]\nremove a.txt", "overlapping-edit"),
        ("file a.txt\nmove 1:[alpha] to gone.txt", "file-not-found"),
        ("file a.txt\nmove 1:[alpha] after 1:abc in gone.txt", "file-not-found"),
        ("file a.txt\nindent 1:[alpha] by -1", "invalid-indent"),
    ],
)
def test_an_error_is_both_a_finding_and_a_refusal(seen, plan, code):
    assert seen.refusal(f"{plan}\n").code == code
    assert set(seen.codes()) == {code}


def test_a_destinations_anchor_is_followed_and_fixed_in_its_own_file(seen):
    plan = "file a.txt\nmove 1:[alpha] after {}:[one] in b.txt {}\n"
    seen.write("p.hashline", plan.format(1, version(BEFORE["b.txt"])))
    seen.write("b.txt", shifted := "zero\none\ntwo\n")
    assert seen.fixed("p.hashline") == hashed(plan.format(2, version(shifted)))
    seen.apply()
    assert seen.text("b.txt") == "zero\none\nalpha\ntwo\n"


def test_a_removal_is_pinned_to_the_text_that_was_seen(seen):
    seen.write("p.hashline", "remove a.txt\n")
    assert seen.codes() == []
    seen.read("a.txt", ABC + "work\n")
    assert (seen.codes(), seen.refusal(trust=True).code) == (["anchor-changed"], "hash-mismatch")
    seen.findings(accept=["p.hashline:1"])
    seen.apply()
    assert "a.txt" not in files(seen)


def test_a_file_that_nobody_saw_is_removed_only_with_its_version(planner):
    planner.write("a.txt", ABC)
    assert planner.refusal("remove a.txt\n").code == "anchor-unverified"
    planner.apply(f"remove a.txt {version(ABC)}\n")
    assert files(planner) == {}


@pytest.mark.parametrize("statement", ["remove a.txt", "rename a.txt to b.txt"])
def test_a_file_that_went_elsewhere_is_not_taken_for_done(seen, statement):
    seen.commit()
    seen.git("mv", "a.txt", "elsewhere.txt")
    assert "renamed to elsewhere.txt" in seen.refusal(f"{statement}\ncreate c.txt\n").message


def test_a_binary_file_can_be_renamed(planner):
    planner.write("a.bin", "\0")
    planner.apply("rename a.bin to b.bin\n")
    assert (planner.text("b.bin"), planner.refusal().code) == ("\0", "no-op")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ren", "rename"),
        ("remove un", "unused.txt"),
        ("rename ol", "old.txt"),
        ("rename old.txt t", "to"),
        ("indent 1:abc ", "by"),
        ("move 1:abc ", "to"),
        ("move 1:abc to b.", "b.txt"),
        ("move 1:abc after 2:abc ", "in"),
        ("copy 1:abc after 2:abc in b.txt ", version(BEFORE["b.txt"])),
    ],
)
def test_completions(seen, typed, offered):
    seen.write("p.hashline", f"file a.txt\n{typed}")
    workspace = seen.project.session().workspace
    analysis = DocumentAnalyzer(workspace).analyze(workspace.open("p.hashline"))
    assert offered in [each.text for each in suggestions(workspace, analysis, 1, len(typed))]


def test_paths_may_start_at_a_folder_that_was_an_editors_root(planner):
    planner.write("app/main.txt", ABC)
    planner.apply("file main.txt\ndelete 1:[alpha]\ncreate new.txt\n", "app/plans/p.hashline")
    assert files(planner) == {"app/main.txt": "beta\ngamma\ndelta\n", "app/new.txt": ""}


@pytest.mark.parametrize("meant", ["main.txt", "app/main.txt"])
def test_the_version_tells_namesakes_apart(planner, meant):
    texts = {"main.txt": "alpha\nroot\n", "app/main.txt": "alpha\napp\n"}
    for name, text in texts.items():
        planner.write(name, text)
    planner.apply(f"file main.txt {version(texts[meant])}\ndelete 1:[alpha]\n", "app/p.hashline")
    assert files(planner) == {**texts, meant: texts[meant].removeprefix("alpha\n")}
