import pytest

from tests.support.project import version_in
from tests.support.shop import CART, CART_AFTER, PLAN, RECEIPT, RECEIPT_AFTER, anchor

FIX = "fix.hashline"
APPLY = "Apply the plan (2 edits)"


def choose(editor, title, name=FIX, place=(1, 9)):
    return editor.run(editor.actions(name, place)[title])


def test_a_plan_is_applied_over_unsaved_typing_once(editor, shop):
    command = editor.actions(FIX, (1, 9))[APPLY]
    editor.type("cart.py", "# 🛒\n", (0, 0))
    assert editor.run(command) == {"applied": 2, "files": ["cart.py", "receipt.py"]}
    assert editor.text("cart.py") == "# 🛒\n" + CART_AFTER
    assert editor.text("receipt.py") == RECEIPT_AFTER
    assert (shop.text("cart.py"), shop.text("receipt.py")) == (CART, RECEIPT)
    assert editor.messages == ["Applied 2 edits to cart.py, receipt.py. The 2 files are unsaved."]
    editor.diagnostics(FIX, ["edit-applied"] * 2)
    assert editor.actions(FIX, (1, 9)) == {}
    assert editor.run(command)["applied"] == 0
    assert editor.text("receipt.py") == RECEIPT_AFTER


def test_after_an_undo_in_the_editor_it_can_be_applied_again(editor):
    choose(editor, APPLY)
    editor.change("cart.py", [{"text": CART}])
    editor.change("receipt.py", [{"text": RECEIPT}])
    editor.diagnostics(FIX, [])
    assert choose(editor, APPLY)["applied"] == 2


def test_one_edit_and_then_the_rest(editor):
    assert choose(editor, "Apply this edit", place=(5, 0)) == {
        "applied": 1,
        "files": ["receipt.py"],
    }
    assert editor.text("cart.py") == CART
    choose(editor, "Apply the plan (1 edit)")
    assert (editor.text("cart.py"), editor.text("receipt.py")) == (CART_AFTER, RECEIPT_AFTER)


def test_an_action_that_went_stale_writes_nothing(editor):
    command = editor.actions(FIX, (1, 9))[APPLY]
    editor.type("cart.py", "-", (5, 11))
    assert list(editor.actions(FIX, (1, 9))) == ["Accept the changed line"]
    assert editor.run(command)["error"]["code"] == "hash-mismatch"
    assert editor.messages[0].startswith("Nothing was written")
    assert not editor.wire.params_of("workspace/applyEdit")


def test_this_edit_is_not_another_that_slid_into_its_place(editor):
    command = editor.actions(FIX, (1, 9))["Apply this edit"]
    editor.type(FIX, f"delete {anchor(CART, 1)}\n", (1, 0))
    assert editor.run(command)["error"]["code"] == "plan-changed"
    assert editor.text("cart.py") == CART


def test_moved_anchors_are_updated(editor):
    editor.open("receipt.py")
    for name in ("cart.py", "receipt.py"):
        editor.type(name, "\n", (0, 0))
    editor.diagnostics(FIX, ["anchor-moved"] * 2)
    assert choose(editor, "Update all 2 moved anchors") == {"updated": 2}
    assert editor.text(FIX) == PLAN.replace(" 6:", " 7:").replace(" 3:", " 4:")
    editor.diagnostics(FIX, [])


def test_a_change_is_accepted_only_as_it_was_offered(editor):
    editor.type("cart.py", "-", (5, 11))
    stale = editor.actions(FIX, (1, 9))["Accept the changed line"]
    editor.type("cart.py", "-", (5, 11))
    assert editor.run(stale)["error"]["code"] == "hash-mismatch"
    choose(editor, "Accept the changed line")
    assert f"replace {anchor(editor.text('cart.py'), 6)}" in editor.text(FIX)
    editor.diagnostics(FIX, [])


def test_an_unverified_plan_says_so_and_needs_trust(editor):
    editor.open("new.hashline", f"file cart.py\ndelete {anchor(CART, 2)}\n")
    editor.type("cart.py", "# unseen\n", (6, 0))
    editor.open("newer.hashline", f"file cart.py\ndelete {anchor(CART, 2)}..{anchor(CART, 3)}\n")
    editor.diagnostics("newer.hashline", ["anchor-unverified"])
    command = editor.actions("newer.hashline", (1, 0))["Apply the plan (1 edit, unverified)"]
    untrusting = {**command, "arguments": [{**command["arguments"][0], "trust": "false"}]}
    assert editor.run(untrusting)["error"]["code"] == "anchor-unverified"
    assert editor.run(command)["applied"] == 1


def test_a_plan_is_started_from_a_selection(editor, shop):
    command = editor.actions("cart.py", (3, 2), (5, 0))["Start a plan from the selection"]
    assert editor.run(command) == {"uri": editor.uri("cart.hashline")}
    assert editor.run(command) == {"uri": editor.uri("cart-2.hashline")}
    version = version_in(shop.run("read", "cart.py").stdout)
    head = f"file cart.py @{version}\nreplace {anchor(CART, 4)}..{anchor(CART, 5)}\n"
    assert head in shop.text("cart.hashline")
    assert editor.wire.params_of("window/showDocument")[0]["uri"] == editor.uri("cart.hashline")


def test_a_fenced_plan_in_markdown(editor):
    editor.open("review.md", f"Prose.\n\n```hashline\n{PLAN}```\n")
    assert editor.actions("review.md", (0, 0)) == {}
    choose(editor, APPLY, "review.md", (2, 0))
    assert editor.text("cart.py") == CART_AFTER


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_endings_and_wide_characters_are_kept(start, shop, encoding, ending):
    shop.write("a.txt", ending.join(["é", "語", "🛒 last"]))
    anchors = shop.read("a.txt")
    shop.write("a.hashline", f"file a.txt\ndelete {anchors[1]}\ninsert-after {anchors[3]}\n+ü\n")
    editor = start("a.hashline", encoding=encoding)
    choose(editor, APPLY, "a.hashline")
    assert editor.text("a.txt") == ending.join(["語", "🛒 last", "ü"])


def test_a_client_with_no_capabilities_gets_commands_and_plain_changes(start):
    editor = start(FIX, hello={"capabilities": {}})
    where = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}}
    [command] = editor.ask("codeAction", FIX, range=where, context={"diagnostics": []})
    assert editor.run(command)["applied"] == 2
    assert "changes" in editor.wire.params_of("workspace/applyEdit")[0]["edit"]


def test_a_preview_writes_nothing(editor):
    preview = editor.ask("hashline/preview", FIX)
    assert [each["after"] for each in preview["files"]] == [CART_AFTER, RECEIPT_AFTER]
    assert editor.text("cart.py") == CART


def test_a_repair_of_anchors_can_be_undone_from_the_command_line(editor, shop):
    editor.type("cart.py", "\n", (0, 0))
    choose(editor, "Update the moved anchor")
    assert editor.text(FIX) != PLAN
    assert shop.run("undo").returncode == 0
    assert editor.text(FIX) == PLAN


def test_a_double_click_on_apply_gives_one_message(editor):
    command = editor.actions(FIX, (1, 9))[APPLY]
    assert [editor.run(command)["applied"] for _ in range(2)] == [2, 0]
    assert [message.split()[0] for message in editor.messages] == ["Applied"]
