"""Anchors whose lines went to another file, or whose file was renamed."""

import os
import shutil

import pytest

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.resolve import surroundings
from lsp_server.resolve.tracker import Tracker
from tests.support.author import Author, move_to, numbered, rename
from tests.support.project import anchors_in, replace_lines, set_line

TOTAL = "def total(prices):\n    net = sum(prices)\n    return round(net * RATE, 2)\n"
REST = (
    "def label(item):\n    name = item.name.strip()\n    return name.title()\n\n\n"
    "def count(items):\n    kept = [i for i in items if i]\n    return len(kept)\n"
)
CART, TAX = f"{TOTAL}\n\n{REST}", "RATE = 1.2\n"
TAX_WITH_TOTAL = f"{TAX}\n\n{TOTAL}"


@pytest.fixture
def at(project, author):
    project.write("tax.py", TAX)
    anchors = author.given("cart.py", CART)
    project.commit()
    return anchors


def tracker_of(project, name="cart.py"):
    workspace = project.session().workspace
    return Tracker(workspace, workspace.load_or_absent(workspace.locate(name)))


def fate(project, line=3, old=CART):
    tracker = tracker_of(project)
    [digest] = tracker.digests_of(Text(old).version)
    found = tracker.follow(digest, Span(line - 1, line))
    return found.state, found.path, found.span.start + 1


def forget(monkeypatch, tmp_path):
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "another store"))


@pytest.mark.parametrize("name", ["tax.py", "new/money.py"])
@pytest.mark.parametrize("commits", [0, 1, 3])
@pytest.mark.parametrize("has_store", [True, False])
def test_a_function_is_followed_to_another_file(
    project, at, name, commits, has_store, monkeypatch, tmp_path
):
    project.write("cart.py", REST)
    project.write(name, TAX_WITH_TOTAL)
    for number in range(commits):
        project.commit()
        project.write("cart.py", f"STEP = {number}\n{REST}")
    if not has_store:
        forget(monkeypatch, tmp_path)
    assert fate(project) == ("anchor-moved", name, 6)


def test_a_function_is_followed_through_two_files(project, at):
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    project.commit()
    project.write("tax.py", TAX)
    project.write("money.py", TOTAL)
    project.commit()
    assert fate(project) == ("anchor-moved", "money.py", 3)


def test_lines_that_were_never_committed_are_followed(project, at, author):
    fresh = TOTAL.replace("total", "subtotal").replace("net", "part")
    author.given("cart.py", f"{fresh}\n\n{CART}")
    project.write("cart.py", CART + "# End\n")
    project.write("tax.py", f"{TAX}\n\n{fresh}")
    assert fate(project, old=f"{fresh}\n\n{CART}") == ("anchor-moved", "tax.py", 6)


def test_a_function_that_became_a_method_is_reformatted(project, at):
    project.write("cart.py", REST)
    project.write("tax.py", "class Tax:\n" + "".join(f"    {n}\n" for n in TOTAL.splitlines()))
    assert fate(project) == ("anchor-reformatted", "tax.py", 4)


def test_a_line_that_was_rewritten_on_the_way_is_located(project, author):
    longer = TOTAL.replace("    return", "    audit.record(net)\n    return")
    author.given("cart.py", f"{longer}\n\n{REST}")
    project.commit()
    project.write("cart.py", REST)
    project.write("tax.py", longer.replace("sum(prices)", "sum(prices, 0)"))
    assert fate(project, 2, f"{longer}\n\n{REST}") == ("anchor-changed", "tax.py", 2)


def test_a_copy_is_no_move(project, at):
    project.write("cart.py", CART.replace("net", "gross").replace("total", "totals"))
    project.write("tax.py", TAX_WITH_TOTAL)
    assert fate(project) == ("anchor-changed", None, 3)


def test_a_function_that_went_to_two_files_is_ambiguous(project, at, author):
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    project.write("money.py", TOTAL)
    message = author.refused("edit", "cart.py", set_line(at[3], "x")).message
    assert "anchor-ambiguous" in message
    assert "line 3 of money.py" in message and "line 6 of tax.py" in message


