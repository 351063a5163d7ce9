"""Changing texts through the editor, which may apply an edit late, in part or not at all."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import BOM, Text, utf8
from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import Buffer, BufferSnapshot, stamp_of
from lsp_server.lsp.rope import has_lone_cr
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import ServerSnapshot
from lsp_server.workspace.files import File, encoding_advice

if TYPE_CHECKING:
    from lsp_server.lsp.server import Server

# How long after its reply an editor may take to report what its buffers became.
_REPORT_S = 1.5
_ALL_OR_NOTHING = ("transactional", "textOnlyTransactional")


class Rewrite(NamedTuple):
    uri: str
    file: File
    after: Text
    snapshot: BufferSnapshot | None
    """None where the file is not open."""
    edits: list[types.TextEdit]
    checksum: str
    """Of the text that they were made for, with LF endings."""

    @property
    def key(self) -> str:
        return self.file.path or self.uri


def prepare(scene: ServerSnapshot, file: File, after: Text) -> Rewrite:
    """On the worker. Refuses where the editor's buffer is not the text that was edited."""
    from hashlib import sha256

    from lsp_server.lsp.text_edits import text_edits

    uri = scene.uri_of(file)
    snapshot = scene.snapshots.get(uri)
    if snapshot and snapshot.text.raw != file.text.raw:
        why = f"{file.name} changed on disk, and the editor still shows the older text. Reload it."
        raise HashlineError("editor-outdated", why)
    client = scene.client
    if snapshot.miscounts if snapshot else client.is_lf_only and has_lone_cr(file.text.raw):
        why = f"{file.name} has a lone CR, where this editor ends no line but an anchor does."
        raise HashlineError("editor-conflict", f"{why} Save it, and use `hashline apply`.")
    bom = "" if snapshot else BOM  # An editor drops it as it opens a file.
    old, new = (text.raw.removeprefix(bom) for text in (file.text, after))
    old, new = client.holding(old), new and client.holding(new)
    edits = text_edits(old, new, scene.positions)
    if not snapshot and any(encodable(edit.new_text) != edit.new_text for edit in edits):
        raise HashlineError("invalid-encoding", encoding_advice(file.name))
    checksum = sha256(utf8(old.replace("\r\n", "\n").replace("\r", "\n"))).hexdigest()
    return Rewrite(uri, file, after, snapshot, edits, checksum)


class _Refusal(NamedTuple):
    reason: str
    is_whole: bool
    """Whether the editor surely changed nothing. Some keep the files before the one that failed."""


class _Watch:
    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite = rewrite
        self.arrived = asyncio.Event()
        self.latest: str | None = rewrite.snapshot.text.digest if rewrite.snapshot else None

    @property
    def untouched(self) -> bool:
        return not self.arrived.is_set() and self.latest in (None, self.rewrite.file.text.digest)


class Editing:
    def __init__(self, server: "Server") -> None:
        self._server = server
        self._watches: dict[str, _Watch] = {}
        # Files that the editor changed without showing us, with the disk's state at the time.
        self._unseen: dict[str, object] = {}

    def saw(self, buffer: Buffer) -> None:
        """Call whenever a buffer has opened or changed."""
        key = buffer.identity.path or buffer.identity.uri
        self._unseen.pop(key, None)
        if watch := self._watches.get(key):
            watch.latest = buffer.snapshot().text.digest
            if watch.latest == watch.rewrite.after.digest:
                watch.arrived.set()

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
        server, file = self._server, rewrite.file
        if rewrite.key in self._watches:
            why = f"The editor has not finished an earlier edit to {file.name}."
            raise HashlineError("editor-unresponsive", why)
        if file.path in self._unseen and self._unseen[file.path] == _disk_state(file.path):
            why = f"The editor holds an earlier edit to {file.name} unsaved. Open or save the file."
            raise HashlineError("editor-conflict", why)
        buffers = server.buffers.values()
        now = [b.snapshot() for b in buffers if rewrite.key in (b.identity.path, b.identity.uri)]
        if (rewrite.snapshot or now) and rewrite.snapshot not in now:
            raise HashlineError("file-changed", f"{file.name} changed while it was being edited.")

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
            return ", ".join(watch.rewrite.file.name for watch in chosen)

        done = [each for each in watches if each.arrived.is_set()]
        if refusal and refusal.is_whole and not done:
            code = "editor-refused" if all(each.untouched for each in watches) else "file-changed"
            raise HashlineError(code, f"The editor declined the edit: {refusal.reason}.")
        unseen = [each for each in watches if each.latest is None]
        if not refusal:
            self._unseen |= {each.rewrite.key: _disk_state(each.rewrite.key) for each in unseen}
        astray = [each for each in watches if each not in done and (refusal or each not in unseen)]
        if not astray:
            return [each.rewrite.file.name for each in unseen]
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
    version = rewrite.snapshot.version if rewrite.snapshot else None
    document = types.OptionalVersionedTextDocumentIdentifier(uri=rewrite.uri, version=version)
    return types.TextDocumentEdit(text_document=document, edits=rewrite.edits)


def _disk_state(path: str) -> object:
    """The stamp, less whether it has settled."""
    return stamp_of(path)[:-1]
