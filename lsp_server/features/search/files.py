"""The files that a search covers, and the list of them that `grep` gives without a pattern."""

import os
from collections.abc import Sequence

from lsp_server.anchors.rows import counted, shown_name
from lsp_server.errors import HashlineError
from lsp_server.features.search.report import ReportOptions, skipped_note
from lsp_server.session.session import Result, Session
from lsp_server.workspace.selection import FileSelection

DEFAULT_FILE_LIMIT = 500


def select(
    session: Session, path: str | None, paths: Sequence[str], glob: str | Sequence[str] | None
) -> FileSelection:
    given = [path, *paths] if path else paths or ["."]
    return FileSelection(session.workspace, [session.locate(each) for each in given], glob)


def list_selection(session: Session, selection: FileSelection, layout: ReportOptions) -> Result:
    layout.check()
    names = []
    for name, path in selection.paths.items():
        if os.path.lexists(path) or path in selection.unsaved:  # Git lists deleted files too.
            names.append(name)
        elif name in selection.named:
            raise HashlineError("file-not-found", f"{name}: No such file or directory.")
    limit = layout.limit or DEFAULT_FILE_LIMIT
    notes = [*selection.notes, *skipped_note(selection.skipped)]
    lines = session.budget_beside(*notes).fitting([shown_name(name) for name in names[:limit]])
    totals = f"{counted(len(names), 'file')}."
    if hidden := len(names) - len(lines):
        cause = f"by the limit of {limit}: raise it, or" if len(lines) == limit else "for size:"
        totals += f" Left out {hidden} {cause} narrow path or glob."
    data = {
        "files": [{"path": name} for name in names[: len(lines)]],
        "total_files": len(names),
        "truncated": bool(hidden),
        "notes": notes,
    }
    return Result("\n".join([*lines, *(f"[{note}]" for note in [*notes, totals])]), data)
