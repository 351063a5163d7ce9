"""Listing the entries, each as fresh or stale, and clearing them."""

from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.cache.differences import differences
from lsp_server.features.cache.globs import Glob
from lsp_server.features.cache.lookup import DISABLED, Hit, Miss, judged
from lsp_server.features.cache.shelf import Shelf, Stored
from lsp_server.features.cache.survey import PART
from lsp_server.workspace.workspace import Workspace


class Entry(NamedTuple):
    id: str
    kind: str
    prompt: str
    agent: str
    fresh: bool
    """Whether the request that stored it would be a hit now."""
    reason: str
    """Why it is stale; empty if it is fresh."""
    hits: int
    bytes: int
    scope: list[str]
    command: list[str]
    branch: str
    run: str
    step: int | None
    created: float
    expires: float
    seconds: float


class Judge:
    """Says of stored entries whether they still hold, from one look at the workspace."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._survey = shelf.survey()

    def verdict(self, entry: Stored) -> Hit | Miss:
        if not self._shelf.settings.enabled:
            return Miss(DISABLED)
        try:
            state = self._survey.state(entry.request)
        except HashlineError as error:
            return Miss(error.message.partition("\n")[0].rstrip("."))
        return judged(self._shelf.settings, entry, differences(self._shelf, entry, state))


def list_entries(workspace: Workspace) -> list[Entry]:
    """The most recently used first."""
    shelf = Shelf(workspace)
    judge = Judge(shelf)
    return [_listed(shelf, entry, judge.verdict(entry)) for entry in shelf.entries()]


def clear(
    workspace: Workspace,
    id: str | None = None,
    *,
    kind: str | None = None,
    agent: str | None = None,
    path: str | None = None,
) -> int:
    """Remove the entries that fit all that is given, and say how many there were.

    `path` is a file, a folder or a glob, relative to the workspace, that an entry depends on.
    With nothing given, the tickets and the totals go too.
    """
    shelf = Shelf(workspace)
    glob = None if path is None else Glob(path)
    unwanted = [
        entry
        for entry in shelf.entries()
        if id in (None, entry.id)
        and kind in (None, entry.request.kind)
        and agent in (None, entry.request.agent)
        and (not glob or any(glob.covers(n.partition(PART)[0]) for n in shelf.inputs(entry) or ()))
    ]
    shelf.remove(unwanted, everything=(id, kind, agent, path) == (None,) * 4)
    return len(unwanted)


def _listed(shelf: Shelf, entry: Stored, verdict: Hit | Miss) -> Entry:
    request = entry.request
    return Entry(
        id=entry.id,
        kind=request.kind,
        prompt=request.prompt or f"{request.run}, step {request.step}",
        agent=request.agent,
        fresh=isinstance(verdict, Hit),
        reason=verdict.reason if isinstance(verdict, Miss) else "",
        hits=entry.hits,
        bytes=entry.size,
        scope=list(map(str, request.scope)),
        command=list(request.command),
        branch=entry.branch,
        run=request.run,
        step=request.step,
        created=entry.created,
        expires=entry.created + shelf.settings.lifetimes[request.kind],
        seconds=round(entry.seconds, 3),
    )
