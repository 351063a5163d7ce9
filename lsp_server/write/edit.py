"""Edits that are sent as JSON, to one file or to several: all of them, or none."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, some_of
from lsp_server.anchors.text import Lines, split_lines
from lsp_server.edits.json_edits import FileRequest, parse_edits, parse_files
from lsp_server.edits.literal import refuse_careless_overwrite, refuse_clipped, refuse_pasted_rows
from lsp_server.edits.operations import Edit, FileEdit, FileVerb, LineEdit, SymbolEdit, TextEdit
from lsp_server.edits.splices import Splice
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.missing import explain_missing
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.symbols import SymbolTracker, note_refusal, resolve_symbol
from lsp_server.resolve.text_matches import resolve_text
from lsp_server.resolve.unseen import refuse_unseen
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.write.batch import Batch
from lsp_server.write.changes import Change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.preview import files_named, preview
from lsp_server.write.report import report

_MAX_REFUSED = 100


def edit(
    session: Session, path: str, edits: object, *, version: str | None = None, literal: bool = False
) -> Result:
    with refusals():
        request = FileRequest(path, parse_edits(edits), version or "")
        changes, counts = _carry_out(session, [request], literal)
    lines, data = report(session, changes)
    others = {"files": data} if len(data) > 1 else {}
    return Result("\n".join(["Edited.", *lines]), {**data[0], **others, **counts})


def edit_files(
    session: Session, files: object, *, dry_run: bool = False, literal: bool = False
) -> Result:
    """`files` is a list of `{path, edits, version?}`."""
    with refusals():
        changes, counts = _carry_out(session, parse_files(files), literal, dry_run)
    summary = f"{counted(counts['edits'], 'edit')} to {files_named(changes)}"
    if dry_run:
        return preview(session, changes, summary, counts)
    lines, data = report(session, changes)
    return Result("\n".join([f"Applied {summary}.", *lines]), {**counts, "files": data})


def _carry_out(
    session: Session, requests: Sequence[FileRequest], literal: bool, dry_run: bool = False
) -> tuple[list[Change], dict[str, int]]:
    def attempt() -> tuple[list[Change], dict[str, int]]:
        call = _EditResolver(session, requests, literal)
        changes = call.changes()
        if not dry_run:
            changes = commit(session, changes)
            call.record_carried(changes)
        return changes, {"edits": sum(len(each.edits) for each in requests), "moved": call.moved}

    if dry_run:
        return attempt()
    return with_lock_and_retry(session, map(session.locate, _paths(requests)), attempt)


def _paths(requests: Sequence[FileRequest]) -> Iterator[str]:
    for request in requests:
        yield request.path
        edits = (edit for edit in request.edits if isinstance(edit, LineEdit | FileEdit))
        yield from (edit.to_path for edit in edits if edit.to_path)


class _EditedFile:
    """A file of the call, as its author saw it, and what stands in the way of editing it."""

    def __init__(self, session: Session, file: File, version: str) -> None:
        self.views = SessionViews(session, file, version)
        self.file = file
        self.refused: list[Mismatch] = []
        self.refused_symbols: list[str] = []
        self.unseen: list[Span] = []

    @cached_property
    def symbols(self) -> SymbolTracker:
        return SymbolTracker(self.views.tracker, self.views.session.name)


class _EditResolver:
    """Resolves each edit of a call against what its author saw."""

    def __init__(self, session: Session, requests: Sequence[FileRequest], literal: bool) -> None:
        self.moved = 0
        self._session = session
        self._workspace = session.workspace
        self._requests = requests
        self._literal = literal
        self._batch = Batch(session.workspace, session.rows)
        self._files: dict[str, File] = {}
        self._targets: dict[tuple[str, str], _EditedFile] = {}
        self._at_work: _EditedFile
        self._carries_seen: dict[str, bool] = {}

    def changes(self) -> list[Change]:
        several = len(self._requests) > 1
        edits = [
            (request, edit, f"Edit {number} of {request.path}" if several else f"Edit {number}")
            for request in self._requests
            for number, edit in enumerate(request.edits, 1)
        ]
        # Files are created first, so that lines can be moved into them.
        edits.sort(key=lambda each: not _creates(each[1]))
        refused = 0
        for request, edit, label in edits:
            try:
                self._add(request, edit, label)
            except Mismatch as mismatch:
                self._at_work.refused.append(mismatch)
                if isinstance(edit, SymbolEdit):
                    self._at_work.refused_symbols.append(edit.symbol)
                if (refused := refused + 1) == _MAX_REFUSED:
                    break
        self._refuse_mismatches()
        changes = self._batch.changes()
        refuse_unseen(self._session, [(each.file, each.unseen) for each in self._targets.values()])
        return changes

    def record_carried(self, changes: Sequence[Change]) -> None:
        """Lines that were seen stay so when the session moves, copies or indents them."""
        for change in changes:
            placed = change.spliced.placed
            if places := [place for each, place in placed if self._carries_seen.get(each.label)]:
                self._session.record_known(change.result, places)

    def _add(self, request: FileRequest, edit: Edit, label: str) -> None:
        if isinstance(edit, FileEdit):
            self._add_file_edit(request, edit, label)
            return
        try:
            target = self._target(request.path, request.version)
        except HashlineError as error:
            raise explain_missing(error, self._session, request) from None
        if isinstance(edit, LineEdit):
            self._add_line_edit(target, edit, label)
            return
        if isinstance(edit, TextEdit):
            splices, unseen = resolve_text(target.views, edit, label)
            target.unseen += unseen
            self._check_new_text(target, splices[0], split_lines(edit.new_text), label)
        else:
            placement = resolve_symbol(target.views, target.symbols, edit.symbol)
            splices = [target.symbols.splice(edit, placement.span, label)]
            self._count_moved([placement])
            self._check_new_text(target, splices[0], edit.body, label, overwrites=True)
        self._batch.splice(target.file, splices)

    def _add_line_edit(self, target: _EditedFile, edit: LineEdit, label: str) -> None:
        placements = [target.views.resolve(edit.target)]
        span = placements[0].span
        if edit.overwrites:
            target.unseen += target.views.unseen_in(edit.target, span)
        elif not edit.body:
            is_seen = not target.views.unseen_in(edit.target, span)
            self._carries_seen[label] = is_seen and self._carries_seen.get(label, True)
        if edit.overwrites or edit.body:
            [splice] = edit.splices([span], target.file.text, label)
            self._check_new_text(target, splice, edit.body, label, overwrites=edit.overwrites)
        to = None
        if edit.to_path:
            real = self._session.locate(edit.to_path)
            if real not in self._files:
                self._files[real] = self._workspace.load_or_absent(real)
            to = self._files[real]
        if edit.destination:
            other = self._destination(edit.to_path, target) if edit.to_path else target
            placements.append(other.views.resolve(edit.destination))
        self._count_moved(placements)
        self._batch.edit_lines(edit, target.file, [each.span for each in placements], label, to)

    def _add_file_edit(self, request: FileRequest, edit: FileEdit, label: str) -> None:
        workspace, cwd = self._workspace, self._session.cwd
        real = workspace.locate_entry(request.path, cwd)
        if edit.verb is FileVerb.CREATE:
            self._batch.create(real, edit.content, label)
        elif edit.verb is FileVerb.REMOVE:
            workspace.refuse_link(real)
            target = self._target(request.path, request.version)
            target.unseen += target.views.require_whole()
            self._batch.remove(target.file, label)
        else:
            workspace.refuse_link(real)
            real = self._session.locate(request.path)
            if real not in self._files or not self._files[real].exists:
                self._files[real] = workspace.load_to_rename(real)
            self._batch.rename(self._files[real], workspace.locate_entry(edit.to_path, cwd), label)

    def _target(self, path: str, version: str) -> _EditedFile:
        """Also notes it as the file that a `Mismatch` would be about."""
        if (path, version) not in self._targets:
            real = self._session.locate(path)
            self._session.refuse_redirected(path, real)
            if real not in self._files or not self._files[real].exists:
                self._files[real] = self._workspace.load(real, to_write=True)
            self._targets[path, version] = _EditedFile(self._session, self._files[real], version)
        self._at_work = self._targets[path, version]
        return self._at_work

    def _destination(self, path: str, source: _EditedFile) -> _EditedFile:
        """At the version that the call states for that file, if it does."""
        real = self._session.locate(path)
        if real == source.file.path:
            return source
        stated = (each for each in self._requests if each.version)
        own = next((each for each in stated if self._session.locate(each.path) == real), None)
        return self._target(path, own.version if own else "")

    def _check_new_text(
        self,
        target: _EditedFile,
        splice: Splice,
        sent: Lines,
        label: str,
        *,
        overwrites: bool = False,
    ) -> None:
        if self._literal:
            return
        lines = target.file.text.lines
        refuse_pasted_rows(sent, target.views.was_shown, label)
        refuse_careless_overwrite(lines, splice.span, splice.lines, label)
        if overwrites:
            refuse_clipped(lines, splice.span, label)

    def _count_moved(self, placements: Sequence[Placement]) -> None:
        self.moved += any(placement.state is State.MOVED for placement in placements)

    def _refuse_mismatches(self) -> None:
        """Shows the first file's rows, and names the other files."""
        stale = [target for target in self._targets.values() if target.refused]
        if not stale:
            return
        first, *rest = stale
        error = refusal(self._session, first.file, first.refused)
        for symbol in first.refused_symbols:
            note_refusal(first.views, symbol)
        first.views.note_refusal()
        if len(self._targets) > 1 or len(self._requests) > 1:
            error = error.prefixed(f"{first.file.name}: ")
        if rest:
            names = some_of([target.file.name for target in rest], 10)
            error = HashlineError(
                error.code, f"{error.message}\n[Lines of {names} are stale too.]", **error.details
            )
        raise error


def _creates(edit: Edit) -> bool:
    return isinstance(edit, FileEdit) and edit.verb is FileVerb.CREATE
