"""Review for an editor: the listed changes, word of when they change, and keep and reject."""

import time
from collections.abc import Callable
from typing import Any

import attrs
from lsprotocol import types

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import BOM, Text
from lsp_server.errors import HashlineError
from lsp_server.lsp.features.applying import answered
from lsp_server.lsp.folders import path_of, uri_of
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.review_index import ReviewIndex
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.writing import WritableSnapshot
from lsp_server.review import decisions, report
from lsp_server.review.changes import Decided, Listed
from lsp_server.review.listing import Selection, examine
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.workspace.workspace import Workspace

_POLL_S = 0.25
# The polls take at most this share of the time, however long the files and however many.
_MAX_LOAD = 0.05

_indexes: dict[str, ReviewIndex] = {}


@attrs.define
class ChangesParams:
    text_document: types.TextDocumentIdentifier | None = None


@attrs.define
class Before:
    text_document: types.TextDocumentIdentifier
    ids: list[int] | None = None
    session: str | None = None


@attrs.define
class ChoiceParams:
    workspace: str | None = None
    uri: str | None = None
    ids: list[int] | None = None
    session: str | None = None
    # Not coerced to a boolean, which would make "false" true.
    all: Any = False
    reason: str | None = None


def index_of(home: Workspace) -> ReviewIndex:
    if home.root not in _indexes or _indexes[home.root].home is not home:
        _indexes[home.root] = ReviewIndex(home)
    return _indexes[home.root]


def changes_in(snapshot: ServerSnapshot, home: Workspace, uri: str) -> list[Listed]:
    index = index_of(home)
    index.refresh(snapshot)
    return index.listed_in(path_of(uri))


@server.feature("hashline/changes")
async def changes(params: ChangesParams) -> Json:
    uri = params.text_document.uri if params.text_document else None
    homes = [server.workspace_of(uri)] if uri else _workspaces()

    def listed(snapshot: ServerSnapshot) -> Json:
        found: list[Json] = []
        remarks: list[str] = []
        for index in map(index_of, homes):
            index.refresh(snapshot)
            some = index.listed_in(path_of(uri)) if uri else index.listed
            found += (_as_json(snapshot, index.home, each) for each in some)
            remarks += index.notes
        buffer = snapshot.buffers.get(uri or "")
        return {"changes": found, "version": buffer.version if buffer else None, "notes": remarks}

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
            chosen = Selection(params.ids or (), params.session).of([file])
            going = file.tracked.layers.with_those_above([n for each in chosen for n in each.ids])
            before = file.tracked.switched(going).text or Text("")
        texts = {"before": before, "after": now}
        return {key: encodable(text.raw.removeprefix(BOM)) for key, text in texts.items()}

    return await server.query(compared)


@server.command("hashline.keep")
async def keep(params: ChoiceParams) -> Json:
    return await _decide(params, "kept", decisions.keep)


@server.command("hashline.reject")
async def reject(params: ChoiceParams) -> Json:
    reason = params.reason or ""
    return await _decide(params, "rejected", lambda s, one: decisions.reject(s, one, reason))


async def _decide(
    params: ChoiceParams, verb: str, decide: Callable[[Session, Selection], Decided]
) -> Json:
    place = params.workspace or params.uri
    homes = [server.workspace_of(place)] if place else _workspaces()

    def decided(snapshot: WritableSnapshot) -> Json:
        selection = _selection(params, len(homes))
        sessions = [Session(snapshot.overlaid(home), EDITOR_SESSION) for home in homes]
        concerned = (
            [s for s in sessions if selection.of(examine(s.workspace))] if sessions[1:] else []
        )
        return {
            verb: sum(len(decide(each, selection).changes) for each in concerned or sessions[:1])
        }

    try:
        return await answered(decided, {verb: 0}, save=True)
    finally:
        await _watcher.announce()


def _selection(params: ChoiceParams, workspaces: int) -> Selection:
    if not (params.ids or params.session or params.uri or params.all is True) or params.ids == []:
        raise HashlineError("invalid-usage", "Name the changes: give ids, uri, session or all.")
    if params.ids and workspaces > 1:
        raise HashlineError("invalid-usage", "Ids need a workspace or a uri: several are open.")
    if params.uri and not path_of(params.uri):
        raise HashlineError("change-not-found", "A document that has no path has no changes.")
    path = path_of(params.uri) if params.uri else None
    return Selection(tuple(params.ids or ()), params.session or None, path)


def _workspaces() -> list[Workspace]:
    """The editor's folders, and the workspaces of its documents, such as a nested repository."""
    homes = [*server.folders.open, *(buffer.workspace for buffer in server.buffers.values())]
    return list({home.root: home for home in homes}.values())


def _as_json(snapshot: ServerSnapshot, home: Workspace, change: Listed) -> Json:
    data = report.as_data(change)
    start, end = ({"line": line, "character": 0} for line in change.span)
    return {
        **{key: data[key] for key in ("id", "kind", "state", "time")},
        **{key: encodable(data[key]) for key in ("session", "path", "before", "after", "current")},
        "workspace": uri_of(home.root),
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
        homes = _workspaces()

        def refreshed(snapshot: ServerSnapshot) -> list[str]:
            started, earlier = time.thread_time(), self._serials
            self._serials = {each.path: each.serial for each in snapshot.buffers.values()}
            typed_in = {
                p for p, serial in self._serials.items() if earlier.get(p, serial) != serial
            }
            uris: set[str] = set()
            for index in map(index_of, homes):
                index.refresh(snapshot, typed_in if wait_for_typing else None)
                uris |= index.changed_uris
                index.changed_uris = set()
            self._rest_until = time.monotonic() + min((time.thread_time() - started) / _MAX_LOAD, 3)
            return sorted(uris)

        if uris := await server.query(refreshed):
            server.client.notify("hashline/changesChanged", {"uris": uris})


_watcher = _Watcher()
server.every(_POLL_S, _watcher.poll)
