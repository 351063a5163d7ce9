"""Completing a phase."""

from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import Policy
from lsp_server.features.context.progress import PhaseOutcome, record_progress
from lsp_server.features.context.resolved import ResolvedPolicy
from lsp_server.features.context.roles import role_digests
from lsp_server.features.context.snapshot import MapTool, regenerate
from lsp_server.features.context.status import next_phase
from lsp_server.features.context.tracks import check_recorded
from lsp_server.features.context.verdicts import BRIEF, change_in
from lsp_server.session.session import Result, Session
from lsp_server.store import context as stored
from lsp_server.store.context import Held, Track


def complete(
    session: Session, policy: Policy, track: Track, progress: PhaseOutcome, map_tool: MapTool
) -> Result:
    store = session.store
    warnings: list[str] = []
    updated = record_progress(session, policy, track, progress) if any(progress) else {}
    snapshot = _snapshot(session, policy, track.service, map_tool, warnings)
    finder = PolicyFiles(session.workspace)
    resolved = ResolvedPolicy(finder, policy, track.service)
    changed = {
        name: reason
        for name, held in track.held.items()
        if held.tier != BRIEF and (reason := _change(resolved, name, held))
    }
    with store.transaction():
        latest = stored.track(store, track.name) or track._replace(held={})
        for name in changed.keys() & latest.held.keys():
            stale = f"invalidated by phase {track.phase}"
            latest.held[name] = latest.held[name]._replace(stale=stale)
        stored.save(store, latest._replace(completed=True))
    check_recorded(store)
    for name, digest in role_digests(finder, policy, track.service).items():
        if track.at_entry.get(name) == digest:
            warnings.append(f"{name} was not updated in this phase.")
        elif finder.file(name).unsaved:
            warnings.append(f"{name} has changes that are not saved.")
    warnings += [
        f"The next phase cannot be entered: {why}" for why in next_phase(finder, track).problems
    ]

    lines = [f"Completed phase {track.phase} of track {track.name}."]
    lines += [f"updated {name} ({', '.join(keys)})" for name, keys in updated.items()]
    if snapshot:
        lines.append(f"snapshot {snapshot[0]} ({'regenerated' if snapshot[1] else 'up to date'})")
    lines += [f"invalidated {name} ({reason})" for name, reason in changed.items()]
    lines += [f"warning: {warning}" for warning in warnings]
    data = {
        "track": track.name,
        "phase": track.phase,
        "service": track.service,
        "updated": [{"path": name, "keys": keys} for name, keys in updated.items()],
        "snapshot": {"path": snapshot[0], "written": snapshot[1]} if snapshot else None,
        "invalidated": [{"path": name, "reason": reason} for name, reason in changed.items()],
        "warnings": warnings,
    }
    return Result("\n".join(lines), data)


def _snapshot(
    session: Session, policy: Policy, service: str | None, map_tool: MapTool, warnings: list[str]
) -> tuple[str, bool] | None:
    if policy.snapshot is None:
        return None
    if service is None and any(source.needs_service for source in policy.snapshot):
        warnings.append("The snapshot was not regenerated: no service is active.")
        return None
    try:
        return regenerate(session, policy, service, map_tool)
    except HashlineError as error:
        warnings.append(f"The snapshot was not regenerated: {error.describe()}")
        return None


def _change(resolved: ResolvedPolicy, name: str, held: Held) -> str:
    try:
        return change_in(resolved.document(resolved.finder.file(name)), held)
    except HashlineError as error:
        return "deleted" if error.code == "file-not-found" else error.code
