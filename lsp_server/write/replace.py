"""The `replace` tool: one text or pattern, wherever it stands in some files."""

import os
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, without
from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.edits.patterns import Replacement
from lsp_server.edits.replacements import match_splices
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_EDITS
from lsp_server.resolve.tracker import Tracker
from lsp_server.resolve.unseen import refuse_unseen
from lsp_server.resolve.views import FileViews
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.selection import FileSelection
from lsp_server.write.batch import Batch
from lsp_server.write.changes import Change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry

_LISTED_FILES = 50


def replace(
    session: Session,
    old_text: str,
    new_text: str,
    path: str | Sequence[str] | None = None,
    glob: str | Sequence[str] | None = None,
    *,
    regex: bool = False,
    word: bool = False,
) -> Result:
    """All or nothing, and only on lines that the session was shown."""

    def attempt() -> Result:
        batch, unseen, counts = Batch(workspace, session.rows), [], dict[str, int]()
        renumbered: dict[str, list[Span]] = {}
        for file in (workspace.load(real, to_write=True) for real in matching):
            matches = replacement.matches(file.text, MAX_EDITS + 1)
            counts[file.name] = len(matches)
            if sum(counts.values()) > MAX_EDITS:
                why = f"There are more than {MAX_EDITS:,} matches. Narrow the path or the glob."
                raise HashlineError("too-large", why)
            splices = match_splices(matches, file.text, file.name)
            if splices:
                batch.splice(file, splices)
                views = FileViews(Tracker(workspace, file), session.name)
                spans = [splice.span for splice in splices]
                unseen.append((file, views.unseen(spans)))
                renumbered[file.path] = views.renumbered(spans)
        if not unseen:
            said = [f"{old_text[:60]!r} is in none of the files.", *selection.notes, *skipped]
            raise HashlineError("text-not-found", " ".join(said))
        refuse_unseen(session, unseen)
        changes = commit(session, batch.changes())
        for change in changes:
            _record_views(session, change, renumbered[change.file.path])
        return _result(session, changes, counts, skipped)

    workspace = session.workspace
    with refusals():
        replacement = Replacement(old_text, new_text, regex=regex, word=word)
        paths = [path] if isinstance(path, str) else path or ["."]
        selection = FileSelection(workspace, [session.locate(each) for each in paths], glob)
        for name in filter(session.is_never, [*selection.paths]) if session.is_never else ():
            if name not in selection.named:
                del selection.paths[name]
                selection.skip(name, "never")
        matching = _distinct([f for f in selection.files() if replacement.matches(f.text, 1)])
        if conflicting := selection.skipped.get("editor-conflict"):
            workspace.load(selection.paths[min(conflicting)], to_write=True)  # Names the cause.
        skipped = [
            f"[Not searched ({reason}): {some_of(sorted(map(shown_name, names)), 10)}.]"
            for reason, names in selection.skipped.items()
            if reason in ("too-large", "unreadable", "never")
        ]
        return with_lock_and_retry(session, matching, attempt)


def _distinct(files: Sequence[File]) -> list[str]:
    """A path for each file. Hard links are names of one file, which is written once."""
    paths: dict[object, str] = {}
    for file in files:
        status = None if file.unsaved else os.stat(file.path)
        is_linked = status and status.st_nlink > 1 and status.st_ino
        key = (status.st_dev, status.st_ino) if status and is_linked else file.path
        paths.setdefault(key, file.path)
    return list(paths.values())


def _record_views(session: Session, change: Change, renumbered: list[Span]) -> None:
    """The author knows what each line became, and its number only if that is as it was shown."""
    placed = change.spliced.placed
    in_place = [place for splice, place in placed if place.start == splice.span.start]
    numbered = without(in_place, renumbered)
    session.record_view(change.result, numbered, anchored=False)
    session.record_known(change.result, without([place for _, place in placed], numbered))


def _result(
    session: Session, changes: Sequence[Change], counts: dict[str, int], skipped: Sequence[str]
) -> Result:
    """Counts and no rows: the author knows what each line became."""
    files = [
        {
            "path": change.file.name,
            "version": change.after.version,
            "matches": counts[change.file.name],
            "unsaved": change.file.unsaved,
            "warnings": list(change.warnings),
        }
        for change in changes
    ]
    total = sum(counts[change.file.name] for change in changes)
    listed = [f"{shown_name(c.file.name)} ({counts[c.file.name]})" for c in changes]
    matches = "1 match" if total == 1 else f"{total} matches"
    where = f"{counted(len(changes), 'file')}: {some_of(listed, _LISTED_FILES)}"
    lines = [f"Replaced {matches} in {where}."]
    lines += [f"[Warning: {c.file.name}: {why}]" for c in changes for why in c.warnings][:10]
    if unsaved := [shown_name(change.file.name) for change in changes if change.file.unsaved]:
        lines.append(f"[Changed in the editor, and not on disk yet: {', '.join(unsaved)}.]")
    return Result("\n".join([*lines, *skipped]), {"edits": total, "files": files})
