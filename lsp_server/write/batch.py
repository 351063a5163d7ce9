"""Gathering the edits of one call or plan, in any number of files, into checked changes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import RowStyle
from lsp_server.anchors.text import Text
from lsp_server.edits.operations import LineEdit, Verb
from lsp_server.edits.splices import Splice, Spliced, apply_splices, check_size, rewritten
from lsp_server.errors import HashlineError
from lsp_server.workspace.files import File
from lsp_server.workspace.paths import folded
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.staging import is_free, missing_folders


@dataclass
class _Draft:
    """All that the batch asks of one file."""

    file: File
    splices: list[Splice] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    content: Text | None = None
    removed_by: str = ""
    renamed_to: File | None = None
    moved_out: set[Span] = field(default_factory=set)


class Batch:
    """Every span means the text before the batch, and every path the file before it.

    Each `label` names the edit in a refusal.
    """

    def __init__(self, workspace: Workspace, row_style: RowStyle = "hashed") -> None:
        self._row_style = row_style
        self._workspace = workspace
        self._drafts: dict[str, _Draft] = {}
        self._claimed: dict[str, str] = {}
        self._new_folders: set[str] = set()
        self._new_lines = self._new_chars = 0

    def splice(self, file: File, splices: Iterable[Splice]) -> None:
        draft = self._draft(file)
        for splice in splices:
            draft.splices.append(splice)
            # Checked as it grows, because a short call can ask for many copies of a long range.
            self._new_lines += len(splice.lines)
            self._new_chars += sum(map(len, splice.lines))
            check_size(self._new_lines, self._new_chars)

    def edit_lines(
        self, edit: LineEdit, file: File, spans: Sequence[Span], label: str, to: File | None = None
    ) -> None:
        """`spans` are where `edit.ranges` stand. `to` is the file of `edit.to_path`."""
        if file.text.is_empty and edit.verb in (Verb.MOVE, Verb.COPY, Verb.INDENT):
            why = f"{label}: {file.name} is empty, so it has no line to {edit.verb}."
            raise HashlineError("invalid-request", why)
        if to and not edit.destination:
            spans = [*spans, Span(0, 0 if to.text.is_empty else len(to.text.lines))]
        *here, last = edit.splices(spans, file.text, label)
        if not to or to.path == file.path:
            self.splice(file, [*here, last])
            return
        self.splice(file, here)
        self._draft(file).moved_out.update(splice.span for splice in here)
        # The lines end as their new neighbours do, where they have any.
        created = self._draft(to).content
        is_empty = (to.text if created is None else created).is_empty
        endings = [each or "\n" for each in last.endings or ()] if is_empty else None
        self.splice(to, [last._replace(source=file.path, endings=endings)])

    def create(self, path: str, content: str, label: str) -> None:
        """`path` is from `Workspace.locate_entry`. Create files before moving lines into them."""
        self._draft(self._claim(path, label)).content = Text(content)

    def remove(self, file: File, label: str) -> None:
        """The caller has checked that its author saw all of it."""
        self._sole_fate(file, label).removed_by = label

    def rename(self, file: File, path: str, label: str) -> None:
        """`path` is from `Workspace.locate_entry`."""
        self._sole_fate(file, label).renamed_to = self._claim(path, label, file.path)

    def add_keys(self, file: File, keys: Iterable[str]) -> None:
        """See `Change.edit_keys`."""
        self._draft(file).keys += keys

    def changes(self, *, check_syntax: bool = True) -> list[Change]:
        changes = []
        for draft in self._drafts.values():
            try:
                changes.append(_change(draft))
            except HashlineError as error:
                named = len(self._drafts) > 1 or draft.keys
                raise error.prefixed(f"{draft.file.name}: " if named else "") from None
        # One file that needs no change should not hold back the others.
        needed = [change for change in changes if not change.is_no_op] or changes[:1]
        return [
            checked_change(
                self._workspace, change, check_syntax=check_syntax, row_style=self._row_style
            )
            for change in needed
        ]

    def _draft(self, file: File) -> _Draft:
        if file.path not in self._drafts:
            self._drafts[file.path] = _Draft(file)
        return self._drafts[file.path]

    def _claim(self, path: str, label: str, renamed: str | None = None) -> File:
        file = self._workspace.absent(path)
        # A disk may take two spellings for one name, which shows only once the file exists.
        if other := self._claimed.get(folded(path)):
            why = f"{other} and {label} both make {file.name}."
            raise HashlineError("overlapping-edit", why)
        if not is_free(path, renamed) or path in self._workspace.editors.unsaved_paths():
            hint = " Name the new file, not its folder." if os.path.isdir(path) else ""
            raise HashlineError("file-exists", f"{label}: {file.name} exists already.{hint}")
        folders = set(map(folded, missing_folders([path])))
        if folded(path) in self._new_folders or not folders.isdisjoint(self._claimed):
            why = f"{label}: with {file.name}, one new name would be both a file and a folder."
            raise HashlineError("not-a-file", why)
        self._claimed[folded(path)] = label
        self._new_folders |= folders
        return file

    def _sole_fate(self, file: File, label: str) -> _Draft:
        draft = self._draft(file)
        if draft.removed_by or draft.renamed_to:
            why = f"{label}: {file.name} is removed or renamed by another edit too."
            raise HashlineError("overlapping-edit", why)
        return draft


def _change(draft: _Draft) -> Change:
    file = draft.file
    if draft.removed_by:
        # Lines may be moved out of a file first. Any other edit of it would be lost.
        for splice in draft.splices:
            if splice.lines or splice.span not in draft.moved_out:
                why = f"{splice.label} edits the file that {draft.removed_by} removes."
                raise HashlineError("overlapping-edit", why)
        apply_splices(file.text, draft.splices)  # Refuses moves that overlap.
        return Change.removal(file)._replace(edit_keys=draft.keys)
    if draft.content is not None:
        spliced = _created(draft.content, draft.splices)
    elif not file.exists:
        why = f"{draft.splices[0].label}: there is no {file.name}. Create it in the same batch."
        raise HashlineError("file-not-found", why)
    else:
        spliced = apply_splices(file.text, draft.splices)
    return Change(file, spliced, edit_keys=draft.keys, renamed_to=draft.renamed_to)


def _created(content: Text, arrivals: Sequence[Splice]) -> Spliced:
    """The new file's own text, followed by the lines that are moved or copied into it."""
    own = rewritten(Text(""), content)
    if not arrivals:
        return own
    end = own.placed[0][1].stop
    whole = apply_splices(content, [each._replace(span=Span(end, end)) for each in arrivals])
    placed = [(splice._replace(span=Span(0, 0)), place) for splice, place in whole.placed]
    return Spliced(whole.text, [], own.placed + placed)
