"""Changing texts through the editor, which may apply an edit late, in part or not at all."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import BOM, Text, utf8
from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.buffer import Buffer, BufferSnapshot, stamp_of
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.line_buffer import has_lone_cr
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.snapshot import EDITOR_SESSION, ServerSnapshot
from lsp_server.lsp.text_edits import text_edits
from lsp_server.session.session import Session
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.files import encoding_advice
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.commit import commit, refusals
from lsp_server.write.disk import locked

# How long after its reply an editor may take to report what its buffers became.
_REPORT_S = 1.5
_ATTEMPTS = 3
T = TypeVar("T")
_ALL_OR_NOTHING = ("transactional", "textOnlyTransactional")


class Rewrite(NamedTuple):
    """A `BufferEdit` in LSP's terms."""

    uri: str
    key: str
    """The real path, or the URI of a document that has none."""
    name: str
    before: Text
    after: Text
    buffer: BufferSnapshot | None
    """None if the file is not open."""
    edits: list[types.TextEdit]
    checksum: str
    """Of the text that the edits were made for, with LF endings."""


def buffer_edit(change: Change) -> BufferEdit:
    file = change.file
    return BufferEdit(file.path, file.name, file.text, change.after, encoding=file.encoding)


def prepare(snapshot: ServerSnapshot, edit: BufferEdit) -> Rewrite:
    """Refuses if the editor's buffer is not the text that was edited."""
    client, name, before, after = snapshot.client, edit.name, edit.before, edit.after
    if before is None or after is None or edit.renamed_from:
        raise HashlineError("editor-refused", f"Save and close {name} in the editor first.")
    buffer = snapshot.buffer_at(edit.path) if edit.path else snapshot.buffers.get(name)
    if buffer and buffer.text.raw != before.raw:
        why = f"{name} changed on disk, and the editor still shows the older text. Reload it."
        raise HashlineError("editor-outdated", why)
    if buffer.numbers_differ if buffer else client.is_lf_only and has_lone_cr(before.raw):
        why = f"{name} has a lone CR, where this editor ends no line but an anchor does."
        raise HashlineError("editor-conflict", f"{why} Save it, and use `hashline apply`.")
    bom = "" if buffer else BOM  # An editor drops it as it opens a file.
    old, new = (text.raw.removeprefix(bom) for text in (before, after))
    old, new = client.as_buffer_text(old), new and client.as_buffer_text(new)
    edits = text_edits(old, new, snapshot.positions)
    if not buffer and any(encodable(each.new_text) != each.new_text for each in edits):
        raise HashlineError("invalid-encoding", encoding_advice(name))
    checksum = sha256(utf8(old.replace("\r\n", "\n").replace("\r", "\n"))).hexdigest()
    uri = buffer.uri if buffer else uri_of(edit.path)
    return Rewrite(uri, edit.path or uri, name, before, after, buffer, edits, checksum)


class WritableSnapshot(ServerSnapshot):
    """A snapshot that sends every write to the editor. It must not be used on the event loop."""

    def __init__(self, server: BaseServer, editing: "Editing") -> None:
        super().__init__(server.buffers, server.client, {})
        self.unconfirmed: list[str] = []
        """The names of the files that the editor says it changed, but has not shown us."""
        self._editing, self._label = editing, "Hashline"

    def commit(self, home: Workspace, label: str, changes: Sequence[Change]) -> None:
        self._label = label
        if not all(change.file.path for change in changes):  # An untitled document has no history.
            self.apply(list(map(buffer_edit, changes)))
            return
        with locked(home, [change.file.path for change in changes]):
            changes = [c._replace(file=c.file._replace(unsaved=True)) for c in changes]
            commit(Session(self.overlaid(home), EDITOR_SESSION), changes)

    def holds(self, edit: BufferEdit) -> bool:
        return True

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        rewrites = [prepare(self, edit) for edit in edits]
        self.unconfirmed = self.client.wait_for(self._editing.apply(self._label, rewrites))
        return {edit.path for edit in edits}


class _Refusal(NamedTuple):
    reason: str
    is_whole: bool
    """Whether the editor surely changed nothing. Some keep the files before the one that failed."""


class _Watch:
    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite = rewrite
        self.arrived = asyncio.Event()
        self.latest: str | None = rewrite.buffer.text.digest if rewrite.buffer else None

    @property
    def untouched(self) -> bool:
        return not self.arrived.is_set() and self.latest in (None, self.rewrite.before.digest)


