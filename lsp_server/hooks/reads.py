"""Recording what a built-in tool showed, and what to do about an editor's unsaved text."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import encodable, shown_name
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import FileEdit, Read
from lsp_server.store import views
from lsp_server.workspace.files import File
from lsp_server.workspace.stamps import is_settled

_MAX_FILES = 50
# Clients clip a line at about twice this length, each with its own mark.
_COMPARED_CHARS = 1_000
_LINE_NUMBER = re.compile(r"^ *[0-9]+\t", re.MULTILINE)


class Seen(NamedTuple):
    file: File
    is_whole: bool
    note: str = ""


def record(call: Call, reads: Sequence[Read], output: str) -> list[Seen]:
    """Only lines that are really in `output` count, since a client may cut it."""
    seen = []
    outputs = [_comparable(Text(each).lines) for each in {output, _LINE_NUMBER.sub("", output)}]
    for read in reads[:_MAX_FILES]:
        file = call.load(read.path)
        if not file or not file.exists:
            continue
        wanted = Span(*slice(read.start, read.stop).indices(len(file.text.lines))[:2])
        spans = max((_shown(file.text.lines, wanted, each) for each in outputs), key=_size)
        if read.is_whole and output and _size(spans) < wanted.size and _has_just_changed(file):
            file = file._replace(text=Text(output))
            spans = [Span(0, len(file.text.lines))]
        if spans:
            call.session.record_view(file, spans, anchored=False)
        buffer = _buffer(call, file)
        if buffer:
            seen.append(Seen(buffer, True, _unsaved_note(call, file, buffer)))
        elif spans:
            seen.append(Seen(file, _size(spans) == len(file.text.lines)))
    return seen


def needing_a_check(call: Call, edits: Sequence[FileEdit]) -> list[tuple[FileEdit, File]]:
    """Leaves out each file that the session has not seen at all, or last saw whole as it is now."""
    found = []
    for edit in edits:
        if not (file := call.load(edit.path)) or not file.exists:
            continue
        history, text = call.workspace.history(file), file.text
        key = (history.store, call.session.name, history.name)
        latest = views.likely_versions(*key, 1)[:1]
        is_whole = merged(views.of_version(*key, text.digest)) == [Span(0, len(text.lines))]
        if latest and not (latest == [text.digest] and is_whole):
            found.append((edit, file))
    return found


def save_buffers(call: Call, paths: Iterable[str]) -> None:
    editors = call.workspace.editors
    for real in editors.unsaved_paths().intersection(map(call.locate, paths)):
        try:
            editors.save(real)
        except HashlineError as error:
            call.workspace.notify(error.message)


def unsaved_denial(call: Call, edits: Sequence[FileEdit]) -> str:
    unsaved = call.workspace.editors.unsaved_paths() if edits else set()
    files = (call.load(edit.path) for edit in edits if call.locate(edit.path) in unsaved)
    names = [shown_name(file.name) for file in files if file and _buffer(call, file)]
    if not names:
        return ""
    return (
        f"Nothing was written. The user has unsaved changes to {', '.join(names)} in an editor, "
        "and this tool would write to the disk under them. Use Hashline's `read` and `edit` tools, "
        "which work on the editor's text, or ask the user to save."
    )


def _buffer(call: Call, file: File) -> File | None:
    """An editor's text of the file, where that differs from `file`."""
    try:
        text = call.workspace.editors.unsaved_text(file.path, file.name)
    except HashlineError as error:
        call.workspace.notify(error.message)
        return None
    if text is None or text.digest == file.text.digest:
        return None
    return File(file.path, file.name, text, file.encoding, unsaved=True)


def _unsaved_note(call: Call, file: File, buffer: File) -> str:
    # These load the diff library, which a read seldom needs.
    from lsp_server.edits.hunks import differences
    from lsp_server.hooks.display import new_page, show_hunks

    page = new_page(call.session)
    page.add(
        f"[{shown_name(file.name)} has unsaved changes in the user's editor, which this read does "
        "not show. To change the file, use Hashline's `edit`. The editor's text differs here:]"
    )
    show_hunks(page, file.text, buffer, differences(file.text.lines, buffer.text.lines))
    return "\n".join(page.lines)


def _has_just_changed(file: File) -> bool:
    """Whether a change since the read explains an output that differs, and not the decoding."""
    is_plain = not file.encoding and not file.is_misdecoded
    return is_plain and not is_settled(os.stat(file.path), time.time_ns())


def _comparable(lines: Lines) -> str:
    return encodable("\n".join(line[:_COMPARED_CHARS].rstrip() for line in lines))


def _shown(lines: Lines, wanted: Span, output: str) -> list[Span]:
    """The longest start and the longest end of the wanted lines that `output` holds."""

    def lacks(start: int, stop: int) -> bool:
        block = _comparable(lines[start:stop]).strip()
        return block not in output

    start, stop = wanted
    if wanted.size <= 0 or not lacks(start, stop):
        return [wanted] if wanted.size > 0 else []
    sizes = range(1, wanted.size)
    head = bisect_left(sizes, True, key=lambda size: lacks(start, start + size))
    tail = bisect_left(sizes, True, key=lambda size: lacks(stop - size, stop))
    spans = [Span(start, start + head), Span(max(stop - tail, start + head), stop)]
    # A line or two at the end, such as a closing brace, can be anywhere in the output by chance.
    return [span for span, least in zip(spans, (1, 3), strict=True) if span.size >= least]


def _size(spans: Sequence[Span]) -> int:
    return sum(span.size for span in spans)
