"""Review for an editor: the listed changes and turns, and word of when they change."""

import os
import time
from collections.abc import Iterator, Sequence

import attrs
from lsprotocol import types

from lsp_server.anchors.rows import encodable, escape_controls, shown_name
from lsp_server.anchors.text import BOM, Text
from lsp_server.errors import HashlineError
from lsp_server.lsp.folders import path_of, uri_of
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.review_index import ReviewIndex
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.review import report
from lsp_server.review.changes import Listed
from lsp_server.review.listing import Selection, examine, in_order
from lsp_server.review.turns import summaries, turns_of
from lsp_server.workspace.workspace import Workspace

_POLL_S = 0.25
# The polls take at most this share of the time, however long the files and however many.
_MAX_LOAD = 0.05

_indexes: dict[str, ReviewIndex] = {}


@attrs.define
class ChangesParams:
    text_document: types.TextDocumentIdentifier | None = None
    turn: int | None = None
    worktrees: bool = False


@attrs.define
class Before:
    text_document: types.TextDocumentIdentifier
    ids: list[int] | None = None
    session: str | None = None
    turn: int | None = None


def index_of(home: Workspace) -> ReviewIndex:
    if home.root not in _indexes or _indexes[home.root].home is not home:
        _indexes[home.root] = ReviewIndex(home)
    return _indexes[home.root]


def changes_in(snapshot: ServerSnapshot, home: Workspace, uri: str) -> list[Listed]:
    index = index_of(home)
    index.refresh(snapshot)
    return Selection().of(index.files_at(path_of(uri)))


def open_workspaces() -> list[Workspace]:
    """The editor's folders, and the workspaces of its documents, such as a nested repository."""
    homes = [*server.folders.open, *(buffer.workspace for buffer in server.buffers.values())]
    return list({home.root: home for home in homes}.values())


def require_version(snapshot: ServerSnapshot, uri: str, version: int | None) -> None:
    """Raises unless a document's lines are still numbered as the person saw them."""
    if not (buffer := snapshot.buffers.get(uri)):
        raise HashlineError("file-not-found", "Open the file first.")
    if version not in (None, buffer.version) or snapshot.sync_state(buffer) is SyncState.OUTDATED:
        raise HashlineError("hash-mismatch", "The file has just changed. Select the lines again.")
    if buffer.numbers_differ:
        why = "The file has a lone CR, where this editor ends no line but Hashline does."
        raise HashlineError("editor-conflict", f"{why} Use the command line for it.")


@server.feature("hashline/changes")
async def changes(params: ChangesParams) -> Json:
    uri = params.text_document.uri if params.text_document else None
    homes, others = await with_worktrees()
    if uri:
        # An index of a removed worktree would be announced as removed, and so asked for again.
        homes = [home] if os.path.isdir((home := server.workspace_of(uri)).root) else []
    elif not params.worktrees:
        homes = open_workspaces()

    def listed(snapshot: ServerSnapshot) -> Json:
        found: list[Json] = []
        remarks: list[str] = []
        for index in map(index_of, homes):
            index.refresh(snapshot)
            files = index.files_at(path_of(uri)) if uri else index.files
            some = Selection(turn=params.turn).of(files)
            found += _as_json(snapshot, index.home, some, others)
            remarks += index.notes
        buffer = snapshot.buffers.get(uri or "")
        return {"changes": found, "version": buffer.version if buffer else None, "notes": remarks}

    return await server.query(listed)


@server.feature("hashline/turns")
async def turns(params: Json) -> Json:
    homes, others = await with_worktrees()

    def listed(snapshot: ServerSnapshot) -> Json:
        found: list[Json] = []
        for index in map(index_of, homes):
            index.refresh(snapshot)
            parts = in_order(each for file in index.files for each in file.by_turn())
            by_turn: dict[int, list[Json]] = {}
            for change in _as_json(snapshot, index.home, parts, others):
                by_turn.setdefault(change["turn"], []).append(change)
            for each in summaries(index.home.log, index.files, None) if parts else ():
                if some := by_turn.get(each.turn.id):
                    about = {key: some[0][key] for key in ("workspace", "worktree", "client")}
                    about |= {"session": encodable(each.turn.session), "title": some[0]["title"]}
                    data = {key: each.as_data()[key] for key in ("id", "time", "added", "removed")}
                    found.append({**about, **data, "changes": some})
        return {"turns": found}

    return await server.query(listed)


