"""The checked changes that a plan asks for, or the reason that it cannot be applied."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Range
from lsp_server.anchors.citation import Extent
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import PLAN_SYNTAX, UNVERIFIED, predicament
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.literal import refuse_clipped, refuse_pasted_rows
from lsp_server.edits.operations import SymbolEdit
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.errors import HashlineError
from lsp_server.write.changes import Change, checked_change

_LISTED = 10


class Planned(NamedTuple):
    changes: list[Change]
    edits: list[ResolvedEdit]
    skipped: int
    """Edits that were applied before."""

    @property
    def unverified(self) -> int:
        return sum(not edit.verified for edit in self.edits)


def plan_changes(
    analysis: DocumentAnalysis,
    line: int | None = None,
    *,
    trust: bool = False,
    literal: bool = False,
) -> Planned:
    """For the whole plan, or for the one edit at `line`. Nothing is written."""
    chosen = _chosen(analysis, line)
    edits = [edit for edit in chosen if not edit.applied]
    if not edits:
        what = "The edit" if line is not None else f"Every edit of {analysis.document.name}"
        raise HashlineError("no-op", f"{what} has been applied already.")
    anchors = [anchor for edit in edits for anchor in edit.anchors]
    if stale := [each for each in anchors if not each.placement.intact]:
        raise _refusal("hash-mismatch", analysis, stale, "")
    if not trust and (unverified := [each for each in anchors if not each.verified]):
        advice = "\nState the version on the `file` line, or look at the lines and pass --trust."
        raise _refusal(UNVERIFIED, analysis, unverified, advice)
    by_target: dict[Target, list[ResolvedEdit]] = defaultdict(list)
    for edit in edits:
        by_target[edit.target].append(edit)
    changes = [_change(target, some, literal) for target, some in by_target.items()]
    # One file that needs no change should not hold back the others.
    changes = [each for each in changes if each.after.raw != each.file.text.raw] or changes[:1]
    workspace = edits[0].target.workspace
    checked = [checked_change(workspace, each) for each in changes]
    return Planned(checked, edits, len(chosen) - len(edits))


def _chosen(analysis: DocumentAnalysis, line: int | None) -> list[ResolvedEdit]:
    plan = analysis.contents.plan
    if plan.errors:
        listed = [f"{_place(analysis, f.extent)}: {f.message}" for f in plan.errors[:_LISTED]]
        raise HashlineError(PLAN_SYNTAX, "\n".join(listed))
    wanted = [each for each in plan.edits if line is None or line in range(*each.lines)]
    if not wanted:
        where = "" if line is None else f" at line {line + 1}"
        if not analysis.contents.blocks:
            where = ": it is exempt, or has no `hashline` block"
        raise HashlineError("empty-plan", f"{analysis.document.name} has no edit{where}.")
    needed = {each.section.extent for each in wanted} | {each.extents[0] for each in wanted}
    for problem in analysis.problems:
        if problem.extent in needed:
            raise problem.error.prefixed(f"{_place(analysis, problem.extent)}: ")
    return [edit for edit in analysis.edits if edit.source.extents[0] in needed]


def _change(target: Target, edits: Sequence[ResolvedEdit], literal: bool) -> Change:
    splices: list[Splice] = []
    for edit in edits:
        own = edit.splices()
        splices += own
        if not literal:
            _refuse_mistakes(edit, own[0])
    try:
        spliced = apply_splices(target.current_text, splices)
    except HashlineError as error:
        raise error.prefixed(f"{target.file.name}: ") from None
    keys = [key for edit in edits for key in (*edit.keys, edit.wording_key)]
    return Change(target.file, spliced, edit_keys=keys)


def _refuse_mistakes(edit: ResolvedEdit, splice: Splice) -> None:
    target, asked, digests = edit.target, edit.source.edit, edit.anchors[0].digests

    def was_shown(anchors: Range) -> bool:
        return bool(target.matching(digests, anchors) or target.shown_at(anchors))

    refuse_pasted_rows(asked.body, was_shown, edit.label)
    overwrites = isinstance(asked, SymbolEdit) or asked.overwrites
    if overwrites and target.seen.views:  # Only rows are clipped: an editor shows whole lines.
        refuse_clipped(target.current_text.lines, splice.span, edit.label)


def _refusal(
    code: str, analysis: DocumentAnalysis, anchors: list[Resolved], advice: str
) -> HashlineError:
    def state(anchor: Resolved) -> str:
        return UNVERIFIED if code == UNVERIFIED else anchor.placement.state

    lines = [
        f"{_place(analysis, each.whole)}: {each.mention.label} of {each.target.file.name} "
        f"{predicament(each)}" + ("." if code == UNVERIFIED else f" ({state(each)}).")
        for each in anchors[:_LISTED]
    ]
    if len(anchors) > _LISTED:
        lines.append(f"So do {len(anchors) - _LISTED} more.")
    details = [
        {"anchor": each.mention.label, "path": each.target.file.name, "state": state(each)}
        for each in anchors
    ]
    return HashlineError(code, "\n".join(lines) + advice, anchors=details)


def _place(analysis: DocumentAnalysis, extent: Extent) -> str:
    return f"{analysis.document.name}:{extent.line + 1}:{extent.start + 1}"
