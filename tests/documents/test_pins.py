# hashline: ignore-file
import pytest

from lsp_server.anchors.occurrences import Occurrence, match
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.citing import citation_of, plan_for, resolve_citation
from lsp_server.errors import HashlineError
from lsp_server.store import pins
from lsp_server.workspace.files import File
from tests.support.planner import BRACES, SLID, hashed

END_OF_A, END_OF_B = 4, 6


def meant(planner, text, name="notes.md", *, unsaved=False):
    """Today's line for each anchor of a document, or its state where it has none."""
    workspace = planner.project.session().workspace
    document = File(workspace.locate(name), name, Text(hashed(text)), unsaved=unsaved)
    places = (each.placement for each in DocumentAnalyzer(workspace).analyze(document).anchors)
    return [place.span.stop if place.intact else place.state for place in places]


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("x=2:b18", "y=2:b18", "reworded"),
        ("x=2:b18", "x=4:b18", "rewritten"),
        ("x=2:b18 y=4:b18", "x=4:b18 y=6:b18", "rewritten rewritten"),
        ("x=2:b18 x=4:b18", "x=4:b18 x=6:b18", "rewritten rewritten"),
        ("x=2:b18 x=4:b18", "x=4:b18", "same"),
        ("x=2:abc x=4:b18", "x=4:b18 x=6:def", "same new"),
        ("x=2:b18 x=4:b18", "x=4:b18 x=2:b18", "doubtful doubtful"),
        ("x=2:b18 x=4:b18", "x=4:b18 x=6:b18 x=8:b18", "doubtful new new"),
        ("x=2:b18 y=4:b18", "v=4:b18 w=6:b18", "doubtful new"),
        ("x=2:abc y=4:b18", "v=4:b18 w=6:def", "reworded new"),
    ],
)
def test_which_anchor_is_which(old, new, kinds):
    old, new = ([Occurrence("f", e[2:], e[0]) for e in each.split()] for each in (old, new))
    found = match(old, new)
    words = [found[n].match_kind.value if n in found else "new" for n in range(len(new))]
    assert words == kinds.split()


@pytest.fixture
def slid(planner):
    """Both ends were cited, and then a's end slid under the anchor of b's."""
    planner.write("f.js", BRACES)
    assert meant(planner, "a ends at f.js:2:b18\nb ends at f.js:4:b18\n") == [2, 4]
    planner.read("f.js", SLID)
    return planner


def test_a_pin_outlasts_later_reads_and_rewording(slid):
    assert meant(slid, "New.\nThe end of b: `f.js:4:b18`.\n") == [END_OF_B]


def test_a_rewritten_anchor_is_resolved_afresh_even_into_its_neighbours_spelling(slid):
    assert meant(slid, "a ends at f.js:4:b18\nb ends at f.js:6:b18\n") == [END_OF_A, END_OF_B]


def test_rewriting_and_rewording_at_once_leaves_doubt(slid):
    assert meant(slid, "a: f.js:4:b18\nb: f.js:6:b18\n") == ["anchor-ambiguous", END_OF_B]


def test_a_second_occurrence_has_a_pin_of_its_own(slid):
    assert meant(slid, "Now f.js:4:b18\nb ends at f.js:4:b18\n") == [END_OF_A, END_OF_B]


def test_a_pin_lies_dormant_between_cut_and_paste(slid):
    assert meant(slid, "a ends at f.js:2:b18\n", unsaved=True) == [END_OF_A]
    pasted = "b ends at f.js:4:b18\na ends at f.js:2:b18\n"
    assert meant(slid, pasted, unsaved=True) == [END_OF_B, END_OF_A]


def test_a_pin_ends_when_its_anchor_is_saved_away(slid):
    meant(slid, "Nothing.\n")
    assert meant(slid, "b ends at f.js:4:b18\n") == [END_OF_A]


