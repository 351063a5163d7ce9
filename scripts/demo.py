"""A guarded edit, a comment, a rejected turn and a refactoring, on a copy of `examples/shop`.

You are played by an editor that talks to a real language server, and the agent by the command line.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scripts.editor import Editor

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "shop"
HASHLINE = [sys.executable, "-m", "lsp_server"]
CART, BASKET, RECEIPT, PLAN = "cart.py", "basket.py", "receipt.py", "round-once.hashline"
AGENT = ("--session", "agent")


def show(title: str, text: str = "") -> None:
    print(f"\n{title}", *(f"    {line}".rstrip() for line in text.splitlines()), sep="\n")


class Demo:
    def __init__(self, editor: Editor, command: Sequence[str], env: dict[str, str]) -> None:
        self.editor, self.command, self.env = editor, command, env

    def run(self, *command: str, stdin: str = "", status: int = 0) -> str:
        done = subprocess.run(
            command,
            cwd=self.editor.root,
            env=self.env,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        if done.returncode != status:
            sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout}")
        return done.stdout

    def hashline(self, *arguments: str) -> str:
        return self.run(*self.command, *arguments)

    def set_line(self, anchor: str, text: str, status: int = 0) -> str:
        request = json.dumps({"edits": [{"set_line": {"anchor": anchor, "new_text": text}}]})
        return self.run(*self.command, "edit", CART, *AGENT, stdin=request, status=status)

    def type(self, text: str, line: int, column: int) -> None:
        self.editor.type(CART, text, (line, column))
        self.editor.hints(CART)  # Its answer shows that the server has the keystrokes.

    def receipt(self) -> str:
        return self.run(sys.executable, "-B", RECEIPT)

    def guard_an_edit(self) -> None:
        show("1. A GUARDED EDIT")
        show(f"An agent reads {CART}:", self.hashline("read", CART, *AGENT))
        self.editor.open(CART)
        self.type("# Prices are in euros.\n", 0, 0)
        self.type(".0", 9, 17)
        show("You add a line at the top and change `total = 0`, and have not saved either.")
        landed = self.set_line("1:973", "TAX = 0.20")
        show("The agent edits what it saw as line 1. The edit lands on line 2:", landed)
        refused = self.set_line("9:628", "        total = 1", status=1)
        show("It edits the line that you changed. That is refused:", refused)

    def reject_a_turn(self) -> None:
        show("2. A COMMENT AND A REJECTED TURN")
        show("The list has the agent's change, and none of your typing:", self.hashline("changes"))
        self.hashline("comment", "add", f"{CART}:2", "Where is this rate from?")
        heard = self.hashline("read", RECEIPT, "--limit", "1", *AGENT)
        show("You comment on its line, and it hears that with its next result:", heard)
        self.hashline("comment", "reply", "1", "I guessed.", *AGENT)
        show("It answers:", self.hashline("comment", "list"))
        rejected = self.hashline("reject", "--turn", "last", "--reason", "The rate is set by law.")
        self.editor.save(CART)
        show("You reject all of its turn:", rejected)
        told = self.hashline("read", CART, "--limit", "2", *AGENT)
        show("The old line is back, your own has stayed, and the agent is told:", told)
        self.editor.close(CART)

    def follow_a_refactoring(self) -> None:
        show("3. A FOLLOWED REFACTORING")
        root = self.editor.root
        show(f"{PLAN} is a plan that mends the rounding:", (root / PLAN).read_text())
        head, rest = (root / CART).read_text().split("class Cart")
        (root / CART).write_text(head)
        (root / BASKET).write_text(f"from cart import TAX\n\n\nclass Cart{rest}")
        (root / RECEIPT).write_text((root / RECEIPT).read_text().replace("cart im", "basket im"))
        show(f"You move the class to {BASKET}. `hashline check` finds it:", self.hashline("check"))
        fixed = self.hashline("check", "--fix")
        show("`hashline check --fix` rewrites the README's citations and the plan:", fixed)
        show("The plan applies in the new place:", self.hashline("apply", PLAN))

    def play(self) -> None:
        who = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run("git", *who, "commit", "-qm", "Open the shop")
        show("The shop is a cent out, because it rounds each item:", self.receipt())
        self.guard_an_edit()
        self.reject_a_turn()
        self.follow_a_refactoring()
        show("The shop now adds up:", self.receipt())


def main(command: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(EXAMPLE, Path(scratch).resolve() / "shop"))
        env = {
            **os.environ,
            "HASHLINE_CACHE_DIR": os.path.join(scratch, "store"),
            "GIT_CONFIG_GLOBAL": os.devnull,  # Your git may sign commits, or run hooks.
        }
        hello = {"initializationOptions": {"maps": {"background_index": False}}}
        with Editor(root, command=[*command, "serve"], hello=hello, env=env) as editor:
            Demo(editor, command, env).play()


if __name__ == "__main__":
    main(sys.argv[1:] or HASHLINE)
