"""Comments through the language server, as any client has them."""

import pytest

from scripts.editor import CAPABILITIES, between, position
from tests.support.reviewer import Writer, values


@pytest.fixture
def editor(shop, start):
    shop.write("a.py", values(9))
    return start("a.py")


def run(editor, verb, **argument):
    argument = {"uri": editor.uri("a.py"), **argument}
    return editor.run({"command": f"hashline.{verb}", "arguments": [argument]})


def places(editor, name="a.py"):
    found = editor.ask("hashline/comments", name)["comments"]
    return [(each["range"]["start"]["line"], each["state"]) for each in found]


def test_a_comment_on_unsaved_lines_follows_them_until_it_is_resolved(shop, editor):
    editor.type("a.py", "typed = 1\n", (2, 0))
    text = "``` [x](command:run)\n\x1b[31m"
    assert run(editor, "comment", range=between((2, 0)), text=text, version=2) == {"id": 1}
    [shown] = editor.diagnostics("a.py", ["comment"])
    assert shown["message"] == "You: ``` [x](command:run) \\x1b[31m"
    editor.type("a.py", "# top\n", (0, 0))
    assert places(editor) == [(3, "open")]
    editor.type("a.py", "0", (3, 9))
    shop.run("comment", "reply", "1", "Why?", "--session", "You")
    assert editor.ask("hover", "a.py", position=position((3, 0)))["contents"]["value"] == (
        "You:\n````text\n``` [x](command:run)\n\\x1b[31m\n````\n\n"
        "You (agent):\n```text\nWhy?\n```\n\n"
        "The lines then and now:\n```diff\n-typed = 1\n+typed = 10\n```"
    )
    [action] = [c for title, c in editor.actions("a.py", (3, 0)).items() if "Resolve" in title]
    editor.run(action)
    editor.diagnostics("a.py", [])
    run(editor, "reply", id=1, text="Once more.")
    editor.diagnostics("a.py", ["comment"])


def test_a_hover_has_both_the_comment_and_the_change(shop, editor):
    Writer(shop, "one").put("a.py", 3, "three")
    editor.close("a.py")
    editor.open("a.py")
    shop.run("comment", "add", "a.py:3", "Why?")
    value = editor.ask("hover", "a.py", position=position((2, 0)))["contents"]["value"]
    assert "Why?" in value and "-v3 = 3" in value


def test_a_comment_stays_on_its_line_in_a_buffer_that_is_older_than_the_file(shop, editor):
    editor.diagnostics("a.py", [])
    shop.write("a.py", "# one\n# two\n" + values(9))
    shop.run("comment", "add", "a.py:5", "Why three?")
    [shown] = editor.diagnostics("a.py", ["comment"])
    assert shown["range"] == between((2, 0), (2, 6))


def test_a_comment_goes_with_its_lines_into_another_file(shop, start):
    function = "def total(items):\n    net = sum(item.price for item in items)\n    return net\n"
    shop.write("a.py", function + values(3))
    shop.write("b.py", "import a\n")
    editor = start("a.py", "b.py")
    run(editor, "comment", range=between((1, 0)), text="Tax?")
    editor.type("a.py", "", (0, 0), (3, 0))
    assert places(editor) == [(0, "changed")]
    editor.type("b.py", function, (1, 0))
    assert (places(editor), places(editor, "b.py")) == ([], [(2, "open")])


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({"text": " "}, "The comment is empty."),
        ({"version": 7}, "The file has just changed. Select the lines again."),
        ({"range": between((40, 0))}, "Those lines are past the end of the file."),
    ],
)
def test_a_bad_comment_is_refused_in_plain_words(editor, argument, message):
    assert run(editor, "comment", **{"range": between((0, 0)), "text": "x", **argument})["error"]
    assert (editor.wire.wait_for(lambda: editor.messages), places(editor)) == ([message], [])


def test_a_client_that_draws_threads_is_told_and_gets_no_diagnostic(shop, start):
    shop.write("a.py", values(9))
    drawing = {**CAPABILITIES, "experimental": {"hashline": {"comments": True}}}
    editor = start(hello={"capabilities": drawing})
    shop.run("comment", "add", "a.py:3", "Why?")
    editor.wire.wait_for(lambda: editor.wire.params_of("hashline/commentsChanged"))
    editor.open("a.py")
    assert places(editor) == [(2, "open")]
    editor.diagnostics("a.py", [])


def test_lines_that_the_editor_numbers_otherwise_take_no_comment(shop, start):
    shop.write("a.py", "one\rtwo\nthree\n")
    editor = start("a.py", hello={"clientInfo": {"name": "Neovim"}})
    assert run(editor, "comment", range=between((1, 0)), text="Why three?")["error"]
    assert "lone CR" in editor.wire.wait_for(lambda: editor.messages)[0]
    assert shop.json("comment", "list")["comments"] == []