class Editing:
    def __init__(self, server: BaseServer) -> None:
        self._server = server
        self._watches: dict[str, _Watch] = {}
        # Files that the editor changed without showing us, with the disk's state at the time.
        self._unseen: dict[str, object] = {}

    def buffer_changed(self, buffer: Buffer) -> None:
        """Call whenever a buffer has opened or changed."""
        key = buffer.identity.path or buffer.identity.uri
        self._unseen.pop(key, None)
        if watch := self._watches.get(key):
            watch.latest = buffer.snapshot().text.digest
            if watch.latest == watch.rewrite.after.digest:
                watch.arrived.set()

    async def run(self, work: Callable[[WritableSnapshot], T], *, save: bool) -> T:
        """Run `work` on a thread, and again on a new snapshot if someone typed meanwhile."""
        with refusals():
            for _ in range(_ATTEMPTS - 1):
                try:
                    return await asyncio.to_thread(work, WritableSnapshot(self._server, self))
                except HashlineError as error:
                    if error.code != "file-changed":
                        raise
            return await asyncio.to_thread(work, WritableSnapshot(self._server, self))

    async def apply(self, label: str, rewrites: Sequence[Rewrite]) -> list[str]:
        """Returns the names of the files that the editor changed but never showed."""
        for rewrite in rewrites:
            self._check_ready(rewrite)
        watches = {rewrite.key: _Watch(rewrite) for rewrite in rewrites}
        self._watches |= watches
        try:
            refusal = await self._ask(label, rewrites)
            with suppress(TimeoutError):
                async with asyncio.timeout(_REPORT_S / 5 if refusal else _REPORT_S):
                    for watch in watches.values():
                        await watch.arrived.wait()
        finally:
            for key in watches:
                del self._watches[key]
        return self._verdict(list(watches.values()), refusal)

    def _check_ready(self, rewrite: Rewrite) -> None:
        server, key, name = self._server, rewrite.key, rewrite.name
        if rewrite.key in self._watches:
            why = f"The editor has not finished an earlier edit to {name}."
            raise HashlineError("editor-unresponsive", why)
        if key in self._unseen and self._unseen[key] == _disk_state(key):
            why = f"The editor holds an earlier edit to {name} unsaved. Open or save the file."
            raise HashlineError("editor-conflict", why)
        buffers = server.buffers.values()
        now = [b.snapshot() for b in buffers if rewrite.key in (b.identity.path, b.identity.uri)]
        if (rewrite.buffer or now) and rewrite.buffer not in now:
            raise HashlineError("file-changed", f"{name} changed while it was being edited.")

    async def _ask(self, label: str, rewrites: Sequence[Rewrite]) -> _Refusal | None:
        client = self._server.client
        edit = types.WorkspaceEdit(changes={each.uri: each.edits for each in rewrites})
        # Neovim takes versions without saying so.
        if client.capability("workspace.workspaceEdit.documentChanges") or client.name == "neovim":
            edit = types.WorkspaceEdit(document_changes=list(map(_versioned, rewrites)))
        params: Json = {"label": label, "edit": edit}
        if client.has_extension("checksums"):
            params["checksums"] = {each.uri: each.checksum for each in rewrites}
        try:
            reply = await client.request(types.WORKSPACE_APPLY_EDIT, params)
        except JsonRpcException as error:
            return _Refusal(error.message, is_whole=False)
        reply = reply if isinstance(reply, dict) else {}
        if reply.get("applied"):
            return None
        handling = client.capability("workspace.workspaceEdit.failureHandling")
        is_whole = handling in _ALL_OR_NOTHING or len(rewrites) == 1
        reason = reply.get("failureReason") or "it gave no reason"
        return _Refusal(reason, is_whole or reply.get("failedChange") == 0)

    def _verdict(self, watches: list[_Watch], refusal: _Refusal | None) -> list[str]:
        def names(chosen: list[_Watch]) -> str:
            return ", ".join(watch.rewrite.name for watch in chosen)

        done = [each for each in watches if each.arrived.is_set()]
        if refusal and refusal.is_whole and not done:
            code = "editor-refused" if all(each.untouched for each in watches) else "file-changed"
            raise HashlineError(code, f"The editor declined the edit: {refusal.reason}.")
        unseen = [each for each in watches if each.latest is None]
        if not refusal:
            self._unseen |= {each.rewrite.key: _disk_state(each.rewrite.key) for each in unseen}
        astray = [each for each in watches if each not in done and (refusal or each not in unseen)]
        if not astray:
            return [each.rewrite.name for each in unseen]
        left = [each for each in astray if each.untouched]
        differing = [each for each in astray if not each.untouched]
        parts = [
            f"Changed as meant: {names(done)}." if done else "",
            f"Not changed, as far as the editor has said: {names(left)}." if left else "",
            f"Now different from what was meant: {names(differing)}." if differing else "",
            "Look at each, and undo in the editor what is wrong.",
        ]
        code = "editor-diverged" if done or differing else "editor-unconfirmed"
        what = (
            f"declined part of the edit ({refusal.reason})"
            if refusal
            else "did not apply the edit as sent"
        )
        raise HashlineError(code, " ".join([f"The editor {what}.", *filter(None, parts)]))


def _versioned(rewrite: Rewrite) -> types.TextDocumentEdit:
    version = rewrite.buffer.version if rewrite.buffer else None
    document = types.OptionalVersionedTextDocumentIdentifier(uri=rewrite.uri, version=version)
    return types.TextDocumentEdit(text_document=document, edits=rewrite.edits)


def _disk_state(path: str) -> object:
    """The file's stamp, whether or not it has settled."""
    return stamp_of(path)[:-1]
