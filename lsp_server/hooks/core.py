"""What Hashline does at each moment of a conversation.

A hook is a new process for every tool call, so the modules for edits, commands, the context policy
and the cache are imported only by the events that need them.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module
from typing import Any

from lsp_server.errors import HashlineError
from lsp_server.features.review.notices import take_notices
from lsp_server.hooks import denials, reads, snapshots
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import Command, Delegation, FileEdit, HashlineCall, Read, Reply, Write
from lsp_server.session import callers, notices
from lsp_server.session.session import Session
from lsp_server.session.watches import look_for_changes, update_watches
from lsp_server.store import sessions
from lsp_server.workspace.files import File


def answer(
    client: str,
    data: bytes,
    notify: Callable[[str], None],
    deadline: float,
    in_background: bool = False,
) -> Any:
    """The reply to a client's payload, in the client's own form. None is silence."""
    adapter = import_module(f"lsp_server.hooks.clients.{client}")
    payload = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    event = adapter.parse(payload)
    if event is None or not os.path.isdir(event.cwd):
        return None
    call = Call(client, event, notify, deadline, None if in_background else data)
    with closing(call.store):
        if in_background:
            return _record_commands(call)
        return adapter.render(payload, _respond(call))


def _respond(call: Call) -> Reply:
    match call.event.moment:
        case "before":
            return Reply(denial=_before(call))
        case "after":
            reply = _after(call)
        case "compacted" if call.workspace.settings.context:
            from lsp_server.hooks import context

            context.reset_tracks(call)
            call.take(f"introduced:{call.session.name}")
            return Reply()
        case "stop":
            return Reply()
        case "agent-start" | "agent-stop" | "compacted":
            _follow_subagents(call)
            return Reply()
        case _:
            call.drop_leftovers()
            reply = Reply(note="\n".join(_notices(call, [], [])))
    call.session.tidy()
    return reply


def _before(call: Call) -> str:
    actions = call.event.actions
    effects = next((each.effects() for each in _commands(call)), None)
    to_read = [each for each in actions if isinstance(each, Read)]
    to_read += effects.reads if effects else []
    edits = [each for each in actions if isinstance(each, FileEdit)]
    if call.workspace.settings.hooks.unsaved == "save":
        reads.save_buffers(call, [each.path for each in (*to_read, *edits)])
    if denial := denials.limited(call, _broken_rule(call, to_read, edits), denials.FOR_RULES):
        return denial
    if doubtful := reads.needing_a_check(call, edits):
        from lsp_server.hooks import guard

        if denial := guard.check(call, doubtful):
            return denial
    if edits:
        snapshots.take_before(call, edits)
    if effects and effects.may_write:
        from lsp_server.hooks import commands

        commands.prepare(call, effects)
    for action in actions:
        if isinstance(action, HashlineCall):
            callers.announce(call.store, call.session.name, call.event.call, *action)
    _follow_subagents(call)
    return ""


def _broken_rule(call: Call, to_read: list[Read], edits: list[FileEdit]) -> str:
    settings = call.workspace.settings
    if denial := reads.unsaved_denial(call, edits):
        return denial
    if to_read and "never" in settings.context:
        from lsp_server.hooks import context

        return context.never_denial(call, to_read)
    match call.event.actions:
        case [Delegation() as task] if task.agent in settings.hooks.cache_agents:
            from lsp_server.hooks import answers

            return answers.cached_answer(call, task)
    return ""


def _after(call: Call) -> Reply:
    event = call.event
    denials.start_afresh(call)
    _follow_subagents(call)
    _note_tracks(call)
    if any(isinstance(each, HashlineCall) for each in event.actions):
        return Reply()  # The tool's own result has the notices.
    were_read = [each for each in event.actions if isinstance(each, Read)]
    edits = [each for each in event.actions if isinstance(each, FileEdit)]
    written: list[File] = []
    compacted = None
    if edits:
        from lsp_server.hooks import recording

        written = recording.record(call, edits)
    _record_commands(call)
    for command in _commands(call):
        were_read += command.effects().reads
        compacted = _compacted(call, command)
    output = event.output if compacted is None else compacted
    seen = [] if event.failed else reads.record(call, were_read, output or "")
    known = [each.file for each in seen if each.is_whole]
    known += written if any(isinstance(each, Write) for each in edits) else []
    notes = [each.note for each in seen if each.note]
    notes += _notices(call, [*written, *(each.file for each in seen)], known)
    return Reply(note="\n".join(notes), output=compacted)


def _record_commands(call: Call) -> None:
    for effects in (each.effects() for each in _commands(call)):
        if effects.may_write:
            from lsp_server.hooks import commands

            commands.record(call, effects)


def _commands(call: Call) -> Iterator[Command]:
    return (each for each in call.event.actions if isinstance(each, Command))


def _compacted(call: Call, command: Command) -> str | None:
    event, is_wanted = call.event, call.workspace.settings.hooks.compact_output
    if not (is_wanted and event.can_replace_output and event.output):
        return None
    from lsp_server.features.run.run import compact

    session = Session(call.workspace, call.session.name, command.folder, row_style="numbered")
    return compact(session, ["sh", "-c", command.text], event.output)


def _notices(call: Call, shown: list[File], known: list[File]) -> list[str]:
    """The session now holds some lines of the files `shown`, and all of those that are `known`."""
    session, store = call.session, call.store
    changes = look_for_changes(session)
    with store.transaction():
        if shown:  # Only a session with a record keeps its watches.
            sessions.save(store, sessions.resume(store, session.name))
        changed = update_watches(session, changes, changes.changed, shown)
    stale = sorted(set(changed) - {file.name for file in known})
    lines = [notices.stale_outside(stale)] if stale else []
    # A subagent is gone by the time that its change is rejected, so its parent is told.
    subagents = call.recall(f"writers:{session.name}") or []
    for name in (session.name, *subagents):
        lines += take_notices(Session(call.workspace, name))
    lines += _introduction(call)
    return [] if store.problem else lines


def _follow_subagents(call: Call) -> None:
    if call.workspace.settings.hooks.cache_agents:
        from lsp_server.hooks import subagents

        try:
            subagents.follow(call)
        except HashlineError as error:
            call.workspace.notify(f"A subagent's answer was not stored: {error.message}")


def _note_tracks(call: Call) -> None:
    """Remember which tracks of the context policy a conversation uses, to reset them later."""
    for action in call.event.actions if call.workspace.settings.context else ():
        if isinstance(action, HashlineCall) and action.tool == "context":
            given = action.arguments
            tracks = (
                [str(given.get("track") or "")] if given.get("action") in ("enter", "get") else []
            )
        else:
            tracks = action.effects().tracks if isinstance(action, Command) else []
        for track in filter(None, tracks):
            call.add_to(f"tracks:{call.session.name}", track)


def _introduction(call: Call) -> list[str]:
    """What the context policy asks for: once in a conversation, and again after compaction."""
    key = f"introduced:{call.session.name}"
    if not call.workspace.settings.context or call.event.agent or call.recall(key):
        return []
    from lsp_server.hooks import context

    call.keep(key, True)
    return context.introduction(call)
