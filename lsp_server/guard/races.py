"""A built-in edit and a person's save of the same file, neither of which knew of the other."""

from lsp_server.anchors.rows import shown_name
from lsp_server.anchors.text import Text
from lsp_server.edits.merge import merge
from lsp_server.errors import HashlineError
from lsp_server.guard.call import Call
from lsp_server.recording.overlaps import combined, tell_given_way, with_lines
from lsp_server.recording.snapshots import with_text
from lsp_server.store import inbox
from lsp_server.workspace.files import File, encode
from lsp_server.write.disk import locked, write_files
from lsp_server.write.journal import Job, JournalledWrite

_MISSING = "The user saved the file meanwhile, and your edit is not in it."


def beside_save(
    call: Call, seen: Text, meant: Text, saved: Text, after: File
) -> tuple[File, File] | None:
    """The file without and with what stands of an edit from `seen` to `meant`, if that is known."""
    if after.text.digest == saved.digest:
        return _under_save(call, seen, meant, after)
    if after.text.digest == meant.digest:
        return _restore_save(call, seen, saved, after)
    return None


def _under_save(call: Call, seen: Text, meant: Text, after: File) -> tuple[File, File] | None:
    """The save came last. An editor that merged the edit has told of any lines that gave way."""
    history, session = call.workspace.history(after), call.session.name
    without = merge(meant.lines, after.text.lines, seen.lines)
    if all(each.path != history.name for each in inbox.waiting(history.log, session)):
        if without.conflicts:
            return None
        if without.lines == after.text.lines and meant.digest != seen.digest:
            notice = inbox.Notice("Not written", shown_name(after.name), _MISSING, history.name)
            inbox.post(history.log, session, notice)
    return with_text(after, with_lines(after.text, without.lines)), after


def _restore_save(call: Call, seen: Text, saved: Text, after: File) -> tuple[File, File] | None:
    """Put back a save that was overwritten by a tool which made its text before it asked to."""
    both = combined(seen, saved, after.text)
    text = with_lines(after.text, both.text.lines)
    try:
        if (data := encode(after, text)) != after.data:
            with locked(call.workspace, [after.path]):
                write_files(call.workspace, Job([JournalledWrite(after.path, after.data, data)]))
    except HashlineError as error:
        call.workspace.notify(
            f"What the user saved in {after.name} was overwritten. {error.message}"
        )
        return None
    tell_given_way(call.workspace.history(after), [call.session.name], both.overlaps)
    return with_text(after, with_lines(text, saved.lines)), after._replace(text=text, data=data)
