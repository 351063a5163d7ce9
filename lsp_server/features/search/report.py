"""What a search prints: rows for the first matches, and counts of the rest."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.maps.lookup import enclosing
from lsp_server.session.display import file_data, file_notes
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import outline_for
from lsp_server.workspace.selection import FileSelection

DEFAULT_LIMIT = 100
MAX_BLOCK_LINES = 200
SCOPES = ("line", "symbol")

_CLOSING_BYTES = 3_000
_NAMES_PER_REASON = 3
_MAX_NAME_CHARS = 100
_SKIPPED = {
    "binary": "binary",
    "link": "linked",
    "too-large": "too large",
    "unreadable": "unreadable",
    "editor-conflict": "with a conflict in an editor",
    "unparsed": "that the parser gave up on",
    "other-language": "in a language that the pattern is not valid in",
}
_UNNAMED_REASONS = ("binary", "link", "other-language")


class ReportOptions(NamedTuple):
    context: int | None = None
    limit: int | None = None
    summary: bool = False
    scope: str | None = None

    def check(self) -> None:
        for name, value, least in (("context", self.context, 0), ("limit", self.limit, 1)):
            if value is not None and value < least:
                message = f"{name} must be {least} or more, not {value}."
                raise HashlineError("invalid-usage", message)
        if self.scope and self.scope not in SCOPES:
            message = f"scope must be line or symbol, not {self.scope[:60]!r}."
            raise HashlineError("invalid-usage", message)


class Report:
    """A search's result, built file by file. `noun` is what is counted, singular and plural.

    Of a file in the context policy's `never` tier, only the name is shown.
    """

    def __init__(
        self,
        session: Session,
        layout: ReportOptions,
        noun: tuple[str, str],
        is_never: Callable[[str], bool] | None = None,
    ) -> None:
        layout.check()
        self._is_never = is_never
        self._withheld: list[str] = []
        self.searched = 0
        self.matches = 0
        self.notes: list[str] = []
        self._session = session
        self._layout = layout
        self._noun = noun
        self._limit = layout.limit or DEFAULT_LIMIT
        self._matching_files = 0
        self._shown = 0
        self._room = session.budget.bytes - _CLOSING_BYTES
        self._max_lines = session.budget.lines
        self._is_full = False
        self._lines: list[str] = []
        self._files: list[dict[str, Any]] = []
        self._views: list[tuple[File, list[Span]]] = []

    @property
    def wanted(self) -> int:
        """For how many of the next file's matches `show` needs the lines. 0 once it is full."""
        is_done = self._layout.summary or self._is_full or self._shown >= self._limit
        return 0 if is_done else self._max_lines + 1

    def count(self, name: str, matches: int) -> None:
        """Count a searched file, also if nothing matched."""
        self.searched += 1
        if not matches:
            return
        if self._is_never and self._is_never(name):
            self._withheld.append(name)
            return
        self.matches += matches
        self._matching_files += 1
        if self._layout.summary and len(self._files) < self._limit and not self._is_full:
            line = f"{shown_name(name)}: {matches}"
            self._room -= len(utf8(line)) + 1
            self._is_full = self._room < 0 or len(self._lines) >= self._max_lines
            if not self._is_full:
                self._lines.append(line)
                self._files.append({"path": name, "matches": matches})

    def show(self, file: File, found: Sequence[Span], matches: int) -> None:
        """Add a file's rows.

        `found` is sorted, and has all its matches or more than can be shown.
        """
        if file.name in self._withheld[-1:]:
            return
        name, notes = shown_name(file.name), file_notes(file)
        self._room -= len(utf8("\n".join([name, *notes]))) + 60
        rows: dict[int, str] = {}
        shown = 0
        for match, extent in zip(found, self._extents(file, found), strict=False):
            own = _own_lines(match)
            # A match within the rows of an earlier one costs nothing, and is marked as one.
            if self._shown + shown >= self._limit or self._is_full:
                if not all(index in rows for index in own):
                    break
            elif not self._take(file, sorted({*own, *extent}), rows) and (
                rows or self._lines or not self._take_part(file, own, rows)
            ):
                break
            shown += 1
            if len(own) < match.size:
                self._note(f"A match of over {MAX_BLOCK_LINES} lines shows its first and last.")
        if not rows:
            return
        marked = _covered(found, rows)
        body = [
            f"{name}:{'>>' if index in marked else '  '}{rows[index]}" for index in sorted(rows)
        ]
        share = self._amount(matches) if shown == matches else f"{shown} of {self._amount(matches)}"
        self._lines += [*body, *notes, f"[{name} @{file.text.version}, {share}]"]
        self._files.append({**file_data(file), "matches": matches, "shown": shown, "rows": body})
        self._views.append((file, [Span(index, index + 1) for index in rows]))
        self._shown += shown

    def finish(self, selection: FileSelection) -> Result:
        skipped = selection.skipped
        if self._views:
            with self._session.store.transaction():
                for file, spans in self._views:
                    self._session.record_view(file, spans)
        notes = [*self.notes, *selection.notes, *skipped_note(skipped), *self._never_note()]
        left_out = self._left_out()
        searched = f"{counted(self.searched, 'file')} searched"
        found = f"{self._amount(self.matches)} in {counted(self._matching_files, 'file')}"
        totals = f"{found if self.matches else 'No matches'}; {searched}.{left_out}"
        data = {
            "files": self._files,
            "total_matches": self.matches,
            "total_files": self._matching_files,
            "shown_matches": self._shown,
            "searched_files": self.searched,
            "skipped": {reason: len(skipped[reason]) for reason in _SKIPPED if reason in skipped},
            "truncated": bool(left_out),
            "notes": notes,
        }
        return Result("\n".join([*self._lines, *(f"[{n}]" for n in [*notes, totals])]), data)

    def _extents(self, file: File, found: Sequence[Span]) -> Iterator[range]:
        """For each match, the lines to show around it."""
        outline = None
        if self._layout.scope == "symbol":
            outline = outline_for(self._session.workspace, file)
            if outline is None:
                self._note("Matches in a language without maps are not widened.")
        margin = min(self._layout.context or 0, self._max_lines)
        for match in found:
            start, stop = match.widened(margin, len(file.text.lines))
            if outline and (named := enclosing(outline, match.start)):
                symbol = named[1]
                if symbol.stop - symbol.start <= MAX_BLOCK_LINES:
                    start, stop = min(start, symbol.start), max(stop, symbol.stop)
                else:
                    self._note(f"Symbols of over {MAX_BLOCK_LINES} lines are not shown whole.")
            yield range(start, stop if match.size <= MAX_BLOCK_LINES else match.start)

    def _take(self, file: File, indexes: Sequence[int], rows: dict[int, str]) -> bool:
        """Add all these lines to `rows`, or none if they do not fit."""
        new = {
            index: self._session.row(file.text.lines, index)
            for index in indexes
            if index not in rows
        }
        size = sum(len(utf8(file.name + text)) + 4 for text in new.values())
        if size > self._room or len(self._lines) + len(rows) + len(new) > self._max_lines:
            self._is_full = True
            return False
        self._room -= size
        rows.update(new)
        return True

    def _take_part(self, file: File, own: Sequence[int], rows: dict[int, str]) -> bool:
        """Add what fits of the very first match, whose whole block is too large."""
        self._note("The first match is too large to show with all of its lines and context.")
        return self._take(file, own, rows) or self._take(file, own[:1], rows)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _amount(self, matches: int) -> str:
        return f"{matches} {self._noun[matches != 1]}"

    def _never_note(self) -> list[str]:
        if not self._withheld:
            return []
        names = _examples(self._withheld)
        return [
            f"Left out the matches in {counted(len(self._withheld), 'file')} of the context "
            f"policy's `never` tier: {names}. If you do need one, call `context` with "
            "action `get` and `force`, or search with `--force` on the command line."
        ]

    def _left_out(self) -> str:
        if self._layout.summary:
            hidden = self._matching_files - len(self._files)
            what, ways = counted(hidden, "file"), "narrow path or glob"
        else:
            hidden = self.matches - self._shown
            what, ways = self._amount(hidden), "narrow the search or use summary"
        if not hidden:
            return ""
        cause = "for size:" if self._is_full else f"by the limit of {self._limit}: raise it,"
        return f" Left out {what} {cause} {ways}."


def _own_lines(match: Span) -> Sequence[int]:
    return range(*match) if match.size <= MAX_BLOCK_LINES else (match.start, match.stop - 1)


def _covered(found: Sequence[Span], rows: dict[int, str]) -> set[int]:
    last = max(rows)
    spans = merged([span for span in found if span.start <= last])
    return {index for span in spans for index in range(span.start, min(span.stop, last + 1))}


def skipped_note(skipped: dict[str, set[str]]) -> list[str]:
    parts = []
    for reason, words in _SKIPPED.items():
        if names := sorted(skipped.get(reason, [])):
            examples = "" if reason in _UNNAMED_REASONS else f" ({_examples(names)})"
            parts.append(f"{len(names)} {words}{examples}")
    return [f"Files not searched: {'; '.join(parts)}."] if parts else []


def _examples(names: Sequence[str]) -> str:
    return some_of([shown_name(name)[:_MAX_NAME_CHARS] for name in names], _NAMES_PER_REASON)


def timeout(seconds: float, name: str) -> HashlineError:
    return HashlineError(
        "search-timeout",
        f"The search was stopped at {name}, after {seconds} seconds. "
        "Narrow path or glob, or simplify the pattern.",
    )
