"""Anchored rows for the places that a command's output names."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown_name
from lsp_server.errors import HashlineError
from lsp_server.features.run.folders import OutputFolders
from lsp_server.session.display import file_notes
from lsp_server.session.session import Session
from lsp_server.session.withheld import withheld
from lsp_server.workspace.files import File
from lsp_server.workspace.paths import real_path

MAX_ROWS = 20
MAX_ROW_BYTES = 6_000

_SCANNED_CHARS = 3_000
_MAX_NAME_CHARS = 500
_MAX_NAME_STARTS = 24
# What follows a file's name in `a.py:3`, `a.ts(3,1)`, `A.java:[3,1]` and `"a.py", line 3`.
_LINE_NUMBER = re.compile(r"""(?::\[?|\(|["']?,? (?:on )?line )([0-9]{1,9})\b""")
_NAME_START = re.compile(r"(?<![\w./\\@+~$-])\S")


def anchored_places(
    session: Session, lines: Sequence[tuple[int, str]], folders: OutputFolders
) -> list[str]:
    """Rows by file, in the order of first mention, each file's followed by its version."""
    places: dict[str, dict[int, None]] = {}
    for path, number in _mentions(session, lines, folders):
        places.setdefault(path, {})[number - 1] = None
    text: list[str] = []
    room, rows_left, left_out = MAX_ROW_BYTES, MAX_ROWS, 0
    found = []
    for path, indexes in places.items():
        with suppress(HashlineError):
            found.append(_lines_meant(session, path, list(indexes)))
    hidden = withheld(session, [(file, []) for file, _, _ in found])
    for file, usable, notes in (each for each in found if each[0].name not in hidden):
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
    if left_out:
        text.append(f"[No rows for {counted(left_out, 'more place')}.]")
    return text


def _lines_meant(
    session: Session, path: str, indexes: list[int]
) -> tuple[File, list[int], list[str]]:
    """The file, those of its lines that no unsaved change has moved, and a note on the rest."""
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


def _mentions(
    session: Session, lines: Sequence[tuple[int, str]], folders: OutputFolders
) -> Iterator[tuple[str, int]]:
    is_file = cache(os.path.isfile)

    def files_named(text: str, groups: Sequence[Sequence[str]]) -> set[str]:
        """The files named by the longest end of `text` that names any. It may hold spaces."""
        starts = [start.start() for start in _NAME_START.finditer(text)][-_MAX_NAME_STARTS:]
        for start, group in product(starts, groups):
            paths = (os.path.join(folder, text[start:]) for folder in group)
            if found := {real_path(path) for path in paths if is_file(path)}:
                return found
        return set()

    for index, line in lines:
        start, groups = 0, folders.at(index)
        for number in _LINE_NUMBER.finditer(line, 0, _SCANNED_CHARS):
            end = number.start()
            if paths := files_named(line[max(start, end - _MAX_NAME_CHARS) : end], groups):
                start = number.end()
            if len(paths) == 1:  # No row is better than one from a file of the same name.
                with suppress(HashlineError):
                    yield session.workspace.locate(paths.pop()), int(number[1])
