"""An agent's built-in tools beside a person who types and saves in an editor."""

import time

import pytest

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
