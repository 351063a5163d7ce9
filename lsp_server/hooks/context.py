"""The context policy, for an agent that never asks for it."""

from collections.abc import Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.never import refusal_text
from lsp_server.features.context.policy import parse_policy
from lsp_server.features.context.resolved import ResolvedPolicy
from lsp_server.features.context.roles import service_for
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import Read
from lsp_server.store import context as stored

_LISTED_DOCUMENTS = 12


def never_denial(call: Call, reads: Sequence[Read]) -> str:
    for read in reads:
        file = call.load(read.path)
        if file and file.exists and call.session.is_never and call.session.is_never(file.name):
            return f"Hashline: {refusal_text(file.name)}"
    return ""


def introduction(call: Call) -> list[str]:
    names = [shown_name(document.name) for document in _policy(call).documents()]
    if not names:
        return []
    listed = some_of(names, _LISTED_DOCUMENTS)
    return [
        f"[This project's context policy asks for {listed}. At the start of each phase of work, "
        f"call Hashline's `context` tool with action `enter`, a name for the phase and the track "
        f"{call.session.name}. It gives only the documents that you lack.]"
    ]


def reset_tracks(call: Call) -> None:
    """The conversation has lost what it was given, in its own track and in any that it named."""
    used = call.recall(f"tracks:{call.session.name}") or []
    with call.store.transaction():
        for name in {call.session.name, call.event.agent or call.event.conversation, *used}:
            if track := stored.track(call.store, name):
                stored.save(call.store, track._replace(held={}))


def _policy(call: Call) -> ResolvedPolicy:
    """The valid part of the policy. `hashline doctor` and the editor report the rest."""
    finder = PolicyFiles(call.workspace)
    policy, _ = parse_policy(call.workspace.settings.context)
    try:
        service = service_for(finder, policy, stored.track(call.store, call.session.name))
    except HashlineError:
        service = None
    return ResolvedPolicy(finder, policy, service)
