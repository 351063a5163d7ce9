"""Whether a step's pieces still stand in some text."""

from collections.abc import Sequence
from enum import Enum

from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk
from lsp_server.history import weaving
from lsp_server.history.layers import Layers
from lsp_server.history.outside import catch_up
from lsp_server.history.weave import Delta, Weave
from lsp_server.store.steps import Piece


class Presence(Enum):
    STANDS = "stands"
    """It is there, perhaps moved, reformatted, or under later logged deltas."""
    ABSENT = "absent"
    """The place is as it was before."""
    TOUCHED = "touched"
    """The place is neither as it was, nor as the piece left it."""


class Probe:
    """A weave, laid over another text of its file, such as the one in a commit."""

    def __init__(self, weave: Weave, text: Text | None) -> None:
        self.weave = weave.copy()
        catch_up(
            self.weave, text, max((d.decided_at for d in weave.deltas.values()), default=0) + 1
        )
        self.layers = Layers(self.weave)

    def presence(self, number: int) -> Presence:
        if number in self.weave.off:
            return Presence.ABSENT
        above, deltas = self.layers.with_those_above([number]), self.weave.deltas
        is_touched = any(n < 0 and not deltas[n].is_format for n in above)
        return Presence.TOUCHED if is_touched else Presence.STANDS


def presence_in(text: Text | None, old: Text, new: Text, hunks: Sequence[Hunk]) -> list[Presence]:
    """For each of the hunks that made `new` of `old`, in order, whether `text` has it."""
    weave = Weave.of("", old)
    weaving.add(weave, new, [(Piece(*hunk), Delta(n)) for n, hunk in enumerate(hunks, 1)])
    weave.form = weave.form.with_text(new)
    probe = Probe(weave, text)
    return [probe.presence(number) for number in range(1, len(hunks) + 1)]
