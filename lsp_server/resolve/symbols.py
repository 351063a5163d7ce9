"""Finding the definition that a `replace_symbol` means, if it is as its author saw it."""

from collections.abc import Sequence

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, composed
from lsp_server.anchors.text import Lines, Text, version_of
from lsp_server.edits.indentation import reindented
from lsp_server.edits.operations import SymbolEdit
from lsp_server.edits.splices import Splice
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import language_for
from lsp_server.maps.lookup import find_symbol, walk
from lsp_server.maps.model import Outline, Symbol
from lsp_server.resolve.mismatch import Mismatch, describe_state
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.tracker import Tracker, Transition
from lsp_server.store.memos import Memo
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import required_outline, string_lines

# The newest view that a session had when an edit of a symbol was refused.
_REFUSED_AT = Memo("refused-symbol", int)


def span_of(symbol: Symbol) -> Span:
    return Span(symbol.start, symbol.stop)


def saw_bounds(shown: Sequence[Span], symbol: Symbol) -> bool:
    """Whether the shown lines include a symbol's decorators, name and last line."""
    lines = [*range(symbol.start, symbol.name_line + 1), symbol.stop - 1]
    return all(any(span.start <= line < span.stop for span in shown) for line in lines)


def fitted_body(file: File, span: Span, body: Lines) -> Lines:
    """A new definition at the indentation of the old one at `span`, with its strings as sent."""
    lines, language = file.text.lines, language_for(file.name)
    if not language or reindented(body, span.of(lines)) == body:
        return body
    # Parsed in its place, as a method alone may not be valid code.
    in_place = Text("\n".join([*lines[: span.start], *body, *lines[span.stop :]]))
    in_string = {line - span.start for line in string_lines(language, in_place)}
    return reindented(body, span.of(lines), in_string)


class SymbolTracker:
    """Follows a symbol by its name. Only the session `author` may have changed its text."""

    def __init__(self, tracker: Tracker, author: str | None = None) -> None:
        self._tracker = tracker
        self._author = author
        self._outlines = {
            tracker.current_text.digest: required_outline(tracker.workspace, tracker.file)
        }

    def find(self, digest: str, query: str) -> Symbol | None:
        try:
            return find_symbol(self._outline(digest), query)
        except HashlineError:
            return None

    def current_symbol(self, query: str) -> Symbol:
        return find_symbol(self._outline(self._tracker.current_text.digest), query)

    def follow(self, digest: str, symbol: Symbol, *, strictly: bool = False) -> Placement:
        """With `strictly`, the author's own changes count as changes too."""
        author = None if strictly else self._author
        then = span_of(symbol)
        name = next(name for name, each in walk(self._outline(digest)) if each is symbol)
        changed = False
        for transition in self._tracker.transitions(digest):
            if not (successor := self._successor(transition, name, symbol)):
                return Placement(State.GONE, self._tracker.clamped(Span(then.start, then.start)))
            if transition.write and author and transition.author == author:
                changed |= self._absorbs_other_lines(
                    transition.before, transition.write.kept, symbol, successor
                )
            else:
                changed |= self._lines(transition.before, symbol) != self._lines(
                    transition.after, successor
                )
            symbol = successor
        now = span_of(symbol)
        return Placement(State.CHANGED, now) if changed else Placement.found(then, now)

    def splice(self, edit: SymbolEdit, span: Span, label: str) -> Splice:
        outline = self._outline(self._tracker.current_text.digest)
        if not any(span_of(each) == span and each.owns_lines for _, each in walk(outline)):
            raise HashlineError(
                "symbol-shares-line",
                f"{label}: {edit.symbol} shares a line with other code. Edit it by its anchors.",
            )
        # After an unclosed bracket, a grammar takes the next definitions for part of this one.
        if any(span.start <= line < span.stop for line in outline.error_lines):
            raise HashlineError(
                "symbol-malformed",
                f"{label}: {edit.symbol} has a syntax error, so where it ends is uncertain. "
                "Edit it by its anchors.",
            )
        return Splice(span, fitted_body(self._tracker.file, span, edit.body), label)

    def _absorbs_other_lines(
        self, digest: str, kept: Sequence[Run], old: Symbol, new: Symbol
    ) -> bool:
        """Whether a write made lines from elsewhere part of a symbol, as an unclosed fence does."""
        text = self._tracker.text_at(digest)
        return not text or any(
            text.lines[line].strip()
            for start, _, size in composed(kept, [(new.start, new.start, new.stop - new.start)])
            for line in range(start, start + size)
            if not old.start <= line < old.stop
        )

    def _successor(self, transition: Transition, name: str, symbol: Symbol) -> Symbol | None:
        before, after = (
            [each for called, each in walk(self._outline(d)) if called == name]
            for d in (transition.before, transition.after)
        )
        if len(before) == len(after) == 1:
            return after[0]
        # Several symbols have this name, so follow its lines instead.
        for span in (span_of(symbol), Span(symbol.name_line, symbol.name_line + 1)):
            if (placed := self._tracker.cross(transition, span)).intact:
                line = placed.span.start + symbol.name_line - span.start
                return next((each for each in after if each.name_line == line), None)
        return None

    def _lines(self, digest: str, symbol: Symbol) -> Lines:
        text = self._tracker.text_at(digest)
        return span_of(symbol).of(text.lines) if text else ()

    def _outline(self, digest: str) -> Outline:
        if digest not in self._outlines:
            text, file = self._tracker.text_at(digest), self._tracker.file
            self._outlines[digest] = (
                required_outline(self._tracker.workspace, file._replace(text=text))
                if text
                else Outline("")
            )
        return self._outlines[digest]


