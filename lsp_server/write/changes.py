"""A checked change to one file, ready for the disk or an editor."""

from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import RowStyle, rows
from lsp_server.anchors.text import Text
from lsp_server.edits.splices import Splice, Spliced, check_size, doubled_boundaries, rewritten
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import language_for
from lsp_server.workspace.files import File, encode, encoding_advice
from lsp_server.workspace.outlines import syntax_errors
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.staging import check_writable

_NO_OP_ROWS = 5
_MAX_WARNINGS = 10


class Change(NamedTuple):
    """`file` is the state before. One that does not exist is created."""

    file: File
    spliced: Spliced
    warnings: Sequence[str] = ()
    edit_keys: Sequence[str] = ()
    """Of a plan's edits, so that they are not applied twice."""
    deletes: bool = False
    renamed_to: File | None = None
    """From `Workspace.absent`. The text may be edited on the way."""
    mode: int | None = None
    """The permissions to give the file, where they are not its own or the usual ones."""
    old_mode: int | None = None
    """For a change that another tool has made already: the permissions that the file had."""
    new_folders: Sequence[str] = ()
    """For such a change: the folders that were made for the file, innermost first."""

    @classmethod
    def removal(cls, file: File) -> "Change":
        return cls(file, rewritten(file.text, Text("")), deletes=True)

    @property
    def result(self) -> File:
        """The file as the change leaves it."""
        place = self.renamed_to or self.file
        return self.file._replace(path=place.path, name=place.name, text=self.after)

    @property
    def edits_text(self) -> bool:
        return self.deletes or not self.file.exists or self.after.raw != self.file.text.raw

    @property
    def is_no_op(self) -> bool:
        return not self.edits_text and not self.renamed_to

    @property
    def after(self) -> Text:
        return self.spliced.text

    @property
    def new_spans(self) -> list[Span]:
        """The written lines, and those on both sides of a deletion."""
        count = len(self.after.lines)
        places = (place for _, place in self.spliced.placed)
        return merged([place if place.size else place.widened(1, count) for place in places])


def checked_change(
    workspace: Workspace,
    change: Change,
    *,
    check_syntax: bool = True,
    row_style: RowStyle = "hashed",
) -> Change:
    """Refuse whatever would make writing the change wrong, and add its warnings."""
    file, spliced = change.file, change.spliced
    splices = [splice for splice, _ in spliced.placed]
    if change.is_no_op:
        # Only lines that the caller sent: it need not have seen those that it moves or copies.
        span = splices[0].span
        is_sent = splices[0].endings is None and span.size == len(splices[0].lines)
        first = Span(span.start, span.start + min(span.size, _NO_OP_ROWS))
        current = rows(file.text.lines, first, row_style) if is_sent else []
        message = [f"The edit would leave {file.name} as it is.", *current]
        raise HashlineError("no-op", "\n".join(message), path=file.name)
    if not change.edits_text:
        return change
    check_writable(file.path, file.name)
    if change.deletes:
        return change
    for splice in splices:
        _check_new_text(file, splice)
    check_size(len(spliced.text.lines), len(encode(file, spliced.text)))
    warnings = [
        f"Line {index + 1} repeats the line next to it; check the edit's bounds."
        for index in doubled_boundaries(spliced)[:_MAX_WARNINGS]
    ]
    if check_syntax:
        warnings += _syntax_warnings(workspace, change)
    return change._replace(warnings=warnings)


def _check_new_text(file: File, splice: Splice) -> None:
    if splice.endings is not None and not splice.source:  # Lines that the file has, or had.
        return
    text = "".join(splice.lines)
    if "\0" in text:
        raise HashlineError("binary-file", f"{splice.label}: the new text holds a NUL character.")
    if text.isascii():
        return
    old = "".join(splice.span.of(file.text.lines))
    added = {char for char in set(text) - set(old) if not char.isascii()}
    if added and file.is_misdecoded:
        why = f"the new text is not ASCII, and {encoding_advice(file.name)}"
        raise HashlineError("invalid-encoding", f"{splice.label}: {why}")
    if any("\ud800" <= char <= "\udfff" for char in added):
        raise HashlineError("invalid-encoding", f"{splice.label}: the new text is not UTF-8.")


def _syntax_warnings(workspace: Workspace, change: Change) -> list[str]:
    mode, name = workspace.settings.edit.syntax_check, change.file.name
    if mode == "off" or not (language := language_for(name)):
        return []
    after = syntax_errors(language, change.after)
    if not after or len(after) <= len(syntax_errors(language, change.file.text)):
        return []
    edited = [span.start for span in change.new_spans]
    line = min(after[:1000], key=lambda n: min(abs(n - start) for start in edited[:100])) + 1
    if mode == "block":
        raise HashlineError(
            "syntax-regression",
            f"The edit would bring a new syntax error into {name}, near line {line}.",
        )
    return [f"New syntax error near line {line}."]
