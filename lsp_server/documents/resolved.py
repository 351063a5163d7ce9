"""What became of a document's anchors and edits."""

from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.text import Lines
from lsp_server.documents.mentions import ANY_VERSION, Mention, applied_key
from lsp_server.documents.targets import Target
from lsp_server.edits.operations import SymbolEdit
from lsp_server.edits.plan import PlanEdit
from lsp_server.edits.splices import Splice


class Resolved(NamedTuple):
    mention: Mention
    whole: Extent
    """Where it is written, including a citation's path and version."""
    target: Target
    digests: tuple[str, ...]
    verified: bool
    provisional: bool
    placement: Placement

    @property
    def is_placed(self) -> bool:
        """Whether its lines still exist, changed or not."""
        return self.placement.intact or self.placement.state is State.CHANGED

    @property
    def then(self) -> Lines:
        """The lines as their author saw them, where that version is known."""
        for digest in reversed(self.digests):
            text = self.target.text_at(digest)
            if text and (span := self.target.span_in(digest, self.mention.lines)):
                return span.of(text.lines)
        return ()

    @property
    def span(self) -> Span:
        """Its current lines. If they are gone, the line that stands in their place."""
        last = len(self.target.current_text.lines) - 1
        start, stop = self.placement.span
        return Span(min(start, last), min(max(stop, start + 1), last + 1))


class ResolvedEdit(NamedTuple):
    source: PlanEdit
    anchors: list[Resolved]
    applied: bool = False

    @property
    def target(self) -> Target:
        return self.anchors[0].target

    @property
    def label(self) -> str:
        return f"The edit at line {self.source.lines.start + 1}"

    @property
    def intact(self) -> bool:
        return all(each.placement.intact for each in self.anchors)

    @property
    def verified(self) -> bool:
        return all(each.verified for each in self.anchors)

    @property
    def keys(self) -> list[str]:
        """What a write records to say that it applied this edit."""
        signature = self.anchors[0].mention.signature
        return sorted({applied_key(d, signature) for each in self.anchors for d in each.digests})

    @property
    def wording_key(self) -> str:
        """Shared by edits in the same words, whichever version each was written for."""
        return applied_key(ANY_VERSION, self.anchors[0].mention.signature)

    def splices(self) -> list[Splice]:
        """Only for an intact edit."""
        edit, spans = self.source.edit, [each.placement.span for each in self.anchors]
        if isinstance(edit, SymbolEdit):
            return [self.target.symbols.splice(edit, spans[0], self.label)]
        return edit.splices(spans, self.target.current_text, self.label)
