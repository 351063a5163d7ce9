"""Resolving every anchor of one document."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation, Extent, likeliest_path
from lsp_server.anchors.occurrences import Occurrence
from lsp_server.anchors.placement import Placement
from lsp_server.anchors.text import Text
from lsp_server.documents.applied import with_applied_marked
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.introductions import History
from lsp_server.documents.mentions import Mention, cited, mentions_in
from lsp_server.documents.pinning import PinResolver
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.documents.targets import Target, Targets
from lsp_server.edits.document import Contents, Kind, kind_of, parse_document
from lsp_server.edits.plan import PlanEdit, Section
from lsp_server.errors import HashlineError
from lsp_server.resolve.tracker import Transition
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# For anchors that Hashline has just rewritten, by their index among a document's mentions;
# its plain links are counted after those.
Given = Mapping[int, Evidence]


class Problem(NamedTuple):
    """A place that names no usable file or symbol. `source` is what it makes unusable."""

    extent: Extent
    error: HashlineError
    source: Section | PlanEdit | Citation


class DocumentAnalysis(NamedTuple):
    document: File
    kind: Kind
    contents: Contents
    mentions: list[Mention]
    """Those with anchors or a symbol, resolved or not."""
    edits: list[ResolvedEdit]
    citations: list[Resolved]
    """With plain links, where those were asked for."""
    files: dict[Section, Target]
    problems: list[Problem]

    @property
    def anchors(self) -> list[Resolved]:
        return [anchor for edit in self.edits for anchor in edit.anchors] + self.citations

    @property
    def pending_anchors(self) -> list[Resolved]:
        """Without those of edits that were applied."""
        edits = (edit for edit in self.edits if not edit.applied)
        return [anchor for edit in edits for anchor in edit.anchors] + self.citations

    def anchor_at(self, line: int, column: int) -> Resolved | None:
        return next((each for each in self.anchors if each.whole.holds(line, column)), None)

    def edit_at(self, line: int) -> ResolvedEdit | None:
        return next((each for each in self.edits if line in range(*each.source.lines)), None)


class DocumentAnalyzer:
    """Valid for one moment: it reads each cited file, and git's HEAD, once."""

    def __init__(
        self, workspace: Workspace, *, links: bool = False, to_write: bool = False
    ) -> None:
        self.workspace = workspace
        self.targets = Targets(workspace, to_write=to_write)
        self.history = History(workspace)
        self.links = links

    def analyze(
        self, document: File, kind: Kind | None = None, given: Given | None = None
    ) -> DocumentAnalysis:
        """Pins what it finds."""
        self.targets.trim()
        kind = kind or kind_of(document.name)
        contents = parse_document(document.text, kind, links=self.links)
        mentions = mentions_in(contents, document.text)
        analysis = DocumentAnalysis(document, kind, contents, mentions, [], [], {}, [])
        for section in contents.plan.sections:
            try:
                analysis.files[section] = self.targets.named(section.path)
            except HashlineError as error:
                analysis.problems.append(Problem(section.extent, error, section))

        def anchored(text: Text) -> list[Mention]:
            return mentions_in(parse_document(text, kind), text)

        def linked(text: Text) -> list[Mention]:
            return cited(parse_document(text, kind, links=True).links, text)

        resolved = self._resolve(analysis, mentions, document.name, anchored, given or {})
        if self.links:
            links = cited(contents.links, document.text)
            rest = {index - len(mentions): each for index, each in (given or {}).items()}
            resolved += self._resolve(analysis, links, f"links:{document.name}", linked, rest)
        edits = []
        for source, anchors in groupby(resolved, lambda each: each.mention.source):
            if isinstance(source, PlanEdit):
                edits.append(ResolvedEdit(source, list(anchors)))
            else:
                analysis.citations.extend(anchors)
        return analysis._replace(edits=with_applied_marked(edits))

    def _resolve(
        self,
        analysis: DocumentAnalysis,
        mentions: Sequence[Mention],
        board: str,
        read: Callable[[Text], list[Mention]],
        given: Given,
    ) -> list[Resolved]:
        def occurrences(text: Text) -> list[Occurrence]:
            return [mention.occurrence for mention in read(text)]

        located = {n: found for n, m in enumerate(mentions) if (found := self._locate(analysis, m))}
        targets = {index: target for index, (target, _) in located.items()}
        pin_resolver = PinResolver(self.workspace, analysis.document, board)
        settled = pin_resolver.settle(mentions, targets, self.history, occurrences, given)
        resolved = []
        for index, (target, whole) in located.items():
            mention, evidence = mentions[index], settled[index]
            source = mention.source
            if isinstance(source, Citation) and source.may_be_column and not evidence.digests:
                continue
            try:
                placement = _placement(target, mention, evidence.digests)
            except HashlineError as error:
                analysis.problems.append(Problem(mention.extent, error, source))
            else:
                resolved.append(Resolved(mention, whole, target, *evidence, placement))
        return resolved

    def _locate(self, analysis: DocumentAnalysis, mention: Mention) -> tuple[Target, Extent] | None:
        """The mention's file, and its extent with the path and the version."""
        source = mention.source
        try:
            if isinstance(source, Citation):
                target, path = self.targets.cited(source, analysis.document)
                return target, source.whole(path)
            if source.section not in analysis.files:
                return None
            if isinstance(mention.lines, str):
                _ = analysis.files[source.section].symbols  # Raises where there are no maps.
            return analysis.files[source.section], mention.extent
        except HashlineError as error:
            if not isinstance(source, Citation):
                analysis.problems.append(Problem(mention.extent, error, source))
            elif path_named := _surely_a_path(source, error):
                analysis.problems.append(_missing(source, path_named, error))
            return None


def _surely_a_path(citation: Citation, error: HashlineError) -> str | None:
    """Text such as `example.com:80` and `lib/gone.c:2:100` is no finding."""
    if citation.may_be_column or not (citation.anchors or citation.marker.endswith("#L")):
        return None
    if not citation.anchors and error.code != "file-not-found":
        return None
    return likeliest_path(citation.paths)


def _missing(citation: Citation, path: str, error: HashlineError) -> Problem:
    if error.code == "file-not-found":
        where = "beside this file or in the workspace"
        error = HashlineError(error.code, f"There is no {path} {where}.")
    return Problem(citation.whole(path), error, citation)


def _placement(target: Target, mention: Mention, digests: tuple[str, ...]) -> Placement:
    placement = target.place(digests, mention.lines)
    if placement.intact or not isinstance(mention.source, Citation) or len(digests) != 1:
        return placement
    # A detour through another branch can lose a line that both ends have. That is reason to
    # refuse an edit, but not to warn of a citation.
    span, transitions = mention.source.span, target.transitions(digests[0])
    if len(transitions) > 1 and not _is_lost_to_a_write(target, transitions, span):
        direct = target.follow_directly(digests[0], span)
        return direct if direct.intact else placement
    return placement


def _is_lost_to_a_write(target: Target, transitions: Sequence[Transition], span: Span) -> bool:
    for transition in transitions:
        placement = target.cross(transition, span)
        if not placement.intact:
            return transition.write is not None
        span = placement.span
    return False
