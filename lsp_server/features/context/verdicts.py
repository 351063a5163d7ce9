"""Whether a track may reuse a document, and what its next phase would be told."""

from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.context.policy import ALWAYS, NEVER, ON_REFERENCE
from lsp_server.features.context.resolved import ContextDocument, ResolvedPolicy
from lsp_server.store.context import Held

LOAD, REUSE = "load", "reuse"
BRIEF = "brief"
CHANGED = "changed"


class LoadDecision(NamedTuple):
    document: ContextDocument
    action: str
    reason: str
    held: Held
    """What the track held, if anything, filed under the current tier and service."""

    def __str__(self) -> str:
        file = self.document.file
        return f"{self.action:5} {file.name} @{file.text.version} ({self.reason})"

    def data(self) -> dict[str, object]:
        document = self.document
        return {
            "path": document.name,
            "tier": document.tier,
            "action": self.action,
            "reason": self.reason,
            "version": document.file.text.version,
            "service": document.service,
            "unsaved": document.file.unsaved,
        }


def decide(document: ContextDocument, track: dict[str, Held], service: str | None) -> LoadDecision:
    held = track.get(document.name)
    if held is None or not _survives(held, service):
        held = Held(document.tier, document.service, stale="new")
    held = held._replace(tier=document.tier, service=document.service)
    if document.tier == BRIEF:
        reason = "the brief"
    elif document.tier == ALWAYS:
        reason = "always"
    elif not (reason := change_in(document, held) or held.stale):
        return LoadDecision(document, REUSE, "unchanged", held)
    return LoadDecision(document, LOAD, reason, held)


def change_in(document: ContextDocument, held: Held) -> str:
    """How a document or what it depends on differs from what was delivered; empty if it doesn't."""
    if not held.digest:
        return ""
    if held.digest != document.file.text.digest:
        return CHANGED
    now, then = document.basis, held.basis
    differing = sorted(name for name in {*now, *then} if now.get(name) != then.get(name))
    if not differing:
        return ""
    name, *others = differing
    how = "is new" if name not in then else "changed" if name in now else "is gone"
    return f"depends on {name}, which {how}" + (f", and {len(others)} more" if others else "")


def phase_documents(resolved: ResolvedPolicy, track: dict[str, Held]) -> list[ContextDocument]:
    """The policy's documents, then those that the track has asked for."""
    documents = {document.name: document for document in resolved.documents()}
    for name, held in track.items():
        if name in documents or held.tier != ON_REFERENCE or not _survives(held, resolved.service):
            continue
        try:
            document = resolved.document(resolved.finder.file(name))
        except HashlineError:  # It is reported as dropped, and `get` gives the cause.
            continue
        if document.tier != NEVER:
            documents.setdefault(document.name, document)
    return list(documents.values())


def _survives(held: Held, service: str | None) -> bool:
    """Whether a document is kept at a switch to `service`: its own and the shared ones are."""
    return held.service in (None, service)