@server.feature("hashline/beforeChanges")
async def before_changes(params: Before) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def compared(snapshot: ServerSnapshot) -> Json:
        name = home.name_of(path_of(uri))
        workspace = snapshot.overlaid(home)
        files = [each for each in examine(workspace, [name]) if each.tracked.file.name == name]
        now = before = workspace.load_or_absent(path_of(uri)).text
        for file in files[-1:]:
            chosen = Selection(params.ids or (), params.session, turn=params.turn).of([file])
            going = file.tracked.layers.with_those_above([n for each in chosen for n in each.ids])
            before = file.tracked.switched(going).text or Text("")
        texts = {"before": before, "after": now}
        return {key: encodable(text.raw.removeprefix(BOM)) for key, text in texts.items()}

    return await server.query(compared)


async def with_worktrees() -> tuple[list[Workspace], set[str]]:
    """The open workspaces with their other worktrees, and the roots of those."""
    indexes = list(map(index_of, server.folders.open))
    roots = await server.query(lambda _: [r for each in indexes for r in each.worktree_roots()])
    others = {*roots} - {each.home.root for each in indexes}
    homes = [*open_workspaces(), *map(server.folders.of, sorted(others))]
    return list({home.root: home for home in homes}.values()), others


def _as_json(
    snapshot: ServerSnapshot, home: Workspace, changes: Sequence[Listed], worktrees: set[str]
) -> Iterator[Json]:
    titled = turns_of(home.log, changes) if changes else {}
    for change in changes:
        data = report.as_data(change)
        start, end = ({"line": line, "character": 0} for line in change.span)
        texts = ("session", "path", "before", "after", "current")
        yield {
            **{key: data[key] for key in ("id", "kind", "state", "time", "turn", "sure")},
            **{key: encodable(data[key]) for key in texts},
            "committed": change.is_committed,
            "parts": change.ids,
            "client": report.client_of(change.session),
            "title": escape_controls(titled[change.turn].title) if change.turn in titled else "",
            "workspace": uri_of(home.root),
            "worktree": shown_name(os.path.basename(home.root)) if home.root in worktrees else None,
            "uri": snapshot.uri_of(change.file),
            "renamedFrom": data["renamed_from"] and encodable(data["renamed_from"]),
            "range": {"start": start, "end": end},
            "summary": report.summary(change),
        }


class _Watcher:
    """Agents write from other processes, so the store is polled for a client that draws changes."""

    def __init__(self) -> None:
        self._serials: dict[str, object] = {}
        self._rest_until = 0.0

    async def poll(self) -> None:
        if time.monotonic() >= self._rest_until:
            await self.announce(wait_for_typing=True)

    async def announce(self, *, wait_for_typing: bool = False) -> None:
        if not server.client.has_extension("review"):
            return
        homes, _ = await with_worktrees()

        def refreshed(snapshot: ServerSnapshot) -> list[str]:
            started, earlier = time.thread_time(), self._serials
            self._serials = {each.path: each.serial for each in snapshot.buffers.values()}
            typed_in = {p for p, serial in self._serials.items() if earlier.get(p) != serial}
            # A client that heard of these now would ask, and so cause the work that was put off.
            buffers = snapshot.buffers.values() if wait_for_typing else ()
            held = {each.uri for each in buffers if each.path in typed_in}
            uris: set[str] = set()
            for root in _indexes.keys() - {home.root for home in homes}:
                if not os.path.isdir(root):  # A worktree that was removed.
                    uris |= {snapshot.uri_of(f.tracked.file) for f in _indexes.pop(root).files}
            for index in map(index_of, homes):
                index.refresh(snapshot, typed_in if wait_for_typing else None)
                uris |= index.changed_uris - held
                index.changed_uris &= held
            self._rest_until = time.monotonic() + min((time.thread_time() - started) / _MAX_LOAD, 3)
            return sorted(uris)

        if uris := await server.query(refreshed):
            server.client.notify("hashline/changesChanged", {"uris": uris})


_watcher = _Watcher()
announce = _watcher.announce
server.every(_POLL_S, _watcher.poll)
