"""The `grep` tool: the lines that match a regular expression, as rows that can be edited."""

import time
from collections.abc import Iterator, Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.features.search.corpus import Corpus
from lsp_server.features.search.literals import tokens
from lsp_server.features.search.reading import Shelf
from lsp_server.features.search.regex import LinePattern
from lsp_server.features.search.report import Layout, Report, timeout
from lsp_server.process.worker import GaveUpError, Worker
from lsp_server.session.session import Result, Session

MAX_SECONDS = 30

# Habits from other dialects that are valid here but mean something else.
_PITFALLS = {
    (r"\n", r"\r"): r"Each line is matched alone, so \n and \r match nothing.",
    (r"\|",): r"\| matches a bar. For alternatives, write a|b.",
    (r"\<", r"\>"): r"\< and \> match angle brackets. For the edge of a word, write \b.",
}


def grep(
    session: Session,
    pattern: str,
    path: str | None = None,
    *,
    glob: str | Sequence[str] | None = None,
    ignore_case: bool = False,
    literal: bool = False,
    context: int | None = None,
    limit: int | None = None,
    summary: bool = False,
    scope: str | None = None,
    shelf: Shelf | None = None,
) -> Result:
    layout = Layout(context, limit, summary, scope)
    report = Report(session, layout, ("matching line", "matching lines"))
    lines = LinePattern(pattern, literal, ignore_case)
    corpus = Corpus(session, path, glob, shelf)
    deadline = time.monotonic() + MAX_SECONDS
    counts: dict[str, int] = {}
    if shelf:
        from lsp_server.features.search.tally import tally

        counts = tally(lines, corpus.on_disk(), shelf, MAX_SECONDS)

    def to_search() -> Iterator[str]:
        for name in corpus.names:
            if name in counts and not (counts[name] and report.wanted):
                report.count(name, counts[name])
            else:
                yield name

    with Worker() as worker:
        for name, data, load in corpus.sources(to_search()):
            try:
                if (seconds := deadline - time.monotonic()) <= 0:
                    raise GaveUpError
                if lines.is_quick(data):
                    count, numbers = lines.scan(data, report.wanted)
                else:
                    count, numbers = worker.call(seconds, _scan, lines.recipe, data, report.wanted)
            except GaveUpError:
                raise timeout(MAX_SECONDS, name) from None
            report.count(name, count)
            if numbers:
                report.show(load(), [Span(number, number + 1) for number in numbers], count)
    if not literal:
        report.notes += _cautions(pattern, report.matches)
    return report.finish(corpus)


def _cautions(pattern: str, matches: int) -> list[str]:
    used = set(tokens(pattern))
    notes = [note for signs, note in _PITFALLS.items() if not matches and used.intersection(signs)]
    if not pattern.isascii() and used & {r"\b", r"\B", r"\w", r"\W"}:
        notes.append(r"\b and \w know only ASCII, so matches may be missing. \pL is any letter.")
    return notes


def _scan(recipe: tuple[str, bool, bool], data: bytes, wanted: int) -> tuple[int, list[int]]:
    return LinePattern(*recipe).scan(data, wanted)
