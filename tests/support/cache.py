"""The result cache of a scratch project, driven in this process."""

import os
import sys

from lsp_server.anchors.text import Text
from lsp_server.features.cache.entries import list_entries
from lsp_server.features.cache.request import make_request
from lsp_server.features.cache.run import run_cached
from lsp_server.features.cache.tickets import cache_get, cache_put

PYTHON = [sys.executable, "-I", "-S", "-c"]
QUESTION = {"prompt": "Review auth", "scope": ["auth/**"]}


class Buffers(dict):
    """An editor's unsaved texts, by real path."""

    def unsaved_paths(self):
        return set(self)

    def unsaved_text(self, path, name):
        if isinstance(self.get(path), Exception):
            raise self[path]
        return Text(self[path]) if path in self else None


class Cache:
    def __init__(self, project):
        self.project = project
        self.buffers = Buffers()
        self.folder = ""

    def session(self):
        session = self.project.session()
        session.workspace.editors = self.buffers
        session.cwd = os.path.normpath(self.project.root / self.folder)
        return session

    def type_into(self, name, text):
        self.buffers[str(self.project.root / name)] = text

    def configure(self, table):
        self.project.write("hashline.toml", f"[cache]\n{table}\n")

    def get(self, **question):
        return cache_get(self.session(), **{**QUESTION, **question}).data

    def put(self, ticket, result="findings"):
        return cache_put(self.session(), ticket, result).data

    def store(self, result="findings", **question):
        """Get, which must miss, and put. Returns the entry's id."""
        return self.put(self.get(**question)["ticket"], result)["id"]

    def why(self, **question):
        """The reason for a miss; None for a hit."""
        return self.get(**question).get("reason")

    def resume(self, run):
        return cache_get(self.session(), run=run).data

    def run(self, script="print('findings')", *, no_cache=False, emit=None, **question):
        session = self.session()
        request = make_request(session, **{**QUESTION, "command": [*PYTHON, script], **question})
        emit = emit or (lambda stream, data: None)
        return run_cached(session, request, b"", emit, no_cache=no_cache).data()

    def entries(self):
        return list_entries(self.session().workspace)


def rewrite_unseen(path, data):
    """Change a file, and leave its size and its mtime as they were."""
    status = path.stat()
    assert len(data) == status.st_size
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
