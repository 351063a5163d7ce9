"""Listing the entries, each as fresh or stale, and clearing them."""

from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.cache.differences import differences
from lsp_server.features.cache.inputs import file_of
from lsp_server.features.cache.lookup import DISABLED, Hit, Miss, hit_or_miss
from lsp_server.features.cache.store import ResultStore, StoredEntry
from lsp_server.workspace.globs import Glob
from lsp_server.workspace.workspace import Workspace


class ListedResult(NamedTuple):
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


class FreshnessCheck:
    """Tells whether stored entries would still hit, reading each input only once."""

    def __init__(self, cache: ResultStore) -> None:
        self._cache = cache
        self._hasher = cache.hasher()

    def verdict(self, entry: StoredEntry) -> Hit | Miss:
        if not self._cache.settings.enabled:
            return Miss(DISABLED)
        try:
            state = self._hasher.state(entry.request)
        except HashlineError as error:
            return Miss(error.message.partition("\n")[0].rstrip("."))
        return hit_or_miss(self._cache.settings, entry, differences(self._cache, entry, state))


def list_entries(workspace: Workspace) -> list[ListedResult]:
    """Every entry, the most recently used first."""
    cache = ResultStore(workspace)
    freshness = FreshnessCheck(cache)
    return [_listed(cache, entry, freshness.verdict(entry)) for entry in cache.entries()]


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
    cache = ResultStore(workspace)
    glob = None if path is None else Glob(path)
    unwanted = [
        entry
        for entry in cache.entries()
        if id in (None, entry.id)
        and kind in (None, entry.request.kind)
        and agent in (None, entry.request.agent)
        and (not glob or any(glob.covers(file_of(n)) for n in cache.inputs(entry) or ()))
    ]
    cache.remove(unwanted, everything=(id, kind, agent, path) == (None,) * 4)
    return len(unwanted)


def _listed(cache: ResultStore, entry: StoredEntry, verdict: Hit | Miss) -> ListedResult:
    request = entry.request
    return ListedResult(
        id=entry.id,
        kind=request.kind,
        prompt=request.title,
        agent=request.agent,
        fresh=isinstance(verdict, Hit),
        reason=verdict.reason if isinstance(verdict, Miss) else "",
        hits=entry.hits,
        bytes=entry.size,
        scope=list(map(str, request.scope)),
        command=list(request.command),
        branch=entry.receipt.branch,
        run=request.run,
        step=request.step,
        created=entry.receipt.created,
        expires=entry.receipt.created + cache.settings.lifetimes[request.kind],
        seconds=round(entry.receipt.seconds, 3),
    )
