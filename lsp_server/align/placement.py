"""What became of some lines."""

from enum import StrEnum
from typing import NamedTuple

from lsp_server.anchors.anchor import Span


class State(StrEnum):
    """What became of some lines. The values are the codes of diagnostics."""

    FRESH = "fresh"
    MOVED = "anchor-moved"
    REFORMATTED = "anchor-reformatted"
    CHANGED = "anchor-changed"
    GONE = "anchor-gone"
    AMBIGUOUS = "anchor-ambiguous"
    UNKNOWN = "anchor-unknown"


class Placement(NamedTuple):
    """A state and a place. Unless it is vouched for, `span` is only a hint, and may be empty."""

    state: State
    span: Span
    candidates: tuple[Span, ...] = ()
    path: str | None = None
    """The name of the file that `span` and `candidates` are in, if the lines left their own."""
    reason: str = ""
    """For lines that left their file: a sentence on why it is uncertain where they went."""

    @property
    def intact(self) -> bool:
        """Whether the lines are unchanged and in the same file, so that an edit may land."""
        return self.path is None and self.state in (State.FRESH, State.MOVED)

    @property
    def vouched(self) -> bool:
        """Whether these are certainly the same lines, in whatever file and format."""
        return self.state in (State.FRESH, State.MOVED, State.REFORMATTED)

    def after(self, earlier: State) -> "Placement":
        """This outcome, for lines that an earlier change had left in the state `earlier`."""
        if earlier is State.REFORMATTED and self.vouched:
            return self._replace(state=earlier)
        if earlier is State.CHANGED and self.span.size:
            return self._replace(state=earlier, candidates=())
        return self

    @classmethod
    def found(cls, then: Span, now: Span) -> "Placement":
        return cls(State.FRESH if then == now else State.MOVED, now)

    @classmethod
    def lost(cls, place: Span) -> "Placement":
        return cls(State.CHANGED if place.size else State.GONE, place)