def test_a_pin_outlasts_the_absence_of_its_file(slid):
    (slid.project.root / "f.js").unlink()
    assert meant(slid, "b ends at f.js:4:b18\n") == []
    slid.write("f.js", SLID)
    assert meant(slid, "b ends at f.js:4:b18\n") == [END_OF_B]


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("p.hashline", "file f.js\nreplace 4:b18\n+new\n"),
        ("renamed.hashline", "file f.js\nreplace 4:b18\n+old\n"),
    ],
)
def test_a_later_read_does_not_rebind_a_mended_or_renamed_plan(planner, name, plan):
    planner.write("f.js", BRACES)
    meant(planner, "file f.js\nreplace 4:b18\n+old\n", "p.hashline")
    planner.read("f.js", SLID)
    assert meant(planner, plan, name) == ["anchor-ambiguous"]


@pytest.mark.parametrize("typed", ["", "// below\n"])
def test_only_git_verifies_a_guess(planner, typed):
    planner.write("f.js", BRACES)
    planner.write("notes.md", "f.js:4:b18\n")
    assert planner.codes() == ["anchor-unverified"]
    planner.read("f.js", BRACES + typed)
    assert planner.codes() == ["anchor-unverified"]
    planner.commit()
    assert planner.codes() == []


def test_a_commit_that_means_another_line_verifies_nothing(planner):
    planner.write("f.js", BRACES)
    planner.write("p.hashline", "file f.js\ndelete 4:b18\n")
    planner.findings()
    planner.write("f.js", SLID)
    planner.commit()
    assert planner.refusal().code == "anchor-unverified"


def test_an_anchor_that_comes_to_match_later_is_not_trusted(planner):
    planner.write("f.txt", "a\n")
    assert planner.refusal("file f.txt\ndelete 1:[b]\n").code == "hash-mismatch"
    planner.write("f.txt", "b\n")
    assert planner.refusal().code == "anchor-unverified"


@pytest.mark.parametrize("pinned", [False, True])
def test_a_plan_does_not_pass_to_a_links_new_target(planner, pinned):
    planner.read("two.txt", "two\nend\n")
    planner.read("one.txt", "one\nend\n")
    planner.write("p.hashline", "file one.txt\ndelete 2:[end]\n")
    if pinned:
        planner.findings()
    (planner.project.root / "one.txt").unlink()
    (planner.project.root / "one.txt").symlink_to("two.txt")
    assert "two.txt" in planner.refusal().message


def test_a_pin_is_read_in_its_released_form_and_in_the_current_one(project):
    stored = '[[["./f", "4:b18", "words"], "f", ["digest"], true, 1.5, "edit", false]]'
    pin = pins.Pin(
        occurrence=Occurrence(path="./f", anchor="4:b18", context="words"),
        target="f",
        digests=("digest",),
        verified=True,
        at=1.5,
        signature="edit",
        dormant=False,
    )
    store = project.session().store
    pins.save(store, "notes.md", [pin])
    assert pins.load(store, "notes.md") == [pin]
    store.rows("UPDATE pins SET pins = ?", stored)
    assert pins.load(store, "notes.md") == [pin]


def test_a_damaged_pin_is_no_pin(slid):
    slid.project.session().store.rows("UPDATE pins SET pins = '[[1]]'")
    assert meant(slid, "b ends at f.js:4:b18\n") == [END_OF_A]


def test_what_hashline_generates_states_its_version(planner):
    planner.write("my f.js", BRACES)
    workspace = planner.project.session().workspace
    file, span = resolve_citation(workspace, hashed("my f.js:3:[b() {]..4:b18"))
    citation, plan = citation_of(workspace, file, span), plan_for(workspace, file, span)
    planner.write("my f.js", SLID)
    assert meant(planner, citation) == meant(planner, plan, "p.hashline") == [END_OF_B]


@pytest.mark.parametrize(
    ("text", "code"),
    [("f.js", "invalid-anchor"), ("g.js:1:abc", "file-not-found"), ("f.js:1:abc", "hash-mismatch")],
)
def test_a_citation_by_itself_that_names_nothing(slid, text, code):
    with pytest.raises(HashlineError) as caught:
        resolve_citation(slid.project.session().workspace, text)
    assert caught.value.code == code
