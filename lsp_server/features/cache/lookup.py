"""Deciding between a hit and a miss, and whether finished work may be stored."""

from typing import Any, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.cache import differences as diff
from lsp_server.features.cache.differences import EntryDifference
from lsp_server.features.cache.inputs import RequestState
from lsp_server.features.cache.outputs import Output
from lsp_server.features.cache.settings import CacheSettings
from lsp_server.features.cache.store import ResultStore, StoredEntry
from lsp_server.store import results
from lsp_server.store.memos import Memo

LAST_MISS = Memo("cache-last-miss", str)
DISABLED = "the cache is disabled in the settings"
_COMPARED_ENTRIES = 20


class Hit(NamedTuple):
    entry: StoredEntry
    output: Output
    overlooked: list[EntryDifference]

    def data(self) -> dict[str, Any]:
        return {
            "hit": True,
            "id": self.entry.id,
            "seconds_saved": round(self.entry.receipt.seconds, 3),
            "overlooked": [each.message for each in self.overlooked],
        }


class Miss(NamedTuple):
    reason: str
    differences: list[EntryDifference] = []
    """How the closest entry differs."""


def look_up(cache: ResultStore, state: RequestState) -> Hit | Miss:
    """The entry that answers a request, or why none does. It counts and changes nothing."""
    if not cache.settings.enabled:
        return Miss(DISABLED)
    exact = cache.entry(state.key)
    if exact and not diff.expiry(cache.settings, exact) and (output := exact.output()) is not None:
        return Hit(exact, output, [])
    # Only a few entries are compared: first those for the same request, then the most recent.
    related = sorted(
        cache.entries(state.request.topic),
        key=lambda entry: len(list(diff.request_differences(entry.request, state.request))),
    )
    compared = [
        (entry, diff.differences(cache, entry, state))
        for entry in ([exact] if exact else related[:_COMPARED_ENTRIES])
    ]
    closest: list[EntryDifference] = []
    for entry, found in sorted(compared, key=lambda pair: _distance(*pair)):
        verdict = hit_or_miss(cache.settings, entry, found)
        if isinstance(verdict, Hit):
            return verdict
        closest = closest or verdict.differences
    return Miss(diff.summary(closest) or "nothing is stored for this request", closest)


def hit_or_miss(
    settings: CacheSettings, entry: StoredEntry, found: list[EntryDifference]
) -> Hit | Miss:
    """Whether an entry answers in spite of these differences."""
    harmless = {
        "case": settings.ignore_case,
        "branch": not settings.invalidation.on_branch_switch,
        "file": not settings.invalidation.on_file_change,
        # A command reads the disk. An agent that does the work may well read the buffer.
        "unsaved": bool(entry.request.command) or not settings.invalidation.on_file_change,
    }
    decisive = [each for each in found if not harmless.get(each.cause)]
    if not decisive and (output := entry.output()) is not None:
        return Hit(entry, output, [each for each in found if each.cause in ("file", "unsaved")])
    decisive = decisive or [diff.DAMAGED]
    return Miss(diff.summary(decisive), decisive)


def count(cache: ResultStore, state: RequestState, verdict: Hit | Miss) -> None:
    """Add a hit or a miss to the totals, and warn of a scope that matches nothing."""
    for glob in state.unmatched:
        cache.workspace.notify(f"The scope {glob} matches no file.")
    if isinstance(verdict, Hit):
        count_hit(cache, verdict)
    elif cache.settings.enabled:
        with cache.store.transaction():
            results.count_miss(cache.store)
            LAST_MISS.put(cache.store, verdict.reason)


def count_hit(cache: ResultStore, hit: Hit) -> None:
    results.count_hit(cache.store, hit.entry.key, hit.entry.receipt.seconds)
    if hit.overlooked and cache.settings.invalidation.on_file_change:
        cache.workspace.notify(f"This result is for the disk: {diff.summary(hit.overlooked)}.")
    elif hit.overlooked:
        cache.workspace.notify(
            "This result may be stale, as invalidation.on_file_change is false: "
            f"{diff.summary(hit.overlooked)}."
        )


def changes_since(cache: ResultStore, before: RequestState) -> str:
    """What happened to the inputs while the work went on; empty if nothing did."""
    try:
        now = cache.current_state(before.request)
    except HashlineError as error:
        return error.message.partition("\n")[0].rstrip(".")
    found = diff.input_differences(before.inputs, now.inputs) or [
        EntryDifference("file", f"{name} was written to")
        for name, stamp in sorted(now.stamps.items())
        if before.stamps.get(name, stamp) != stamp
    ]
    return diff.summary([*found, *diff.branch_difference(before.branch, now.branch)])


def _distance(entry: StoredEntry, found: list[EntryDifference]) -> tuple[int, int, float]:
    return sum(each.cause == "request" for each in found), len(found), -entry.receipt.created
