"""Working out the paths, anchors and versions that make a document name the chosen lines."""

import os
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Range, Span, merged
from lsp_server.anchors.citation import OWN_DOCUMENT, Citation, Extent
from lsp_server.anchors.runs import carried
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer, Given
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.documents.rewriting import Rewriter
from lsp_server.documents.targets import Target
from lsp_server.edits.document import Kind
from lsp_server.edits.operations import FileVerb
from lsp_server.edits.plan import Section, file_line
from lsp_server.edits.splices import Spliced, apply_splices
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, is_within

# The new lines of each anchor that is to be rewritten, by its extent. They are in `Resolved.file`.
Places = Mapping[Extent, Span]
# The new real path of each file or folder that is about to be renamed, by its old one.
Renames = Mapping[str, str]
_REPAIR_SESSION = "repair"


class Repair(NamedTuple):
    spliced: Spliced
    given: Given
    anchors: int
    views: Sequence[tuple[File, list[Span]]] = ()
    """Of ranges that were seen only in part. A new version must not vouch for the rest."""

    def record(self, analyzer: DocumentAnalyzer, document: File, kind: Kind | None = None) -> None:
        """Pin the document's anchors to the chosen lines, once it has been rewritten."""
        self.record_views(analyzer.workspace)
        analyzer.analyze(document._replace(text=self.spliced.text), kind, self.given)

    def record_views(self, workspace: Workspace) -> None:
        for file, spans in self.views:
            Session(workspace, _REPAIR_SESSION).record_view(file, spans)


def renamed(path: str, renames: Renames) -> str:
    for old, new in renames.items():
        if is_within(path, old):
            return new + path[len(old) :]
    return path


