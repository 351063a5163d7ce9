"""Two spellings of a name are one file on a disk that ignores case or how accents are composed."""

import json
import os
import unicodedata

import pytest

from lsp_server.errors import HashlineError
from lsp_server.workspace import paths
from lsp_server.write import staging
from lsp_server.write.locks import lock_name
from scripts.editor import Editor
from tests.support.agent import connect
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude
from tests.support.project import anchors_in, set_line

COMPOSED = "café.py"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.fixture
def cart(project):
    project.write("Src/Cart.py", TWINS)
    if not (project.root / "src/cart.py").exists():
        pytest.skip("needs a disk that ignores case")
    return project


def names_in(project):
    return sorted(os.listdir(project.root / "Src"))


def rename(project, name, to):
    return project.edit(name, {"rename_file": {"to": to}})


def test_a_strict_disk_keeps_two_spellings_apart(project):
    project.write("Cart.py", "upper\n")
    if (project.root / "cart.py").exists():
        pytest.skip("needs a disk that tells case apart")
    project.write("cart.py", "lower\n")
    os.link(project.root / "Cart.py", project.root / "CART.PY")
    workspace = project.session().workspace
    for name in ("Cart.py", "cart.py", "CART.PY", "cART.py"):
        assert workspace.locate(name) == str(project.root / name)


def test_a_view_counts_under_any_spelling(cart):
    anchors = cart.read("Src/Cart.py")
    cart.write("Src/Cart.py", "# moved down\n" + TWINS)
    assert cart.edit("SRC/cart.PY", set_line(anchors[6], "    return 2")) == "ok"
    assert cart.text("Src/Cart.py") == "# moved down\n" + TWINS[:-2] + "2\n"
    assert names_in(cart) == ["Cart.py"]


def test_the_workspace_is_the_same_under_any_spelling(cart):
    workspace = cart.session().workspace
    assert workspace.locate(str(cart.root / "src/cart.py").swapcase()) == workspace.locate(
        "Src/Cart.py"
    )
    assert cart.run("write", "src/New.py", stdin="x\n", cwd=str(cart.root).upper()).returncode == 0
    assert names_in(cart) == ["Cart.py", "New.py"]
    assert cart.run("undo").returncode == 0
    assert names_in(cart) == ["Cart.py"]


def test_a_hook_guards_an_edit_under_another_spelling(cart):
    claude = Claude(cart)
    claude.read("Src/Cart.py")
    cart.write("Src/Cart.py", TWIN_CHANGED)
    claude.edit("src/cart.py", "return 0", "pass")
    assert claude.denied


def test_no_spelling_bypasses_unsaved_text(cart):
    # As VS Code spells it, with a small drive letter and an escaped colon.
    uri = "file:" + (cart.root / "src/CART.py").as_uri()[5:].lower().replace(":", "%3A")
    with Editor(cart.root) as editor, connect(cart) as agent:
        editor.open(uri, TWINS)
        editor.type(uri, "# typed\n", (0, 0))
        editor.hints(uri)
        anchors = anchors_in(agent.call("read", path="SRC/cart.py"))
        agent.call("edit", path="Src/Cart.py", edits=[set_line(anchors[1], "# seen")])
        assert (editor.text(uri), cart.text("Src/Cart.py")) == ("# seen\n" + TWINS, TWINS)


def test_a_rename_may_change_only_case_and_is_undone(cart):
    anchors = cart.read("Src/Cart.py")
    assert rename(cart, "Src/Cart.py", "Src/cart.py") == "ok"
    assert names_in(cart) == ["cart.py"]
    assert cart.edit("Src/cart.py", set_line(anchors[2], "    return 1")) == "ok"
    assert [cart.run("undo").returncode for _ in range(2)] == [0, 0]
    assert (names_in(cart), cart.text("Src/Cart.py")) == (["Cart.py"], TWINS)


def test_a_buffer_that_stays_open_follows_its_files_new_spelling(cart):
    with Editor(cart.root) as editor:
        editor.open("Src/Cart.py")
        editor.hints("Src/Cart.py")
        staging.rename(str(cart.root / "Src/Cart.py"), str(cart.root / "Src/cart.py"))
        editor.type("Src/Cart.py", "# typed\n", (0, 0))
        editor.hints("Src/Cart.py")
        assert "|# typed" in cart.run("read", "Src/cart.py").stdout


def test_a_plan_may_change_only_case(cart):
    cart.write("case.hashline", "rename Src/Cart.py to Src/cart.py\n")
    done = cart.run("apply", "case.hashline")
    assert (done.returncode, names_in(cart)) == (0, ["cart.py"]), done.stdout + done.stderr


def test_a_rename_that_was_cut_off_halfway_loses_nothing(cart, monkeypatch):
    real_rename, path = os.rename, str(cart.root / "Src/Cart.py")

    def failing(source, to):
        if to.endswith("cart.py") and source != path:
            raise OSError("cut off")
        if not to.endswith("cart.py"):  # As on a disk that ignores the direct rename.
            real_rename(source, to)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(OSError, match="cut off"):
        staging.rename(path, str(cart.root / "Src/cart.py"))
    assert "Cart.py" not in names_in(cart)
    staging.leave_halfway(path)
    assert (names_in(cart), cart.text("Src/Cart.py")) == (["Cart.py"], TWINS)


def test_nothing_is_created_over_another_spelling(cart):
    create = [{"create_file": {"content": "new\n"}}]
    assert cart.edit("src/cart.py", *create) == "file-exists"
    files = [{"path": name, "edits": create} for name in ("Src/New.py", "Src/new.py")]
    reply = cart.json("apply", "-", stdin=json.dumps({"files": files}))
    assert reply["error"]["code"] == "overlapping-edit"
    assert (names_in(cart), cart.text("Src/Cart.py")) == (["Cart.py"], TWINS)


def test_spellings_are_found_without_the_help_of_windows(cart):
    """This is what runs on macOS, whose `realpath` leaves a name as it was given."""
    cart.write("Src/Ärger.py", "")
    for given, found in [
        ("src/cart.PY", "Src/Cart.py"),
        ("SRC/ärger.py", "Src/Ärger.py"),
        ("src/Missing/New.py", "Src/Missing/New.py"),
    ]:
        assert paths.spelled_as_on_disk(str(cart.root / given)) == str(cart.root / found)


@pytest.mark.posix
@pytest.mark.parametrize(("stored", "given"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_accents_on_a_simulated_disk_of_macos(project, monkeypatch, stored, given):
    """The look-up of a name is simulated, because no such disk can be had on Linux."""
    project.write(f"{stored}/{stored}", "x\n")

    def lenient(function):
        return lambda path, *rest, **more: function(str(path).replace(given, stored), *rest, **more)

    workspace = project.session().workspace
    for name in ("access", "lstat", "stat"):
        monkeypatch.setattr(os, name, lenient(getattr(os, name)))
    assert workspace.open(f"{given}/{given}").name == f"{stored}/{stored}"
    with pytest.raises(HashlineError, match="No such file"):
        workspace.open(f"{given}/cafe.py")


def test_all_spellings_of_a_new_file_share_a_lock():
    assert len({lock_name(f"/a/{name}") for name in (COMPOSED, DECOMPOSED, COMPOSED.upper())}) == 1