@pytest.mark.parametrize("twin_is", ["committed", "seen", "old"])
def test_a_twin_that_was_already_there_is_no_move(project, author, twin_is, monkeypatch):
    project.write("cart.py", CART)
    project.commit()
    project.write("tax.py", TAX_WITH_TOTAL)
    if twin_is == "committed":
        project.commit()
    elif twin_is == "seen":
        author.read("tax.py")
    else:
        later = os.stat(project.root / "tax.py").st_ctime + 60
        monkeypatch.setattr("time.time", lambda: later)
    author.read("cart.py")
    project.write("cart.py", REST)
    if twin_is != "old":
        project.write("tax.py", "import math\n" + TAX_WITH_TOTAL.replace("    ", "\t"))
    assert fate(project)[0] == "anchor-gone"


def test_boilerplate_is_not_followed_alone(project, author):
    old = f"import collections\nimport itertools\n\n\n{REST}"
    author.given("cart.py", old)
    project.commit()
    project.write("cart.py", REST)
    project.write("tax.py", f"import collections\nimport itertools\n\n\n{TAX}")
    assert fate(project, 1, old)[0] == "anchor-gone"


@pytest.mark.parametrize("name", ["cart.py.orig", "CHANGES.md"])
def test_code_does_not_move_into_a_backup_or_prose(project, at, name):
    project.write("cart.py", REST)
    project.write(name, CART)
    assert fate(project)[0] == "anchor-gone"


@pytest.mark.parametrize("how", ["on disk", "staged", "committed", "committed twice"])
@pytest.mark.parametrize("has_store", [True, False])
def test_a_renamed_file_is_followed(project, at, how, has_store, monkeypatch, tmp_path):
    (project.root / "cart.py").unlink()
    if how == "committed twice":
        project.write("bag.py", CART)
        project.commit()
        (project.root / "bag.py").unlink()
    project.write("shop/basket.py", "import math\n" + CART)
    if how == "staged":
        project.git("add", "-A")
    elif how != "on disk":
        project.commit()
    if not has_store:
        forget(monkeypatch, tmp_path)
    assert tracker_of(project).renamed_to() == "shop/basket.py"
    assert fate(project) == ("anchor-moved", "shop/basket.py", 4)


def test_a_file_that_was_rewritten_since_its_rename_is_found(project, at):
    project.git("mv", "cart.py", "basket.py")
    project.commit()
    project.write("basket.py", TOTAL + numbered(40))
    assert tracker_of(project).renamed_to() == "basket.py"


def test_each_part_of_a_split_file_is_followed(project, at):
    (project.root / "cart.py").unlink()
    project.write("totals.py", TOTAL)
    project.write("items.py", REST)
    assert fate(project) == ("anchor-moved", "totals.py", 3)
    assert fate(project, 8) == ("anchor-moved", "items.py", 3)


def test_without_git_a_rename_is_followed_and_a_possible_twin_is_only_offered(project, author):
    shutil.rmtree(project.root / ".git", ignore_errors=True)
    project.write("hashline.toml", "")
    author.given("cart.py", CART)
    project.write("cart.py", REST)
    project.write("tax.py", numbered(30) + TOTAL)
    assert fate(project) == ("anchor-ambiguous", "tax.py", 33)
    (project.root / "cart.py").unlink()
    project.write("basket.py", CART)
    assert fate(project) == ("anchor-moved", "basket.py", 3)


@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_edit_is_shown_its_rows_in_the_other_file_and_then_lands(
    project, at, author, is_renamed
):
    project.write("cart.py", REST)
    project.write("money.py", CART if is_renamed else TOTAL)
    if is_renamed:
        (project.root / "cart.py").unlink()
    error = author.refused("edit", "cart.py", replace_lines(at[1], at[3], "pass"))
    assert error.code == "hash-mismatch" and "is now lines 1-3 of money.py" in error.message
    assert error.details["anchors"][0]["path"] == "money.py"
    shown = anchors_in(error.message.replace(">>> ", ""))
    author.edit("money.py", replace_lines(shown[1], shown[3], "pass"))
    assert project.text("money.py") == (f"pass\n\n\n{REST}" if is_renamed else "pass\n")


