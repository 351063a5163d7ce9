"""Which text a session's author saw, and so which lines their anchors mean."""

from functools import cached_property
from itertools import product, takewhile

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import QuotedAnchor, Range, Span, merged, parse_version, without
from lsp_server.anchors.rows import anchor_for
from lsp_server.anchors.runs import carried, composed
from lsp_server.anchors.text import version_of
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, ShortQuote, describe_state
from lsp_server.resolve.stale_views import changed_since_shown
from lsp_server.resolve.tracker import Tracker, Transition
from lsp_server.resolve.unseen import refuse_unseen
from lsp_server.resolve.views import FileViews
from lsp_server.session.looks import looks_at
from lsp_server.session.session import Session
from lsp_server.session.withheld import withheld
from lsp_server.store.memos import Memo
from lsp_server.workspace.files import File

_REFUSED_AT = Memo("refused-quote", str)
_LISTED_VERSIONS = 5


class SessionViews(FileViews):
    """What one session has seen of one file. `version` is the one that its call stated."""

    def __init__(self, session: Session, file: File, version: str | None) -> None:
        super().__init__(Tracker(session.workspace, file), session.name)
        self.session = session
        self.file = file
        self._resolved_in: dict[Range, list[str]] = {}
        self._refused_quotes: list[Range] = []
        self.version = parse_version(version) if version else None
        if not self.version and not self.any_view:
            raise HashlineError(
                "file-not-read",
                f"This session has not read {file.name}. Read it, or state the version you saw.",
            )

    @cached_property
    def stated(self) -> list[str]:
        return self.tracker.digests_of(self.version) if self.version else []

    @property
    def stated_from_elsewhere(self) -> bool:
        """Whether the stated version is one that this session was shown nothing of."""
        return bool(self.version) and not any(map(self.shown_of, self.stated))

    def is_own(self, transition: Transition) -> bool:
        """Whether the session made a change and saw it. What a command changed is no write."""
        return transition.author == self.session.name

    def changed_only_by_itself(self, digest: str) -> bool:
        return all(map(self.is_own, self.tracker.transitions(digest)))

    def rewrote(self, digest: str, span: Span) -> bool:
        """Whether the first change to these lines of a version was the session's own."""
        first = self.tracker.first_change(digest, span)
        return bool(first and self.is_own(first))

    def resolve(self, anchors: Range) -> Placement:
        """Where the anchors' lines are now. Raises `Mismatch` unless they are intact."""
        showing = self.showing(anchors)
        digests = self.tracker.matching(self.stated, anchors) if self.version else showing
        if not digests:
            if not showing and (placement := self._resolve_across_versions(anchors)):
                return placement
            self._refuse_unshown_end(anchors)
            placement = Placement(State.UNKNOWN, self.tracker.clamped(anchors.span))
            raise Mismatch(str(anchors), placement, self._why_unknown(anchors, showing))
        # A caller may pass the newest version that it was told of with an anchor from an older
        # one, and by chance the anchor may name a line that it has never seen.
        if self.version and not self.stated_from_elsewhere and set(digests).isdisjoint(showing):
            digests = [*showing, *digests]
        if anchors.is_quoted:
            digests = self._without_known_rewrites(anchors, digests)
        placement = self.tracker.agree(digests, anchors.span)
        if placement.intact:
            self._refuse_short_quotes(anchors, digests, placement)
            self._resolved_in[anchors] = digests
            return placement
        if anchors.is_quoted:
            self._refused_quotes.append(anchors)
        results = {digest: self.tracker.follow(digest, anchors.span) for digest in digests}
        if not any(result.intact for result in results.values()):
            raise Mismatch(str(anchors), placement, describe_state(placement))
        latest_by_result = {(result.intact, result.span): d for d, result in results.items()}
        choices = list(latest_by_result.values())[-_LISTED_VERSIONS:]
        listed = "; ".join(f"@{version_of(d)} (it {describe_state(results[d])})" for d in choices)
        here = (results[d] for d in choices if results[d].path == placement.path)
        placement = placement._replace(candidates=tuple(r.span for r in here if r.span.size))
        why = f"was shown for different lines. Pass the version that you took it from: {listed}"
        raise Mismatch(str(anchors), placement, why, [version_of(d) for d in choices])

    def unseen_in(self, anchors: Range, span: Span) -> list[Span]:
        """The lines between resolved anchors, which now stand at `span`, that were never shown."""
        digests = self._resolved_in[anchors]
        if self.stated_from_elsewhere:
            return []
        if not anchors.is_quoted and span.size <= 2:
            return []  # Whoever has a line's hash has seen that line.
        seen_whole = (digest for digest in reversed(digests) if self.saw(digest, anchors.span))
        if any(self.tracker.matching([digest], anchors) for digest in seen_whole):
            return []
        return self.unseen([span], digests)

    def require_whole(self) -> list[Span]:
        """For overwriting or removing the file: the lines that were never shown.

        Raises `Mismatch` if someone else has changed it in a way that was not shown.
        """
        tracker, whole = self.tracker, Span(0, len(self.file.text.lines))
        if self.version and self.file.text.digest not in self.stated:
            raise self._changed_since(self.stated[-1] if self.stated else None)
        if self.stated_from_elsewhere:
            return []
        latest = self.likely_versions[0]
        if self.saw(self.file.text.digest, whole):
            # A rejection brings back a version that was seen, which the session thinks is gone.
            if self.version or latest == self.file.text.digest:
                return []
            raise self._changed_since(latest)
        seen_whole = [
            digest
            for digest in self.likely_versions
            if (text := tracker.text_at(digest)) and self.saw(digest, Span(0, len(text.lines)))
        ]
        if own := next(filter(self.changed_only_by_itself, seen_whole), None):
            return self.unseen(self._brought_in_since(own))
        if not self.changed_only_by_itself(latest):
            raise self._changed_since(seen_whole[0] if seen_whole else latest)
        unseen = self.unseen([whole])
        stale = changed_since_shown(tracker, self.views, self.likely_versions)
        if changed := stale or (unseen if seen_whole else []):
            raise self._changed_at(changed[0].start)
        return unseen

    def was_shown(self, anchors: Range) -> bool:
        return bool(self.showing(anchors) or self.tracker.matching(self.stated, anchors))

    def note_refusal(self) -> None:
        """Call once a refusal has shown what became of the quoted lines."""
        for anchors in self._refused_quotes:
            _REFUSED_AT.put(self.session.store, self.file.text.digest, *self._key_of(anchors))

    def _brought_in_since(self, digest: str) -> list[Span]:
        """The lines that the session's own writes added unseen, as by a move from another file."""
        known = self.shown_of(digest)
        for _, after, write in self.tracker.transitions(digest):
            kept = [*carried(known, write.kept), *carried(known, write.reindented)] if write else []
            known = merged([*kept, *self.shown_of(after)])
        return without([Span(0, len(self.file.text.lines))], known)

    def _resolve_across_versions(self, anchors: Range) -> Placement | None:
        """A range with one end from a read, and the other from the reply to a later edit."""
        ends = [Range(anchor, anchor) for anchor in anchors]
        shown = [self.showing(end) for end in ends]
        if not all(shown) or (self.version and not set(self.stated) & {*shown[0], *shown[1]}):
            return None
        first, last = (self.tracker.agree(d, end.span) for d, end in zip(shown, ends, strict=True))
        for end, digests, placement in zip(ends, shown, (first, last), strict=True):
            if not placement.intact:
                raise Mismatch(str(end), placement, describe_state(placement))
            self._refuse_short_quotes(end, digests, placement)
        now = Span(first.span.start, last.span.stop)
        # Someone else's move could have put other lines between the two ends.
        if now.size <= 0 or not all(self._kept_order(digests[-1], now) for digests in shown):
            return None
        self._resolved_in[anchors] = [*shown[0], *shown[1]]
        return Placement.found(anchors.span, now)

    def _refuse_unshown_end(self, anchors: Range) -> None:
        """Show the rest of a range that starts in rows that were shown, or ends in them."""
        shown = [self.showing(Range(anchor, anchor)) for anchor in anchors]
        for digest in reversed(shown[0] or shown[1]) if not all(shown) else ():
            text = self.tracker.text_at(digest)
            if not text or anchors.span.stop > len(text.lines):
                continue
            if (now := self.tracker.follow(digest, anchors.span)).intact and not now.path:
                refuse_unseen(self.session, [(self.file, self.unseen([now.span], [digest]))])

    def _refuse_short_quotes(self, anchors: Range, digests: list[str], now: Placement) -> None:
        """A quote that fits the next line too would not catch a number that is off by one."""
        for anchor, digest in product(anchors, reversed(digests)):
            text = self.tracker.text_at(digest)
            if isinstance(anchor, QuotedAnchor) and text and (rivals := anchor.rivals(text.lines)):
                lines = [anchor.line - 1, *rivals]
                seen = [n for n in lines if self.saw(digest, Span(n, n + 1))]
                if not seen and not withheld(self.session, [(self.file, [])]):
                    seen = lines[:1]
                quotes = " or ".join(f"`{anchor_for(text.lines, n, 'numbered')}`" for n in seen)
                quotes = quotes or "the whole line"
                why = f"fits line {rivals[0] + 1} too. Quote enough to tell them apart: {quotes}"
                raise ShortQuote(str(anchor), now, why)

    def _kept_order(self, digest: str, now: Span) -> bool:
        """Whether the lines of a version that stand within `now` are still in their old order."""
        runs = composed(self.tracker.surviving_runs(digest), [(now.start, now.start, now.size)])
        return runs == sorted(runs, key=lambda run: run[1])

    def _without_known_rewrites(self, anchors: Range, digests: list[str]) -> list[str]:
        """A rewritten line often starts as it did, so its quote fits old and new views alike.

        An old view does not count if the session knows that the newer line took that one's place:
        it wrote the line itself, read it since, or was refused this very anchor.
        """
        *older, newest = digests
        now = self.tracker.follow(newest, anchors.span)
        if not older or not now.intact:
            return digests
        was_told = _REFUSED_AT.get(self.session.store, *self._key_of(anchors)) == newest

        def is_known_rewrite(digest: str) -> bool:
            then = self.tracker.follow(digest, anchors.span)
            overlaps = then.span.start < now.span.stop and now.span.start < then.span.stop
            if then.intact or then.path or not then.span.size or not overlaps:
                return False
            return was_told or self.rewrote(digest, anchors.span) or was_read_after(digest)

        def was_read_after(digest: str) -> bool:
            looks = looks_at(self.tracker.history, self.session.name)
            return any(
                not without([anchors.span], look.read)
                and self.tracker.follow(look.digest, anchors.span) == now
                for look in takewhile(lambda look: look.digest != digest, looks)
            )

        return [digest for digest in older if not is_known_rewrite(digest)] + [newest]

    def _key_of(self, anchors: Range) -> tuple[str, str, Range]:
        return self.session.name, self.file.name, anchors

    def _changed_since(self, digest: str | None) -> Mismatch:
        runs = self.tracker.surviving_runs(digest) if digest else []
        return self._changed_at(runs[0][2] if runs and runs[0][:2] == (0, 0) else 0)

    def _changed_at(self, line: int) -> Mismatch:
        placement = Placement(State.CHANGED, self.tracker.clamped(Span(line, line + 1)))
        return Mismatch(self.file.name, placement, "has changed since it was read")

    def _why_unknown(self, anchors: Range, showing: list[str]) -> str:
        if not self.version:
            if anchors.is_quoted and anchors.first == anchors.last:
                return "fits no line that this session was shown at that number"
            both = " as one range" if anchors.first != anchors.last else ""
            return f"was never shown to this session{both}"
        hint = f"; it was shown at @{version_of(showing[-1])}" if showing else ""
        if not self.stated:
            return f"is from @{self.version}, a version of this file that is not remembered{hint}"
        return f"names no line of @{self.version}{hint}"
