"""What Hashline does at each moment of a conversation.

Without a server, a hook is a new process for every tool call. So the modules for edits, commands,
the context policy and the cache are imported only by the events that need them.
"""

from lsp_server.guard import notes, reads, screening, subagents
from lsp_server.guard.call import Call
from lsp_server.guard.events import (
    Command,
    Delegation,
    FileEdit,
    HashlineCall,
    Patch,
    Read,
    Reply,
    Write,
)
from lsp_server.review.notices import last_words
from lsp_server.session import callers, looks
from lsp_server.session.session import Session
from lsp_server.store import calls, operations
from lsp_server.store.memos import Memo
from lsp_server.workspace.files import File

_FORKED = Memo("hook:forked", bool)
_MOVED = Memo("hook:moved", bool)
# A call that fails or is refused may have no second event to clear up after the first.
_KEPT_FOR_S = 86_400


def respond(call: Call) -> Reply:
    event = call.event
    call.recover_writes()
    _inherit(call)
    if event.moment == "before":
        return Reply(denial=_before(call))
    subagents.follow(call)
    if call.workspace.settings.context:
        from lsp_server.guard import context

        context.follow_tracks(call)
    reply = Reply()
    match event.moment:
        case "after":
            reply = _after(call)
        case "start" | "prompt":
            reply = _at_prompt(call)
        case "stop":
            if not event.agent:
                calls.abandon(call.workspace.log, call.session.name)
            reply = Reply(keep_going="\n".join(last_words(call.session) if call.is_awaited else ()))
    call.session.tidy()
    return reply


def respond_at_once(call: Call) -> Reply:
    """The reply to give when `respond` has run out of time."""
    edits = [each for each in call.event.actions if isinstance(each, FileEdit)]
    return Reply(denial=screening.late_denial(call, edits) if call.event.moment == "before" else "")


def _inherit(call: Call) -> None:
    """A fork starts with what its parent had seen."""
    name = call.session.name
    if call.event.parent and not _FORKED.get(call.store, name):
        parent = callers.session_name(call.client, call.event.parent)
        for home in (call.workspace, *call.workspace.other_homes()):
            looks.inherit(home.store, parent, name)
        _FORKED.put(call.store, True, name)


def _at_prompt(call: Call) -> Reply:
    event, workspace = call.event, call.workspace
    if event.moment == "prompt" and not event.agent:
        title = event.prompt if workspace.settings.review.titles else ""
        operations.begin_turn(workspace.log, call.session.name, title, is_prompt=True)
    _MOVED.expire(call.store, _KEPT_FOR_S)
    callers.drop_unclaimed()
    mentioned = reads.record_mentions(call, event.prompt) if call.is_awaited else []
    return Reply(note="\n".join(notes.note(call, mentioned)))


def _before(call: Call) -> str:
    actions = call.event.actions
    command = next((each for each in actions if isinstance(each, Command)), None)
    effects = command.effects() if command else None
    by_tool = [each for each in actions if isinstance(each, Read)]
    to_read = [*by_tool, *(effects.reads if effects else ())]
    edits = [each for each in actions if isinstance(each, FileEdit)]
    if call.workspace.settings.hooks.unsaved == "save":
        screening.save_buffers(call, [each.path for each in (*to_read, *edits)])
    if denial := _broken_rule(call, to_read, edits) or _wrong_lines(call, edits):
        notes.count(call, denial, edits_refused=len(edits))
        return denial
    if not call.is_awaited:  # The tool may have begun, so the files are no longer as before it.
        return ""
    reads.record_missing(call, by_tool)
    if edits:
        from lsp_server.recording.snapshots import before_edit

        moves = [each.move_to for each in edits if isinstance(each, Patch) and each.move_to]
        files = map(call.load, [*(each.path for each in edits), *moves])
        before_edit(call.session, call.id, filter(None, files))
    if command and effects and (effects.may_write or "hashline" in command.text):
        from lsp_server.recording.snapshots import before_command

        before_command(call.session, call.id, command.text, command.folder, call.deadline)
    for action in actions:
        if isinstance(action, HashlineCall):
            callers.announce(call.session, call.event.call, *action)
    subagents.follow(call)
    return ""


def _broken_rule(call: Call, to_read: list[Read], edits: list[FileEdit]) -> str:
    if denial := screening.unsaved_denial(call, edits):
        return denial
    if denial := screening.never_denial(call, to_read):
        return denial
    match call.event.actions:
        case [Delegation() as task] if task.agent in call.workspace.settings.hooks.cache_agents:
            from lsp_server.guard import answers

            return answers.cached_answer(call, task)
    return ""


def _wrong_lines(call: Call, edits: list[FileEdit]) -> str:
    denial = _checked(call, edits)
    # Only afterwards, since a read of the same message may be recorded while the check runs.
    while not denial and screening.discount_own_message(call, edits):
        denial = _checked(call, edits)
    return denial


def _checked(call: Call, edits: list[FileEdit]) -> str:
    edits = edits or screening.write_from_a_glimpse(call)
    if not (doubtful := screening.needing_a_check(call, edits)):
        return ""
    from lsp_server.guard import checks

    denial, has_moved = checks.check(call, doubtful)
    if has_moved:
        _MOVED.put(call.store, True, call.id)
    # With a store that takes no writes, no read could lift a denial.
    return "\n".join([denial, *notes.inbox(call)]) if denial and not call.store.problem else ""


def _after(call: Call) -> Reply:
    event = call.event
    if any(isinstance(each, HashlineCall) for each in event.actions):
        return Reply()  # The tool's own result has the notices.
    were_read = [each for each in event.actions if isinstance(each, Read) and not event.failed]
    edits = [each for each in event.actions if isinstance(each, FileEdit)]
    written: list[File] = []
    compacted = None
    if edits:
        from lsp_server.guard import recording

        written = recording.record(call, edits)
    for command in (each for each in event.actions if isinstance(each, Command)):
        if calls.recall(call.workspace.log, call.id):
            from lsp_server.recording.commands import after_command

            after_command(call.session, call.id)
        were_read += command.effects().reads
        compacted = _compacted(call, command)
    seen = reads.record(call, were_read, (event.output if compacted is None else compacted) or "")
    is_whole = any(isinstance(each, Write) for each in edits)
    said = "\n".join(notes.note(call, [*(reads.Seen(file, is_whole) for file in written), *seen]))
    moved = len(written) if written and _MOVED.take(call.store, call.id) else 0
    notes.count(call, said, edits_landed=len(written), edits_moved=moved)
    return Reply(note=said, output=compacted)


def _compacted(call: Call, command: Command) -> str | None:
    event, is_wanted = call.event, call.workspace.settings.hooks.compact_output
    if not (is_wanted and event.can_replace_output and event.output):
        return None
    from lsp_server.features.run.run import compact

    session = Session(call.workspace, call.session.name, command.folder, row_style="numbered")
    session.is_never = call.session.is_never
    return compact(session, ["sh", "-c", command.text], event.output)
