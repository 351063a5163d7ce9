"""Rewriting a document's anchors so that they name the current lines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Citation, Extent
from lsp_server.anchors.placement import State
from lsp_server.documents.analysis import DocumentAnalysis, Given
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.mentions import Mention
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.edits.plan import Section, file_line
from lsp_server.edits.splices import Splice, Spliced, apply_splices

# The new lines for each anchor that is to be rewritten, by its extent.
_Places = Mapping[Extent, Span]


class Repair(NamedTuple):
    spliced: Spliced
    given: Given
    """Pass this when analysing the new text, to pin the rewritten anchors."""
    anchors: int


def moved_anchors(analysis: DocumentAnalysis) -> list[Resolved]:
    """An edit that was applied keeps its anchors, which are how it is recognised."""
    moved = (each for each in analysis.pending_anchors if each.placement.state is State.MOVED)
    return [each for each in moved if not each.provisional]


def update_moved(analysis: DocumentAnalysis, line: int | None = None) -> Repair | None:
    """Renumber the moved anchors, or those on one line of the document."""
    chosen = [each for each in moved_anchors(analysis) if line in (None, each.whole.line)]
    return _repair(analysis, {each.mention.extent: each.placement.span for each in chosen}, None)


def choices(anchor: Resolved) -> list[Span]:
    """The lines that a person may accept as an anchor's new meaning."""
    placement, lines = anchor.placement, anchor.mention.lines
    if isinstance(lines, Span):
        return [span for span in placement.candidates if span != lines]
    if placement.state is State.UNKNOWN:
        in_place = anchor.target.span_in(anchor.target.current_text.digest, lines)
        return [in_place] if in_place else []
    if placement.intact:
        return [] if anchor.verified else [placement.span]
    changed = placement.state is State.CHANGED and placement.span.size
    return list(dict.fromkeys([*([placement.span] if changed else []), *placement.candidates]))


def accept(analysis: DocumentAnalysis, anchor: Resolved, span: Span) -> Repair | None:
    return _repair(analysis, {anchor.mention.extent: span}, anchor)


def _repair(
    analysis: DocumentAnalysis, places: _Places, accepted: Resolved | None
) -> Repair | None:
    rewriter = _Rewriter(analysis, accepted)
    for citation in analysis.citations:
        if citation.mention.extent in places:
            rewriter.rewrite(citation, places[citation.mention.extent])
    for section, edits in groupby(analysis.edits, lambda edit: edit.source.section):
        rewriter.rewrite_section(section, list(edits), places)
    splices = list(rewriter.splices())
    if not splices:
        return None
    return Repair(apply_splices(analysis.document.text, splices), rewriter.given, rewriter.count)


class _Rewriter:
    def __init__(self, analysis: DocumentAnalysis, accepted: Resolved | None) -> None:
        self.given: dict[int, Evidence] = {}
        self.count = 0
        self._analysis = analysis
        self._accepted = accepted
        named: list[Mention | Citation] = [*analysis.mentions, *analysis.contents.links]
        self._indexes = {each.extent: n for n, each in enumerate(named)}
        self._written = {
            section: list(edits)
            for section, edits in groupby(analysis.contents.plan.edits, lambda edit: edit.section)
        }
        self._replaced: dict[int, list[tuple[Extent, str]]] = defaultdict(list)
        self._inserted: dict[int, str] = {}

    def rewrite(self, anchor: Resolved, span: Span) -> None:
        mention, current = anchor.mention, anchor.target.current_text
        source, extent = mention.source, mention.extent
        self.count += anchor.placement.state is not State.FRESH or anchor is self._accepted
        if isinstance(mention.lines, str):
            return
        spelled = str(Range.at(current.lines, span))
        if isinstance(source, Citation) and not source.anchors:
            spelled = f"{span.start + 1}" + (f"{source.joiner}{span.stop}" if source.joiner else "")
        # If the anchors are spelled as before, only a version shows that they mean new text.
        elif isinstance(source, Citation) and (source.version or spelled == mention.label):
            extent, spelled = extent._replace(stop=source.stop), f"{spelled}@{current.version}"
        self._replaced[extent.line].append((extent, spelled))
        verified = anchor.verified or anchor is self._accepted
        self.given[self._indexes[mention.extent]] = Evidence((current.digest,), verified)

    def rewrite_section(self, section: Section, edits: list[ResolvedEdit], places: _Places) -> None:
        """Anchors of two versions cannot share a `file` line, so a section may be split."""
        if not any(each.mention.extent in places for edit in edits for each in edit.anchors):
            return
        current = edits[0].target.current_text.version
        versions = {}
        for edit in edits:
            accepted = any(each is self._accepted for each in edit.anchors)
            movable = all(self._can_restate(each, places) for each in edit.anchors)
            restated = movable and not edit.applied and bool(section.version or accepted)
            if restated:
                versions[edit.source.lines] = current
            for each in edit.anchors:
                if restated or (each.mention.extent in places and not section.version):
                    self.rewrite(each, places.get(each.mention.extent, each.placement.span))
        in_force = section.version
        for number, source in enumerate(self._written[section]):
            wanted = versions.get(source.lines, section.version)
            if wanted != in_force and number:
                self._inserted[source.lines.start] = file_line(section.path, wanted)
            elif wanted != in_force:
                line, _, stop = section.extent
                self._replaced[line].append((Extent(line, stop, section.stop), f" @{wanted}"))
            in_force = wanted

    def _can_restate(self, anchor: Resolved, places: _Places) -> bool:
        """Whether it can be put under the current version and mean the same lines."""
        if self._analysis.contents.plan.errors:  # An unparsed edit would get the new version too.
            return False
        if not (anchor.placement.intact or anchor is self._accepted):
            return False
        target, name = anchor.target, anchor.mention.lines
        span = places.get(anchor.mention.extent, anchor.placement.span)
        return not isinstance(name, str) or target.span_in(target.current_text.digest, name) == span

    def splices(self) -> Iterator[Splice]:
        lines = self._analysis.document.text.lines
        for index, header in self._inserted.items():
            indent = lines[index][: len(lines[index]) - len(lines[index].lstrip())]
            yield Splice(Span(index, index), [indent + header], "The repair", anchored_below=True)
        for index, replacements in self._replaced.items():
            pieces, done = [], 0
            for extent, text in sorted(replacements):
                pieces += [lines[index][done : extent.start], text]
                done = extent.stop
            line = "".join(pieces) + lines[index][done:]
            if line != lines[index]:
                yield Splice(Span(index, index + 1), [line], "The repair")
