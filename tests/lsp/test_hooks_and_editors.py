"""An agent's built-in tools beside a person who types and saves in an editor."""

import time

import pytest

from lsp_server.workspace.editors import RunningEditors
from tests.support.hooked import Claude, numbered


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def claude(shop):
    shop.write("a.py", numbered(9))
    return Claude(shop)


def type_a_line(editor):
    editor.type("a.py", "typed = 1\n", (0, 0))
    editor.hints("a.py")  # Its answer shows that the server has the typing.


def test_typing_is_shown_with_a_read_and_is_not_written_under(shop, claude, start):
    type_a_line(start("a.py"))
    wait_until(lambda: "\n1\ttyped = 1\n" in claude.read("a.py"))
    assert "Hashline's `read` and `edit`" in claude.edit("a.py", "v5 = 5", "five = 5")
    assert shop.text("a.py") == numbered(9)


@pytest.mark.posix
def test_what_the_person_saves_during_a_command_is_not_the_agents(shop, claude, start):
    editor = start("a.py")

    def save():
        type_a_line(editor)
        editor.save("a.py")
        editor.hints("a.py")

    claude.meanwhile = save
    claude.shell("sed -i s/v9/nine/ a.py")
    listed = shop.json("changes")["changes"]
    assert [(each["line"], each["after"]) for each in listed] == [(10, "nine = 9\n")]


@pytest.mark.posix
def test_a_save_may_be_on_disk_before_the_server_hears_of_the_opening(shop, claude, start):
    editor = start()
    opened = numbered(9).replace("v9", "nine")

    def open_and_save():
        shop.write("a.py", "typed = 1\n" + opened)
        editor.open("a.py", opened)
        type_a_line(editor)
        editor.save("a.py")
        editor.hints("a.py")

    claude.meanwhile = open_and_save
    claude.shell("sed -i s/v9/nine/ a.py")
    listed = shop.json("changes")["changes"]
    assert [(each["line"], each["after"]) for each in listed] == [(10, "nine = 9\n")]


@pytest.mark.posix
@pytest.mark.parametrize("is_seen", [True, False], ids=["seen-on-disk", "overwritten-unseen"])
@pytest.mark.parametrize("is_typed_in", [False, True], ids=["as-announced", "typed-in"])
def test_a_save_that_is_reported_late_is_what_was_written(
    shop, claude, start, is_seen, is_typed_in
):
    editor = start("a.py")

    def save_type_and_sed():
        type_a_line(editor)
        editor.ask("willSaveWaitUntil", "a.py", reason=2)
        if is_typed_in:
            editor.type("a.py", "more", (1, 0))
            editor.hints("a.py")
        saved = editor.text("a.py")
        if is_seen:
            shop.write("a.py", saved)
        editor.type("a.py", "unsaved", (1, 0))
        editor.hints("a.py")
        shop.write("a.py", saved.replace("v9", "nine"))
        editor.wire.notify("textDocument/didSave", {"textDocument": {"uri": editor.uri("a.py")}})
        editor.hints("a.py")
        return {"stdout": ""}

    claude.use("Bash", {"command": "sed -i s/v9/nine/ a.py"}, save_type_and_sed)
    assert RunningEditors().unsaved_paths() == {str(shop.root / "a.py")}
    editor.close("a.py")
    editor.wire.request("hashline/changes", {})
    listed = shop.json("changes")["changes"]
    assert [(each["before"], each["after"]) for each in listed] == [("v9 = 9\n", "nine = 9\n")]


@pytest.mark.posix
def test_a_command_is_listed_although_the_person_gave_up_their_typing(shop, claude, start):
    editor = start("a.py")
    type_a_line(editor)

    def close_unsaved():
        editor.close("a.py")
        editor.wire.request("hashline/changes", {})

    claude.meanwhile = close_unsaved
    claude.shell("sed -i s/v9/nine/ a.py")
    assert [each["after"] for each in shop.json("changes")["changes"]] == ["nine = 9\n"]
