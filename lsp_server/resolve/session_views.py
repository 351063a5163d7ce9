"""Which text a session's author saw, and so which lines their anchors mean."""

from functools import cached_property

from lsp_server.anchors.anchor import Range, parse_version
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.text import version_of
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, describe_state
from lsp_server.resolve.tracker import Tracker
from lsp_server.resolve.views import FileViews
from lsp_server.session.session import Session
from lsp_server.workspace.files import File

_LISTED_VERSIONS = 5


class SessionViews(FileViews):
    """What one session has seen of one file. `version` is the one that its call stated."""

    def __init__(self, session: Session, file: File, version: str | None) -> None:
        super().__init__(Tracker(session.workspace, file), session.name)
        self.session = session
        self.file = file
        self.version = parse_version(version) if version else None
        if not self.version and not self.views:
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
        return bool(self.version) and not any(digest in self.shown for digest in self.stated)

    def changed_only_by_itself(self, digest: str) -> bool:
        transitions = self.tracker.transitions(digest)
        return all(
            transition.write and transition.write.session == self.session.name
            for transition in transitions
        )

    def resolve(self, anchors: Range) -> Placement:
        """Where the anchors' lines are now. Raises `Mismatch` unless they are intact."""
        showing = self.showing(anchors)
        digests = self.tracker.matching(self.stated, anchors) if self.version else showing
        if not digests:
            placement = Placement(State.UNKNOWN, self.tracker.clamped(anchors.span))
            raise Mismatch(str(anchors), placement, self._why_unknown(anchors, showing))
        # A caller may pass the newest version that it was told of with an anchor from an older
        # one, and by chance the anchor may name a line that it has never seen.
        if self.version and not self.stated_from_elsewhere and set(digests).isdisjoint(showing):
            digests = [*showing, *digests]
        placement = self.tracker.agree(digests, anchors.span)
        if placement.intact:
            return placement
        results = {digest: self.tracker.follow(digest, anchors.span) for digest in digests}
        if not any(result.intact for result in results.values()):
            raise Mismatch(str(anchors), placement, describe_state(placement))
        latest_by_result = {(result.intact, result.span): d for d, result in results.items()}
        choices = list(latest_by_result.values())[-_LISTED_VERSIONS:]
        listed = "; ".join(f"@{version_of(d)} (it {describe_state(results[d])})" for d in choices)
        why = f"was shown for different lines. Pass the version that you took it from: {listed}"
        raise Mismatch(str(anchors), placement, why, [version_of(d) for d in choices])

    def was_shown(self, anchors: Range) -> bool:
        return bool(self.showing(anchors) or self.tracker.matching(self.stated, anchors))

    def _why_unknown(self, anchors: Range, showing: list[str]) -> str:
        if not self.version:
            both = " with both ends at one version" if anchors.first != anchors.last else ""
            return f"was never shown to this session{both}"
        hint = f"; it was shown at @{version_of(showing[-1])}" if showing else ""
        if not self.stated:
            return f"is from @{self.version}, a version of this file that is not remembered{hint}"
        return f"names no line of @{self.version}{hint}"
