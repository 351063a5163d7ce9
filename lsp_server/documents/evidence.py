"""Which version of its file an anchor's author saw, where neither the text nor a pin says."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.documents.blame import Introduction
from lsp_server.documents.introductions import UNCOMMITTED, History
from lsp_server.documents.mentions import Mention
from lsp_server.documents.targets import Target
from lsp_server.edits.plan import PlanEdit
from lsp_server.resolve.committed import texts_of
from lsp_server.store import texts, views
from lsp_server.workspace import git

# The digest of each target at a commit, by git's name for that object.
Committed = Mapping[str, str]


class Evidence(NamedTuple):
    digests: tuple[str, ...] = ()
    """All must lead to the same lines."""
    verified: bool = False
    provisional: bool = False
    """A guess for want of history, which is neither pinned nor fixed."""

    def including(self, digests: Iterable[str]) -> "Evidence":
        return self._replace(digests=tuple(dict.fromkeys([*self.digests, *digests])))


def committed_targets(wanted: Iterable[tuple[Target, Introduction]]) -> Committed:
    """The texts go into the store, where a pin finds them."""
    by_encoding: dict[str | None, dict[str, Target]] = {}
    for target, origin in wanted:
        group = by_encoding.setdefault(target.file.encoding, {})
        group |= dict.fromkeys(_objects(target, origin), target)
    found = {}
    for group in by_encoding.values():
        like = next(iter(group.values()))
        for name, text in zip(group, texts_of(list(group), like.workspace, like.file), strict=True):
            if text:
                texts.save(like.workspace.store, text)
                found[name] = text.digest
    return found


def from_git(
    target: Target, mention: Mention, origin: Introduction, committed: Committed, history: History
) -> Evidence | None:
    digests = filter(None, map(committed.get, _objects(target, origin)))
    if not (fitting := [each for each in digests if target.span_in(each, mention.lines)]):
        return None
    verified = origin.certain or is_unique_line(target, mention, fitting[0])
    found = Evidence((), verified, provisional=not verified).including(fitting)
    if UNCOMMITTED in origin.doubts:
        found = found.including(from_sight(target, mention).digests)
    if isinstance(mention.source, PlanEdit) and shown_at(target, mention):
        # The file may have changed between a read and the commit, or under it in a rebase.
        until = math.inf if origin.reworded else history.time_of(origin.commit)
        seen = shown_at(target, mention, until=until)
        found = found.including(seen[-1:] if isinstance(mention.lines, str) else seen)
    return found


def _objects(target: Target, origin: Introduction) -> Sequence[str]:
    commits = (origin.commit, *origin.doubts)
    return [git.at(each, target.file.name) for each in commits if each != UNCOMMITTED]


def from_sight(target: Target, mention: Mention) -> Evidence:
    """Every view that showed it, and today's text if it matches in place."""
    shown, today = shown_at(target, mention), target.current_text.digest
    seen = bool(shown)
    if isinstance(mention.lines, str):
        seen = any(target.showed_bounds(digest, mention.lines) for digest in set(shown))
    if not target.span_in(today, mention.lines):
        return Evidence((), seen).including(shown)
    is_link = isinstance(mention.lines, Span)  # It claims nothing that could be verified.
    verified = seen or is_link or is_unique_line(target, mention, today)
    return Evidence((), verified).including([*shown, today])


def shown_at(
    target: Target, mention: Mention, since: float = 0, until: float = math.inf
) -> list[str]:
    """The versions at which any session was shown the mention's lines, oldest first."""
    lines = mention.lines
    if isinstance(lines, Span) or not target.views:
        return []
    timely = [view for view in target.views if since < view.at < until]
    if isinstance(lines, Range):
        place = (target.workspace.store, None, target.file.name)
        first, last = (views.showing(*place, anchor) for anchor in lines)
        digests = {view.digest for view in timely}.intersection(last)
        return [digest for digest in first if digest in digests]
    return [
        view.digest
        for view in timely
        if (span := target.span_in(view.digest, lines))
        and view.span.start < span.stop
        and span.start < view.span.stop
    ]


def is_unique_line(target: Target, mention: Mention, digest: str) -> bool:
    """One line with no twin. A range's inside, or which twin was meant, the anchor cannot tell."""
    lines = mention.lines
    if not isinstance(lines, Range) or lines.first != lines.last:
        return False
    return target.is_unique(digest, lines.span.start)
