"""A command runs on the disk's text, so it warns of an agent's edit that is only in a buffer."""

import sys

from tests.support.project import set_line

COMMAND = ["--", sys.executable, "-S", "-c", "print('passed')"]
WARNING = "edits to cart.py are still unsaved"


def test_a_command_warns_until_the_agents_edit_is_saved(editor, shop):
    def type_in():
        editor.type("cart.py", "# typed\n", (0, 0))
        editor.hints("cart.py")  # Its reply shows that the server has the keystroke.

    type_in()
    assert shop.run("run", *COMMAND).stdout == "passed\n"
    assert shop.edit("cart.py", set_line(shop.read("cart.py")[2], "TAX = 0.4")) == "ok"
    assert WARNING in shop.run("--session", "shell", "run", *COMMAND).stdout
    assert WARNING in shop.run("cache", "run", "--prompt", "p", "--scope", ".", *COMMAND).stderr
    type_in()
    editor.save("cart.py")
    type_in()
    assert shop.run("run", *COMMAND).stdout == "passed\n"
