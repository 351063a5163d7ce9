"""An agent and a person in one file: the command line and MCP beside a running editor."""

import json
import os
import signal
import stat
import threading
from functools import partial
from multiprocessing.connection import Listener
from pathlib import Path

import pytest

from lsp_server.workspace.editors import registry_folder
from tests.support.agent import connect
from tests.support.project import anchors_in, set_line
from tests.support.shop import CART, CART_AFTER, RECEIPT_AFTER, anchor

TYPED = "# typed\n"
RAISE = set_line(anchor(CART, 1), "TAX = 0.25")
RAISED = CART.replace("0.2", "0.25")


def type_in(editor, text=TYPED):
    editor.type("cart.py", text, (0, 0))
    editor.hints("cart.py")  # Its reply shows that the server has the keystroke.


@pytest.fixture
def typist(editor, shop):
    """The agent has read the file, and then the person has typed."""
    shop.read("cart.py")
    type_in(editor)
    return editor


def test_an_agent_reads_searches_and_edits_the_unsaved_buffer(typist, shop):
    with connect(shop) as agent:
        assert "cart.py:>>1:" in agent.call("grep", pattern="typed")
        anchors = anchors_in(agent.call("read", path="cart.py"))
        said = agent.call("edit", path="cart.py", edits=[set_line(anchors[2], "TAX = 0.25")])
    assert "not on disk yet" in said
    assert (typist.text("cart.py"), shop.text("cart.py")) == (TYPED + RAISED, CART)
    assert "unsaved: cart.py" in shop.run("doctor").stdout


def test_an_edit_and_its_undo_both_go_through_the_editor(typist, shop):
    assert shop.edit("cart.py", RAISE) == "ok"
    assert typist.text("cart.py") == TYPED + RAISED
    assert shop.run("undo").returncode == 0
    assert (typist.text("cart.py"), shop.text("cart.py")) == (TYPED + CART, CART)


def test_a_plan_over_an_unsaved_file_and_a_closed_one(typist, shop):
    assert shop.run("apply", "fix.hashline").returncode == 0
    assert typist.text("cart.py") == TYPED + CART_AFTER
    assert (shop.text("cart.py"), shop.text("receipt.py")) == (CART, RECEIPT_AFTER)


@pytest.mark.parametrize("how", ["saved", "undone", "closed"])
def test_a_clean_buffer_yields_to_the_disk(typist, shop, how):
    if how == "saved":
        typist.save("cart.py")
    elif how == "undone":
        typist.type("cart.py", "", (0, 0), (1, 0))
    else:
        typist.close("cart.py")
    typist.hints("cart.py")
    assert shop.edit("cart.py", RAISE) == "ok"
    assert shop.text("cart.py").endswith(RAISED)
    assert not typist.wire.params_of("workspace/applyEdit")


def test_a_reloaded_buffer_is_clean(editor, shop):
    shop.read("cart.py")
    shop.write("cart.py", TYPED + CART)
    type_in(editor)
    assert shop.edit("cart.py", RAISE) == "ok"
    assert shop.text("cart.py") == TYPED + RAISED


def test_an_unsaved_buffer_and_a_newer_disk_give_a_refusal(typist, shop):
    shop.write("cart.py", CART + "# outside\n")
    assert shop.edit("cart.py", RAISE) == "editor-conflict"
    assert (typist.text("cart.py"), shop.text("cart.py")) == (TYPED + CART, CART + "# outside\n")


def test_two_editors_that_differ_give_a_refusal(typist, shop, start):
    other = start("cart.py")
    type_in(other, "# other\n")
    assert shop.edit("cart.py", RAISE) == "editor-conflict"
    other.change("cart.py", [{"text": TYPED + CART}])
    other.hints("cart.py")
    assert shop.edit("cart.py", RAISE) == "ok"
    assert typist.text("cart.py") == other.text("cart.py") == TYPED + RAISED


def test_an_edit_that_only_one_of_two_editors_took_is_reported(typist, shop, start):
    other = start("cart.py")
    type_in(other)

    def take_and_spoil_the_other(edit, editor):
        for each in (typist, other):
            each.on_edit = lambda edit: {"applied": False}
        return editor.apply_edit(edit)

    for each in (typist, other):
        each.on_edit = partial(take_and_spoil_the_other, editor=each)
    assert shop.edit("cart.py", RAISE) == "editor-diverged"


def test_a_keystroke_during_the_edit_is_not_lost(typist, shop):
    def type_first(edit):
        typist.on_edit = typist.apply_edit
        typist.type("cart.py", TYPED, (0, 0))
        return typist.apply_edit(edit)

    typist.on_edit = type_first
    assert shop.edit("cart.py", RAISE) == "ok"
    assert typist.text("cart.py") == TYPED * 2 + RAISED


def registration():
    [entry] = Path(registry_folder()).glob("*.json")
    return entry, Path(json.loads(entry.read_text())["address"])


def test_a_dead_editor_is_forgotten(typist, shop):
    entry, socket = registration()
    typist.wire.process.kill()
    typist.wire.process.wait()
    assert shop.edit("cart.py", RAISE) == "ok"
    assert shop.text("cart.py") == RAISED
    assert not entry.exists()
    assert os.name == "nt" or not socket.parent.exists()  # A named pipe has no folder.


def test_a_server_that_hangs_up_on_a_question_is_not_taken_for_dead(shop):
    shop.read("cart.py")
    folder = Path(registry_folder())
    folder.mkdir()
    with Listener() as listener:
        entry = {"address": listener.address, "unsaved": [str(shop.root / "cart.py")]}
        (folder / "mock.json").write_text(json.dumps(entry))
        threading.Thread(target=lambda: listener.accept().close(), daemon=True).start()
        assert shop.edit("cart.py", RAISE) == "editor-unresponsive"


@pytest.mark.posix
def test_a_frozen_server_blocks_no_read_and_causes_no_write(typist, shop):
    typist.wire.process.send_signal(signal.SIGSTOP)
    try:
        read = shop.run("read", "cart.py")
        assert (read.returncode, "does not answer" in read.stderr) == (0, True)
        assert shop.edit("cart.py", RAISE) == "editor-unresponsive"
    finally:
        typist.wire.process.send_signal(signal.SIGCONT)
    typist.hints("cart.py")
    assert (typist.text("cart.py"), shop.text("cart.py")) == (TYPED + CART, CART)


def test_an_editor_that_answers_late_causes_no_second_write(typist, shop):
    awake, applied = threading.Event(), threading.Event()

    def late(edit):
        awake.wait(60)
        reply = typist.apply_edit(edit)
        applied.set()
        return reply

    typist.on_edit = late
    insert = {"insert_after": {"anchor": anchor(CART, 1), "new_text": "FEE = 1"}}
    assert shop.edit("cart.py", insert) == "editor-unconfirmed"
    assert shop.edit("cart.py", insert) == "editor-unresponsive"
    awake.set()
    assert applied.wait(60)
    assert (typist.text("cart.py").count("FEE"), shop.text("cart.py")) == (1, CART)


@pytest.mark.posix
@pytest.mark.parametrize("how", [None, "SIGTERM", "SIGHUP", "SIGINT"])
def test_the_socket_is_the_owners_alone_and_goes_with_the_server(typist, how):
    entry, socket = registration()
    assert socket.is_socket()
    assert {stat.S_IMODE(each.parent.stat().st_mode) for each in (entry, socket)} == {0o700}
    if how:
        typist.wire.process.send_signal(signal.Signals[how])
    typist.wire.close()
    assert not entry.exists()
    assert not socket.parent.exists()
