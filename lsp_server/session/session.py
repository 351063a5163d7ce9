"""One caller of the tools: whose views count, and what a tool gives back."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from lsp_server.anchors import rows
from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import RowStyle
from lsp_server.anchors.text import Lines, Text
from lsp_server.history.upkeep import expire_if_due
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.session.budget import Budget
from lsp_server.session.links import note_path_read, refuse_redirected
from lsp_server.session.looks import note_reread, note_views
from lsp_server.store import steps, texts, views
from lsp_server.store.upkeep import trim_if_due
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, expand_home

DEFAULT_SESSION = "default"
EDITOR_SESSION = "editor"
"""The person, acting through the language server."""
# Kept free under a client's limit, for a heading, a few notes and the footer.
_MARGIN = Budget(1_000, 20)


class Result(NamedTuple):
    text: str
    """What a person or a model reads, with no final newline. The same state gives the same text."""
    data: dict[str, Any]
    """The same for programs: the object that `--json` prints."""
    exit_code: int = 0
    message: str = ""
    """A closing line that is not output. The command line prints it on standard error."""


class View(NamedTuple):
    """Some lines of a file that a caller was shown, with or without anchors."""

    file: File
    spans: list[Span]
    anchored: bool
    numbered: bool = True


class Session:
    """`cwd` is the folder that the caller's paths are relative to.

    `row_style` is None to follow the `agent.rows` setting. `limit` is the most that the caller's
    client passes on of one result.
    """

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        cwd: str | None = None,
        *,
        row_style: RowStyle | None = "hashed",
        limit: Budget | None = None,
    ) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.name = name
        self.cwd = cwd or workspace.root
        self.row_style = row_style
        self.limit = limit
        self.tool = "write"
        """The tool that is running."""
        # During a tool call, views wait here until it is known that the result is sent whole.
        self.held_views: list[View] | None = None
        # Tells the context policy's `never` documents by name, where there is such a policy.
        self.is_never: Callable[[str], bool] | None = None

    @property
    def rows(self) -> RowStyle:
        return self.row_style or self.workspace.settings.agent.rows

    @property
    def budget(self) -> Budget:
        """What the rows of one result may take."""
        return self.budget_beside()

    def budget_beside(self, *texts: str) -> Budget:
        """What rows may take in a result that also holds `texts`."""
        if not self.limit:
            return Budget(MAX_READ_BYTES, MAX_READ_LINES)
        left = self.limit.less(*texts)
        return Budget(left.bytes - _MARGIN.bytes, left.lines - _MARGIN.lines)

    def within_limit(self, size: int) -> int:
        """A size in bytes that the caller asked for, lowered to what its client passes on."""
        return min(size, self.budget.bytes) if self.limit else size

    def row(self, lines: Lines, index: int) -> str:
        return rows.row(lines, index, self.rows)

    def anchor(self, lines: Lines, index: int) -> str:
        return rows.anchor_for(lines, index, self.rows)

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
        self._record(View(file, merged(list(spans)), anchored))

    def record_known(self, file: File, spans: Iterable[Span]) -> None:
        """Note lines whose text the caller knows, but not their numbers in this version.

        They may be overwritten, but a quoted anchor cannot mean them.
        """
        self._record(View(file, merged(list(spans)), anchored=False, numbered=False))

    def record_missing(self, file: File, *, is_read: bool) -> None:
        """Note that the caller was told that a file is gone, or no text. No version is kept."""
        self.save_view(View(file, [Span(0, 1)], anchored=False, numbered=False), is_read=is_read)

    def note_reread(self, file: File, spans: Iterable[Span]) -> None:
        """Call before recording a read whose message may go on to edit the file."""
        note_reread(self.workspace.history(file), self.name, file.text.digest, merged(list(spans)))

    def _record(self, view: View) -> None:
        file = view.file
        history = self.workspace.history(file)
        with history.store.transaction():
            remember(self.workspace, file.name, file.text)
            if self.held_views is None:
                self.save_view(view)
            else:
                self.held_views.append(view)

    def save_view(self, view: View, *, is_read: bool = True) -> None:
        history, text = self.workspace.history(view.file), view.file.text
        with history.store.transaction():
            for span in view.spans:
                views.record(
                    history.store, self.name, history.name, text, span, view.anchored, view.numbered
                )
            note_views(history, self.name, text.digest, view.spans, is_read)

    def tidy(self) -> None:
        """Keep both databases within their bounds. A frontend calls this after each tool."""
        for home in self.workspace.homes:
            if home.store.is_open:
                trim_if_due(home.store, home.settings.store.max_size_mb << 20)
            if home.log.is_open:
                expire_if_due(home.log, home.settings.store.max_size_mb << 20)


def remember(workspace: Workspace, name: str, text: Text) -> None:
    """Keep the current text of a file, so that its version can be resolved later."""
    history = workspace.history_of(name)
    texts.save(history.store, text)
    steps.record_sighting(history.log, history.name, text.digest)
