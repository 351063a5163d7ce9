"""A conversation of two turns and a fork, with both the project and the user set up."""

from tests.clients.model import prompt_for
from tests.clients.scenario import TWINS, Scenario

TEXT = "".join(f"{name} = 0\n" for name in "abcdefg")
PULLED = TEXT.replace("a = 0", "a = 'upstream'")
MINE = "mine = 'uncommitted'\n"


class Reviewing(Scenario):
    scripts = ("conversation",)

    def play(self):
        self.hashline("setup", self.name)
        self.hashline("setup", self.name, "--user")
        self.client.trust()
        self.fall_behind()
        self.send(f"Change c.\n{prompt_for('conversation')}")
        first = self.text("m.py")
        self.env["PATH"] = self.bare_path  # Now only the user's settings can find the program.
        self.send("Change e.", "last")

        turns = self.hashline("turns")["turns"]
        assert [each["title"] for each in turns] == ["Change e.", "Change c."]
        assert self.text("m.py") == first.replace("e = 0", "e = 1")
        self.hashline("reject", "--turn", "last")
        assert self.text("m.py") == first == PULLED.replace("c = 0", "c = 2") + MINE
        assert not (self.root / "new.py").exists()

        if "fork" in self.client.conversations():
            self.send("Change the twin.", "fork")
        assert "conversation" in self.model.finished

    def fall_behind(self):
        """The upstream branch is one commit ahead, and the person has an uncommitted line."""
        self.git("config", "user.name", "A")
        self.git("config", "user.email", "a@example.invalid")
        for text in (TEXT, PULLED):
            self.put("m.py", text)
            self.git("add", "-A")
            self.git("commit", "-qm", "Commit")
        self.git("branch", "upstream")
        self.git("reset", "-q", "--hard", "HEAD~")
        self.git("branch", "-qu", "upstream")
        self.put("m.py", TEXT + MINE)

    def conversation(self, opening):
        yield from self.pull()
        yield from self.first_turn()
        assert "Change e." in (yield "Done.")
        yield from self.second_turn()
        if "fork" in self.client.conversations():
            yield self.client.read(self.put("forked.py", TWINS))
            assert "Change the twin." in (yield "Done.")
            yield self.client.shell("true")  # Claude Code writes a fork's transcript meanwhile.
            yield from self.twin_is_denied("forked.py")

    def pull(self):
        yield self.client.shell("git pull --rebase --autostash && touch built")
        assert self.text("m.py") == PULLED + MINE
        assert self.listed("path") == [("built",)]
        self.hashline("reject", "--all")
        assert self.text("m.py") == PULLED + MINE and not (self.root / "built").exists()

    def first_turn(self):
        yield self.client.read(path := str(self.root / "m.py"))
        yield self.client.edit(path, "c = 0", "c = 1")
        assert self.listed("path", "after") == [("m.py", "c = 1\n")]
        # Too late for the last tool's result.
        comment = self.hashline("comment", "add", "m.py:3", "Make it two.")["id"]
        assert (yield "Done.").count("Make it two.") in (1, 2)  # Claude Code repeats a reason.
        yield self.client.edit(path, "c = 1", "c = 2")
        yield self.client.hashline("comment", action="reply", id=comment, text="It is two.")
        [[reply]] = [each["replies"] for each in self.hashline("comment", "list")["comments"]]
        assert reply["text"] == "It is two." and reply["author"].startswith(self.name)

    def second_turn(self):
        yield self.client.edit(str(self.root / "m.py"), "e = 0", "e = 1")
        command = self.client.shell("echo new > new.py")
        # In opencode any text may be the last, and a tool starts while its hook is running.
        yield ["Now a new file.", command] if self.name == "opencode" else command
