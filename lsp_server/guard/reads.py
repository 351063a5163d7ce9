"""Recording what a built-in tool showed, with a note where an editor has another text."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from lsp_server.anchors.anchor import Span, without
from lsp_server.anchors.rows import encodable, shown_name
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.guard.call import OPAQUE, Call
from lsp_server.guard.events import Read
from lsp_server.workspace.files import File
from lsp_server.workspace.stamps import is_settled

_MAX_FILES = 50
# Clients clip a line at about twice this length, each with its own mark.
_COMPARED_CHARS = 1_000
_LINE_NUMBER = re.compile(r"^ *[0-9]+\t", re.MULTILINE)
_MENTION = re.compile(r'(?<![\w@])@(?:"(?P<quoted>[^"\n]+)"|(?P<bare>(?:\\ |\S)+))')
_MAX_MENTIONS = 500
# The others give the model only the path.
_ATTACHING_CLIENTS = ("claude", "gemini", "opencode")
# Of a longer file, Claude Code and Gemini CLI hand over only the start.
_MENTIONED_LINES = 2_000


class Seen(NamedTuple):
    file: File
    is_whole: bool
    note: str = ""


def record(call: Call, reads: Sequence[Read], output: str) -> list[Seen]:
    """Only lines that are really in `output` count, since a client may cut it."""
    seen = []
    outputs = [_comparable(Text(each).lines) for each in {output, _LINE_NUMBER.sub("", output)}]
    for read in reads[:_MAX_FILES]:
        if not (file := call.look_at(read.path)):
            continue
        if not file.exists or file.text.raw.startswith(OPAQUE):
            _record_no_text(call, file)
            continue
        wanted = _wanted(file.text, read)
        spans = max((_shown(file.text.lines, wanted, each) for each in outputs), key=_size)
        if read.is_whole and output and _size(spans) < wanted.size and _has_just_changed(file):
            file = file._replace(text=Text(output))
            spans = [Span(0, len(file.text.lines))]
        seen += _record_read(call, file, spans)
    return seen


def record_mentions(call: Call, prompt: str) -> list[Seen]:
    """Record the files that a prompt names with `@`, which a client hands over with no hook."""
    seen = []
    mentions = _MENTION.finditer(prompt if call.client in _ATTACHING_CLIENTS else "")
    for mention in islice(mentions, _MAX_MENTIONS):
        name, _, lines = (mention["quoted"] or mention["bare"].replace("\\ ", " ")).partition("#L")
        spellings = (os.path.expanduser(each) for each in (name, name.rstrip(".,;:!?)]}'\"`")))
        paths = (os.path.join(call.event.cwd, each) for each in spellings)
        if not (file := next(filter(None, map(call.load, filter(os.path.isfile, paths))), None)):
            continue
        numbers = [int(each) for each in re.findall("[0-9]{1,9}", lines)] or [1, _MENTIONED_LINES]
        span = _wanted(file.text, Read(file.path, max(numbers[0] - 1, 0), numbers[-1]))
        seen += _record_read(call, file, [span] if span.size > 0 else [])
    return seen


def record_missing(call: Call, reads: Sequence[Read]) -> None:
    """A read of a missing file shows that. Not every client reports a failed read tool."""
    for read in reads[:_MAX_FILES]:
        if not os.path.lexists(read.path) and (file := call.load(read.path)):
            _record_no_text(call, file)


def _wanted(text: Text, read: Read) -> Span:
    """The lines that a read asks for. A client or a shell ends a line only at an LF."""
    bounds: Sequence[int] = range(len(text.lines) + 1)
    if "\r" in text.raw:
        inner = (n for n, ending in enumerate(text.endings[:-1], 1) if ending != "\r")
        bounds = [0, *inner, len(text.lines)]
    start, stop, _ = slice(read.start, read.stop).indices(len(bounds) - 1)
    return Span(bounds[start], bounds[stop])


def _record_no_text(call: Call, file: File) -> None:
    call.session.note_reread(file, [Span(0, 1)])
    call.session.record_missing(file, is_read=True)


def _record_read(call: Call, file: File, spans: list[Span]) -> list[Seen]:
    if spans:
        endings = file.text.endings if "\r" in file.text.raw else ()
        # Below a lone CR, the client's line numbers are not Hashline's.
        below = [Span(endings.index("\r") + 1, len(endings))] if "\r" in endings else []
        numbered = without(spans, below)
        unnumbered = without(spans, numbered)
        for some in filter(None, (numbered, unnumbered)):
            call.session.note_reread(file, some)
        call.session.record_view(file, numbered, anchored=False)
        if unnumbered:
            call.session.record_known(file, unnumbered)
    if buffer := _buffer(call, file):
        return [Seen(buffer, True, _unsaved_note(call, file, buffer))]
    return [Seen(file, _size(spans) == len(file.text.lines))] if spans else []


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
    from lsp_server.guard.display import Rows

    rows = Rows(call.session)
    rows.page.add(
        f"[{shown_name(file.name)} has unsaved changes in the user's editor, which this read does "
        "not show. To change the file, use Hashline's `edit`. The editor's text differs here:]"
    )
    rows.show_hunks(file.text, buffer, differences(file.text.lines, buffer.text.lines))
    rows.record(is_read=False)
    return "\n".join(rows.page.lines)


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