def resolve_symbol(views: SessionViews, symbols: SymbolTracker, query: str) -> Placement:
    """Raises `Mismatch` unless the symbol is unchanged since every time that it was shown."""
    # Several agents may share a session, so with a stated version its own edits count too.
    for digest in views.stated:
        symbol = symbols.find(digest, query)
        if symbol and not (place := symbols.follow(digest, symbol, strictly=True)).intact:
            raise Mismatch(query, place, f"{describe_state(place)} since @{views.version}")
    seen = _versions_seen(views, symbols, query)
    if not seen:
        place = Placement(State.UNKNOWN, span_of(symbols.current_symbol(query)))
        if views.version:
            raise Mismatch(query, place, f"is in no remembered version @{views.version}")
        raise _not_read(query)
    results = {digest: symbols.follow(digest, symbol) for digest, symbol in seen}
    newest = results[seen[-1][0]]
    if all(each.intact and each.span == newest.span for each in results.values()):
        bounded = any(saw_bounds(views.shown_of(d), each) for d, each in seen)
        if bounded or views.stated_from_elsewhere:
            return newest
        raise _not_read(query)
    if newest.intact:
        version = version_of(seen[-1][0])
        why = f"has changed since an earlier read. If you saw it at @{version}, pass that version"
        raise Mismatch(query, Placement(State.AMBIGUOUS, newest.span), why, [version])
    raise Mismatch(query, newest, f"{describe_state(newest)} since it was shown")


def note_refusal(views: SessionViews, query: str) -> None:
    """Record a refusal. After it, a new read of the symbol replaces the earlier ones."""
    seen = SessionViews(views.session, views.file, views.version).views
    key = (views.session.name, views.file.name, query)
    _REFUSED_AT.put(views.session.store, seen[-1].id if seen else 0, *key)


def _not_read(query: str) -> HashlineError:
    return HashlineError(
        "file-not-read",
        f"This session has not read all of {query}, decorators included. Read that symbol first.",
    )


def _versions_seen(
    views: SessionViews, symbols: SymbolTracker, query: str
) -> Sequence[tuple[str, Symbol]]:
    """The versions in which the author saw the symbol, oldest first."""

    def found_in(digests: Sequence[str]) -> list[tuple[str, Symbol]]:
        return [(d, symbol) for d in digests if (symbol := symbols.find(d, query))]

    def shown(digest: str, symbol: Symbol) -> bool:
        lines = {symbol.start, symbol.name_line}
        return any(views.saw(digest, Span(line, line + 1)) for line in lines)

    stated = found_in(views.stated)
    if views.stated_from_elsewhere or any(views.saw(d, span_of(each)) for d, each in stated):
        return stated
    seen = [(d, each) for d, each in found_in(list(views.shown)) if shown(d, each)]
    refused_at = _REFUSED_AT.get(views.session.store, views.session.name, views.file.name, query)
    if refused_at is not None:
        since = [view for view in views.views if view.id > refused_at]
        for index, (digest, symbol) in enumerate(seen):
            looked = (v.span for v in since if v.digest == digest)
            if views.saw(digest, span_of(symbol)) and any(
                span.start < symbol.stop and symbol.start < span.stop for span in looked
            ):
                return seen[index:]
    return seen
