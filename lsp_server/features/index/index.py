"""Filling the map cache from the files on disk."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.features.index.sources import SourceFile, sources
from lsp_server.maps.packing import Parsed
from lsp_server.session.session import Result, Session
from lsp_server.store import maps
from lsp_server.workspace.outlines import parse_in_worker
from lsp_server.workspace.workspace import Workspace

Progress = Callable[[int, int], None]
"""Is told how many files are done, and of how many, about five times a second."""

_SAVE_INTERVAL_S = 0.2
_BATCH_FILES = 32
_BATCH_BYTES = 200_000
_LISTED_FAILURES = 20

# The texts to parse, by the key of their map.
_Batch = dict[str, tuple[SourceFile, bytes]]


class IndexReport(NamedTuple):
    files: int
    parsed: int
    cached: int
    skipped: int
    """Files that are binary, too large or unreadable."""
    failed: dict[str, str]
    """Of the parsed files, each that gave no map, and why."""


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
    return Result("\n".join(lines), report._asdict())


def index(
    workspace: Workspace, folder: str | None = None, *, progress: Progress | None = None
) -> IndexReport:
    """Map the workspace, or one folder of it. What is done before an interruption is kept."""
    found = sources(workspace, folder)
    report = Indexer(workspace, found, progress).run()
    if folder in (None, workspace.root):
        maps.keep_only(workspace.store, (source.name for source in found))
    return report


class Indexer:
    """One pass over some files. This process reads and stores, and workers parse."""

    def __init__(
        self, workspace: Workspace, found: Sequence[SourceFile], progress: Progress | None = None
    ) -> None:
        self._workspace = workspace
        self._found = found
        self._progress = progress or (lambda done, total: None)
        self._parsed = self._cached = self._skipped = 0
        self._failed: dict[str, str] = {}
        self._new_maps: dict[str, Parsed] = {}
        self._new_entries: list[maps.Indexed] = []
        self._next_save = 0.0

    def run(self) -> IndexReport:
        batches = self._batches()
        if first := next(batches, None):
            self._parse(chain([first], batches))
        self._save()
        counts = (len(self._found), self._parsed, self._cached, self._skipped)
        return IndexReport(*counts, self._failed)

    def _parse(self, batches: Iterator[_Batch]) -> None:
        # This import would be a tenth of an index that finds nothing new.
        from lsp_server.process.workers import Workers, on_all_cores

        def parse(batch: _Batch) -> tuple[_Batch, list[Parsed]]:
            texts = [(source.language, text) for source, text in batch.values()]
            return batch, parse_in_worker(texts, workers)

        with Workers() as workers:
            for batch, results in on_all_cores(parse, batches):
                for (key, (source, _)), result in zip(batch.items(), results, strict=True):
                    self._new_maps[key] = result
                    if result.failure:
                        self._failed[source.name] = result.failure
                self._parsed += len(batch)
                self._save_if_due()

    def _batches(self) -> Iterator[_Batch]:
        store = self._workspace.store
        known, taken = maps.indexed(store), set()
        batch: _Batch = {}
        for source in self._found:
            self._save_if_due()
            file, entry = None, known.get(source.name)
            if not (entry and entry.settled and entry.stamp == source.stamp):
                file, entry = source.read(self._workspace)
                self._new_entries.append(entry)
            if not entry.key:
                self._skipped += 1
            elif not file or entry.key in taken or maps.has(store, entry.key):
                self._cached += 1
            else:
                taken.add(entry.key)
                batch[entry.key] = source, file.text.canonical
                size = sum(len(text) for _, text in batch.values())
                if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
                    yield batch
                    batch = {}
        if batch:
            yield batch

    def _save_if_due(self) -> None:
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        store = self._workspace.store
        if self._new_maps or self._new_entries:
            with store.transaction():
                for key, result in self._new_maps.items():
                    if result.is_repeatable:
                        maps.save(store, key, result.packed)
                for entry in self._new_entries:
                    maps.record(store, entry)
            self._new_maps, self._new_entries = {}, []
        self._progress(self._parsed + self._cached + self._skipped, len(self._found))
        self._next_save = time.monotonic() + _SAVE_INTERVAL_S
