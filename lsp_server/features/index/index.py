"""Filling the map cache from the files on disk."""

import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.features.index.sources import Source, sources
from lsp_server.maps.packing import Packed
from lsp_server.session.session import Result, Session
from lsp_server.store import maps
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.features.index.pool import Pool

Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many, about five times a second."""
Cancelled = Callable[[], bool]

_TICK_S = 0.2
# A large file takes several places in the queue, which bounds the memory that it holds.
_QUEUE_PLACES_PER_CORE = 96
_BYTES_PER_PLACE = 100_000
_LISTED_FAILURES = 20


class IndexReport(NamedTuple):
    files: int
    parsed: int
    cached: int
    skipped: int
    """Files that are binary, too large or unreadable."""
    failed: dict[str, str]
    """Of the parsed files, each that gave no map, and why."""
    cancelled: bool = False


def index_tool(
    session: Session, path: str | None = None, progress: Progress | None = None
) -> Result:
    folder = None if path is None else session.locate(path)
    if folder and not os.path.isdir(folder):
        code = "not-a-folder" if os.path.exists(folder) else "file-not-found"
        raise HashlineError(code, f"{path} is not a folder.")
    report = index(session.workspace, folder, progress=progress)
    lines = [f"{name}: {why}" for name, why in sorted(report.failed.items())[:_LISTED_FAILURES]]
    counts = [f"{report.parsed} parsed", f"{report.cached} already cached"]
    if report.skipped:
        counts.append(f"{report.skipped} not readable as text")
    if report.failed:
        counts[0] += f" ({len(report.failed)} without a map)"
    lines.append(f"Indexed {counted(report.files, 'file')}: {', '.join(counts)}.")
    data = report._asdict()
    del data["cancelled"]
    return Result("\n".join(lines), data)


def index(
    workspace: Workspace,
    folder: str | None = None,
    *,
    progress: Progress | None = None,
    cancelled: Cancelled | None = None,
) -> IndexReport:
    """Map the workspace, or one folder of it. What is done before a cancellation is kept."""
    found = sources(workspace, folder)
    report = index_sources(workspace, found, progress, cancelled)
    if folder in (None, workspace.root) and not report.cancelled:
        maps.keep_only(workspace.store, (source.name for source in found))
    return report


def index_sources(
    workspace: Workspace,
    found: Sequence[Source],
    progress: Progress | None = None,
    cancelled: Cancelled | None = None,
) -> IndexReport:
    known = maps.indexed(workspace.store)
    run = _Run(workspace, len(found), progress, cancelled)
    try:
        for source in found:
            last = known.get(source.name)
            if last and last.settled and last.stamp == source.stamp:
                run.count_unparsed(last)
            elif run.goes_on():
                run.take(source)
        run.drain(0)
    finally:
        run.close()
    return run.report


class _Run:
    """One pass over some files. This process reads and stores; the pool's processes parse."""

    def __init__(
        self,
        workspace: Workspace,
        total: int,
        progress: Progress | None,
        cancelled: Cancelled | None,
    ) -> None:
        self._workspace = workspace
        self._total = total
        self._progress = progress or (lambda done, total: None)
        self._is_cancelled = cancelled or (lambda: False)
        self._cancelled = False
        self._parsed = self._cached = self._skipped = 0
        self._failed: dict[str, str] = {}
        self._pool: Pool | None = None
        self._parsing: dict[str, tuple[str, int]] = {}
        self._places_taken = 0
        self._unsaved_maps: dict[str, Packed] = {}
        self._unsaved_files: list[maps.Indexed] = []
        self._next_tick = 0.0

    @property
    def report(self) -> IndexReport:
        counts = (self._total, self._parsed, self._cached, self._skipped)
        return IndexReport(*counts, self._failed, self._cancelled)

    def goes_on(self) -> bool:
        if not self._cancelled and time.monotonic() >= self._next_tick:
            self._tick()
            self._cancelled = self._is_cancelled()
        return not self._cancelled

    def count_unparsed(self, file: maps.Indexed) -> None:
        if file.key:
            self._cached += 1
        else:
            self._skipped += 1

    def take(self, source: Source) -> None:
        file, indexed = source.read(self._workspace)
        self._unsaved_files.append(indexed)
        key = indexed.key
        is_seen = key in self._parsing or key in self._unsaved_maps
        if file is None or is_seen or maps.has(self._workspace.store, key):
            self.count_unparsed(indexed)
            return
        if self._pool is None:
            from lsp_server.features.index.pool import Pool

            self._pool = Pool()
        places = 1 + len(file.text.canonical) // _BYTES_PER_PLACE
        self._parsing[key] = (source.name, places)
        self._places_taken += places
        self._pool.submit(key, source.language, file.text.canonical)
        self.drain(self._pool.size * _QUEUE_PLACES_PER_CORE)

    def drain(self, leave: int) -> None:
        while self._pool and self._places_taken > leave and self.goes_on():
            for result in self._pool.results():
                name, places = self._parsing.pop(result.key)
                self._places_taken -= places
                self._parsed += 1
                if result.packed:
                    self._unsaved_maps[result.key] = result.packed
                if result.failure:
                    self._failed[name] = result.failure

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._tick()

    def _tick(self) -> None:
        store = self._workspace.store
        if self._unsaved_maps or self._unsaved_files:
            with store.transaction():
                for key, packed in self._unsaved_maps.items():
                    maps.save(store, key, packed)
                for file in self._unsaved_files:
                    maps.record(store, file)
            self._unsaved_maps, self._unsaved_files = {}, []
        self._progress(self._parsed + self._cached + self._skipped, self._total)
        self._next_tick = time.monotonic() + _TICK_S
