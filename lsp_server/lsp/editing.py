"""Changing texts through the editor, which may apply an edit late, in part or not at all."""

import asyncio
import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError
from lsp_server.lsp import rewrites as rewriting
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.buffer import Buffer, stamp_of
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.rewrites import Rewrite
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.workspace.editors import BufferEdit

# How long an editor may take to report what its buffers became, after it has replied.
_REPORT_S = 1.5
# How long our own clients may keep trying to apply an edit between keystrokes.
_CLIENT_RETRY_S = 3
# How long a buffer may disagree with a file that was just written, as in the middle of a save.
_SETTLE_S = 1.5


class EditOptions(NamedTuple):
    label: str
    save: bool
    """Whether to save the buffers that were clean."""
    deadline: float
    """The `time.time()` after which the edit is not sent any more."""
    trust_reply: bool = False
    """Whether to believe an editor that says it applied the edit, but reports no change."""


class EditOutcome(NamedTuple):
    unsaved: set[str]
    unconfirmed: list[BufferEdit]
    """The edits that the editor says it made, but has not shown us."""


class _OvertakenError(Exception):
    """The editor changed nothing, because a buffer is no longer the text that was edited."""


class _BufferWatch:
    """What a buffer has become since its edit was sent."""

    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite = rewrite
        self.arrived = False
        self.latest: str | None = rewrite.before.digest if rewrite.buffer else None

    @property
    def untouched(self) -> bool:
        return not self.arrived and self.latest in (None, self.rewrite.before.digest)


