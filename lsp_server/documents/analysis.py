"""Resolving every anchor of one document."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation, likeliest_path
from lsp_server.anchors.occurrences import Occurrence
from lsp_server.anchors.text import Text
from lsp_server.documents.applied import with_applied_marked
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.mentions import Mention, citation_mentions, mentions_in
from lsp_server.documents.paths import CitedFile, PathResolver
from lsp_server.documents.pinning import PinResolver
from lsp_server.documents.plan_files import PlanFiles
from lsp_server.documents.resolved import AnyEdit, Problem, Resolved, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target, Targets
from lsp_server.edits.document import Contents, Kind, kind_of, parse_document
from lsp_server.edits.plan import PlanEdit, Section
from lsp_server.errors import HashlineError
from lsp_server.resolve.kept import KeptVersions
from lsp_server.resolve.tracker import Transition
from lsp_server.store import pins
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# The evidence for anchors that Hashline has just rewritten, by their line and column.
Given = Mapping[tuple[int, int], Evidence]


class DocumentAnalysis(NamedTuple):
    workspace: Workspace
    document: File
    kind: Kind
    contents: Contents
    mentions: list[Mention]
    """All but plain links, resolved or not."""
    base: str
    """The folder that the plan's paths are relative to."""
    files: dict[Section, Target]
    problems: list[Problem]
    skipped: list[Citation]
    """Plain links whose path fits no file, or several."""
    edits: Sequence[ResolvedEdit] = ()
    file_edits: Sequence[ResolvedFileEdit] = ()
    citations: Sequence[Resolved] = ()
    """Includes plain links, if those were asked for."""

    @property
    def all_edits(self) -> list[AnyEdit]:
        return [*self.file_edits, *self.edits]

    @property
    def anchors(self) -> list[Resolved]:
        return [*(anchor for edit in self.all_edits for anchor in edit.anchors), *self.citations]

    @property
    def pending_anchors(self) -> list[Resolved]:
        """The anchors, without those of edits that were applied."""
        edits = (edit for edit in self.all_edits if not edit.applied)
        return [*(anchor for edit in edits for anchor in edit.anchors), *self.citations]

    def anchor_at(self, line: int, column: int) -> Resolved | None:
        return next((each for each in self.anchors if each.whole.holds(line, column)), None)

    def edit_at(self, line: int) -> ResolvedEdit | None:
        return next((each for each in self.edits if line in range(*each.source.lines)), None)


