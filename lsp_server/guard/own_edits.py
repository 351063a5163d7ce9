"""What a session knows of a file after its own built-in edit, which shows it no rows."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged, without
from lsp_server.anchors.runs import Run, carried
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk, differences, whole
from lsp_server.guard.call import Call
from lsp_server.guard.events import FileEdit, Patch, Replace, Write
from lsp_server.guard.matching import with_lf
from lsp_server.session.looks import looks_at
from lsp_server.store import views
from lsp_server.workspace.files import File


def record_own_edit(call: Call, edit: FileEdit, before: File, after: File) -> None:
    """The session knows the lines that it wrote, and still knows those that it had just read.

    It knows a line's number only if that is as it was shown before.
    """
    session, old, new = call.session, before.text, after.text
    if isinstance(edit, Write) and Text(edit.content or "").digest == new.digest:
        session.record_view(after, [Span(0, len(new.lines))], anchored=False)
        return
    history = call.workspace.history(before)
    look = next(looks_at(history, session.name), None)
    shown, read = (look.shown, look.read) if look and look.digest == old.digest else ([], [])
    hunks = differences(old.lines, new.lines)
    kept = _kept_between(hunks, new)
    # A formatter may have written lines too, and a replacement may be part of an unseen line.
    meant = {line.strip() for line in _meant_lines(edit, old, shown)}
    written = [whole(new)] if isinstance(edit, Write) else [hunk.new for hunk in hunks]
    own = (n for span in written for n in range(*span) if new.lines[n].strip() in meant)
    known = merged([*carried(read, kept), *(Span(n, n + 1) for n in own)])
    in_place = [Span(to, to + size) for start, to, size in kept if start == to]
    in_place += [hunk.new for hunk in hunks if hunk.old == hunk.new]
    key = (history.store, session.name, history.name, old.digest)
    numbered = merged(views.of_version(*key, only_numbered=True))
    unnumbered = merged([*without(known, merged(in_place)), *without(known, numbered)])
    session.record_view(after, without(known, unnumbered), anchored=False)
    session.record_known(after, unnumbered)


def _meant_lines(edit: FileEdit, before: Text, seen: Sequence[Span]) -> Sequence[str]:
    """The lines that the edit's author can expect it to write."""
    if isinstance(edit, Replace):
        old, new = with_lf(edit.old), with_lf(edit.new)
        blocks = ("\n".join([*span.of(before.lines), ""]) for span in seen)
        edited = [block.replace(old, new) for block in blocks if old and old in block]
        return "\n".join([new, *edited]).split("\n")
    if isinstance(edit, Patch):
        return [line for hunk in edit.hunks for line in hunk.new]
    return Text(edit.content or "").lines if isinstance(edit, Write) else ()


def _kept_between(hunks: Sequence[Hunk], after: Text) -> list[Run]:
    starts = [(0, 0), *((hunk.old.stop, hunk.new.stop) for hunk in hunks)]
    stops = [*(hunk.new.start for hunk in hunks), len(after.lines)]
    return [(old, new, stop - new) for (old, new), stop in zip(starts, stops, strict=True)]
