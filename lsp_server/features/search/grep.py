"""The `grep` tool: the lines that match a regular expression, as rows that can be edited."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.features.search.files import list_selection, select
from lsp_server.features.search.regex import LinePattern, tokens
from lsp_server.features.search.report import Report, ReportOptions, timeout
from lsp_server.features.search.scanning import Matches, scan_files, searchable
from lsp_server.process.workers import SHARED, WorkerError, on_all_cores
from lsp_server.session.session import Result, Session
from lsp_server.workspace.selection import FileSelection, skip_reason

MAX_SECONDS = 30
_BATCH_FILES = 128

Value = TypeVar("Value")

# Habits from other dialects that are valid here but mean something else.
_PITFALLS = {
    (r"\n", r"\r"): r"Each line is matched alone, so \n and \r match nothing.",
    (r"\|",): r"\| matches a bar. For alternatives, write a|b.",
    (r"\<", r"\>"): r"\< and \> match angle brackets. For the edge of a word, write \b.",
}


def grep(
    session: Session,
    pattern: str | None = None,
    path: str | None = None,
    *,
    paths: Sequence[str] = (),
    glob: str | Sequence[str] | None = None,
    ignore_case: bool = False,
    literal: bool = False,
    context: int | None = None,
    limit: int | None = None,
    summary: bool = False,
    scope: str | None = None,
    is_never: Callable[[str], bool] | None = None,
) -> Result:
    """Search for a pattern, or without one list the files that would be searched."""
    layout = ReportOptions(context, limit, summary, scope)
    if pattern is None:
        return list_selection(session, select(session, path, paths, glob), layout)
    report = Report(session, layout, ("matching line", "matching lines"), is_never)
    query = LinePattern(pattern, literal, ignore_case)
    query.check()
    selection = select(session, path, paths, glob)
    deadline = time.monotonic() + MAX_SECONDS
    for name, found in _scan_disk(query, selection, report, deadline):
        if isinstance(found, str):
            selection.skip(name, skip_reason(found))
        elif found and not (found.total and report.wanted):
            report.count(name, found.total)
        elif file := selection.load(name):
            data = searchable(file.text)
            # The file may have changed since the worker read it.
            if found and len(found.numbers) == found.total and found.digest == digest_of(data):
                total, numbers = found.total, found.numbers
            else:
                total, numbers = _in_worker(deadline, name, query.scan, data, report.wanted)
            report.count(name, total)
            if numbers:
                report.show(file, [Span(number, number + 1) for number in numbers], total)
    if not literal:
        report.notes += _cautions(pattern, report.matches)
    return report.finish(selection)


def _scan_disk(
    query: LinePattern, selection: FileSelection, report: Report, deadline: float
) -> Iterator[tuple[str, Matches | str | None]]:
    """Each file's matches or error code, in order. None for one that was named or is unsaved."""
    names = list(selection.paths)
    on_disk = {
        name: (path, selection.encoding_of(name))
        for name, path in selection.paths.items()
        if name not in selection.named and path not in selection.unsaved
    }

    def scan(start: int) -> dict[str, Matches | str | None]:
        batch = names[start : start + _BATCH_FILES]
        files = {name: on_disk[name] for name in batch if name in on_disk}
        request = (query, list(files.values()), report.wanted)
        found = _in_worker(deadline, batch[0], scan_files, *request)
        return dict.fromkeys(batch) | dict(zip(files, found, strict=True))

    for found in on_all_cores(scan, range(0, len(names), _BATCH_FILES)):
        yield from found.items()


def _in_worker(
    deadline: float, name: str, function: Callable[..., Value], *arguments: object
) -> Value:
    """Call a function in a worker, which can be stopped at the deadline."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise timeout(MAX_SECONDS, name)
    try:
        return SHARED.call(seconds, function, *arguments)
    except WorkerError as error:
        if time.monotonic() >= deadline:
            raise timeout(MAX_SECONDS, name) from None
        raise HashlineError("io-error", f"The process that searches {name} {error}.") from None


def _cautions(pattern: str, matches: int) -> list[str]:
    used = set(tokens(pattern))
    notes = [note for signs, note in _PITFALLS.items() if not matches and used.intersection(signs)]
    if not pattern.isascii() and used & {r"\b", r"\B", r"\w", r"\W"}:
        notes.append(r"\b and \w know only ASCII, so matches may be missing. \pL is any letter.")
    return notes
