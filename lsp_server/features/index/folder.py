"""A folder's map: every file in as much detail as a size budget allows."""

import os
from bisect import bisect_right
from collections import deque
from itertools import accumulate
from typing import NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.features.index.index import Indexer
from lsp_server.features.index.listing import MapEntry, entries_of, name_list, record_anchors
from lsp_server.features.index.sources import SourceFile, sources
from lsp_server.session.display import size_of
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import outline_for

_NAME_LIST_BYTES = 160
_FOOTER_BYTES = 200


class _Rendering(NamedTuple):
    """One way to show a file."""

    lines: list[str]
    entries: list[MapEntry]


class _ListedFile:
    """A file in a folder's map: its name, then its symbols' names, then one level at a time."""

    def __init__(self, session: Session, name: str, plain: bool) -> None:
        self.name = name
        self.file: File | None = None
        self.entries: list[MapEntry] = []
        self.form = _Rendering([name], [])
        self._heading = name
        try:
            file = session.workspace.open(name)
        except HashlineError:
            return
        if outline := outline_for(session.workspace, file):
            self.file, self.entries = file, entries_of(session, file, outline, plain)
            version = "" if plain else f" @{file.text.version}"
            self._heading += version + (" (partial)" if outline.partial else "")

    @property
    def is_whole(self) -> bool:
        return len(self.form.entries) == len(self.entries)

    def form_at(self, detail: int) -> _Rendering:
        entries = [entry for entry in self.entries if entry.depth < max(detail, 1)]
        if detail == 0:
            # Where few names fit, those of types and functions say the most.
            entries.sort(key=lambda entry: entry.symbol.kind in ("variable", "constant", "macro"))
            names = name_list([entry.name for entry in entries], _NAME_LIST_BYTES)
            return _Rendering([f"{self.name}: {names}"], [])
        return _Rendering([self._heading, *(f"  {entry}" for entry in entries)], entries)


def folder_map(session: Session, folder: str, plain: bool, budget: int) -> Result:
    workspace = session.workspace
    name = workspace.name_of(folder)
    found = sources(workspace, folder)
    room = budget - _FOOTER_BYTES - size_of(name)
    depth = 0 if name == "." else len(os.path.relpath(folder, workspace.root).split(os.sep))
    listed, folded = _listing(found, depth, room)
    Indexer(workspace, listed).run()
    files = [_ListedFile(session, source.name, plain) for source in listed]
    folder_lines = {path: _folder_line(path, count) for path, count in folded.items()}
    _add_detail(files, room - size_of(*folder_lines.values(), *(each.name for each in files)))

    blocks = {path: [line] for path, line in folder_lines.items()}
    with workspace.store.transaction():
        for each in files:
            blocks[each.name] = each.form.lines
            if each.file:
                record_anchors(session, each.file, each.form.entries)
    unlisted = len(found) - len(files)
    abridged = sum(not each.is_whole for each in files)
    lines = [line for path in sorted(blocks) for line in blocks[path]]
    data = {
        "path": name,
        "files": [
            {
                "path": each.name,
                **({"version": each.file.text.version} if each.file and not plain else {}),
                "symbols": [entry.data() for entry in each.form.entries],
                "omitted": len(each.entries) - len(each.form.entries),
            }
            for each in files
        ],
        "folders": folded,
        "omitted": unlisted,
    }
    return Result("\n".join([*lines, _footer(name, len(found), unlisted, abridged)]), data)


def _listing(
    found: list[SourceFile], top: int, room: int
) -> tuple[list[SourceFile], dict[str, int]]:
    """The files to list, and the closed folders that stand for the rest, with their file counts.

    Folders are opened from the top down, as long as half the room is left for symbols.
    """
    listed, closed = _contents(found, top)
    lines = _bare_lines(listed, closed)
    if size_of(*lines) > room:
        fitting = bisect_right(list(accumulate(map(size_of, lines))), room)
        listed = listed[: max(fitting - len(closed), 0)]
        closed = dict(list(closed.items())[:fitting])
    room = room // 2 - size_of(*lines)
    waiting = deque(closed)
    while waiting:
        path = waiting.popleft()
        files, folders = _contents(closed[path], path.count("/"))
        own_line = _folder_line(path, len(closed[path]))
        growth = size_of(*_bare_lines(files, folders)) - size_of(own_line)
        if growth <= room:
            room -= growth
            del closed[path]
            listed += files
            closed |= folders
            waiting += folders
    listed.sort(key=lambda source: source.name)
    return listed, {path: len(inside) for path, inside in closed.items()}


def _contents(
    found: list[SourceFile], depth: int
) -> tuple[list[SourceFile], dict[str, list[SourceFile]]]:
    """The files that lie right in a folder `depth` deep, and those under each of its folders."""
    files = []
    folders: dict[str, list[SourceFile]] = {}
    for source in found:
        *parents, _ = source.name.split("/")
        if len(parents) > depth:
            folders.setdefault("/".join(parents[: depth + 1]) + "/", []).append(source)
        else:
            files.append(source)
    return files, folders


def _bare_lines(files: list[SourceFile], folders: dict[str, list[SourceFile]]) -> list[str]:
    lines = [_folder_line(path, len(inside)) for path, inside in folders.items()]
    return lines + [source.name for source in files]


def _add_detail(files: list[_ListedFile], room: int) -> None:
    """Give all files one more level of detail, until a level does not fit for every file."""
    detail = 0
    all_fit = True
    while all_fit and (unfinished := [each for each in files if not each.is_whole]):
        for each in unfinished:
            fuller = each.form_at(detail)
            growth = size_of(*fuller.lines) - size_of(*each.form.lines)
            if growth <= room:
                each.form, room = fuller, room - growth
            else:
                all_fit = False
        detail += 1


def _folder_line(path: str, count: int) -> str:
    return f"{path} ({counted(count, 'file')})"


def _footer(name: str, total: int, unlisted: int, abridged: int) -> str:
    omissions = [counted(unlisted, "file")] if unlisted else []
    if abridged:
        omissions.append(f"detail of {counted(abridged, 'listed file')}")
    advice = f". Left out: {' and '.join(omissions)}. Map a smaller part, or raise the budget."
    return f"[{name.rstrip('/')}/, map of {counted(total, 'file')}{advice if omissions else ''}]"
