"""Counting denials, so that none repeats for ever."""

from lsp_server.hooks.call import Call
from lsp_server.hooks.events import Read
from lsp_server.session.calls import fingerprint

# How often a call is denied for one reason before it is let through. A denial for changed lines
# shows them, so an agent that sends the call again has seen them. The others name another way.
FOR_CHANGED_LINES = 1
FOR_RULES = 3


def limited(call: Call, denial: str, times: int, evidence: object = None) -> str:
    """`denial`, unless the call has had it `times` times on the same evidence since it last ran."""
    if not denial:
        return ""
    reason = fingerprint(denial, evidence)
    with call.store.transaction():
        counts = call.recall(_key(call)) or {}
        counts[reason] = counts.get(reason, 0) + 1
        call.keep(_key(call), counts)
    # A store that takes no writes cannot count.
    return denial if counts[reason] <= times and not call.store.problem else ""


def start_afresh(call: Call) -> None:
    if call.recall(_key(call)):
        call.take(_key(call))


def _key(call: Call) -> str:
    """The same before and after a call. Only afterwards does a read know its lines."""
    actions = [each.path if isinstance(each, Read) else each for each in call.event.actions]
    return f"denied:{fingerprint(call.session.name, actions)}"
