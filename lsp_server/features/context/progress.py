"""Recording a phase's outcome in the status file and the index."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.edits.splices import rewritten
from lsp_server.errors import HashlineError
from lsp_server.features.context import round_trip
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.lookup import NAMING_KEYS
from lsp_server.features.context.policy import SERVICE, PathSource, Policy
from lsp_server.features.context.round_trip import Update
from lsp_server.session.session import Session
from lsp_server.store.context import Track
from lsp_server.workspace.globs import has_wildcard
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry

Quote = Callable[[str], str]

# Without a setting, the first of these keys that the status file has is used, or else the first.
_USUAL_KEYS = {
    "done": ("completed_phases", "phases_done", "last_completed_phase", "completed", "done"),
    "next": ("next_phase", "current_phase", "phase"),
    "handover": ("last_handover", "latest_handover", "handover", "handovers"),
}


class PhaseOutcome(NamedTuple):
    done: bool = False
    next_phase: str | None = None
    handover: str | None = None
    new_service: str | None = None
    next_service: str | None = None


class _KeyEdit(NamedTuple):
    file: str
    steps: list[str]
    update: Update


def record_progress(
    session: Session, policy: Policy, track: Track, progress: PhaseOutcome
) -> dict[str, list[str]]:
    """Write a phase's outcome to all its files or none. Returns the changed keys, by file."""

    def attempt() -> dict[str, list[str]]:
        finder, changes = PolicyFiles(workspace), []
        keys: dict[str, list[str]] = {}
        edits = _edits(session, finder, policy, track, progress)
        for name in dict.fromkeys(edit.file for edit in edits):
            file = workspace.load_or_absent(finder.locate(name))
            text = "\n".join(file.text.lines) + ("\n" if file.text.endings[-1] else "")
            for edit in (edit for edit in edits if edit.file == name):
                if (new := _applied(edit, text)) != text:
                    keys.setdefault(name, []).append(".".join(edit.steps))
                text = new
            if name in keys:
                change = Change(file, rewritten(file.text, Text(text)))
                changes.append(checked_change(workspace, change, check_syntax=False))
        if changes:
            commit(session, changes)
        return keys

    workspace = session.workspace
    with refusals():
        edits = _edits(session, PolicyFiles(workspace), policy, track, progress)
        return with_lock_and_retry(session, [workspace.locate(e.file) for e in edits], attempt)


def _applied(edit: _KeyEdit, text: str) -> str:
    try:
        return round_trip.updated(edit.file, text, edit.update)
    except ValueError as error:
        message = f"{'.'.join(edit.steps)} cannot be set in {edit.file}: {error}."
        raise HashlineError("invalid-lookup", message) from None


def _edits(
    session: Session, finder: PolicyFiles, policy: Policy, track: Track, progress: PhaseOutcome
) -> list[_KeyEdit]:
    def is_new_status(file: str) -> bool:
        """Whether the policy lets the status file be missing, and it is yet to be written."""
        is_optional = any(each.optional and each.source.path == file for each in policy.entries)
        return is_optional and file == policy.roles.get("status") and not finder.exists(file)

    def edit(source: PathSource, change: Callable[..., None], value: str) -> _KeyEdit:
        if source.needs_service and not track.service:
            raise HashlineError("invalid-usage", f"{source} needs an active service.")
        file, *steps = (
            each.replace(SERVICE, track.service or "")
            for each in (source.file, *source.key.split("."))
        )
        if not is_new_status(file):
            finder.keyed(file)  # It refuses a file that is missing, malformed or of another kind.
        return _KeyEdit(finder.name_of(file), steps, partial(change, steps, value))

    def in_status(purpose: str) -> PathSource:
        file = _role(policy, "status")
        name = file.replace(SERVICE, track.service or "")
        status = None if is_new_status(name) else finder.keyed(name)
        usual = (key for key in _USUAL_KEYS[purpose] if status and status.has([key]))
        key = policy.status_keys.get(purpose) or next(usual, _USUAL_KEYS[purpose][0])
        return PathSource((), key=key, file=file)

    edits = []
    if progress.done:
        edits.append(edit(in_status("done"), partial(_set, as_list=True), track.phase))
    if progress.next_phase:
        edits.append(edit(in_status("next"), _set, progress.next_phase))
    if progress.handover:
        name = finder.file(session.workspace.name_of(session.locate(progress.handover))).name
        loaded = [e.source for e in policy.entries if e.applies_to(track.service)]
        sources = [each for each in loaded if re.search("hand-?o(ver|ff)", each.key)]
        edits += [edit(each, partial(_set, finder=finder), name) for each in sources]
        if "status" in policy.roles or not sources:
            edits.append(edit(in_status("handover"), partial(_set, finder=finder), name))
    if progress.new_service:
        edits.append(edit(_list_of_services(policy), _add_service, progress.new_service))
    if progress.next_service:
        if not policy.active_service:
            raise HashlineError("invalid-settings", "To switch service, set context.service_key.")
        edits.append(edit(policy.active_service, _set, progress.next_service))
    return edits


