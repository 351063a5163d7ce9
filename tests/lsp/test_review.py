"""Review through the language server, as any client has it, and as our own two do."""

import time

import pytest

from scripts.editor import CAPABILITIES, position
from tests.support.reviewer import Writer, values

DRAWING = {"capabilities": {**CAPABILITIES, "experimental": {"hashline": {"review": True}}}}


@pytest.fixture
def agent(shop):
    shop.write("a.py", values(9))
    shop.commit()
    return Writer(shop, "the_agent")


def listed(editor, name="a.py"):
    found = editor.ask("hashline/changes", name)["changes"]
    return [(c["range"]["start"]["line"], c["range"]["end"]["line"], c["state"]) for c in found]


def run(editor, verb, **argument):
    return editor.run({"command": f"hashline.{verb}", "arguments": [argument]})


def test_a_code_action_rejects_in_the_unsaved_buffer(shop, agent, start):
    agent.put("a.py", 3, "three")
    agent.put("a.py", 7, "seven")
    editor = start("a.py")
    editor.type("a.py", "# typed\n", (0, 0))
    assert editor.actions("a.py", (1, 0)) == {}
    offered = editor.actions("a.py", (3, 0))
    assert list(offered) == [
        "Keep this change by the_agent",
        "Reject this change by the_agent",
        "Keep all 2 changes in this file",
        "Reject all 2 changes in this file",
        "Reject this turn: write a.py (1 change in 1 file)",
    ]
    assert editor.run(offered["Reject this change by the_agent"]) == {"rejected": 1}
    assert editor.text("a.py") == "# typed\n" + values(9).replace("v7 = 7", "seven")
    assert "three" in shop.text("a.py")
    assert agent.notices() == ["[Rejected: a.py line 4.]"]
    assert editor.run(editor.actions("a.py", (7, 0))["Keep this change by the_agent"]) == {
        "kept": 1
    }
    assert listed(editor) == []


def test_a_touched_change_is_refused_where_nobody_can_be_asked(agent, start):
    agent.put("a.py", 3, "three")
    editor = start("a.py")
    editor.type("a.py", "  # mine", (2, 5))
    assert "Reject this change by the_agent" not in editor.actions("a.py", (2, 0))
    assert run(editor, "reject", all=True)["error"]["code"] == "hash-mismatch"
    assert editor.messages[-1].startswith("Nothing was rejected, as that would take away")


def test_a_hover_shows_the_old_text_as_text(shop, agent, start):
    shop.write("a.py", "a\n``` [x](command:run)\nc\n")
    agent.delete("a.py", 2)
    editor = start("a.py")
    assert editor.ask("hover", "a.py", position=position((1, 0)))["contents"]["value"] == (
        "Changed by the\\_agent for “write a.py” (change 1):\n````diff\n-``` [x](command:run)\n````"
    )


def test_the_text_before_has_touched_changes_taken_back_too(agent, start):
    agent.put("a.py", 3, "three")
    agent.delete("a.py", 7)
    editor = start("a.py")
    editor.type("a.py", "  # mine", (2, 5))
    editor.type("a.py", "# top\n", (0, 0))
    assert listed(editor) == [(3, 4, "touched"), (7, 7, "pending")]
    assert editor.ask("hashline/beforeChanges", "a.py") == {
        "before": "# top\n" + values(9),
        "after": editor.text("a.py"),
    }


def test_the_client_hears_of_what_other_processes_do(shop, agent, start):
    editor = start(hello=DRAWING)

    def hears_of(action, count):
        heard = len(editor.wire.params_of("hashline/changesChanged"))
        action()

        def is_told():
            told = editor.wire.params_of("hashline/changesChanged")[heard:]
            return told and len(editor.wire.request("hashline/changes", {})["changes"]) == count

        until(is_told)
        assert editor.wire.params_of("hashline/changesChanged")[-1] == {
            "uris": [editor.uri("a.py")]
        }

    hears_of(lambda: agent.put("a.py", 3, "three"), 1)
    hears_of(lambda: shop.run("keep", "--all"), 0)
    hears_of(lambda: agent.put("a.py", 5, "five"), 1)
    hears_of(shop.commit, 0)


def test_file_operations_are_rejected_from_the_editor(shop, agent, start):
    agent.write("new.py", "x\n")
    agent.rename("a.py", "b.py")
    agent.remove("cart.py")
    editor = start()
    kinds = [each["kind"] for each in editor.wire.request("hashline/changes", {})["changes"]]
    assert kinds == ["rename", "remove", "create"]
    assert run(editor, "reject", session="the_agent", reason="No.") == {"rejected": 3}
    assert shop.git("status", "--short") == ""


def test_what_the_person_applies_in_the_editor_is_no_change(start):
    editor = start("cart.py", "fix.hashline")
    assert run(editor, "apply", uri=editor.uri("fix.hashline"), trust=True)["applied"]
    assert editor.wire.request("hashline/changes", {})["changes"] == []


@pytest.mark.parametrize("argument", [{}, {"all": "false"}, {"ids": [], "session": "the_agent"}])
def test_a_command_that_names_nothing_rejects_nothing(agent, start, argument):
    agent.put("a.py", 3, "three")
    editor = start()
    assert run(editor, "reject", **argument)["error"]["code"] == "invalid-usage"
    assert listed(editor) == [(2, 3, "pending")]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_removed_worktree_is_announced_once(shop, agent, start, tmp_path):
    far = (tmp_path / "side/far.py").as_uri()
    shop.git("worktree", "add", str(tmp_path / "side"))
    shop.run("write", "far.py", "--session", "far", stdin="FAR = 1\n", cwd=tmp_path / "side")
    editor = start(hello=DRAWING)

    def announced():
        return [
            u for each in editor.wire.params_of("hashline/changesChanged") for u in each["uris"]
        ]

    def write_and_wait(name):
        shop.run("write", name, stdin="x = 1\n")
        editor.wire.wait_for(lambda: editor.uri(name) in announced())

    editor.wire.wait_for(announced)
    shop.git("worktree", "remove", "--force", str(tmp_path / "side"))
    for name in ("b.py", "c.py"):  # The second poll has begun after the removal.
        write_and_wait(name)
    times = announced().count(far)
    assert times > 1
    assert listed(editor, far) == []  # As a client does on hearing of it.
    write_and_wait("d.py")
    assert announced().count(far) == times
