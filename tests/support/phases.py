"""The `context` tool in this process, with a new connection to the store for each call."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.context.tool import context
from lsp_server.features.index.show import map_tool


class Phases:
    def __init__(self, project):
        self.project = project

    def policy(self, table, *names):
        """Write the `[context]` table, and a small document for each name."""
        self.project.write("hashline.toml", f"[context]\n{table}\n")
        for name in names:
            self.project.write(name, f"text of {name}\n")

    def call(self, action, track="t", **arguments):
        session = self.project.session()
        try:
            return context(session, action, map_tool=map_tool, track=track, **arguments)
        finally:
            session.tidy()
            session.store.close()

    def refusal(self, action, **arguments):
        if action == "enter":
            arguments.setdefault("phase", "p")
        with pytest.raises(HashlineError) as caught:
            self.call(action, **arguments)
        return caught.value

    def enter(self, phase="p", **arguments):
        return self.call("enter", phase=phase, **arguments)

    def reasons(self, phase="p", **arguments):
        """Enter a phase: each document's reason, by its path. Only `unchanged` is reused."""
        documents = self.enter(phase, **arguments).data["documents"]
        assert all((d["action"] == "reuse") == (d["reason"] == "unchanged") for d in documents)
        return {document["path"]: document["reason"] for document in documents}

    def get(self, path, **arguments):
        return self.call("get", path=path, **arguments)
