"""The findings of an analysis, which become diagnostics in an editor and the lines of `check`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lsp_server.anchors.anchor import Range
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.placement import State
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.splices import Splice, describe_overlap, overlaps
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import describe_state

UNVERIFIED = "anchor-unverified"
APPLIED = "edit-applied"
PLAN_SYNTAX = "plan-syntax"
Severity = Literal["warning", "information", "hint"]


class Finding(NamedTuple):
    extent: Extent
    code: str
    message: str
    anchor: Resolved | None = None

    @property
    def severity(self) -> Severity:
        if self.code in (UNVERIFIED, APPLIED):
            return "hint"
        return "information" if self.code == State.MOVED else "warning"


def findings(analysis: DocumentAnalysis) -> list[Finding]:
    """In the order of the document."""
    found = [Finding(f.extent, PLAN_SYNTAX, f.message) for f in analysis.contents.plan.errors]
    found += [Finding(p.extent, p.error.code, p.error.message) for p in analysis.problems]
    for edit in analysis.edits:
        if edit.applied:
            message = f"This edit has been applied to {edit.target.file.name}."
            found.append(Finding(edit.anchors[0].whole, APPLIED, message, edit.anchors[0]))
        else:
            found += filter(None, map(finding_for, edit.anchors))
    found += filter(None, map(finding_for, analysis.citations))
    return sorted([*found, *_overlaps(analysis.edits)], key=lambda finding: finding.extent)


def finding_for(anchor: Resolved) -> Finding | None:
    state = anchor.placement.state
    if state is State.FRESH and anchor.verified:
        return None
    is_guess = state is State.FRESH or (state is State.MOVED and anchor.provisional)
    code = UNVERIFIED if is_guess else state.value
    message = f"{anchor.mention.label} of {anchor.target.file.name} {predicament(anchor)}."
    return Finding(anchor.whole, code, message, anchor)


def predicament(anchor: Resolved) -> str:
    """Completes a sentence whose subject is the anchor."""
    placement, mention = anchor.placement, anchor.mention
    if placement.intact and anchor.provisional:
        return "is older than the history that can be read here, so what it meant is uncertain"
    if placement.state is State.FRESH and not anchor.verified:
        return "fits today's text, but nothing shows that this is the text its author saw"
    if placement.state is State.MOVED and isinstance(mention.lines, Range):
        return f"has moved to {Range.at(anchor.target.current_text.lines, placement.span)}"
    if placement.state is State.UNKNOWN and mention.version:
        if anchor.target.digests_of(mention.version):
            return f"is not in version @{mention.version}"
        return f"is from @{mention.version}, a version that neither the store nor git has"
    if placement.state is State.AMBIGUOUS and len(anchor.digests) > 1:
        return f"{describe_state(placement)}. It fits several versions: state the one that you saw"
    return describe_state(placement)


def _overlaps(edits: list[ResolvedEdit]) -> Iterator[Finding]:
    splices: dict[Target, list[Splice]] = defaultdict(list)
    anchors = {}
    for edit in edits:
        if edit.intact and not edit.applied:
            anchors[edit.label] = anchor = edit.anchors[0]
            try:
                splices[edit.target] += edit.splices()
            except HashlineError as error:
                yield Finding(anchor.whole, error.code, error.message, anchor)
    for first, second in (pair for some in splices.values() for pair in overlaps(some)):
        anchor = anchors[second.label]
        yield Finding(anchor.whole, "overlapping-edit", describe_overlap(first, second), anchor)
