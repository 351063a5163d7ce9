"""One caller of the tools: whose views count, and what a tool gives back."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.text import Text
from lsp_server.session.links import note_path_read, refuse_redirected
from lsp_server.store import texts, timeline, views
from lsp_server.store.upkeep import trim_if_due
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, expand_home

DEFAULT_SESSION = "default"


class Result(NamedTuple):
    text: str
    """What a person or a model reads, with no final newline. The same state gives the same text."""
    data: dict[str, Any]
    """The same for programs: the object that `--json` prints."""
    exit_code: int = 0


class Session:
    """`cwd` is the folder that the caller's paths are relative to."""

    def __init__(self, workspace: Workspace, name: str, cwd: str | None = None) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.name = name
        self.cwd = cwd or workspace.root

    def locate(self, path: str) -> str:
        return self.workspace.locate(expand_home(path), self.cwd)

    def open(self, path: str) -> File:
        file = self.workspace.load(self.locate(path))
        note_path_read(self.workspace, self.name, os.path.join(self.cwd, path), file.path)
        return file

    def refuse_redirected(self, path: str, real: str) -> None:
        refuse_redirected(self.workspace, self.name, os.path.join(self.cwd, path), real)

    def record_view(self, file: File, spans: Iterable[Span], *, anchored: bool = True) -> None:
        """Note that these lines were shown. Every tool that prints rows must call this."""
        history = self.workspace.history(file)
        with history.store.transaction():
            remember(self.workspace, file.name, file.text)
            for span in merged(list(spans)):
                views.record(history.store, self.name, history.name, file.text, span, anchored)

    def tidy(self) -> None:
        """Keep the store within its bounds. A frontend calls this after each tool."""
        for home in self.workspace.homes:
            if home.store.is_open:
                trim_if_due(home.store, home.settings.store.max_size_mb << 20)


def remember(workspace: Workspace, name: str, text: Text) -> None:
    """Keep the current text of a file, so that its version can be resolved later."""
    history = workspace.history_of(name)
    texts.save(history.store, text)
    timeline.record_sighting(history.store, history.name, text.digest)
