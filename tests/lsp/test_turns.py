"""Review by turn through the language server, and the questions that come with it."""

from copy import copy

import pytest

from scripts.editor import CAPABILITIES
from tests.lsp.test_review import listed, run, until
from tests.support.hooked import Claude
from tests.support.reviewer import Writer, values

ASKING = {
    "capabilities": {
        **CAPABILITIES,
        "window": {"showMessage": {}},
        "experimental": {"hashline": {"review": True}},
    }
}


@pytest.fixture
def claude(shop):
    """It has had two turns, each with an edit of `a.py` and of `b.py`."""
    for name in ("a.py", "b.py"):
        shop.write(name, values(9))
    shop.commit()
    claude = Claude(shop)
    for prompt, number in [("First", 2), ("Second", 6)]:
        claude.prompt(prompt)
        for name in ("a.py", "b.py"):
            claude.read(name)
            claude.edit(name, f"v{number} = {number}", f"{prompt} {name}")
    return claude


def answer(editor, *titles, meanwhile=lambda: None):
    """Has the editor choose these buttons in turn. Returns the list of what it is asked."""
    asked, answers = [], list(titles)

    def on_question(params):
        asked.append([params["message"], *(each["title"] for each in params["actions"])])
        if len(asked) == 1:
            meanwhile()
        return {"title": answers.pop(0)} if answers else None

    editor.on_question = on_question
    return asked


def turns(editor):
    return editor.wire.request("hashline/turns", {})["turns"]


def test_a_code_action_rejects_the_turn_that_was_offered(shop, claude, start):
    editor = start("a.py")
    assert [(t["client"], t["title"], t["added"], t["removed"]) for t in turns(editor)] == [
        ("Claude Code", "Second", 2, 2),
        ("Claude Code", "First", 2, 2),
    ]
    offer = editor.actions("a.py", (5, 0))["Reject this turn: Second (2 changes in 2 files)"]
    claude.edit("b.py", "v7 = 7", "unseen")
    assert editor.run(offer) == {"rejected": 2}
    assert shop.text("b.py") == values(9).replace("v2 = 2", "First b.py").replace(
        "v7 = 7", "unseen"
    )
    assert 'your turn "Second"' in claude.read("cart.py")


def test_what_merges_into_a_change_after_the_offer_is_not_kept(shop, claude, start):
    editor = start("b.py")
    offer = editor.actions("b.py", (5, 0))["Keep this change by Claude Code"]
    claude.edit("b.py", "v7 = 7", "unseen")
    assert editor.run(offer) == {"kept": 1}
    assert listed(editor, "b.py") == [(1, 2, "pending"), (6, 7, "pending")]


@pytest.mark.parametrize(
    ("button", "left"),
    [(None, 2), ("Reject the Other One", 1), ("Reject All 2", 0)],
)
def test_a_touched_turn_offers_the_rest_or_all(shop, claude, start, button, left):
    shop.write("b.py", shop.text("b.py").replace("Second b.py", "Second b.py, and mine"))
    editor = start(hello=ASKING)
    asked = answer(editor, *filter(None, [button]))
    assert run(editor, "reject", turn=-1, confirm=True)["rejected"] == 2 - left
    assert asked == [
        [
            "A change (b.py line 6) was edited since, by you or another program. "
            "Rejecting it takes that work away too.",
            *("Reject the Other One", "Reject All 2"),
        ]
    ]
    assert (shop.text("a.py") + shop.text("b.py")).count("Second") == left
    assert ("mine" in shop.text("b.py"), editor.messages) == (left > 0, [])


def test_work_that_comes_in_during_the_question_is_asked_about(shop, claude, start):
    shop.write("b.py", shop.text("b.py").replace("Second b.py", "Second b.py, and mine"))
    editor = start(hello=ASKING)
    asked = answer(
        editor, "Reject All 2", meanwhile=lambda: Writer(shop, "two").put("a.py", 6, "x")
    )
    assert run(editor, "reject", turn=-1)["rejected"] == 0
    assert "by two, you or another program." in asked[1][0]


def test_a_change_that_is_not_sure_is_asked_about(shop, claude, start):
    shop.write("make.sh", "echo made > made.txt\n")
    claude.shell("sh make.sh")
    editor = start(hello=ASKING)
    asked = answer(editor, "Reject the Other 2")
    assert run(editor, "reject", turn=-1) == {"rejected": 2}
    assert "(made.txt created) was made while a command ran" in asked[0][0]
    assert shop.text("made.txt") == "made\n"


def test_staging_offers_what_it_builds_on_and_another_try(shop, claude, start):
    claude.edit("a.py", "First a.py", "Rewritten")
    editor = start(hello=ASKING)
    lock = shop.root / ".git/index.lock"
    lock.touch()
    asked = answer(editor, "Try Again", "Stage Those Too", meanwhile=lock.unlink)
    assert run(editor, "stage", turn=-1)["staged"]
    assert asked[1][1:] == ["Stage Those Too", "Stage the Other Files"]
    assert shop.git("show", ":a.py") == shop.text("a.py")
    assert shop.git("show", ":b.py") == values(9).replace("v6 = 6", "Second b.py")


def test_selected_lines_of_a_new_file_are_rejected(shop, start):
    Writer(shop, "one").write("new.py", values(4))
    editor = start("new.py")
    stale = editor.actions("new.py", (1, 0), (3, 0))["Reject the selected lines"]
    editor.type("new.py", "# mine\n", (0, 0))
    assert editor.run(stale)["error"]
    editor.run(editor.actions("new.py", (2, 0), (4, 0))["Reject the selected lines"])
    assert editor.text("new.py") == "# mine\nv1 = 1\nv4 = 4\n"


def test_another_worktree_is_listed_decided_and_undone(shop, claude, start, tmp_path):
    editor = start(hello=ASKING)
    assert run(editor, "keep", all=True) == {"kept": 4}
    shop.git("worktree", "add", str(tmp_path / "side"))
    side = copy(shop)
    side.root = tmp_path.resolve() / "side"
    Writer(side, "far").put("a.py", 1, "far")
    told = {"uris": [(side.root / "a.py").as_uri()]}
    until(lambda: told in editor.wire.params_of("hashline/changesChanged"))
    [turn] = turns(editor)
    assert turn["worktree"] == "side"
    assert run(editor, "reject", workspace=turn["workspace"], turn=turn["id"]) == {"rejected": 1}
    assert side.text("a.py") == values(9)
    for count in (1, 3):
        assert run(editor, "undo", uri=shop.root.as_uri()) == {"undone": True}
        assert len(turns(editor)) == count


def test_an_undo_that_is_refused_offers_the_one_before(shop, claude, start):
    editor = start(hello=ASKING)
    run(editor, "keep", turn=-1)
    run(editor, "reject", all=True)
    shop.write("a.py", shop.text("a.py").replace("v2 = 2", "mine"))
    asked = answer(editor, "Leave It, and Undo the One Before")
    assert run(editor, "undo") == {"undone": True}
    assert asked[0][0] == "The last action cannot be undone, as its files were changed since."
    assert [each["title"] for each in turns(editor)] == ["Second"]
