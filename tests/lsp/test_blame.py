from scripts.editor import position
from tests.support.hooked import Claude
from tests.support.reviewer import values


def test_a_hover_names_the_author_of_a_committed_line_and_of_no_other(shop, start):
    shop.write("a.py", values(9))
    shop.commit()
    claude = Claude(shop)
    claude.fire("UserPromptSubmit", prompt="Fix [it](command:run)")
    claude.read("a.py")
    claude.edit("a.py", "v2 = 2", "two = 2")
    shop.commit()
    editor = start("a.py")
    editor.type("a.py", "# top\n", (0, 0))
    said = editor.ask("hover", "a.py", position=position((2, 0)))["contents"]["value"]
    assert said.startswith("Written by Claude Code, ")
    assert said.endswith("Fix \\[it\\](command\\:run)")
    assert editor.ask("hover", "a.py", position=position((1, 0))) is None
