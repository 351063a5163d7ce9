"""Resolving every anchor of one document."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation, Extent, likeliest_path
from lsp_server.anchors.occurrences import Occurrence
from lsp_server.anchors.placement import Placement
from lsp_server.anchors.text import Text
from lsp_server.documents.applied import with_applied_marked
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.mentions import Mention, citation_mentions, mentions_in
from lsp_server.documents.pinning import PinResolver
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.documents.targets import Target, Targets
from lsp_server.edits.document import Contents, Kind, kind_of, parse_document
from lsp_server.edits.plan import PlanEdit, Section
from lsp_server.errors import HashlineError
from lsp_server.resolve.tracker import Transition
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# The evidence for anchors that Hashline has just rewritten. The key is the index among a
# document's mentions, followed by its plain links.
Given = Mapping[int, Evidence]


class Problem(NamedTuple):
    """A path or a symbol that cannot be used."""

    extent: Extent
    error: HashlineError


class DocumentAnalysis(NamedTuple):
    document: File
    kind: Kind
    contents: Contents
    mentions: list[Mention]
    """Those with anchors or a symbol, resolved or not."""
    edits: list[ResolvedEdit]
    citations: list[Resolved]
    """Includes plain links, if those were asked for."""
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
    """It reads each cited file and git's HEAD only once, so make a new one for each call."""

    def __init__(
        self, workspace: Workspace, *, links: bool = False, to_write: bool = False
    ) -> None:
        self.workspace = workspace
        self.targets = Targets(workspace, to_write=to_write)
        self.repository = git.Repository(workspace.root)
        self.links = links

    def analyze(
        self, document: File, kind: Kind | None = None, given: Given | None = None
    ) -> DocumentAnalysis:
        """Also stores the document's pins."""
        self.targets.trim()
        kind = kind or kind_of(document.name)
        contents = parse_document(document.text, kind, links=self.links)
        mentions = mentions_in(contents, document.text)
        analysis = DocumentAnalysis(document, kind, contents, mentions, [], [], {}, [])
        for section in contents.plan.sections:
            try:
                analysis.files[section] = self.targets.named(section.path)
            except HashlineError as error:
                analysis.problems.append(Problem(section.extent, error))
        resolved = self._resolve(analysis, given or {}, links=False)
        if self.links:
            rest = {index - len(mentions): each for index, each in (given or {}).items()}
            resolved += self._resolve(analysis, rest, links=True)
        edits = []
        for source, anchors in groupby(resolved, lambda each: each.mention.source):
            if isinstance(source, PlanEdit):
                edits.append(ResolvedEdit(source, list(anchors)))
            else:
                analysis.citations.extend(anchors)
        return analysis._replace(edits=with_applied_marked(edits))

    def _resolve(self, analysis: DocumentAnalysis, given: Given, *, links: bool) -> list[Resolved]:
        """Plain links are pinned separately, so that a check without them keeps their pins."""

        def parse(text: Text) -> list[Occurrence]:
            old = parse_document(text, analysis.kind, links=links)
            found = citation_mentions(old.links, text) if links else mentions_in(old, text)
            return [mention.occurrence for mention in found]

        document, mentions = analysis.document, analysis.mentions
        if links:
            mentions = citation_mentions(analysis.contents.links, document.text)
        located = {n: found for n, m in enumerate(mentions) if (found := self._locate(analysis, m))}
        targets = {index: target for index, (target, _) in located.items()}
        key = f"links:{document.name}" if links else document.name
        pins = PinResolver(self.workspace, self.repository, document, key, parse)
        decided = pins.resolve(mentions, targets, given)
        resolved = []
        for index, (target, whole) in located.items():
            mention, evidence = mentions[index], decided[index]
            source = mention.source
            if isinstance(source, Citation) and source.may_be_column and not evidence.digests:
                continue
            try:
                placement = _placement(target, mention, evidence.digests)
            except HashlineError as error:
                analysis.problems.append(Problem(mention.extent, error))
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
                _ = analysis.files[source.section].symbols  # Raises if the language has no maps.
            return analysis.files[source.section], mention.extent
        except HashlineError as error:
            if not isinstance(source, Citation):
                analysis.problems.append(Problem(mention.extent, error))
            elif problem := _citation_problem(source, error):
                analysis.problems.append(problem)
            return None


def _citation_problem(citation: Citation, error: HashlineError) -> Problem | None:
    """None for text that may be no reference, such as `example.com:80` or `gone.c:2:100`."""
    path, is_missing = likeliest_path(citation.paths), error.code == "file-not-found"
    is_reference = citation.anchors or (is_missing and citation.marker.endswith("#L"))
    if not path or not is_reference or citation.may_be_column:
        return None
    if is_missing:
        why = f"There is no {path} beside this file or in the workspace."
        error = HashlineError(error.code, why)
    return Problem(citation.whole(path), error)


def _placement(target: Target, mention: Mention, digests: tuple[str, ...]) -> Placement:
    placement = target.place(digests, mention.lines)
    if placement.intact or not isinstance(mention.source, Citation) or len(digests) != 1:
        return placement
    # A line may be missing from a version in between, as on another branch, and then be back.
    # That is enough to refuse an edit, but not to warn about a citation.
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
