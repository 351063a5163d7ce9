"""The context policy, for an agent that never asks for it."""

from collections.abc import Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import parse_policy
from lsp_server.features.context.resolved import ResolvedPolicy
from lsp_server.features.context.roles import service_for
from lsp_server.guard.call import Call
from lsp_server.guard.events import Action, Command, HashlineCall
from lsp_server.store import context as stored
from lsp_server.store.memos import Memo

_INTRODUCED = Memo("hook:introduced", bool)
_TRACKS = Memo("hook:tracks", list[str])
_LISTED_DOCUMENTS = 12


def introduction(call: Call) -> list[str]:
    """What the policy asks for: once in a conversation, and again after compaction."""
    if call.event.agent or _INTRODUCED.get(call.store, call.session.name):
        return []
    _INTRODUCED.put(call.store, True, call.session.name)
    names = [shown_name(document.name) for document in _policy(call).documents()]
    if not names:
        return []
    listed = some_of(names, _LISTED_DOCUMENTS)
    return [
        f"[This project's context policy asks for {listed}. At the start of each phase of work, "
        f"call Hashline's `context` tool with action `enter`, a name for the phase and the track "
        f"{call.session.name}. It gives only the documents that you lack.]"
    ]


def follow_tracks(call: Call) -> None:
    """Remember which tracks a conversation uses, and reset them when it is compacted."""
    event, store, own = call.event, call.store, call.session.name
    named = {track for action in event.actions for track in _tracks_of(action) if track}
    if not named and event.moment != "compacted":
        return
    with store.transaction():
        _TRACKS.put(store, used := sorted({*named, *(_TRACKS.get(store, own) or ())}), own)
        if event.moment == "compacted":
            _INTRODUCED.take(store, own)
            for name in {own, event.agent or event.conversation, *used}:
                if track := stored.track(store, name):
                    stored.save(store, track._replace(held={}))


def _tracks_of(action: Action) -> Sequence[str]:
    match action:
        case HashlineCall("context", {"action": "enter" | "get", "track": track}):
            return [str(track or "")]
        case Command():
            return action.effects().tracks
    return []


def _policy(call: Call) -> ResolvedPolicy:
    """The valid part of the policy. `hashline doctor` and the editor report the rest."""
    finder = PolicyFiles(call.workspace)
    policy, _ = parse_policy(call.workspace.settings.context)
    try:
        service = service_for(finder, policy, stored.track(call.store, call.session.name))
    except HashlineError:
        service = None
    return ResolvedPolicy(finder, policy, service)
