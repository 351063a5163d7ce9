"""A scratch git repository with a store of its own, driven through the real command line."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import chdir
from pathlib import Path

import pytest

from lsp_server.cli.main import main
from lsp_server.session.session import Session
from lsp_server.workspace.workspace import Workspace

HASHLINE = [sys.executable, "-m", "lsp_server"]
HAS_GIT = os.name != "nt" or bool(shutil.which("git"))  # Wine has none.
# These use the descriptors, the signals or the path of their own process.
_OWN_PROCESS = ("cache", "doctor", "hook", "lsp", "mcp", "run", "setup")
ROW = re.compile(r"^(\d+):([0-9a-f]{3})\|", re.MULTILINE)


def anchors_in(text):
    """{12: '12:3c8', ...} for each row in a tool's output."""
    return {int(line): f"{line}:{digits}" for line, digits in ROW.findall(text)}


def version_in(text):
    return re.findall(r"@([0-9a-f]{8})\b", text)[-1]


def set_line(anchor, text):
    return {"set_line": {"anchor": anchor, "new_text": text}}


def replace_lines(start, end, text):
    return {"replace_lines": {"start_anchor": start, "end_anchor": end, "new_text": text}}


def insert_after(anchor, text):
    return {"insert_after": {"anchor": anchor, "new_text": text}}


def _call_main(words, stdin, cwd):
    """Run a command in this process, which saves starting Python and importing Hashline."""
    streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (stdin, b"", b"")]
    with chdir(cwd), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["hashline", *words])
        for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
            patch.setattr(sys, name, stream)
        try:
            status = main()
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(words, status, *(s.detach().getvalue() for s in streams[1:]))


class Project:
    """The environment, which the `isolated` fixture has set, points at the store."""

    def __init__(self, root: Path, in_process=False):
        self.root = root
        self.in_process = in_process
        self.notices = []
        root.mkdir(parents=True)
        if HAS_GIT:
            self.git("init", "-q", "-b", "main")
        else:
            (root / ".git").mkdir()

    def git(self, *args):
        if not HAS_GIT:
            pytest.skip("needs git, and there is none for Windows here")
        who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        done = subprocess.run(["git", *who, *args], cwd=self.root, check=True, capture_output=True)
        return done.stdout.decode()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "step")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def text(self, name):
        return (self.root / name).read_bytes().decode()

    def session(self, name="default"):
        """A session in this process, for tests that need no frontend."""
        workspace = Workspace(str(self.root), self.notices.append)
        workspace.refresh()
        return Session(workspace, name)

    def run(self, *args, stdin="", cwd=None, env=None, **options):
        words, data = list(map(str, args)), stdin.encode(errors="surrogateescape")
        # The folder and the streams are the whole process's, so no other thread may be running.
        is_alone = threading.active_count() == 1
        if self.in_process and is_alone and words[0] not in _OWN_PROCESS and not (env or options):
            done = _call_main(words, data, cwd or self.root)
        else:
            done = subprocess.run(
                [*HASHLINE, *words],
                cwd=cwd or self.root,
                env={**os.environ, **(env or {})},
                input=data,  # As text, Windows would add each CR.
                capture_output=True,
                timeout=120,
                check=False,
                **options,
            )
        done.stdout, done.stderr = (
            io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogateescape").read()
            for data in (done.stdout, done.stderr)
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, command, *args, **options):
        return json.loads(self.run(command, "--json", *args, **options).stdout)

    def read(self, name, *options):
        done = self.run("read", name, *options)
        assert done.returncode == 0, done.stderr
        return anchors_in(done.stdout)

    def edit(self, name, *edits, **options):
        """Return 'ok', or the refusal's code."""
        reply = self.json("edit", name, stdin=json.dumps({"edits": edits, **options}))
        return reply["error"]["code"] if "error" in reply else "ok"