class Repairer:
    """Works out one document's repair. With `accepts`, a person's choice verifies the places."""

    def __init__(
        self,
        analysis: DocumentAnalysis,
        places: Places,
        *,
        accepts: bool = False,
        renames: Renames | None = None,
    ) -> None:
        self._analysis = analysis
        self._places = places
        self._accepted = places if accepts else {}
        self._renames = renames or {}
        self._folder = os.path.dirname(renamed(analysis.document.path, self._renames))
        self._rewriter = Rewriter(analysis.document, self._folder)
        self._given: dict[Extent, Evidence] = {}
        self._views: list[tuple[File, list[Span]]] = []
        self._count = 0

    def repair(self) -> Repair | None:
        analysis = self._analysis
        for _, listed in groupby(analysis.citations, _path_end):
            self._repair_citations(list(listed))
        by_line = {edit.source.lines: edit for edit in analysis.edits}
        for section, sources in groupby(analysis.contents.plan.edits, lambda each: each.section):
            self._repair_section(section, [(s.lines, by_line.get(s.lines)) for s in sources])
        for each in analysis.file_edits:
            if not each.applied and each.source.edit.verb is not FileVerb.CREATE:
                self._repair_path(each.source.section, each.path, each.anchor)
        if not (splices := list(self._rewriter.splices())) and not self._accepted:
            return None
        given = {start: self._given[old] for old, start in self._rewriter.new_starts(self._given)}
        spliced = apply_splices(analysis.document.text, splices)
        return Repair(spliced, given, self._count, self._views)

    def _repair_citations(self, listed: Sequence[Resolved]) -> None:
        """Repair one citation, or the items of a list such as `a.py:4,11`, which share a path."""
        first, source = listed[0], listed[0].mention.source
        assert isinstance(source, Citation)
        chosen = [each for each in listed if each.mention.extent in self._places]
        paths = {self._new_path(each) for each in chosen}
        is_elsewhere = paths != {first.target.file.path}
        leaves_folder = first.base == os.path.dirname(self._analysis.document.path) != self._folder
        if len(chosen) == len(listed) and len(paths) == 1:
            own = {renamed(self._analysis.document.path, self._renames)}
            needs_no_path = source.paths == OWN_DOCUMENT and paths == own
            if (is_elsewhere or leaves_folder) and not needs_no_path:
                self._rewriter.set_path(first, source, *paths)
        else:
            chosen = [each for each in chosen if self._new_path(each) == each.target.file.path]
        for each in chosen:
            self._rewrite(each)

    def _repair_section(
        self, section: Section, edits: Sequence[tuple[Span, ResolvedEdit | None]]
    ) -> None:
        """Repair the edits under a `file` line, which is split for two versions or files."""
        resolved = [edit for _, edit in edits if edit]
        touched = any(a.mention.extent in self._places for e in resolved for a in e.own_anchors)
        in_force = original = (section.path, section.version)
        for number, (lines, edit) in enumerate(edits):
            wanted = original
            if edit and not edit.applied:
                wanted = self._repair_anchors(section, edit.own_anchors) if touched else original
                self._repair_destination(edit)
            if wanted != in_force and number:
                self._rewriter.insert_above(lines.start, file_line(*wanted))
            elif wanted != in_force:
                self._rewriter.set_section(section, *wanted)
            in_force = wanted

    def _repair_destination(self, edit: ResolvedEdit) -> None:
        """Repair the other file of a move or a copy, and the anchor in it."""
        section, others = edit.source.destination, edit.anchors[len(edit.own_anchors) :]
        if section and others and others[0].mention.extent in self._places:
            self._rewriter.set_section(section, *self._repair_anchors(section, others))
        elif section and edit.to and not others:
            self._repair_path(section, edit.to.file.path, None)

    def _repair_path(self, section: Section, real: str, whole: Resolved | None) -> None:
        """Repair a path with no anchors under it. `whole` is the text of a file to remove."""
        path, version = section.path, section.version
        if (new := renamed(real, self._renames)) != real:
            path = self._plan_path(new)
            self._count += 1
        if whole and whole.mention.extent in self._accepted:
            version = whole.file.text.version
            self._count += 1
        self._rewriter.set_section(section, path, version)

    def _plan_path(self, real: str) -> str:
        return os.path.relpath(real, self._analysis.base).replace(os.sep, "/")

    def _repair_anchors(
        self, section: Section, anchors: Sequence[Resolved]
    ) -> tuple[str, str | None]:
        """Rewrites the anchors of one edit, and gives the path and version that they then need."""
        first = anchors[0]
        paths = {self._new_path(each) for each in anchors}
        leaves = paths != {first.target.file.path}
        states = bool(section.version) or any(a.mention.extent in self._accepted for a in anchors)
        if (leaves or states) and len(paths) == 1 and all(map(self._can_restate, anchors)):
            for each in anchors:
                self._rewrite(each)
            path = self._plan_path(self._new_path(first))
            # A rename leaves no pin behind, so only a version can keep the anchor verified.
            states |= bool(self._renames) and all(each.verified for each in anchors)
            return path if leaves else section.path, first.file.text.version if states else None
        for each in anchors:
            if each.mention.extent in self._places and not (section.version or leaves):
                self._rewrite(each)
        return section.path, section.version

    def _can_restate(self, anchor: Resolved) -> bool:
        """Whether it can be put under its file's current version and mean the same lines."""
        if self._analysis.contents.plan.errors:  # An unparsed edit would get that version too.
            return False
        extent, name = anchor.mention.extent, anchor.mention.lines
        if not (anchor.placement.intact or extent in self._places):
            return False
        if not isinstance(name, str):
            return True
        span = self._places.get(extent, anchor.placement.span)
        target = (
            Target(anchor.target.workspace, anchor.file) if anchor.placement.path else anchor.target
        )
        return target.span_in(anchor.file.text.digest, name) == span

    def _rewrite(self, anchor: Resolved) -> None:
        mention, text = anchor.mention, anchor.file.text
        source, extent = mention.source, mention.extent
        span, accepted = self._places.get(extent, anchor.placement.span), extent in self._accepted
        if anchor.placement.state is not State.FRESH or extent in self._places or self._renames:
            self._count += 1
        self._given[extent] = Evidence((text.digest,), anchor.verified or accepted)
        if isinstance(mention.lines, str):
            return
        if mention.section and not accepted and (parts := _parts_seen(anchor)):
            path = self._new_path(anchor)
            name = self._analysis.workspace.name_of(path)
            self._views.append((anchor.file._replace(path=path, name=name), parts))
        if isinstance(source, Citation) and source.span.size == 1:  # It may have become several.
            span = Span(span.start, span.start + 1)
        if isinstance(source, Citation) and not source.anchors:
            self._rewriter.renumber(source, span)
            return
        spelled = str(Range.at(text.lines, span))
        # If the anchors are spelled as before, only a version shows that they mean new text.
        looks_unchanged = spelled == mention.label and (accepted or not anchor.placement.path)
        if isinstance(source, Citation) and (
            source.version or (looks_unchanged and not self._renames)
        ):
            extent, spelled = extent._replace(stop=source.stop), f"{spelled}@{text.version}"
        self._rewriter.replace(extent, spelled)

    def _new_path(self, anchor: Resolved) -> str:
        return renamed(anchor.file.path, self._renames)


def _parts_seen(anchor: Resolved) -> list[Span]:
    """The current places of a range's lines that were shown, if that was not all of them."""
    target, lines, now = anchor.target, anchor.mention.lines, anchor.placement.span
    if not isinstance(lines, Range) or now.size <= 2:
        return []
    digests = set(anchor.digests).intersection(target.shown_at(lines))
    shown = merged([span for digest in digests for span in target.seen.shown_of(digest)])
    parts = carried(shown, [(lines.span.start, now.start, now.size)])
    return [] if parts == [now] else parts


def _path_end(anchor: Resolved) -> tuple[int, int]:
    source = anchor.mention.source
    assert isinstance(source, Citation)
    return source.extent.line, source.path_stop
