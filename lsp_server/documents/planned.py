"""The checked changes that a plan asks for, or the reason that it cannot be applied."""

from collections import defaultdict
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Extent
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import PLAN_SYNTAX, UNVERIFIED, predicament
from lsp_server.documents.resolved import AnyEdit, Resolved, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.literal import refuse_careless_overwrite, refuse_clipped, refuse_pasted_rows
from lsp_server.edits.operations import FileVerb, SymbolEdit
from lsp_server.edits.plan import PlanEdit, PlanFileEdit
from lsp_server.errors import HashlineError
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.batch import Batch
from lsp_server.write.changes import Change

_LISTED = 10


class Planned(NamedTuple):
    changes: list[Change]
    edits: list[AnyEdit]
    skipped: int
    """Edits that were applied before."""

    @property
    def unverified(self) -> int:
        return sum(not edit.verified for edit in self.edits)

    @property
    def warnings(self) -> list[str]:
        return [f"{each.result.name}: {why}" for each in self.changes for why in each.warnings]

    def unseen(self) -> list[tuple[File, list[Span]]]:
        """The lines that would be lost, and were not shown although their anchors were.

        Anchors that no session was shown were written elsewhere, and their version vouches.
        """
        spans: dict[Target, list[Span]] = defaultdict(list)
        for anchor in (edit.anchors[0] for edit in self.edits if _overwrites_unnamed_lines(edit)):
            target = anchor.target
            if not set(anchor.digests).isdisjoint(target.shown_at(anchor.mention.lines)):
                spans[target] += target.seen.unseen([anchor.placement.span], anchor.digests)
        return [(target.file, some) for target, some in spans.items()]


def plan_changes(
    analysis: DocumentAnalysis,
    line: int | None = None,
    *,
    trust: bool = False,
    literal: bool = False,
    warns: bool = True,
) -> Planned:
    """The changes of the whole plan, or of the one edit at `line`. Nothing is written.

    Without `warns`, the files are parsed only where a new syntax error would be refused.
    """
    chosen = _chosen(analysis, line)
    edits = [edit for edit in chosen if not edit.applied]
    if not edits:
        what = "The edit" if line is not None else f"Every edit of {analysis.document.name}"
        raise HashlineError("no-op", f"{what} has been applied already.")
    anchors = [anchor for edit in edits for anchor in edit.anchors]
    if stale := [each for each in anchors if not each.placement.intact]:
        can_follow = any(each.is_outdated for each in stale)
        advice = "\n`hashline check --fix` follows lines that moved to another file."
        raise _refusal("hash-mismatch", analysis, stale, advice if can_follow else "")
    if not trust and (unverified := [each for each in anchors if not each.verified]):
        advice = "\nState the version on the `file` line, or look at the lines and pass --trust."
        if any(each.doubt for each in unverified):
            advice = "\nLook at the lines. If the edit's effect is not there, pass --trust."
        raise _refusal(UNVERIFIED, analysis, unverified, advice)
    batch = Batch(analysis.workspace)
    for edit in edits:  # The file edits come first, so lines can be moved into a new file.
        if isinstance(edit, ResolvedFileEdit):
            _add_file_edit(batch, edit, analysis.workspace)
        else:
            _add_edit(batch, edit, literal)
    check_syntax = warns or analysis.workspace.settings.edit.syntax_check == "block"
    return Planned(batch.changes(check_syntax=check_syntax), edits, len(chosen) - len(edits))


def _chosen(analysis: DocumentAnalysis, line: int | None) -> list[AnyEdit]:
    plan = analysis.contents.plan
    if plan.errors:
        listed = [f"{_place(analysis, f.extent)}: {f.message}" for f in plan.errors[:_LISTED]]
        raise HashlineError(PLAN_SYNTAX, "\n".join(listed))
    statements: list[PlanEdit | PlanFileEdit] = [*plan.file_edits, *plan.edits]
    wanted = [each for each in statements if line is None or line in range(*each.lines)]
    if not wanted:
        where = "" if line is None else f" at line {line + 1}"
        if not analysis.contents.blocks:
            where = ": it is exempt, or has no `hashline` block"
        raise HashlineError("empty-plan", f"{analysis.document.name} has no edit{where}.")
    starts = {each.lines.start for each in wanted}
    chosen = [edit for edit in analysis.all_edits if edit.source.lines.start in starts]
    # A section may be missing its file while the edit at `line` is applied or has followed.
    usable = {edit.source.lines.start for edit in chosen}
    needed = starts | {e.section.extent.line for e in wanted if e.lines.start not in usable}
    cited = {(each.extent.line, each.stop) for each in analysis.contents.citations}
    cited |= {(each.extent.line, each.stop) for each in analysis.contents.links}
    for extent, error in analysis.problems:
        if extent.line in needed and (extent.line, extent.stop) not in cited:  # Not in a comment.
            raise error.prefixed(f"{_place(analysis, extent)}: ")
    assert len(chosen) == len(wanted), "An edit that was left out must have a problem."
    return chosen


def _add_file_edit(batch: Batch, each: ResolvedFileEdit, workspace: Workspace) -> None:
    edit = each.source.edit
    if each.new_path or not each.target:
        file = workspace.load_to_rename(workspace.locate(each.path))
        batch.rename(file, each.new_path, each.label)
    elif edit.verb is FileVerb.CREATE:
        batch.create(each.path, edit.content, each.label)
        batch.add_keys(workspace.absent(each.path), each.keys)
    else:
        batch.remove(_on_disk(each.target), each.label)


def _add_edit(batch: Batch, each: ResolvedEdit, literal: bool) -> None:
    edit, file = each.source.edit, _on_disk(each.target)
    if not literal:
        _refuse_mistakes(each)
    keys = [*each.keys, each.wording_key]
    if isinstance(edit, SymbolEdit):
        batch.splice(file, each.splices())
    else:
        to = _on_disk(each.to) if each.to else None
        batch.edit_lines(edit, file, [a.placement.span for a in each.anchors], each.label, to)
        if to:
            batch.add_keys(to, keys)
    batch.add_keys(file, keys)


def _on_disk(target: Target) -> File:
    if not target.file.exists and not target.is_missing:
        why = f"{target.file.name} is outside the sparse checkout. Add it to that first."
        raise HashlineError("file-not-found", why)
    return target.file


def _overwrites_unnamed_lines(each: AnyEdit) -> bool:
    """Whether an edit overwrites lines that no anchor names. A symbol has its own rule."""
    if isinstance(each, ResolvedFileEdit):
        return each.anchor is not None
    edit = each.source.edit
    return not isinstance(edit, SymbolEdit) and edit.overwrites and edit.target.span.size > 2


def _refuse_mistakes(each: ResolvedEdit) -> None:
    target, edit, digests = each.target, each.source.edit, each.anchors[0].digests
    overwrites = isinstance(edit, SymbolEdit) or edit.overwrites

    def was_shown(anchors: Range) -> bool:
        return bool(target.matching(digests, anchors) or target.shown_at(anchors))

    if overwrites or edit.body:
        [splice], lines = each.splices(), target.current_text.lines
        refuse_pasted_rows(edit.body, was_shown, each.label)
        refuse_careless_overwrite(lines, splice.span, splice.lines, each.label)
        if overwrites and target.seen.any_view:  # An editor shows whole lines; rows are clipped.
            refuse_clipped(lines, splice.span, each.label)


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