class Editing:
    def __init__(self, server: BaseServer) -> None:
        self._server = server
        self._watches: dict[str, _BufferWatch] = {}
        # Files that the editor changed without showing us, with their stamp at the time.
        self._unconfirmed: dict[str, object] = {}
        self._activity = asyncio.Event()

    def buffer_changed(self, buffer: Buffer) -> None:
        """Call whenever a buffer has opened, changed or closed."""
        key = buffer.identity.path or buffer.identity.uri
        self._unconfirmed.pop(key, None)
        if watch := self._watches.get(key):
            watch.latest = buffer.snapshot().text.digest
            watch.arrived |= watch.latest == watch.rewrite.after.digest
        self._activity.set()

    @property
    def is_renaming(self) -> bool:
        return any(each.rewrite.operation == "rename" for each in self._watches.values())

    def is_editing(self, buffer: Buffer) -> bool:
        return buffer.identity.path in self._watches

    async def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Wait for a condition on the buffers, and return whether it came true."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._activity.clear()
                    await self._activity.wait()
        return bool(condition())

    async def settled_snapshot(self, paths: Collection[str]) -> ServerSnapshot:
        """A snapshot in which these files are not in the middle of a save or a reload.

        An editor's write can reach the disk before its keystrokes reach us, and a file is empty
        for a moment while it is saved. Neither is a conflict.
        """
        server, deadline = self._server, time.monotonic() + _SETTLE_S
        passing = [SyncState.CONFLICTING]
        if server.client.applies_edits:
            passing.append(SyncState.OUTDATED)
        while True:
            snapshot = server.snapshot()
            unsettled = any(
                snapshot.sync_state(buffer) in passing and _was_just_written(buffer.path)
                for buffer in snapshot.buffers.values()
                if buffer.path in paths
            )
            if not unsettled or time.monotonic() > deadline:
                return snapshot
            await asyncio.sleep(0.02)

    async def apply(self, edits: Sequence[BufferEdit], options: EditOptions) -> EditOutcome:
        """Make the edits as one workspace edit. They are rebased for as long as someone types."""

        def prepared(snapshot: ServerSnapshot) -> list[Rewrite]:
            whole_lines = snapshot.client.applies_edits
            return [rewriting.prepare(snapshot, edit, whole_lines=whole_lines) for edit in edits]

        failure = HashlineError("editor-unresponsive", "The editor was too slow.")
        while True:
            snapshot = await self.settled_snapshot({edit.source for edit in edits})
            rewrites = await asyncio.to_thread(prepared, snapshot)
            if time.time() > options.deadline:  # The caller may be about to give up and try again.
                raise failure
            with suppress(_OvertakenError):
                return await self._attempt(rewrites, options)
            failure = HashlineError(
                "file-changed", f"{edits[0].name} keeps changing in the editor."
            )

    async def still_unconfirmed(self, edits: Sequence[BufferEdit]) -> list[str]:
        """Wait a little longer for these edits to show, and return the names of any that do not."""

        def missing() -> list[str]:
            return [each.name for each in edits if each.path in self._unconfirmed]

        await self.wait_until(lambda: not missing(), _REPORT_S)
        return missing()

    async def _attempt(self, rewrites: list[Rewrite], options: EditOptions) -> EditOutcome:
        for rewrite in rewrites:
            self._check_ready(rewrite)
        watches = [_BufferWatch(rewrite) for rewrite in rewrites]
        self._watches |= {each.rewrite.key: each for each in watches}
        try:
            if self._server.client.applies_edits:
                return await self._apply_in_our_client(watches, options)
            return await self._apply_in_any_editor(watches, options)
        finally:
            for rewrite in rewrites:
                del self._watches[rewrite.key]

    def _check_ready(self, rewrite: Rewrite) -> None:
        key, name = rewrite.key, rewrite.edit.name
        if key in self._watches:
            why = f"The editor has not finished an earlier edit to {name}."
            raise HashlineError("editor-unresponsive", why)
        if self._unconfirmed.get(key) == stamp_of(key)[:1]:
            why = f"The editor has not shown what an earlier edit made of {name}."
            raise HashlineError("editor-conflict", f"{why} Open or save the file there.")
        # Our own clients rebase an edit themselves. Others may not even check its version.
        now = [each.snapshot() for each in self._buffers_at(key)]
        is_current = rewrite.buffer in now if rewrite.buffer else not now
        if not is_current and not self._server.client.applies_edits:
            raise _OvertakenError

    async def _apply_in_our_client(
        self, watches: list[_BufferWatch], options: EditOptions
    ) -> EditOutcome:
        rewrites, buffers = [each.rewrite for each in watches], self._server.buffers
        texts = rewriting.base_texts(rewrites)
        params = {
            "label": options.label,
            "documentChanges": rewriting.document_changes(rewrites),
            "texts": {uri: encodable(text) for uri, text in texts.items()},
            "checksums": rewriting.checksums(texts),
            "save": options.save,
            "timeoutMs": int(1000 * min(_CLIENT_RETRY_S, options.deadline - time.time())),
        }
        reply = await self._request("hashline/applyEdit", params)
        if not reply.get("applied"):
            # It declines before it changes anything, but a file operation can fail later.
            await self._raise_refusal(watches, reply, is_whole=not reply.get("failedChange"))
        versions = {path_of(uri) or uri: n for uri, n in (reply.get("versions") or {}).items()}

        def has_caught_up() -> bool:
            known = {b.identity.path or uri: b.version for uri, b in buffers.items()}
            return all(known.get(key, -1) >= version for key, version in versions.items())

        await self.wait_until(has_caught_up, _REPORT_S)
        return EditOutcome({path_of(uri) for uri in reply.get("unsaved") or ()}, [])

    async def _apply_in_any_editor(
        self, watches: list[_BufferWatch], options: EditOptions
    ) -> EditOutcome:
        client, rewrites = self._server.client, [each.rewrite for each in watches]
        params: Json = {"label": options.label, "edit": rewriting.workspace_edit(client, rewrites)}
        if client.has_extension("checksums"):
            params["checksums"] = rewriting.checksums(rewriting.base_texts(rewrites))
        reply = await self._request(types.WORKSPACE_APPLY_EDIT, params)
        if reply.get("applied") is False:  # Older versions of Eglot leave it out.
            await self._raise_refusal(watches, reply, _failed_whole(self._server, rewrites, reply))
        # A file operation is done once the editor says so. A text may have missed its place.
        edited = [each for each in watches if not each.rewrite.operation]
        renamed = [each for each in rewrites if each.operation == "rename" and each.buffer]

        def has_arrived() -> bool:
            reopened = all(self._buffers_at(each.edit.path) for each in renamed)
            return reopened and all(each.arrived for each in edited)

        if not (options.trust_reply and client.reports_changes_when_idle):
            await self.wait_until(has_arrived, _REPORT_S)
        missing = [each for each in edited if not each.arrived]
        for key in (each.rewrite.key for each in missing if each.untouched):
            self._unconfirmed[key] = stamp_of(key)[:1]
        if not all(w.latest is None or (options.trust_reply and w.untouched) for w in missing):
            raise _divergence(watches, "did not apply the edit as sent")
        unsaved = {each.edit.path for each in rewrites if each.text_edits or each in renamed}
        return EditOutcome(unsaved, [each.rewrite.edit for each in missing])

    async def _request(self, method: str, params: Json) -> Json:
        try:
            reply = await self._server.client.request(method, params)
        except JsonRpcException as error:  # Nobody knows how far it got.
            return {"applied": False, "failureReason": error.message, "failedChange": -1}
        return reply if isinstance(reply, dict) else {}

    async def _raise_refusal(
        self, watches: list[_BufferWatch], reply: Json, is_whole: bool
    ) -> NoReturn:
        def has_changed() -> bool:
            return not all(each.untouched for each in watches)

        reason = str(reply.get("failureReason") or "it gave no reason").rstrip(".")
        await self.wait_until(has_changed, _REPORT_S if reply.get("changed") else _REPORT_S / 5)
        if not is_whole or any(each.arrived and each.rewrite.text_edits for each in watches):
            raise _divergence(watches, f"declined part of the edit ({reason})")
        if has_changed():
            raise _OvertakenError
        code = "file-changed" if reply.get("changed") else "editor-refused"
        raise HashlineError(code, f"The editor declined the edit: {reason}.")

    def _buffers_at(self, key: str) -> list[Buffer]:
        buffers = self._server.buffers.values()
        return [each for each in buffers if key in (each.identity.path, each.identity.uri)]


def _was_just_written(path: str) -> bool:
    with suppress(OSError):
        return abs(time.time() - os.stat(path).st_mtime) < _SETTLE_S
    return False


def _failed_whole(server: BaseServer, rewrites: list[Rewrite], reply: Json) -> bool:
    """Whether the editor surely changed nothing. Some keep the changes before the failed one."""
    if reply.get("failedChange") in (0, -1):
        return bool(reply["failedChange"] == 0)
    handling = server.client.capability("workspace.workspaceEdit.failureHandling")
    if handling == "textOnlyTransactional":
        return not any(each.operation for each in rewrites)
    return handling == "transactional" or len(rewriting.document_changes(rewrites)) == 1


def _divergence(watches: list[_BufferWatch], what: str) -> HashlineError:
    groups = {
        "Changed as meant": [each for each in watches if each.arrived],
        "Not changed, as far as the editor has said": [each for each in watches if each.untouched],
        "Now different from what was meant": [w for w in watches if not (w.arrived or w.untouched)],
    }
    parts = [
        f"{title}: {', '.join(each.rewrite.edit.name for each in group)}."
        for title, group in groups.items()
        if group
    ]
    code = "editor-unconfirmed" if all(each.untouched for each in watches) else "editor-diverged"
    advice = "Look at each, and undo in the editor what is wrong."
    return HashlineError(code, " ".join([f"The editor {what}.", *parts, advice]))