class DocumentAnalyzer:
    """Resolves documents' anchors. It reads each file and HEAD once, so make one for each call."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        links: bool = False,
        to_write: bool = False,
        neighbours: Sequence[Workspace] = (),
        kept: KeptVersions | None = None,
    ) -> None:
        """Citations, but not plans, may also point into the workspaces in `neighbours`."""
        self.workspace = workspace
        self.targets = Targets(workspace, to_write=to_write, kept=kept)
        self.repository = self.targets.repository
        self.neighbours = list(map(Targets, neighbours))
        self._paths = PathResolver(self.targets, self.neighbours)
        self.links = links

    def analyze(
        self, document: File, kind: Kind | None = None, given: Given | None = None
    ) -> DocumentAnalysis:
        """What became of each anchor and edit of a document. Its pins are stored on the way."""
        self.targets.trim()
        kind = kind or kind_of(document.name)
        contents = parse_document(document.text, kind, links=self.links)
        mentions = mentions_in(contents, document.text)
        files = self.plan_files(document, contents)
        analysis = DocumentAnalysis(
            self.workspace,
            document,
            kind,
            contents,
            mentions,
            files.base,
            files.files,
            files.problems,
            [],
        )
        resolved = self._resolve(analysis, given or {}, links=False)
        if self.links:
            resolved += self._resolve(analysis, given or {}, links=True)
        edits = []
        for source, group in groupby(resolved, lambda each: each.mention.source):
            if isinstance(source, PlanEdit) and len(anchors := list(group)) == len(source.extents):
                to = files.files.get(source.destination) if source.destination else None
                edits += [ResolvedEdit(source, anchors, to)] if to or not source.destination else []
        file_edits = files.file_edits(resolved)
        edits, file_edits = with_applied_marked(edits, file_edits, files.renamed(file_edits))
        return analysis._replace(
            edits=files.check(edits, file_edits),
            file_edits=file_edits,
            citations=[each for each in resolved if not each.mention.section],
        )

    def plan_files(self, document: File, contents: Contents) -> PlanFiles:
        folders = self._paths.folders_above(document) if contents.plan.sections else []
        stored = pins.load(self.workspace.store, document.name) if folders else []
        pinned = {pin.target for pin in stored if pin.signature and pin.digests}
        return PlanFiles(self.targets, contents.plan, folders, pinned)

    def _resolve(self, analysis: DocumentAnalysis, given: Given, *, links: bool) -> list[Resolved]:
        """The resolved anchors, or else the plain links, which are pinned apart from those."""

        def parse(text: Text) -> list[Occurrence]:
            old = parse_document(text, analysis.kind, links=links)
            found = citation_mentions(old.links, text) if links else mentions_in(old, text)
            return [mention.occurrence for mention in found]

        document, mentions = analysis.document, analysis.mentions
        if links:
            mentions = citation_mentions(analysis.contents.links, document.text)
        located = {n: found for n, m in enumerate(mentions) if (found := self._locate(analysis, m))}
        targets = {index: found.target for index, found in located.items()}
        key = f"links:{document.name}" if links else document.name
        resolver = PinResolver(self.workspace, self.repository, document, key, parse)
        starts = {index: mention.extent[:2] for index, mention in enumerate(mentions)}
        rewritten = {index: given[start] for index, start in starts.items() if start in given}
        decided = resolver.resolve(mentions, targets, rewritten)
        resolved = []
        for index, found in located.items():
            if anchor := self._placed(analysis, mentions[index], found, decided[index]):
                resolved.append(anchor)
        return resolved

    def _locate(self, analysis: DocumentAnalysis, mention: Mention) -> CitedFile | None:
        source = mention.source
        try:
            if isinstance(source, Citation):
                return self._paths.cited(source, analysis.document)
            if not mention.section or not (target := analysis.files.get(mention.section)):
                return None
            if isinstance(mention.lines, str):
                _ = target.symbols  # Raises if the language has no maps.
            return CitedFile(target, mention.section.path, analysis.base)
        except HashlineError as error:
            if isinstance(source, Citation):
                _report_citation(analysis, source, error)
            else:
                analysis.problems.append(Problem(mention.extent, error.detached()))
            return None

    def _placed(
        self, analysis: DocumentAnalysis, mention: Mention, found: CitedFile, evidence: Evidence
    ) -> Resolved | None:
        source, target = mention.source, found.target
        whole = source.whole(found.written) if isinstance(source, Citation) else mention.extent
        may_be_column = isinstance(source, Citation) and source.may_be_column
        has_failed = evidence.git_error and not isinstance(evidence.git_error, git.HistoryLimit)
        if may_be_column and not (evidence.digests or has_failed):
            return None
        try:
            placement = _placement(target, mention, evidence.digests)
            file = target.file_of(placement)
        except HashlineError as error:
            analysis.problems.append(Problem(mention.extent, error.detached()))
            return None
        anchor = Resolved(mention, whole, target, *evidence, placement, file, found.base)
        if isinstance(source, Citation) and anchor.has_no_file:
            analysis.problems.append(Problem(whole, target.not_found()))
            return None
        return anchor


def _report_citation(analysis: DocumentAnalysis, citation: Citation, error: HashlineError) -> None:
    """Report a citation's error, unless it may be no reference, as `example.com:80` is none."""
    if not (path := likeliest_path(citation.paths)):
        return
    is_missing = error.code == "file-not-found"
    is_reference = citation.anchors or (is_missing and "#L" in citation.marker)
    if is_missing:
        why = f"There is no {path} beside this file or in the workspace."
        error = HashlineError(error.code, why)
    if isinstance(error, git.GitError) or (is_reference and not citation.may_be_column):
        analysis.problems.append(Problem(citation.whole(path), error.detached()))
    elif not citation.anchors:
        analysis.skipped.append(citation)


def _placement(target: Target, mention: Mention, digests: tuple[str, ...]) -> Placement:
    placement = target.place(digests, mention.lines)
    if placement.vouched or not isinstance(mention.source, Citation) or len(digests) != 1:
        return placement
    # A line may be missing from a version in between, as on another branch, and then be back.
    # That is enough to refuse an edit, but not to warn about a citation.
    [digest], span = digests, mention.source.span
    if len(target.transitions(digest)) > 1 and not _is_lost_to_a_write(target, digest, span):
        direct = target.follow_directly(digest, span)
        return direct if direct.intact else placement
    return placement


def _is_lost_to_a_write(target: Target, digest: str, span: Span) -> bool:
    """Whether Hashline overwrote the lines, and no later write, such as a rejection, restored them.

    Without this knowledge, a twin of the lines could pass for them.
    """
    if not (first := target.first_change(digest, span)) or not first.write:
        return False
    transitions = target.transitions(digest)
    later = transitions[transitions.index(first) + 1 :]
    return not any(_restores(target, each, digest, span) for each in later if each.write)


def _restores(target: Target, write: Transition, digest: str, span: Span) -> bool:
    """Whether a write put back lines `span` of the version `digest`."""
    after = target.cross(Transition(digest, write.after), span)
    return after.intact and not target.cross(Transition(digest, write.before), span).intact
