# hashline: ignore-file
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.planner import version
from tests.support.reviewer import Reviewer

BEFORE = "one\ntwo\n\nthree\nfour\nfive\n"
EDITS = [
    "insert-after 1:[one]\n+new",
    "insert-before 4:[three]\n+new",
    "insert-after 2:[two]\n+",
    "insert-after 1:[one]\n+a\ninsert-after 1:[one]\n+b",
    "insert-before 2:[two]\n+a\ninsert-before 2:[two]\n+b",
    "replace 2:[two]\n+new",
    "replace 2:[two]\n+two\n+new",
    "replace 4:[three]..5:[four]\n+three",
    "insert-after 1:[one]\n+a\nreplace 2:[two]\n+b",
    "copy 1:[one] after 6:[five]",
    "move 1:[one] after 6:[five]",
    "delete 1:[one]\ninsert-after 6:[five]\n+new",
]


@pytest.mark.parametrize("edits", [*EDITS, "delete 2:[two]"])
def test_not_twice_even_under_another_name(planner, edits):
    planner.write("f.txt", BEFORE)
    planner.apply(f"file f.txt\n{edits}\n", trust=True)
    assert planner.refusal(trust=True).code == "no-op"
    (planner.project.root / "p.hashline").rename(planner.project.root / "q.hashline")
    assert planner.refusal(name="q.hashline", trust=True).code == "no-op"
    planner.write("f.txt", "top\n" + planner.text("f.txt"))
    assert set(planner.codes()) == {"edit-applied"}


@pytest.mark.parametrize("edits", EDITS)
@pytest.mark.parametrize("stated", ["", version(BEFORE)])
def test_not_twice_on_another_machine(planner, edits, stated):
    planner.write("f.txt", BEFORE)
    planner.write("p.hashline", f"file f.txt {stated}\n{edits}\n")
    planner.commit()
    planner.apply()
    planner.write("f.txt", planner.text("f.txt") + "bottom\n")
    planner.forget()
    assert planner.refusal().code == "no-op"


def test_a_plan_first_seen_with_its_lines_in_place_needs_trust(planner):
    planner.write("f.txt", "one\nnew\ntwo\n")
    assert planner.refusal("file f.txt\ninsert-after 1:[one]\n+new\n").code == "anchor-unverified"


@pytest.mark.parametrize(
    ("today", "edit"),
    [
        ("one\nnew\nthree\nfour\n", "replace 2:[two]..3:[three]\n+new"),
        ("one\nif a:\nnew\nend\nthree\nfour\n", "replace 2:[two]\n+new"),
    ],
)
def test_a_change_that_only_resembles_the_edit_is_not_it(planner, today, edit):
    planner.read("f.txt", "one\ntwo\nthree\nfour\n")
    planner.write("f.txt", today)
    assert planner.refusal(f"file f.txt\n{edit}\n").code == "hash-mismatch"


def test_a_replacement_is_pending_while_its_old_line_stands(planner):
    planner.read("f.txt", "one\ntwo\n")
    planner.write("f.txt", "one\nnew\ntwo\n")
    assert planner.apply("file f.txt\nreplace 2:[two]\n+new\n").data["edits"] == 1


def test_the_same_deletion_does_not_take_the_twin_that_slid_up(planner):
    planner.write("f.txt", "a\nx\nx\nb\n")
    planner.apply("file f.txt\ndelete 2:[x]\n", trust=True)
    planner.write("p.hashline", "# Done.\n")
    planner.findings()
    assert planner.refusal("file ./f.txt\ndelete 2:[x]\n").code == "anchor-unverified"
    planner.apply("file f.txt " + version("a\nx\nb\n") + "\ndelete 2:[x]\n")
    assert planner.text("f.txt") == "a\nb\n"


def test_a_mended_body_does_not_bind_a_used_anchor_to_its_twin(planner):
    planner.write("f.js", "a() {\n}\nb() {\n}\n")
    planner.apply("file f.js\ninsert-before 1:[a() {]\n+//\n+//\nreplace 4:b18\n+};\n", trust=True)
    plan = "file f.js\nreplace 4:b18\n+}; // b\n"
    assert planner.refusal(plan, trust=True).code == "hash-mismatch"


def test_an_edit_added_to_an_applied_plan_is_applied_alone(planner):
    planner.read("f.txt", BEFORE)
    plan = "file f.txt\ninsert-after 1:[one]\n+new\n"
    planner.apply(plan)
    result = planner.apply(f"{plan}delete 6:[five]\n")
    assert result.text.startswith("Applied 1 edit to f.txt; 1 edit applied before.")
    assert planner.text("f.txt") == "one\nnew\ntwo\n\nthree\nfour\n"


@pytest.mark.parametrize("typed", ["", "typed since\n"])
def test_an_undone_plan_is_applied_again_whole(planner, typed):
    for name in "fg":
        planner.read(name, BEFORE)
    planner.apply("".join(f"file {name}\ninsert-after 1:[one]\n+new\n" for name in "fg"))
    applied = planner.text("f")
    planner.write("g", applied + typed)
    planner.undo()
    assert (planner.text("f"), planner.text("g")) == (BEFORE, BEFORE + typed)
    planner.apply()
    assert (planner.text("f"), planner.text("g")) == (applied, applied + typed)
    assert planner.refusal().code == "no-op"


