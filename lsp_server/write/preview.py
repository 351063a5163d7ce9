"""What a dry run prints: the changes as unified diffs."""

from collections.abc import Mapping, Sequence

from lsp_server.anchors.rows import counted
from lsp_server.edits.diff import unified_diff
from lsp_server.session.session import Result
from lsp_server.write.changes import Change

_MAX_NAMES = 5


def files_named(changes: Sequence[Change]) -> str:
    names = [change.file.name for change in changes]
    return ", ".join(names) if len(names) <= _MAX_NAMES else counted(len(names), "file")


def diff_of(change: Change) -> str:
    old = change.file.name if change.file.exists else None
    new = None if change.deletes else change.result.name
    return unified_diff(old, new, change.file.text, change.spliced)


def preview(changes: Sequence[Change], summary: str, counts: Mapping[str, int]) -> Result:
    diffs = list(map(diff_of, changes))
    files = [
        {"path": change.file.name, "diff": diff, "warnings": list(change.warnings)}
        for change, diff in zip(changes, diffs, strict=True)
    ]
    notes = [f"[Warning: {each.file.name}: {why}]" for each in changes for why in each.warnings]
    lines = [*diffs, *notes, f"[Dry run: would apply {summary}.]"]
    return Result("\n".join(lines), {**counts, "dry_run": True, "files": files})