def test_an_edit_of_a_deleted_file_is_not_found(project, at, author):
    (project.root / "cart.py").unlink()
    assert author.refused("edit", "cart.py", set_line(at[3], "x")).code == "file-not-found"


def test_its_own_moves_and_renames_are_followed_exactly(project, author):
    project.write("tax.py", "}\n}\n")
    at = author.given("cart.py", "}\n}\n")
    author.edit("cart.py", move_to(at[2], at[2], "tax.py"))
    assert fate(project, 2, "}\n}\n") == ("anchor-moved", "tax.py", 3)
    author.edit("tax.py", rename("money.py"))
    assert fate(project, 2, "}\n}\n") == ("anchor-moved", "money.py", 3)
    assert tracker_of(project, "tax.py").renamed_to() == "money.py"


def test_lines_that_it_moved_away_and_back_can_be_edited(project, author):
    project.write("tax.py", TAX)
    at = author.given("cart.py", "one\ntwo\nthree\n")
    author.edit("cart.py", move_to(at[1], at[1], "tax.py"))
    other = Author(project, "other")
    there = other.anchors("tax.py")
    other.edit("tax.py", move_to(there[2], there[2], "cart.py"))
    author.edit("cart.py", set_line(at[1], "ONE"))
    assert project.text("cart.py") == "two\nthree\nONE\n"


def test_a_move_made_as_a_deletion_and_a_write_is_followed(project, at, author):
    author.write("money.py", TOTAL)
    author.edit("cart.py", replace_lines(at[1], at[5], ""))
    assert fate(project) == ("anchor-moved", "money.py", 3)


def test_when_git_cannot_answer_lines_are_not_called_gone(project, at, author):
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    index = (project.root / ".git/index").read_bytes()
    project.write(".git/index", "damaged")
    message = author.refused("edit", "cart.py", set_line(at[3], "x")).message
    assert "anchor-unknown" in message and "`git " in message
    (project.root / ".git/index").write_bytes(index)
    assert fate(project) == ("anchor-moved", "tax.py", 6)


def test_an_answer_is_kept_until_any_file_changes(project, at, monkeypatch):
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    project.commit()
    assert fate(project) == ("anchor-moved", "tax.py", 6)
    with monkeypatch.context() as patch:
        patch.delattr(surroundings.Surroundings, "holding")
        assert fate(project) == ("anchor-moved", "tax.py", 6)
    project.write("money.py", TOTAL)
    assert fate(project)[0] == "anchor-ambiguous"
    (project.root / "tax.py").unlink()
    assert fate(project) == ("anchor-moved", "money.py", 3)


def test_scattered_edits_start_no_search(project, author):
    old = numbered(400, "l")
    at = author.given("cart.py", old)
    author.edit("cart.py", *(set_line(at[n], f"y{n}") for n in range(1, 400, 4)))
    tracker = tracker_of(project)
    states = {tracker.follow(Text(old).digest, Span(n, n + 1)).state for n in range(0, 400, 4)}
    assert states == {"anchor-changed"}
    assert not tracker.surroundings.was_searched


def test_a_search_that_reaches_its_bound_refuses(project, at, monkeypatch):
    monkeypatch.setattr(surroundings, "MAX_FOLLOWED_FILES", 2)
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    project.write("other.py", TAX)
    assert fate(project)[0] == "anchor-unknown"


def test_only_changed_files_are_read_and_no_filter_runs(project, at):
    project.write("untouched.py", TAX)
    project.write(".gitattributes", "*.txt filter=spy\n")
    project.write("notes.txt", "one\n")
    project.commit()
    project.git("config", "filter.spy.clean", "touch ran; cat")
    project.git("config", "filter.spy.required", "true")
    os.utime(project.root / ".git/index", (1, 1))  # Makes git compare contents.
    project.write("cart.py", REST)
    project.write("tax.py", TAX_WITH_TOTAL)
    tracker = tracker_of(project)
    assert tracker.follow(Text(CART).digest, Span(2, 3)).path == "tax.py"
    assert not (project.root / "ran").exists()
    assert str(project.root / "untouched.py") not in tracker.surroundings.consulted