def _role(policy: Policy, role: str) -> str:
    if role not in policy.roles:
        raise HashlineError("invalid-settings", f"There is no {role} file: set context.{role}.")
    return policy.roles[role]


def _list_of_services(policy: Policy) -> PathSource:
    for source in [*(entry.source for entry in policy.entries), *(policy.snapshot or ())]:
        steps = source.key.split(".")
        if SERVICE in steps[1:] and SERVICE not in source.file:
            return source._replace(key=".".join(steps[: steps.index(SERVICE)]))
    return PathSource((), key="services", file=_role(policy, "index"))


def _set(
    steps: Sequence[str],
    value: str,
    document: Any,
    quote: Quote,
    *,
    as_list: bool = False,
    finder: PolicyFiles | None = None,
) -> None:
    """Add a value to a list, or put it in place of a name. With `finder`, a glob must cover it."""
    table, key = _table_at(document, steps[:-1]), steps[-1]
    old = table.get(key)
    if isinstance(old, dict) or (isinstance(old, list) and any(isinstance(i, dict) for i in old)):
        raise ValueError("it holds a table, where a name or a list of names was expected")
    if isinstance(old, list):
        if value not in map(str, old):
            old.append(quote(value))
    elif (
        finder and isinstance(old, str) and old and (has_wildcard(old) or not finder.is_single(old))
    ):
        if not finder.covers(old, value):
            raise ValueError(f"it is {old}, which does not take in {value}")
    elif old is None and as_list:
        table[key] = [quote(value)]
    elif old is None or str(old) != value:
        table[key] = quote(value)


def _add_service(steps: Sequence[str], name: str, document: Any, quote: Quote) -> None:
    """Add a service, with those fields of the last one that have that one's name in them."""
    parent = _table_at(document, steps[:-1])
    if parent.get(steps[-1]) is None:
        parent[steps[-1]] = {}
    services = parent[steps[-1]]
    if isinstance(services, list):
        known = {_name_of(item): item for item in services}
    elif isinstance(services, dict):
        known = {str(key): value for key, value in services.items()}
    else:
        raise ValueError("it is neither a table nor a list")
    if name in known:
        return
    last_name, last = next(reversed(known.items()), ("", {}))
    own_name = re.compile(rf"(?<![^\W_]){re.escape(last_name)}(?![^\W_])")

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            fields = {key: renamed(each) for key, each in value.items()}
            return {key: each for key, each in fields.items() if each}
        if isinstance(value, str) and own_name.search(value):
            return quote(own_name.sub(lambda _: name, value))
        return None

    if isinstance(services, list):
        services.append(renamed(last) or {"name": quote(name)})
    else:
        services[quote(name)] = renamed(last) or {}


def _table_at(node: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        if isinstance(node, list):
            node = next((item for item in node if _name_of(item) == step), None)
        elif isinstance(node, dict):
            key = next((key for key in node if str(key) == step), step)
            if node.get(key) is None:
                node[key] = {}
            node = node[key]
    if not isinstance(node, dict):
        raise ValueError(f"{'.'.join(steps) or 'the file'} is not a table")
    return node


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        return next((str(item[key]) for key in NAMING_KEYS if key in item), "")
    return str(item)
