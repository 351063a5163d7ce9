"""The `context` tool: one function for every action."""

from typing import Any

from lsp_server.errors import HashlineError
from lsp_server.features.context import forget
from lsp_server.features.context.complete import complete
from lsp_server.features.context.delivery import Deliver, Format
from lsp_server.features.context.enter import enter
from lsp_server.features.context.get import get
from lsp_server.features.context.policy import load_policy
from lsp_server.features.context.progress import PhaseOutcome
from lsp_server.features.context.roles import is_name
from lsp_server.features.context.snapshot import MapTool
from lsp_server.features.context.status import status
from lsp_server.features.context.tracks import one_track
from lsp_server.limits import MAX_CONTEXT_NAME_CHARS, MAX_READ_BYTES
from lsp_server.session.callers import has_hooks
from lsp_server.session.session import Result, Session
from lsp_server.store import context as stored

DEFAULT_BUDGET = MAX_READ_BYTES

# For each action, the arguments that it needs and those that it may be given.
_ARGUMENTS = {
    "enter": (("phase", "track"), ("service", "brief", "changes", "plain", "budget")),
    "get": (("path",), ("track", "force", "offset", "changes", "plain", "budget")),
    "complete": ((), ("track", *PhaseOutcome._fields)),
    "invalidate": (("path",), ("track",)),
    "reset": ((), ("track",)),
    "status": ((), ("track",)),
}


def context(
    session: Session,
    action: str,
    *,
    map_tool: MapTool,
    track: str | None = None,
    phase: str | None = None,
    service: str | None = None,
    brief: str | None = None,
    path: str | None = None,
    force: bool = False,
    offset: int | None = None,
    changes: bool = False,
    plain: bool = False,
    budget: float | None = None,
    deliver: Deliver = lambda result: None,
    **progress: Any,
) -> Result:
    """Carry out an action. `budget` bounds the documents' text in bytes, but not their list.

    `deliver` gets the result before any document counts as loaded. A frontend that can tell whether
    its output arrived sends it there, and lets a failure through.
    """
    if track is None and action not in ("status", "invalidate"):
        track = _conversations_track(session, action)
    names = {"track": track, "phase": phase, "service": service}
    options = {"force": force, "offset": offset, "changes": changes, "plain": plain}
    _check(action, {**names, **options, **progress, "brief": brief, "path": path, "budget": budget})
    budget = DEFAULT_BUDGET if budget is None else budget
    form = Format(min(budget, session.budget.bytes) if session.limit else budget, plain, changes)
    table = session.workspace.settings.context
    if action == "enter":
        assert track and phase
        return enter(session, load_policy(table), track, phase, service, brief, form, deliver)
    if action == "get":
        assert path
        return get(session, load_policy(table), track, path, offset, force, form, deliver)
    if action == "complete":
        policy, current = load_policy(table), one_track(session.store, track)
        result = complete(session, policy, current, PhaseOutcome(**progress), map_tool)
    elif action == "invalidate":
        assert path
        result = forget.invalidate(session, track, path)
    elif action == "reset":
        result = forget.reset(session, track)
    else:
        result = status(session.workspace, track)
    deliver(result)
    return result


def _conversations_track(session: Session, action: str) -> str | None:
    """The conversation's own track, if it has hooks: they tell it from subagents, and reset it."""
    if not has_hooks(session.store, session.name):
        return None
    return session.name if action == "enter" or stored.track(session.store, session.name) else None


def _check(action: str, arguments: dict[str, object]) -> None:
    if action not in _ARGUMENTS:
        raise _usage(f"{action!r:.60} is not an action. Choose from {', '.join(_ARGUMENTS)}.")
    needed, allowed = _ARGUMENTS[action]
    given = {name: v for name, v in arguments.items() if v is not None and v is not False}
    if missing := [name for name in needed if name not in given]:
        raise _usage(f"{action} needs {' and '.join(missing)}.")
    for name, value in given.items():
        least = 1 if name == "offset" else 0
        if name not in needed + allowed:
            raise _usage(f"{action} takes no {name}.")
        if value == "":
            raise _usage(f"{name} is empty.")
        if isinstance(value, int | float) and value < least:
            raise _usage(f"{name} must be {least} or more, not {value}.")
        if name.endswith(("track", "phase", "service")) and not is_name(str(value)):
            raise _usage(f"{name} must be one line of at most {MAX_CONTEXT_NAME_CHARS} characters.")


def _usage(message: str) -> HashlineError:
    return HashlineError("invalid-usage", message)
