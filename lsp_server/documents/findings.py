"""The findings of an analysis, which become diagnostics in an editor and the lines of `check`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Range
from lsp_server.anchors.citation import Extent
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.resolved import AnyEdit, Resolved, ResolvedEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.splices import Splice, describe_overlap, overlaps
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import describe_state
from lsp_server.workspace.git import HistoryLimit

UNVERIFIED = "anchor-unverified"
APPLIED = "edit-applied"
PLAN_SYNTAX = "plan-syntax"
Severity = Literal["warning", "information", "hint"]


class Finding(NamedTuple):
    extent: Extent
    code: str
    message: str
    anchor: Resolved | None = None
    is_history_limit: bool = False
    """Whether it is unverified because history is missing, which `--strict` must not pass."""

    @property
    def severity(self) -> Severity:
        if self.is_history_limit or self.code in (State.MOVED, State.REFORMATTED):
            return "information"
        return "hint" if self.code in (UNVERIFIED, APPLIED) else "warning"


def findings(analysis: DocumentAnalysis) -> list[Finding]:
    """A document's findings, in the order of its text."""
    found = [Finding(f.extent, PLAN_SYNTAX, f.message) for f in analysis.contents.plan.errors]
    found += [_of_error(extent, error, error.message) for extent, error in analysis.problems]
    found += [_applied(edit) for edit in analysis.all_edits if edit.applied]
    found += filter(None, map(finding_for, analysis.pending_anchors))
    return sorted([*found, *_overlaps(analysis.edits)], key=lambda finding: finding.extent)


def _applied(edit: AnyEdit) -> Finding:
    if not isinstance(edit, ResolvedEdit):
        return Finding(edit.source.section.extent, APPLIED, "This edit has been applied.")
    message = f"This edit has been applied to {edit.target.file.name}."
    return Finding(edit.anchors[0].whole, APPLIED, message, edit.anchors[0])


def finding_for(anchor: Resolved) -> Finding | None:
    state = anchor.placement.state
    if state is State.FRESH and anchor.verified:
        return None
    message = f"{anchor.mention.label} of {anchor.target.file.name} {predicament(anchor)}."
    error = anchor.git_error
    # In a shallow clone, an anchor that fits nothing is still reported as unknown.
    is_unread = state is State.UNKNOWN and not isinstance(error, HistoryLimit)
    if error and not anchor.mention.version and (anchor.placement.vouched or is_unread):
        return _of_error(anchor.whole, error, message)._replace(anchor=anchor)
    code = UNVERIFIED if state is State.FRESH else state.value
    return Finding(anchor.whole, code, message, anchor)


def _of_error(extent: Extent, error: HashlineError, message: str) -> Finding:
    is_limit = isinstance(error, HistoryLimit)
    return Finding(extent, UNVERIFIED if is_limit else error.code, message, None, is_limit)


def predicament(anchor: Resolved) -> str:
    """What is wrong with an anchor, as the rest of a sentence whose subject it is."""
    placement, mention = anchor.placement, anchor.mention
    if anchor.git_error and (placement.vouched or placement.state is State.UNKNOWN):
        what = (
            f"is from @{mention.version}, which" if mention.version else "is uncertain: its history"
        )
        return f"{what} cannot be read here. {anchor.git_error.message.removesuffix('.')}"
    if placement.reason:
        return describe_state(placement)
    if anchor.doubt and placement.intact:
        return anchor.doubt
    if mention.lines is None and placement.state is State.CHANGED:
        return "has changed since it was seen. Read it, and state the version that is to be removed"
    if placement.state is State.FRESH and not anchor.verified:
        return "fits the current text, but nothing shows that this is the text its author saw"
    if placement.state is State.MOVED and isinstance(mention.lines, Range):
        where = f"{placement.path}:" if placement.path else ""
        return f"has moved to {where}{Range.at(anchor.file.text.lines, placement.span)}"
    if placement.state is State.UNKNOWN and mention.version:
        if anchor.target.digests_of(mention.version):
            return f"is not in version @{mention.version}"
        return f"is from @{mention.version}, a version that neither the store nor git has"
    if placement.state is State.AMBIGUOUS and len(anchor.digests) > 1:
        return f"{describe_state(placement)}. It fits several versions: state the one that you saw"
    return describe_state(placement)


def _overlaps(edits: Sequence[ResolvedEdit]) -> Iterator[Finding]:
    splices: dict[Target, list[Splice]] = defaultdict(list)
    anchors = {}
    for edit in edits:
        if edit.intact and not edit.applied:
            anchors[edit.label] = anchor = edit.anchors[0]
            try:
                *here, last = edit.splices()
                splices[edit.target] += here
                splices[edit.to or edit.target].append(last)
            except HashlineError as error:
                yield Finding(anchor.whole, error.code, error.message, anchor)
    for first, second in (pair for some in splices.values() for pair in overlaps(some)):
        anchor = anchors[second.label]
        yield Finding(anchor.whole, "overlapping-edit", describe_overlap(first, second), anchor)
