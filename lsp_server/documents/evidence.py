"""Working out which version of a file an anchor's author saw, from git and from views."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.documents.blame import UNCOMMITTED, Introduction
from lsp_server.documents.mentions import Mention
from lsp_server.documents.targets import Target
from lsp_server.workspace import git
from lsp_server.workspace.repository import SHALLOW, Repository

_TOO_OLD = "Its document has had too many commits since."


class Evidence(NamedTuple):
    digests: tuple[str, ...] = ()
    """The versions that the author may have seen. All must lead to the same lines."""
    verified: bool = False
    git_error: git.GitError | None = None
    """Why history could not tell. The versions are then a guess, which is not pinned or fixed."""

    def including(self, digests: Iterable[str]) -> "Evidence":
        return self._replace(digests=tuple(dict.fromkeys([*self.digests, *digests])))


def from_git(
    target: Target,
    mention: Mention,
    origin: Introduction,
    committed: Sequence[str],
    repository: Repository,
) -> Evidence | None:
    """What history says.

    `committed` has the target at each commit that may have added the anchor.
    """
    limit = git.HistoryLimit(SHALLOW if not origin.certain and repository.is_shallow else _TOO_OLD)
    if not (fitting := [each for each in committed if target.span_in(each, mention.lines)]):
        return None if origin.certain else without_git(target, mention, limit)
    verified = origin.certain or _is_unique_line(target, mention, fitting[0])
    found = Evidence((), verified, None if verified else limit).including(fitting)
    if UNCOMMITTED in origin.rivals:
        found = found.including(from_views(target, mention).digests)
    if mention.section and target.shown_at(mention.lines):
        # The file may have changed between a read and the commit, or under it in a rebase.
        until = math.inf if origin.reworded else repository.time_of(origin.commit)
        seen = target.shown_at(mention.lines, until=until)
        found = found.including(seen[-1:] if isinstance(mention.lines, str) else seen)
    return found


def without_git(target: Target, mention: Mention, error: git.GitError) -> Evidence:
    """What the views say. Only a unique line is trusted, as the anchor may be older than them."""
    found = from_views(target, mention)
    if found.digests and all(_is_unique_line(target, mention, each) for each in found.digests):
        return found
    return Evidence(found.digests, git_error=error)


def from_views(target: Target, mention: Mention) -> Evidence:
    """Every version at which the anchor was shown, and the current one if it fits there."""
    lines, current = mention.lines, target.current_text.digest
    shown = target.shown_at(lines)
    seen = bool(shown)
    if isinstance(lines, str):
        seen = any(target.showed_bounds(digest, lines) for digest in set(shown))
    if not target.span_in(current, lines) or (lines is None and shown):
        return Evidence((), seen).including(shown)
    is_link = isinstance(lines, Span)  # It has no hash that could be verified.
    verified = seen or is_link or _is_unique_line(target, mention, current)
    return Evidence((), verified).including([*shown, current])


def _is_unique_line(target: Target, mention: Mention, digest: str) -> bool:
    """Whether the anchor is one line with no twin, which its hash alone can verify."""
    lines = mention.lines
    if not isinstance(lines, Range) or lines.first != lines.last:
        return False
    return target.is_unique(digest, lines.span.start)
