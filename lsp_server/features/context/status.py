"""Where each track stands. Nothing here changes a track."""

import time
from typing import Any, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.context.delivery import reset_advice
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import load_policy
from lsp_server.features.context.resolved import ResolvedPolicy
from lsp_server.features.context.roles import service_for
from lsp_server.features.context.tracks import one_track
from lsp_server.features.context.verdicts import REUSE, LoadDecision, decide, phase_documents
from lsp_server.session.session import Result
from lsp_server.store import context as stored
from lsp_server.store.context import Track
from lsp_server.workspace.workspace import Workspace


class NextPhase(NamedTuple):
    """What a track's next phase would be told."""

    service: str | None
    verdicts: list[LoadDecision]
    problems: list[str]
    """What would keep it from being entered."""


def track_summaries(workspace: Workspace) -> list[dict[str, Any]]:
    """Each track as JSON values.

    A track has `track`, `phase`, `completed`, `service`, and for its next phase `next_service`,
    `problems` and `documents`. A document has `path` (relative to the workspace), `tier`, and the
    `action` and `reason` that the next phase would give.
    """
    finder = PolicyFiles(workspace)
    return [_summary(finder, track) for track in stored.tracks(workspace.store)]


def status(workspace: Workspace, name: str | None) -> Result:
    if name:
        summaries = [_summary(PolicyFiles(workspace), one_track(workspace.store, name))]
    else:
        summaries = track_summaries(workspace)
    text = "\n\n".join("\n".join(_lines(summary)) for summary in summaries)
    return Result(text or "No phase has been entered.", {"tracks": summaries})


def next_phase(finder: PolicyFiles, track: Track) -> NextPhase:
    try:
        policy = load_policy(finder.workspace.settings.context)
        resolved = ResolvedPolicy(finder, policy, service_for(finder, policy, track))
    except HashlineError as error:
        return NextPhase(track.service, [], [error.message])
    documents = phase_documents(resolved, track.held)
    verdicts = [decide(document, track.held, resolved.service) for document in documents]
    return NextPhase(resolved.service, verdicts, resolved.causes())


def _summary(finder: PolicyFiles, track: Track) -> dict[str, Any]:
    service, verdicts, problems = next_phase(finder, track)
    return {
        "track": track.name,
        "phase": track.phase,
        "completed": track.completed,
        "service": track.service,
        "next_service": service,
        "documents": [_document(verdict) for verdict in verdicts],
        "problems": problems,
    }


def _document(verdict: LoadDecision) -> dict[str, object]:
    held = verdict.held
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(held.loaded_at))
    return {
        **verdict.data(),
        "digest": held.digest or None,
        "loaded_at": at if held.loaded_at else None,
        "verified_phase": held.verified_phase,
    }


def _lines(summary: dict[str, Any]) -> list[str]:
    name, documents = summary["track"], summary["documents"]
    state = "completed" if summary["completed"] else "open"
    service = f", service {summary['service']}" if summary["service"] else ""
    switch = ""
    if summary["next_service"] != summary["service"]:
        switch = f", for {summary['next_service'] or 'no service'}"
    return [
        f"Track {name}{service}: phase {summary['phase']} is {state}. Next phase{switch}:",
        *map(_line, documents),
        *(f"error {problem}" for problem in summary["problems"]),
        *([reset_advice(name)] if any(each["action"] == REUSE for each in documents) else []),
    ]


def _line(document: dict[str, Any]) -> str:
    details = ": ".join(dict.fromkeys((document["tier"], document["reason"])))
    if document["loaded_at"]:
        details += f"; verified in {document['verified_phase']}"
    return f"{document['action']:5} {document['path']} ({details})"
