"""Editors apply an edit late, in part or not at all, and do not always say so."""

from tests.support.shop import CART, CART_AFTER, RECEIPT_AFTER, anchor

FIX = "fix.hashline"


def apply(editor):
    argument = {"uri": editor.uri(FIX), "trust": True}
    return editor.run({"command": "hashline.apply", "arguments": [argument]})


def test_typing_just_before_the_edit_arrives_leads_to_a_second_try(editor):
    def type_first(edit):
        editor.on_edit = editor.apply_edit
        editor.type("cart.py", "\n", (0, 0))
        return editor.apply_edit(edit)

    editor.on_edit = type_first
    assert apply(editor)["applied"] == 2
    assert (editor.text("cart.py"), editor.text("receipt.py")) == ("\n" + CART_AFTER, RECEIPT_AFTER)


def test_a_refusal_is_passed_on_and_the_plan_stays_pending(editor):
    editor.on_edit = lambda edit: {"applied": False, "failureReason": "read-only"}
    assert apply(editor)["error"]["code"] == "editor-refused"
    assert "read-only" in editor.messages[0]
    editor.on_edit = editor.apply_edit
    assert apply(editor)["applied"] == 2


def test_half_an_edit_is_reported_file_by_file(editor):
    editor.open("receipt.py")

    def first_file_only(edit):
        editor.apply_edit({"documentChanges": edit["documentChanges"][:1]})
        return {"applied": False}

    editor.on_edit = first_file_only
    error = apply(editor)["error"]
    assert error["code"] == "editor-diverged"
    assert "Changed as meant: cart.py." in error["message"]
    assert "as far as the editor has said: receipt.py." in error["message"]
    assert "Nothing was written" not in error["message"]
    editor.on_edit = editor.apply_edit
    apply(editor)
    assert (editor.text("cart.py"), editor.text("receipt.py")) == (CART_AFTER, RECEIPT_AFTER)


def test_a_stale_edit_that_the_editor_applied_is_reported(editor):
    def ignore_versions(edit):
        editor.type("cart.py", "\n", (0, 0))
        edit["documentChanges"][0]["textDocument"]["version"] = None
        return editor.apply_edit(edit)

    editor.on_edit = ignore_versions
    assert apply(editor)["error"]["code"] == "editor-diverged"
    assert "Now different from what was meant: cart.py." in editor.messages[0]


def test_an_editor_that_claims_success_and_changes_nothing(editor):
    editor.on_edit = lambda edit: {"applied": True}
    apply(editor)
    [message] = editor.wire.wait_for(lambda: editor.messages)
    assert "has not shown cart.py, receipt.py" in message


def test_an_editor_that_reports_its_changes_only_after_the_command_is_told_of_success(start):
    editor, edits = start("cart.py", FIX, hello={"clientInfo": {"name": "Eglot"}}), []
    editor.on_edit = edits.append  # Its older versions reply with null.
    assert apply(editor)["applied"] == 2
    editor.apply_edit(edits[0])
    expected = ["Applied 2 edits to cart.py, receipt.py. The 2 files are unsaved."]
    assert editor.wire.wait_for(lambda: editor.messages) == expected


def test_a_file_that_the_editor_changed_out_of_sight_is_not_edited_twice(editor):
    editor.on_edit = lambda edit: editor.apply_edit(
        {"documentChanges": edit["documentChanges"][:1]}
    )
    assert apply(editor)["applied"] == 2
    assert "has not shown receipt.py" in editor.wire.wait_for(lambda: editor.messages)[0]
    assert apply(editor)["error"]["code"] == "editor-conflict"


def test_a_buffer_that_is_behind_the_disk_is_not_edited(editor, shop):
    shop.write("cart.py", "\n" + CART)
    assert apply(editor)["error"]["code"] == "editor-outdated"
    assert editor.text("cart.py") == CART


def test_a_refusal_that_may_have_come_halfway_does_not_say_that_nothing_was_written(start):
    capabilities = {"workspace": {"workspaceEdit": {"failureHandling": "abort"}}}
    editor = start("cart.py", "receipt.py", FIX, hello={"capabilities": capabilities})
    for failed, code in [(0, "editor-refused"), (1, "editor-unconfirmed")]:
        editor.on_edit = lambda edit, failed=failed: {"applied": False, "failedChange": failed}
        assert apply(editor)["error"]["code"] == code


def test_a_plan_that_is_run_twice_at_once_is_applied_once(editor, shop):
    plan = (
        f"file cart.py\ndelete {anchor(CART, 2)}\ncopy {anchor(CART, 1)} after {anchor(CART, 6)}\n"
    )
    editor.change(FIX, [{"text": plan}])
    second_run = []

    def run_again_first(edit):
        editor.on_edit = editor.apply_edit
        second_run.append(apply(editor))
        return editor.apply_edit(edit)

    editor.on_edit = run_again_first
    assert apply(editor)["applied"] == 2
    assert second_run[0]["applied"] == 0
    assert len(editor.messages) == 1
    assert apply(editor)["error"]["code"] == "no-op"


def test_an_edit_that_the_editor_shows_late_is_not_applied_again(editor):
    editor.change(FIX, [{"text": f"file cart.py\ndelete {anchor(CART, 2)}\n"}])
    edits = []
    editor.on_edit = lambda edit: edits.append(edit) or {"applied": True}
    apply(editor)
    assert apply(editor)["applied"] == 0
    editor.actions(FIX, (1, 0))
    editor.apply_edit(edits[0])
    editor.on_edit = editor.apply_edit
    assert apply(editor)["applied"] == 0
