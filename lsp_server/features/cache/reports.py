"""What `status`, `list`, `explain` and `clear` say."""

from collections import Counter

from lsp_server.anchors.rows import counted, shortened
from lsp_server.errors import HashlineError
from lsp_server.features.cache import outputs
from lsp_server.features.cache.differences import duration, summary
from lsp_server.features.cache.entries import ListedResult, clear, list_entries
from lsp_server.features.cache.lookup import LAST_MISS, Hit, look_up
from lsp_server.features.cache.request import CacheRequest, agent_name
from lsp_server.features.cache.scope import glob_from_root
from lsp_server.features.cache.settings import KINDS, MEGABYTE, config_file
from lsp_server.features.cache.store import ResultStore
from lsp_server.session.session import Result, Session
from lsp_server.store import results

_PROMPT_CHARS = 60
_EXPLAINED = 50


def status(session: Session) -> Result:
    cache = ResultStore(session.workspace)
    settings, entries = cache.settings, cache.entries()
    config_name, _, ignored = config_file(session.workspace)
    kinds = Counter(entry.request.kind for entry in entries)
    size = sum(entry.size for entry in entries)
    hits, misses = (int(results.total(cache.store, name)) for name in ("hits", "misses"))
    saved = results.total(cache.store, "seconds_saved")
    folder = session.workspace.name_of(outputs.folder_for(session.workspace, settings.storage.path))
    by_kind = ", ".join(counted(kinds[kind], kind) for kind in KINDS if kinds[kind])
    rate = f" ({hits / (hits + misses):.0%})" if hits + misses else ""
    lifetimes = ", ".join(f"{kind} {duration(settings.lifetimes[kind])}" for kind in KINDS)
    unknown = f" (ignored: {', '.join(ignored)})" if ignored else ""
    rows = {
        "Disabled": "" if settings.enabled else "nothing is replayed or stored",
        "Entries": by_kind or "none",
        "Size": f"{_size(size)} of {_size(settings.max_bytes)}",
        "Hits": f"{hits} of {counted(hits + misses, 'request')}{rate}",
        "Time saved": duration(saved),
        "Lifetimes": lifetimes,
        "Folder": folder,
        "Config": config_name + unknown,
        "Warning": ""
        if settings.invalidation.on_file_change
        else "invalidation.on_file_change is false",
    }
    data = {
        "enabled": settings.enabled,
        "entries": len(entries),
        "kinds": {kind: kinds[kind] for kind in KINDS},
        "bytes": size,
        "max_bytes": settings.max_bytes,
        "hits": hits,
        "misses": misses,
        "seconds_saved": round(saved, 3),
        "lifetimes": settings.lifetimes,
        "folder": folder,
        "config_file": config_name or None,
        "ignored_keys": ignored,
    }
    return Result("\n".join(f"{name:<12}{value}" for name, value in rows.items() if value), data)


def listing(session: Session) -> Result:
    entries = list_entries(session.workspace)
    text = "\n".join(map(_row, entries)) or "The cache is empty."
    return Result(text, {"entries": [entry._asdict() for entry in entries]})


def explain(session: Session, request: CacheRequest) -> Result:
    """What a request would get. It runs nothing and counts nothing."""
    cache = ResultStore(session.workspace)
    state = cache.current_state(request)
    verdict = look_up(cache, state)
    notes = [f"The scope {glob} matches no file." for glob in state.unmatched]
    facts = {"inputs": len(state.inputs), "branch": state.branch, "unmatched": state.unmatched}
    if isinstance(verdict, Hit):
        despite = f", although {summary(verdict.overlooked)}" if verdict.overlooked else ""
        first = f"Hit: entry {verdict.entry.id}, over {counted(len(state.inputs), 'input')}"
        return Result("\n".join([f"{first}{despite}.", *notes]), {**verdict.data(), **facts})
    found = verdict.differences
    lines = [f"  {each.message}" for each in found[:_EXPLAINED]]
    if len(found) > _EXPLAINED:
        lines.append(f"  and {len(found) - _EXPLAINED} more")
    first = "Miss. Against the closest entry:" if found else f"Miss: {verdict.reason}."
    data = {"hit": False, "reason": verdict.reason, **facts}
    causes = [{"cause": each.cause, "message": each.message} for each in found]
    return Result("\n".join([first, *lines, *notes]), {**data, "differences": causes}, 1)


def explain_last_miss(session: Session) -> Result:
    reason = LAST_MISS.get(session.store)
    text = f"The last miss: {reason}." if reason else "No request has missed yet."
    return Result(text, {"reason": reason})


def clearing(
    session: Session, id: str | None, kind: str | None, agent: str | None, path: str | None
) -> Result:
    glob = None if path is None else glob_from_root(session, path)
    agent = agent and agent_name(session, agent)
    cleared = clear(session.workspace, id, kind=kind, agent=agent, path=glob)
    if id is not None and not cleared:
        raise HashlineError("entry-not-found", f"No entry {id!r:.40}. See `hashline cache list`.")
    return Result(
        f"Cleared {cleared} {'entry' if cleared == 1 else 'entries'}.", {"cleared": cleared}
    )


def _row(entry: ListedResult) -> str:
    prompt = shortened(entry.prompt, _PROMPT_CHARS)
    return (
        f"{entry.id}  {'fresh' if entry.fresh else 'stale'}  {entry.kind:<10}  "
        f"{counted(entry.hits, 'hit'):>8}  {_size(entry.bytes):>8}  "
        f"{f'{entry.agent}: ' if entry.agent else ''}{prompt}"
        f"{f'  ({entry.reason})' if entry.reason else ''}"
    )


def _size(size: int) -> str:
    unit, length = ("MB", MEGABYTE) if size >= MEGABYTE else ("KB", 2**10)
    return f"{round(size / length, 1):g} {unit}"
