"""What the scripted model does in a real client. Run in a network namespace of its own:

python -m tests.clients.scenarios CLIENT SCENARIO FOLDER
"""

import fcntl
import json
import os
import shlex
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.clients.drivers import DRIVERS
from tests.clients.model import Model, prompt_for
from tests.support.programs import conda_program

TWINS = "def a():\n    return 0\n\n\ndef b():\n    return 0\n"
CONNECT = "def connect(host):\n    client = Client(host, timeout=30)\n    return client.open()"
SETTINGS = """
[hooks]
cache_agents = ["{}"]
compact_output = true

[context]
always = ["docs/rules.md"]
never = ["archive/"]
"""


class Scenario:
    def __init__(self, client, folder):
        self.name, self.root = client, folder / "my project"
        self.program = folder / "my programs" / "hashline"
        for each in (self.root, self.program.parent, folder / "home", folder / "tmp"):
            each.mkdir()
        source = shlex.quote(str(Path(__file__).parents[2]))
        python = shlex.quote(sys.executable)
        self.program.write_text(
            f'#!/bin/sh\nPYTHONPATH={source} exec {python} -P -m lsp_server "$@"\n'
        )
        self.program.chmod(0o755)
        (folder / "node").symlink_to(conda_program("nodejs", "node"))
        self.bare_path = f"{folder}:/usr/bin:/bin"
        self.env = {
            "PATH": f"{self.program.parent}:{self.bare_path}",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "HASHLINE_HOOK_SECONDS": "9",  # The machine may be busy.
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        subprocess.run(["git", "init", "-q"], cwd=self.root, env=self.env, check=True)
        scripts = ("protected", "look", "twin", "unprotected")
        self.model = Model({name: getattr(self, name) for name in scripts})
        self.client = DRIVERS[client](self.root, self.env, self.model.url)

    def hashline(self, *arguments):
        command = [self.program, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.root, env=self.env))

    def put(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)
        return str(self.root / name)

    def text(self, name):
        return (self.root / name).read_text()

    def play(self, script):
        log = self.client.run(prompt_for(script))
        for failure in self.model.failures:
            raise failure
        assert script in self.model.finished
        return log

    def for_a_project(self):
        self.put("hashline.toml", SETTINGS.format(self.client.agent or "none"))
        self.put("docs/rules.md", "Be brief.\n")
        self.hashline("setup", self.name)
        self.client.trust()
        self.play("protected")
        [clients] = [c for c in self.hashline("doctor")["checks"] if c["name"] == "clients"]
        assert (clients["state"], clients["message"]) == ("ok", f"hooks for {self.name}")

    def for_a_user(self):
        self.hashline("setup", self.name, "--user")
        self.env["PATH"] = self.bare_path
        self.client.trust()
        self.play("twin")

    def for_a_teammate_without_hashline(self):
        self.hashline("setup", self.name)
        self.env["PATH"] = self.bare_path
        self.client.trust()
        assert "command not found" not in self.play("unprotected")

    def protected(self, opening):
        assert "context policy asks for docs/rules.md" in opening
        yield from self.twin(opening)
        yield from self.fuzzy_match()
        if self.name != "copilot":  # Its `create` refuses a file that exists.
            yield from self.overwrite()
        yield from self.review()
        yield from self.odd_file()
        yield from self.shared_session()
        if self.name == "gemini":  # The one client that enforces schemas.
            yield from self.line_edits_in_apply()
            yield from self.short_path()
        yield from self.context_and_output()
        if self.client.agent:
            yield from self.cached_subagent()
        yield from self.read_in_a_subfolder()

    def twin(self, opening):
        path = self.put("twin.py", TWINS)
        yield self.client.read(path)
        self.put("twin.py", theirs := TWINS.replace("return 0", "return 1", 1))
        denial = yield self.client.edit(path, "    return 0", "    return 9")
        assert "Hashline: nothing was written" in denial and "return 1" in denial
        assert self.text("twin.py") == theirs
        yield self.client.edit(path, "    return 1", "    return 9")
        assert self.text("twin.py") == TWINS.replace("return 0", "return 9", 1)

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
        assert self.text("twin.py") == TWINS.replace("return 0", "return 1", 1)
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
        path = self.put("shared.py", TWINS)
        assert "def b():" in (yield self.client.hashline("read", path="shared.py"))
        self.put("shared.py", theirs := TWINS.replace("return 0", "return 1", 1))
        assert "Hashline: nothing" in (yield self.client.edit(path, "    return 0", "    return 9"))
        assert self.text("shared.py") == theirs

    def line_edits_in_apply(self):
        """The schema of `apply` names only the operations on files, and allows others."""
        self.put("batch.py", "x = 1\n")
        yield self.client.hashline("read", path="batch.py")
        edits = [{"set_line": {"anchor": "1~x", "new_text": "x = 2"}}]
        yield self.client.hashline("apply", files=[{"path": "batch.py", "edits": edits}])
        assert self.text("batch.py") == "x = 2\n"

    def short_path(self):
        yield self.client.read(self.put("src/short.py", TWINS))
        self.put("src/short.py", TWINS.replace("return 0", "return 1", 1))
        assert "Hashline: nothing" in (yield self.client.edit("short.py", "return 0", "return 9"))
        yield self.client.edit("short.py", "return 1", "return 9")
        listed = [each["path"] for each in self.hashline("changes")["changes"]]
        assert [path for path in listed if "short" in path] == ["src/short.py"]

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
        path = self.put("lib/deep.py", TWINS)
        yield self.client.shell_in(str(self.root / "lib"), "cat deep.py")
        self.put("lib/deep.py", TWINS.replace("return 0", "return 1", 1))
        assert "Hashline: nothing" in (yield self.client.edit(path, "    return 0", "    return 9"))

    def look(self, opening):
        assert "needle = 1" in (yield self.client.search("needle", "lib"))
        return (yield from self.client.answer("Found it in lib."))

    def unprotected(self, opening):
        path = self.put("a.py", "x = 1\n")
        yield self.client.read(path)
        yield self.client.edit(path, "x = 1", "x = 2")
        assert self.text("a.py") == "x = 2\n"


def enable_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the network is not private"
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    enable_loopback()
    client, scenario, folder = sys.argv[1:]
    getattr(Scenario(client, Path(os.path.realpath(folder))), scenario)()
