"""One long conversation in a project that is set up, and one of a teammate without Hashline."""

from tests.clients.model import ToolCall, prompt_for
from tests.clients.scenario import TWIN_CHANGED, TWINS, Scenario

CONNECT = "def connect(host):\n    client = Client(host, timeout=30)\n    return client.open()"
SETTINGS = """
[hooks]
cache_agents = ["{}"]
compact_output = true

[context]
always = ["docs/rules.md"]
never = ["archive/"]
"""


class Teammate(Scenario):
    scripts = ("unprotected",)

    def play(self):
        self.hashline("setup", self.name)
        self.env["PATH"] = self.bare_path
        self.client.trust()
        assert "command not found" not in self.send(prompt_for("unprotected"))
        assert self.text("a.py") == "x = 2\n"

    def unprotected(self, opening):
        yield self.client.read(path := self.put("a.py", "x = 1\n"))
        yield self.client.edit(path, "x = 1", "x = 2")


class Guarding(Scenario):
    scripts = ("protected", "look")

    def play(self):
        self.put("hashline.toml", SETTINGS.format(self.client.agent or "none"))
        self.put("docs/rules.md", "Be brief.\n")
        self.hashline("setup", self.name)
        self.client.trust()
        self.send(prompt_for("protected"))
        assert "protected" in self.model.finished
        [clients] = [c for c in self.hashline("doctor")["checks"] if c["name"] == "clients"]
        assert (clients["state"], clients["message"]) == ("ok", f"hooks for {self.name}")

    def protected(self, opening):
        assert "context policy asks for docs/rules.md" in opening
        yield from self.twin()
        yield from self.read_and_edit_at_once()
        yield from self.fuzzy_match()
        if self.name != "copilot":  # Its `create` refuses a file that exists.
            yield from self.overwrite()
        yield from self.review()
        yield from self.odd_file()
        yield from self.shared_session()
        if self.name == "gemini":  # The one client that enforces schemas.
            yield from self.line_edits_in_apply()
            yield from self.short_path()
        if self.name == "pi":
            yield from self.edits_at_once()
        yield from self.context_and_output()
        if self.client.agent:
            yield from self.cached_subagent()
        yield from self.read_in_a_subfolder()
        yield self.client.shell("echo last > last.py")
        # A subagent's task opens no turn.
        assert [each["title"] for each in self.hashline("turns")["turns"]] == [
            prompt_for("protected")
        ]

    def twin(self):
        yield self.client.read(path := self.put("twin.py", TWINS))
        yield from self.twin_is_denied("twin.py")
        yield from self.twin_is_denied("twin.py")  # The same call again.
        yield self.client.edit(path, "    return 1", "    return 9")
        assert self.text("twin.py") == TWINS.replace("return 0", "return 9", 1)

    def read_and_edit_at_once(self):
        """The edit was written before the read's result came."""
        yield self.client.read(path := self.put("once.py", TWINS))
        self.put("once.py", TWIN_CHANGED)
        edit = self.client.edit(path, "    return 0", "    return 9")
        assert "Hashline: nothing was written" in (yield [self.client.read(path), edit])
        assert self.text("once.py") == TWIN_CHANGED
        yield self.client.read(path)
        yield edit
        assert self.text("once.py") == TWIN_CHANGED.replace("return 0", "return 9")
        self.hashline("keep", "--path", "once.py")

    def fuzzy_match(self):
        path = self.put("near.py", f"{CONNECT}\n")
        yield self.client.read(path)
        theirs = CONNECT.replace("30", "60")
        self.put("near.py", f"{theirs}\n")
        yield self.client.edit(path, CONNECT, CONNECT.replace("open()", "open(True)"))
        assert self.text("near.py") == f"{theirs}\n"
        yield self.client.edit(path, theirs, mine := theirs.replace("open()", "open(True)"))
        assert self.text("near.py") == f"{mine}\n"

    def overwrite(self):
        path = self.put("whole.py", "a = 1\nb = 2\n")
        yield self.client.read(path)
        self.put("whole.py", "a = 1\nb = 2\ntheirs = 3\n")
        yield self.client.write(path, "a = 5\nb = 2\n")
        assert self.text("whole.py") == "a = 1\nb = 2\ntheirs = 3\n"
        if self.name == "claude":  # It refuses this itself, before any hook, and wants a read.
            yield self.client.read(path)
        yield self.client.write(path, "a = 5\nb = 2\ntheirs = 3\n")
        assert self.text("whole.py") == "a = 5\nb = 2\ntheirs = 3\n"

    def review(self):
        self.put("shell.py", "x = 1\n")
        yield self.client.shell("sed -i s/1/2/ shell.py")
        changes = self.hashline("changes")["changes"]
        assert {each["session"].partition("-")[0] for each in changes} == {self.name}
        assert [(each["path"], each["before"].strip()) for each in changes] == [
            ("near.py", "return client.open()"),
            ("shell.py", "x = 1"),
            ("twin.py", "return 1"),
            *[("whole.py", "a = 1")] * (self.name != "copilot"),
        ]
        self.hashline("reject", "--path", "twin.py", "--reason", "Not nine.")
        assert self.text("twin.py") == TWIN_CHANGED
        assert "[Rejected: twin.py line 2. Not nine.]" in (yield self.client.shell("true"))

    def odd_file(self):
        """However a client shows such a file, what it showed is the file and no other version."""
        long = "x" * 3000
        path = self.put(
            "odd.go", f"\ufeffpackage a \r\n\r\nfunc é() {{\r\n\tone()\r\n}}\r\n// {long}"
        )
        yield self.client.read(path)
        assert "Stale" not in (yield self.client.edit(path, "\tone()", "\ttwo()"))
        assert "two()" in self.text("odd.go")

    def shared_session(self):
        """What Hashline's own tool showed counts for a built-in edit, and the other way round."""
        self.put("shared.py", TWINS)
        assert "def b():" in (yield self.client.hashline("read", path="shared.py"))
        yield from self.twin_is_denied("shared.py")

    def line_edits_in_apply(self):
        """The schema of `apply` names only the operations on files, and allows others."""
        self.put("batch.py", "x = 1\n")
        yield self.client.hashline("read", path="batch.py")
        edits = [{"set_line": {"anchor": "1~x", "new_text": "x = 2"}}]
        yield self.client.hashline("apply", files=[{"path": "batch.py", "edits": edits}])
        assert self.text("batch.py") == "x = 2\n"

    def short_path(self):
        yield self.client.read(self.put("src/short.py", TWINS))
        self.put("src/short.py", TWIN_CHANGED)
        assert "Hashline: nothing" in (yield self.client.edit("short.py", "return 0", "return 9"))
        yield self.client.edit("short.py", "return 1", "return 9")
        assert [path for (path,) in self.listed("path") if "short" in path] == ["src/short.py"]

    def edits_at_once(self):
        """pi's `edit` takes several, and the calls of one message run at the same time."""
        text = "".join(f"{name} = 0\n" for name in "abcdefg")
        yield self.client.read(path := self.put("many.py", text))
        edits = [{"oldText": f"{name} = 0", "newText": f"{name} = 1"} for name in "ac"]
        yield ToolCall("edit", {"path": path, "edits": edits})
        yield [self.client.edit(path, f"{name} = 0", f"{name} = 1") for name in "eg"]
        listed = [after for name, after in self.listed("path", "after") if name == "many.py"]
        assert listed == [f"{name} = 1\n" for name in "aceg"]
        self.hashline("reject", "--path", "many.py")
        assert self.text("many.py") == text

    def context_and_output(self):
        denial = yield self.client.read(self.put("archive/old.md", "Outdated advice.\n"))
        assert "--force" in denial and "Outdated" not in denial
        output = yield self.client.shell("yes again | head -50")
        assert ("again [repeated 50 times]" in output) == self.client.replaces_output

    def cached_subagent(self):
        self.put("lib/a.py", "needle = 1\n")
        assert "Found it" in (yield from self.client.delegate(prompt_for("look")))
        again = yield from self.client.delegate(prompt_for("look"))
        assert "[Cached result." in again and "Found it" in again
        assert self.model.started.count("look") == 1
        self.put("lib/b.py", "needle = 2\n")
        assert "Cached" not in (yield from self.client.delegate(prompt_for("look")))
        assert self.model.started.count("look") == 2

    def read_in_a_subfolder(self):
        self.put("lib/deep.py", TWINS)
        yield self.client.shell_in(str(self.root / "lib"), "cat deep.py")
        yield from self.twin_is_denied("lib/deep.py")
        if (
            self.name == "claude"
        ):  # Its shell stays there, and it reports a failure by another event.
            for name, more in (("failed.py", "missing"), ("above.py", "")):
                self.put(name, TWINS)
                yield self.client.shell(f"cd .. && cat {name} {more}")
                yield from self.twin_is_denied(name)

    def look(self, opening):
        assert "needle = 1" in (yield self.client.search("needle", "lib"))
        return (yield from self.client.answer("Found it in lib."))
