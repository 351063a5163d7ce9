"""What Hashline does at each moment of a conversation.

Without a server, a hook is a new process for every tool call. So the modules for edits, commands,
the context policy and the cache are imported only by the events that need them.
"""

import time
from collections.abc import Iterator

from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.hooks import reads
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import Command, Delegation, FileEdit, HashlineCall, Read, Reply, Write
from lsp_server.review.notices import comments_for, last_words, take_notices
from lsp_server.session import callers, looks, notices
from lsp_server.session.session import Session
from lsp_server.session.watches import look_for_changes, update_watches
from lsp_server.store import calls, operations, sessions
from lsp_server.workspace.files import File
from lsp_server.write.recovery import recover_interrupted_writes


def respond(call: Call) -> Reply:
    recover_interrupted_writes(call.workspace)
    log, name = call.workspace.log, call.session.name
    if call.event.moment == "stop" and not call.event.agent:
        calls.abandon(log, name)
    if call.event.moment == "prompt" and not call.event.agent:
        title = call.event.prompt if call.workspace.settings.review.titles else ""
        operations.begin_turn(log, name, title, is_prompt=True)
    _inherit(call)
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
            return Reply(keep_going="\n".join(last_words(call.session)))
        case "agent-start" | "agent-stop" | "compacted":
            _follow_subagents(call)
            return Reply()
        case _:
            call.drop_leftovers()
            reply = Reply(note=_note(call, reads.record_mentions(call, call.event.prompt)))
    call.session.tidy()
    return reply


def respond_at_once(call: Call) -> Reply:
    """The reply to give when `respond` has run out of time."""
    edits = [each for each in call.event.actions if isinstance(each, FileEdit)]
    return Reply(denial=reads.late_denial(call, edits) if call.event.moment == "before" else "")


def _inherit(call: Call) -> None:
    """A fork starts with what its parent had seen."""
    if call.event.parent and not call.recall(key := f"forked:{call.session.name}"):
        call.keep(key, True)
        parent = callers.session_name(call.client, call.event.parent)
        for home in (call.workspace, *call.workspace.other_homes()):
            looks.inherit(home.store, parent, call.session.name)


def _before(call: Call) -> str:
    actions = call.event.actions
    effects = next((each.effects() for each in _commands(call)), None)
    to_read = [each for each in actions if isinstance(each, Read)]
    to_read += effects.reads if effects else []
    edits = [each for each in actions if isinstance(each, FileEdit)]
    if call.workspace.settings.hooks.unsaved == "save":
        reads.save_buffers(call, [each.path for each in (*to_read, *edits)])
    if denial := _broken_rule(call, to_read, edits) or _wrong_lines(call, edits):
        _count(call, denial, edits_refused=len(edits))
        return denial
    reads.record_missing(call, to_read)
    if edits:
        from lsp_server.hooks import recording

        recording.before(call, edits)
    if effects and (effects.may_write or any("hashline" in c.text for c in _commands(call))):
        from lsp_server.recording.snapshots import before_command

        text, folder = next((each.text, each.folder) for each in _commands(call))
        before_command(call.session, call.id, text, folder, time.monotonic() + call.seconds_left)
    for action in actions:
        if isinstance(action, HashlineCall):
            callers.announce(call.session, call.event.call, *action)
    _follow_subagents(call)
    return ""


def _wrong_lines(call: Call, edits: list[FileEdit]) -> str:
    doubtful = reads.needing_a_check(call, edits)
    # With a store that takes no writes, no read could lift a denial.
    if not doubtful or call.store.problem:
        return ""
    from lsp_server.hooks import guard

    denial, has_moved = guard.check(call, doubtful)
    if has_moved:
        call.keep(f"moved:{call.id}", True)
    if not denial or call.store.problem:
        return ""
    return "\n".join([denial, *_inbox(call)])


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
    is_whole = any(isinstance(each, Write) for each in edits)
    note = _note(call, [*(reads.Seen(file, is_whole) for file in written), *seen])
    moved = len(written) if edits and call.take(f"moved:{call.id}") else 0
    _count(call, note, edits_landed=len(written), edits_moved=moved)
    return Reply(note=note, output=compacted)


def _record_commands(call: Call) -> None:
    if any(_commands(call)) and calls.recall(call.workspace.log, call.id):
        from lsp_server.recording.commands import after_command

        after_command(call.session, call.id)


def _commands(call: Call) -> Iterator[Command]:
    return (each for each in call.event.actions if isinstance(each, Command))


def _compacted(call: Call, command: Command) -> str | None:
    event, is_wanted = call.event, call.workspace.settings.hooks.compact_output
    if not (is_wanted and event.can_replace_output and event.output):
        return None
    from lsp_server.features.run.run import compact

    session = Session(call.workspace, call.session.name, command.folder, row_style="numbered")
    return compact(session, ["sh", "-c", command.text], event.output)


def _note(call: Call, seen: list[reads.Seen]) -> str:
    """All that the session is to be told, now that it holds these files or some of their lines."""
    session, store = call.session, call.store
    changes = look_for_changes(session)
    told = changes.changed if call.is_awaited else []
    with store.transaction():
        if seen:  # Only a session with a record keeps its watches.
            sessions.save(store, sessions.resume(store, session.name))
        changed = update_watches(session, changes, told, [each.file for each in seen])
    stale = sorted(set(changed) - {each.file.name for each in seen if each.is_whole})
    lines = [notices.stale_outside(stale)] if stale else []
    lines += [*_inbox(call), *_introduction(call)]
    return "\n".join(
        [*(each.note for each in seen if each.note), *([] if store.problem else lines)]
    )


def _inbox(call: Call) -> list[str]:
    if not call.is_awaited:
        return []
    take_comments = comments_for(call.session, call.event.moment)
    return [*take_notices(call.session), *(take_comments() if take_comments else ())]


def _count(call: Call, said: str, **edits: int) -> None:
    """Add a call to the session's figures in `stats`."""
    with call.store.transaction():
        record = sessions.resume(call.store, call.session.name)
        tally = record.tally.plus(sessions.Tally(1, len(utf8(said)), **edits))
        sessions.save(call.store, record._replace(tally=tally))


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

    call.keep(key, call.is_awaited)
    return context.introduction(call)
