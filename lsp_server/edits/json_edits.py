"""Reading edits that are sent as JSON."""

import json
from collections import Counter
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Range, parse_range, range_between
from lsp_server.anchors.text import BOM, Lines, split_lines, split_rows
from lsp_server.edits.operations import Edit, LineEdit, SymbolEdit, TextEdit, Verb
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_EDITS
from lsp_server.validation import structure

_CODE = "invalid-edit-variant"


class Request(NamedTuple):
    edits: Any
    version: str = ""
    literal: bool = False


class _AtAnchor(NamedTuple):
    anchor: str
    new_text: str


class _OverRange(NamedTuple):
    start_anchor: str
    end_anchor: str
    new_text: str


class _Transfer(NamedTuple):
    start_anchor: str
    end_anchor: str
    after_anchor: str


class _Symbol(NamedTuple):
    symbol: str
    new_body: str


class _Replace(NamedTuple):
    old_text: str
    new_text: str
    all: bool = False


_SHAPES: dict[str, Any] = {
    "set_line": _AtAnchor,
    "replace_lines": _OverRange,
    "insert_after": _AtAnchor,
    "insert_before": _AtAnchor,
    "move_lines": _Transfer,
    "copy_lines": _Transfer,
    "replace_symbol": _Symbol,
    "replace": _Replace,
}


def parse_request(source: str) -> Request:
    """Read `{"edits": [...], "version"?, "literal"?}`."""
    try:
        data = json.loads(source.removeprefix(BOM), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise HashlineError("invalid-json", f"The request is not JSON: {why}.") from None
    if not isinstance(data, dict):
        raise HashlineError("invalid-request", 'The request must be an object: {"edits": [...]}.')
    return structure(_without_nulls(data), Request, "The request", code="invalid-request")


def parse_edits(items: object) -> list[Edit]:
    if not isinstance(items, list) or not items:
        raise HashlineError(_CODE, "edits must be a list of at least one edit.")
    if len(items) > MAX_EDITS:
        raise HashlineError("too-large", f"One call takes at most {MAX_EDITS:,} edits.")
    edits = []
    for number, item in enumerate(items, 1):
        try:
            edits.append(_parse_edit(_without_nulls(item)))
        except HashlineError as error:
            raise error.prefixed(f"Edit {number}: ") from None
    return edits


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
    if not isinstance(item, dict) or len(item) != 1 or next(iter(item)) not in _SHAPES:
        got = f"the keys {list(item)}" if isinstance(item, dict) else repr(item)
        raise HashlineError(
            _CODE, f"expected an object with one key of {', '.join(_SHAPES)}; got {got:.80}."
        )
    [(kind, data)] = item.items()
    fields = structure(_without_nulls(data), _SHAPES[kind], kind, code=_CODE)
    match kind:
        case "set_line":
            return _replacement(parse_range(fields.anchor), fields.new_text)
        case "replace_lines":
            return _replacement(_range(fields), fields.new_text)
        case "insert_after" | "insert_before":
            verb = Verb(kind.replace("_", "-"))
            return LineEdit(verb, parse_range(fields.anchor), split_rows(fields.new_text))
        case "move_lines" | "copy_lines":
            verb = Verb(kind.removesuffix("_lines"))
            return LineEdit(verb, _range(fields), (), parse_range(fields.after_anchor))
        case "replace_symbol":
            return SymbolEdit(fields.symbol, _body(fields.new_body))
    if not fields.old_text:
        raise HashlineError(_CODE, "replace: old_text is empty.")
    old, new = ("\n".join(split_lines(text)) for text in (fields.old_text, fields.new_text))
    return TextEdit(old, new, fields.all)


def _range(fields: _OverRange | _Transfer) -> Range:
    first, last = parse_range(fields.start_anchor), parse_range(fields.end_anchor)
    return range_between(first.first, last.last)


def _body(text: str) -> Lines:
    return split_rows(text) if text else ()


def _replacement(target: Range, text: str) -> LineEdit:
    return LineEdit(Verb.REPLACE if text else Verb.DELETE, target, _body(text))
