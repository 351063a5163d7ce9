"""Reading edits that are sent as JSON."""

import json
from collections import Counter
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Range, parse_range_or_quote, range_between
from lsp_server.anchors.text import BOM, Lines, split_lines, split_rows
from lsp_server.edits.operations import (
    Edit,
    FileEdit,
    FileVerb,
    LineEdit,
    SymbolEdit,
    TextEdit,
    Verb,
)
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_EDITS
from lsp_server.validation import structure

_CODE = "invalid-edit-variant"


class Request(NamedTuple):
    edits: Any
    version: str = ""
    literal: bool = False


class FilesRequest(NamedTuple):
    files: Any
    dry_run: bool = False
    literal: bool = False


class FileRequest(NamedTuple):
    """One entry of `files`."""

    path: str
    edits: Any
    version: str = ""


# One class for each key of an edit: its fields, and the operation that they ask for.


class _SetLine(NamedTuple):
    anchor: str
    new_text: str

    def operation(self) -> Edit:
        return _replacement(_range(self.anchor, self.anchor), self.new_text)


class _ReplaceLines(NamedTuple):
    start_anchor: str
    end_anchor: str
    new_text: str

    def operation(self) -> Edit:
        return _replacement(_range(self.start_anchor, self.end_anchor), self.new_text)


class _Insert(NamedTuple):
    anchor: str
    new_text: str

    def operation(self, verb: Verb) -> Edit:
        return LineEdit(verb, parse_range_or_quote(self.anchor), split_rows(self.new_text))


class _TransferLines(NamedTuple):
    start_anchor: str
    end_anchor: str
    after_anchor: str = ""
    to_path: str = ""

    def operation(self, verb: Verb) -> Edit:
        if not self.after_anchor and not self.to_path:
            raise HashlineError(_CODE, f"{verb}_lines: after_anchor or to_path is required.")
        after = parse_range_or_quote(self.after_anchor) if self.after_anchor else None
        lines = _range(self.start_anchor, self.end_anchor)
        return LineEdit(verb, lines, destination=after, to_path=self.to_path or None)


class _Indent(NamedTuple):
    start_anchor: str
    end_anchor: str
    by: int

    def operation(self) -> Edit:
        return LineEdit(Verb.INDENT, _range(self.start_anchor, self.end_anchor), by=self.by)


class _ReplaceSymbol(NamedTuple):
    symbol: str
    new_body: str

    def operation(self) -> Edit:
        return SymbolEdit(self.symbol, _body(self.new_body))


class _ReplaceText(NamedTuple):
    old_text: str
    new_text: str
    all: bool = False

    def operation(self) -> Edit:
        if not self.old_text:
            raise HashlineError(_CODE, "replace: old_text is empty.")
        old, new = ("\n".join(split_lines(text)) for text in (self.old_text, self.new_text))
        return TextEdit(old, new, self.all)


class _CreateFile(NamedTuple):
    content: str

    def operation(self) -> Edit:
        return FileEdit(FileVerb.CREATE, content=self.content)


class _RemoveFile(NamedTuple):
    def operation(self) -> Edit:
        return FileEdit(FileVerb.REMOVE)


class _RenameFile(NamedTuple):
    to: str

    def operation(self) -> Edit:
        return FileEdit(FileVerb.RENAME, to_path=self.to)


_FORMS: dict[str, tuple[Any, ...]] = {
    "set_line": (_SetLine,),
    "replace_lines": (_ReplaceLines,),
    "insert_after": (_Insert, Verb.INSERT_AFTER),
    "insert_before": (_Insert, Verb.INSERT_BEFORE),
    "move_lines": (_TransferLines, Verb.MOVE),
    "copy_lines": (_TransferLines, Verb.COPY),
    "indent_lines": (_Indent,),
    "replace_symbol": (_ReplaceSymbol,),
    "replace": (_ReplaceText,),
    "create_file": (_CreateFile,),
    "remove_file": (_RemoveFile,),
    "rename_file": (_RenameFile,),
}
# Each key with its fields, from which the tools describe themselves.
SHAPES: dict[str, Any] = {key: form[0] for key, form in _FORMS.items()}


def parse_request(source: str) -> Request:
    """Read `{"edits": [...], "version"?, "literal"?}`."""
    if not isinstance(data := _parse_json(source), dict):
        raise HashlineError("invalid-request", 'The request must be an object: {"edits": [...]}.')
    return structure(_without_nulls(data), Request, "The request", code="invalid-request")


def parse_files_request(source: str) -> FilesRequest:
    """Read `{"files": [...], "dry_run"?, "literal"?}`, or the list of files alone."""
    data = _parse_json(source)
    request = {"files": data} if isinstance(data, list) else _without_nulls(data)
    return structure(request, FilesRequest, "The request", code="invalid-request")


def _parse_json(source: str) -> object:
    try:
        return json.loads(source.removeprefix(BOM), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise HashlineError("invalid-json", f"The request is not JSON: {why}.") from None


def parse_edits(items: object) -> list[Edit]:
    if not isinstance(items, list) or not items:
        raise HashlineError(_CODE, "edits must be a list of at least one edit.")
    _check_count(len(items))
    edits = []
    for number, item in enumerate(items, 1):
        try:
            edits.append(_parse_edit(_without_nulls(item)))
        except HashlineError as error:
            raise error.prefixed(f"Edit {number}: ") from None
    return edits


def parse_files(items: object) -> list[FileRequest]:
    """Read `[{"path", "edits", "version"?}, ...]`, with each file's edits parsed."""
    if not isinstance(items, list) or not items:
        raise HashlineError("invalid-request", "files must be a list of at least one file.")
    files, count = [], 0
    for number, item in enumerate(items, 1):
        file = structure(
            _without_nulls(item), FileRequest, f"File {number}", code="invalid-request"
        )
        try:
            files.append(file._replace(edits=parse_edits(file.edits)))
        except HashlineError as error:
            raise error.prefixed(f"{file.path}: ") from None
        _check_count(count := count + len(file.edits))
    return files


def _check_count(edits: int) -> None:
    if edits > MAX_EDITS:
        raise HashlineError("too-large", f"One call takes at most {MAX_EDITS:,} edits.")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON keeps only the last of two equal keys, which would drop an edit unnoticed."""
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise HashlineError("invalid-json", f"The request has {key!r:.60} twice in one object.")
    return fields


def _without_nulls(data: object) -> object:
    """Models send null for what they mean to leave out."""
    if not isinstance(data, dict):
        return data
    return {key: value for key, value in data.items() if value is not None}


def _parse_edit(item: object) -> Edit:
    if not isinstance(item, dict) or len(item) != 1 or next(iter(item)) not in _FORMS:
        got = f"the keys {list(item)}" if isinstance(item, dict) else repr(item)
        raise HashlineError(
            _CODE, f"expected an object with one key of {', '.join(_FORMS)}; got {got:.80}."
        )
    [(kind, data)] = item.items()
    shape, *verb = _FORMS[kind]
    edit: Edit = structure(_without_nulls(data), shape, kind, code=_CODE).operation(*verb)
    return edit


def _range(start: str, end: str) -> Range:
    return range_between(parse_range_or_quote(start).first, parse_range_or_quote(end).last)


def _body(text: str) -> Lines:
    return split_rows(text) if text else ()


def _replacement(target: Range, text: str) -> LineEdit:
    return LineEdit(Verb.REPLACE if text else Verb.DELETE, target, _body(text))
