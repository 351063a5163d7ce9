"""A project, a home and a real client that talks to the scripted model."""

import fcntl
import json
import shlex
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.clients.drivers import DRIVERS
from tests.clients.model import Model
from tests.support.programs import conda_program

TWINS = "def a():\n    return 0\n\n\ndef b():\n    return 0\n"
TWIN_CHANGED = TWINS.replace("return 0", "return 1", 1)


class Scenario:
    """A subclass has `play`, and a method for each of the model's `scripts`."""

    scripts = ()

    def __init__(self, client, folder):
        enable_loopback()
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
        self.git("init", "-q", "-b", "main")
        self.model = Model({name: getattr(self, name) for name in self.scripts})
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

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, env=self.env, check=True)

    def listed(self, *fields):
        changes = self.hashline("changes")["changes"]
        return sorted(tuple(each[field] for field in fields) for each in changes)

    def send(self, prompt, conversation="new"):
        """Give the client a prompt, and wait for the end of its turn. Returns its log."""
        log = self.client.run(prompt, conversation)
        for failure in self.model.failures:
            raise failure
        return log

    def twin_is_denied(self, name):
        """The agent has seen `TWINS` in this file, and someone changes the line that it means."""
        path = self.put(name, TWIN_CHANGED)
        denial = yield self.client.edit(path, "    return 0", "    return 9")
        assert "Hashline: nothing was written" in denial and "return 1" in denial
        assert self.text(name) == TWIN_CHANGED


def enable_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the network is not private"
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
