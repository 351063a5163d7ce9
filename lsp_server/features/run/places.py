"""Anchored rows for the places that a command's output names."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown_name
from lsp_server.errors import HashlineError
from lsp_server.session.display import file_notes
from lsp_server.session.session import Session
from lsp_server.workspace.files import File

MAX_ROWS = 20
MAX_ROW_BYTES = 6_000

_PLACE = re.compile(
    r"""
    ["']([^"'\n]{1,500})["'],?\ line\ ([0-9]{1,9})\b                     # File "a.py", line 3
    | (?<![\w./\\@+~-])([\w./\\@+~-]{1,500})[:(]([0-9]{1,9})\b           # a.py:3 and a.ts(3,1)
    """,
    re.VERBOSE,
)
# A name with spaces or brackets can be told from other words only where it starts the line.
_LEADING_PLACE = re.compile(r"\s*([^:\n]{1,500}):([0-9]{1,9})\b")


def anchored_places(session: Session, lines: Sequence[str]) -> list[str]:
    """Rows by file, in the order of first mention, each file's followed by its version."""
    places: dict[str, dict[int, None]] = {}
    for path, number in _mentions(session, lines):
        places.setdefault(path, {})[number - 1] = None
    text: list[str] = []
    room, rows_left, left_out = MAX_ROW_BYTES, MAX_ROWS, 0
    for path, indexes in places.items():
        try:
            file, usable, notes = _lines_meant(session, path, list(indexes))
        except HashlineError:
            continue
        rows = {}
        for index in usable:
            line = f"{shown_name(file.name)}:>>{session.row(file.text.lines, index)}"
            if rows_left and len(line) <= room:
                rows[index] = line
                room, rows_left = room - len(line), rows_left - 1
            else:
                left_out += 1
        text += [rows[index] for index in sorted(rows)]
        if rows:
            session.record_view(file, [Span(index, index + 1) for index in rows])
            notes += [*file_notes(file), f"[{shown_name(file.name)} @{file.text.version}]"]
        text += notes
    return text + [f"[No rows for {counted(left_out, 'more place')}.]"] * bool(left_out)


def _lines_meant(
    session: Session, path: str, indexes: list[int]
) -> tuple[File, list[int], list[str]]:
    """The command counted lines on disk, which an unsaved buffer may have moved."""
    file = session.workspace.load(path)
    on_disk = session.workspace.load_from_disk(path) if file.unsaved else file
    current, then = file.text.lines, on_disk.text.lines
    existing = [index for index in indexes if 0 <= index < len(then)]
    if not file.unsaved:
        return file, existing, []
    pairs = enumerate(zip(current, then, strict=False))
    same = next((index for index, (a, b) in pairs if a != b), min(len(current), len(then)))
    usable = [index for index in existing if index < same]
    name = shown_name(file.name)
    note = f"[{name} has unsaved changes from line {same + 1} on: read it for anchors.]"
    return file, usable, [note] if usable != existing else []


def _mentions(session: Session, lines: Sequence[str]) -> Iterator[tuple[str, int]]:
    @cache
    def files_named(name: str) -> list[str]:
        # The command's own paths start at its folder; those made relative start at the root.
        found = []
        for base in (session.cwd, session.workspace.root):
            if os.path.isfile(os.path.join(base, name)):
                with suppress(HashlineError):
                    found.append(session.workspace.locate(name, base))
        return found

    for line in lines:
        start = 0
        if (leading := _LEADING_PLACE.match(line)) and files_named(leading[1]):
            yield from ((path, int(leading[2])) for path in files_named(leading[1]))
            start = leading.end()
        for place in _PLACE.finditer(line, start):
            number = int(place[2] or place[4])
            yield from ((path, number) for path in files_named(place[1] or place[3]))
