"""Plans and citations, applied and checked in this process. Each call starts afresh."""

import re
import shutil

import pytest

from lsp_server.anchors.text import Text, line_hash
from lsp_server.documents.apply import apply
from lsp_server.documents.check import check
from lsp_server.errors import HashlineError
from lsp_server.review.undo import undo
from lsp_server.tools.read import read

# Two lines on top make `4:b18`, which was the end of b, the end of a.
BRACES = "a() {\n}\nb() {\n}\n"
SLID = f"// one\n// two\n{BRACES}"


def hashed(text):
    """`2:[beta]` becomes the anchor of a line `beta`."""
    return re.sub(r"(?<=\d:)\[(.*?)\]", lambda found: line_hash(found[1]), text)


def version(content):
    return f"@{Text(content).version}"


class Planner:
    def __init__(self, project):
        self.project = project
        self.text = project.text
        self.git = project.git
        self.commit = project.commit

    def write(self, name, content):
        return self.project.write(name, hashed(content))

    def read(self, name, content=None, **options):
        if content is not None:
            self.project.write(name, content)
        return read(self.project.session(), name, **options)

    def apply(self, plan=None, name="p.hashline", **options):
        """With `plan`, save it first."""
        if plan is not None:
            self.write(name, plan)
        session = self.project.session()
        return apply(session, session.open(name), **options)

    def refusal(self, plan=None, name="p.hashline", **options):
        """The error that applying ends with, having changed no file."""
        if plan is not None:
            self.write(name, plan)
        before = self._files()
        with pytest.raises(HashlineError) as caught:
            self.apply(name=name, **options)
        assert self._files() == before
        assert caught.value.message.startswith("Nothing was written. ")
        return caught.value

    def undo(self):
        return undo(self.project.session())

    def findings(self, *paths, **options):
        results = check(self.project.session(), paths, **options)
        return [finding for each in results for finding in each.findings]

    def codes(self, *paths, **options):
        return [finding.code for finding in self.findings(*paths, **options)]

    def fixed(self, name, **options):
        """The document after `check --fix`."""
        self.findings(fix=True, **options)
        return self.text(name)

    def forget(self):
        """As on another machine."""
        shutil.rmtree(self.project.session().store.folder, ignore_errors=True)

    def _files(self):
        paths = (path for path in self.project.root.rglob("*") if ".git" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}
