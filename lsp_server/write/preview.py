"""What a dry run prints: the changes as unified diffs."""

from collections.abc import Mapping, Sequence

from lsp_server.anchors.anchor import merged
from lsp_server.anchors.rows import counted
from lsp_server.edits.diff import CONTEXT, unified_diff
from lsp_server.edits.hunks import real_lines
from lsp_server.session.session import Result, Session
from lsp_server.write.changes import Change
from lsp_server.write.report import hidden_among

_MAX_NAMES = 5


def files_named(changes: Sequence[Change]) -> str:
    names = [change.file.name for change in changes]
    return ", ".join(names) if len(names) <= _MAX_NAMES else counted(len(names), "file")


def _diff(session: Session, change: Change) -> str:
    """It has no context in a file whose rows are withheld, unless the session has seen that."""
    file = change.file
    names = file.name if file.exists else None, None if change.deletes else change.result.name
    size = len(real_lines(file.text))
    spans = (splice.span.widened(CONTEXT, size) for splice, _ in change.spliced.placed)
    is_hidden = hidden_among(session, file, merged([each for each in spans if each.size > 0]))
    return unified_diff(*names, file.text, change.spliced, 0 if is_hidden else CONTEXT)


def preview(
    session: Session, changes: Sequence[Change], summary: str, counts: Mapping[str, int]
) -> Result:
    diffs = [_diff(session, change) for change in changes]
    files = [
        {"path": change.file.name, "diff": diff, "warnings": list(change.warnings)}
        for change, diff in zip(changes, diffs, strict=True)
    ]
    notes = [f"[Warning: {each.file.name}: {why}]" for each in changes for why in each.warnings]
    lines = [*diffs, *notes, f"[Dry run: would apply {summary}.]"]
    return Result("\n".join(lines), {**counts, "dry_run": True, "files": files})
