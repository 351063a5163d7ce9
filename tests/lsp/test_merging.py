"""Writes on disk beside the saves of an editor that says whether it is modified."""

import pytest

from lsp_server.workspace.editors import RunningEditors
from scripts.editor import CAPABILITIES, Editor
from tests.support.hooked import numbered

WRITTEN = numbered(9).replace("v5", "five")


@pytest.fixture
def said(monkeypatch):
    """What the editor answers to Hashline's own requests."""
    replies, answer = {}, Editor._answer
    monkeypatch.setattr(
        Editor, "_answer", lambda self, *asked: replies.get(asked[0]) or answer(self, *asked)
    )
    return replies


def start_with(start, shop, *extensions):
    shop.write("a.py", numbered(9))
    experimental = {"hashline": dict.fromkeys(extensions, True)}
    return start("a.py", hello={"capabilities": {**CAPABILITIES, "experimental": experimental}})


def test_a_save_that_a_write_has_stopped_is_made_again_once_that_is_merged(said, shop, start):
    editor = start_with(start, shop, "merge")
    said["hashline/isModified"] = {"modified": True}
    editor.type("a.py", "typed = 1\n", (0, 0))
    editor.ask("willSaveWaitUntil", "a.py", reason=2)
    shop.write("a.py", WRITTEN)
    editor.wire.wait_for(lambda: editor.wire.params_of("hashline/save"))
    assert editor.text("a.py") == "typed = 1\n" + WRITTEN


def test_a_buffer_that_was_just_saved_twice_does_not_hide_a_write(said, shop, start):
    editor = start_with(start, shop, "merge", "applyEdit")
    said["hashline/isModified"] = {"modified": False}
    for _ in range(2):
        editor.type("a.py", "#", (0, 0))
        editor.save("a.py")
        editor.hints("a.py")
    path = shop.write("a.py", "##" + WRITTEN)
    assert RunningEditors().unsaved_text(str(path), "a.py") is None
