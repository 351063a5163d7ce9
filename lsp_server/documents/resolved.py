"""What became of a document's anchors and edits."""

from typing import NamedTuple

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation, Extent
from lsp_server.anchors.text import Lines, Text
from lsp_server.documents.mentions import ANY_VERSION, Mention, applied_key, signature_of
from lsp_server.documents.targets import Target
from lsp_server.edits.operations import SymbolEdit
from lsp_server.edits.plan import PlanEdit, PlanFileEdit
from lsp_server.edits.splices import Splice
from lsp_server.errors import HashlineError
from lsp_server.workspace.files import File
from lsp_server.workspace.git import GitError


class Problem(NamedTuple):
    """A path or a symbol that cannot be used."""

    extent: Extent
    error: HashlineError


class Resolved(NamedTuple):
    mention: Mention
    whole: Extent
    """Where it is written, including a citation's path and version."""
    target: Target
    digests: tuple[str, ...]
    verified: bool
    git_error: GitError | None
    placement: Placement
    file: File
    """The file that `placement` is in. That is the target's, unless the lines have left it."""
    base: str | None = None
    """Of a citation: see `CitedFile.base`."""
    doubt: str = ""
    """Why it is not verified, if that is not the usual reason. Its subject is the anchor."""

    @property
    def is_outdated(self) -> bool:
        """Whether it can be rewritten to name the same lines in their new place or format.

        A plan's body was written for the old format, so its anchor does not follow that.
        """
        is_citation = isinstance(self.mention.source, Citation)
        follows = [State.MOVED, State.REFORMATTED] if is_citation else [State.MOVED]
        return self.placement.state in follows and not self.git_error

    @property
    def has_lost_version(self) -> bool:
        """Whether its lines stand, but its file changed before the stated version was committed."""
        version = self.mention.version
        if not version or self.placement.state is not State.FRESH or self.file.unsaved:
            return False
        return version != self.file.text.version and self.target.is_missing_from_git(version)

    @property
    def has_no_file(self) -> bool:
        """Whether its file is gone, and nothing can be said of where its lines went."""
        return self.target.is_missing and not (self.placement.path or self.placement.reason)

    @property
    def is_placed(self) -> bool:
        """Whether its lines still exist, changed or not."""
        return self.placement.vouched or self.placement.state is State.CHANGED

    @property
    def seen(self) -> tuple[Text, Span] | None:
        """The version that its author saw, and its lines there, if that is known."""
        for digest in reversed(self.digests):
            text = self.target.text_at(digest)
            if text and (span := self.target.span_in(digest, self.mention.lines)):
                return text, span
        return None

    @property
    def then(self) -> Lines:
        """The lines as their author saw them."""
        return seen[1].of(seen[0].lines) if (seen := self.seen) else ()

    @property
    def span(self) -> Span:
        """Its current lines. If they are gone, the line that stands in their place."""
        last = len(self.file.text.lines) - 1
        start, stop = self.placement.span
        return Span(min(start, last), min(max(stop, start + 1), last + 1))


class ResolvedEdit(NamedTuple):
    source: PlanEdit
    anchors: list[Resolved]
    to: Target | None = None
    """The other file of a move or a copy."""
    applied: bool = False

    @property
    def target(self) -> Target:
        return self.anchors[0].target

    @property
    def own_anchors(self) -> list[Resolved]:
        """The anchors under the section's `file` line, and so not the one in another file."""
        return self.anchors[:1] if self.source.destination else self.anchors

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
        """A key that edits in the same words share, whichever version each was written for."""
        return applied_key(ANY_VERSION, self.anchors[0].mention.signature)

    def splices(self) -> list[Splice]:
        """The splices of an intact edit. The last is for the file `to`, if there is one."""
        edit, spans = self.source.edit, [each.placement.span for each in self.anchors]
        if isinstance(edit, SymbolEdit):
            return [self.target.symbols.splice(edit, spans[0], self.label)]
        if self.to and not edit.destination:
            spans.append(Span(0, len(self.to.current_text.lines)))
        return edit.splices(spans, self.target.current_text, self.label)


class ResolvedFileEdit(NamedTuple):
    """A `create`, `remove` or `rename`."""

    source: PlanFileEdit
    path: str
    """Absolute. Its last part is as the plan spells it."""
    new_path: str = ""
    target: Target | None = None
    """For a rename only once the file is gone, since it need not be text."""
    anchor: Resolved | None = None
    """For a removal: which version of the file its author saw."""
    applied: bool = False

    @property
    def anchors(self) -> list[Resolved]:
        return [self.anchor] if self.anchor else []

    @property
    def label(self) -> str:
        return f"The `{self.source.edit.verb}` at line {self.source.lines.start + 1}"

    @property
    def verified(self) -> bool:
        return all(each.verified for each in self.anchors)

    @property
    def keys(self) -> list[str]:
        return [applied_key(ANY_VERSION, signature_of(self.source))]


AnyEdit = ResolvedEdit | ResolvedFileEdit