def test_a_plan_that_git_took_back_is_applied_again(planner):
    planner.read("f.txt", BEFORE)
    planner.commit()
    planner.apply("file f.txt\ndelete 1:[one]\n")
    planner.git("checkout", "f.txt")
    assert planner.apply().data["edits"] == 1


def test_processes_that_race_apply_it_once(planner):
    planner.read("f.txt", "one\n")
    planner.write("p.hashline", "file f.txt\ninsert-after 1:[one]\n+new\n")
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: planner.project.run("apply", "p.hashline"), range(4))
    assert sorted(done.returncode for done in runs) == [0, 1, 1, 1]
    assert planner.text("f.txt") == "one\nnew\n"


def test_a_plan_that_was_rejected_is_pending_again(project, planner):
    planner.read("a.txt", "one\ntwo\nthree\n")
    planner.apply("file a.txt\nmove 2:[two] after 3:[three]\n")
    Reviewer(project).reject()
    planner.apply()
    assert planner.text("a.txt") == "one\nthree\ntwo\n"


@pytest.mark.parametrize("edit", ["move 1:[] to g.txt", "copy 1:[] after 1:[]", "indent 1:[] by 2"])
def test_the_row_of_an_empty_file_is_no_line_to_take(planner, edit):
    planner.read("f.txt", "")
    planner.read("g.txt", "one\n")
    assert "f.txt is empty" in planner.refusal(f"file f.txt\n{edit}\n").message


def test_a_blank_line_goes_into_an_empty_file_once(planner):
    planner.read("f.txt", "")
    planner.read("g.txt", "one\n\n")
    planner.apply("file g.txt\ncopy 2:[] after 1:[] in f.txt\n")
    assert (planner.text("f.txt"), planner.refusal().code) == ("\n", "no-op")


@pytest.mark.parametrize(
    "plan",
    [
        "create __init__.py",
        "rename f.txt to h.txt\nfile f.txt\ncopy 1:[one]..2:[}] after 1:[one]",
        "rename f.txt to h.txt\nfile f.txt\ncopy 2:[}] after 1:[one]\nmove 1:[one] to f.txt",
        "file f.txt\ninsert-after 2:[}]\n+two\n+}\ndelete 2:[}]",
        "file f.txt\ncopy 1:[one] after 1:[one]\ndelete 1:[one]\ncreate __init__.py\n+x",
    ],
)
def test_not_twice_after_its_files_have_grown(planner, plan):
    planner.read("f.txt", "one\n}\n")
    planner.apply(f"{plan}\n")
    assert planner.refusal().code == "no-op"
    for name in ("f.txt", "h.txt", "__init__.py"):
        if (planner.project.root / name).exists():
            planner.write(name, planner.text(name) + "bottom\n")
    assert planner.refusal().code == "no-op"


def test_a_files_last_lines_can_be_copied_to_its_end(planner):
    planner.read("f.txt", "one\ntwo\n")
    planner.apply("file f.txt\ncopy 2:[two] to f.txt\n")
    assert (planner.text("f.txt"), planner.refusal().code) == ("one\ntwo\ntwo\n", "no-op")


def test_a_copy_to_a_file_that_ends_so_already_is_not_skipped_in_silence(planner):
    planner.read("f.txt", "one\ntwo\n")
    planner.read("g.txt", "two\n")
    plan = "file f.txt\ncopy 2:[two] to g.txt\ndelete 1:[one]\n"
    assert planner.refusal(plan).code == "anchor-unverified"
    planner.apply(trust=True)
    assert (planner.text("g.txt"), planner.refusal().code) == ("two\ntwo\n", "no-op")


def test_edits_among_repeated_lines_are_known_on_another_machine(planner):
    planner.write("f.txt", "one\n}\nthree\n}\n\n}\n")
    planner.write("p.hashline", "file f.txt\ncopy 3:[three]..4:[}] to f.txt\nindent 3:[three] by 2")
    planner.commit()
    planner.apply()
    planner.forget()
    assert planner.refusal().code == "no-op"


@pytest.mark.parametrize("typed", ["\nbelow\n", "above\n\n"])
def test_a_blank_line_in_a_file_that_was_empty_is_not_added_again(planner, typed):
    planner.read("f.txt", "")
    planner.write("p.hashline", "file f.txt\ninsert-after 1:[]\n+\n")
    planner.commit()
    planner.apply()
    planner.write("f.txt", typed)
    assert planner.refusal().code == "no-op"
    planner.forget()
    assert planner.refusal().code == "anchor-unverified"


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("two\n", "file f.txt\ncopy 2:[two] to g.txt", "two\ntwo\n"),
        ("\n", "file g.txt\ninsert-after 1:[]\n+", "\n\n"),
    ],
)
def test_a_lone_edit_whose_lines_may_have_been_there_is_in_doubt(planner, before, edit, after):
    planner.read("f.txt", "one\ntwo\n")
    planner.read("g.txt", before)
    assert planner.refusal(f"{edit}\n").code == "anchor-unverified"
    planner.apply(trust=True)
    assert (planner.text("g.txt"), planner.refusal().code) == (after, "no-op")


def test_a_line_that_was_rewritten_does_not_count_as_deleted_with_the_rest(planner):
    planner.read("f.txt", "one\ntotal = sum(prices)\nthree\nfour\n")
    planner.write("f.txt", "one\ntotal = sum(prices) + 1\nthree\nfour\nnew\n")
    plan = "file f.txt\ndelete 2:[total = sum(prices)]\ninsert-after 4:[four]\n+new\n"
    assert planner.refusal(plan).code == "hash-mismatch"
