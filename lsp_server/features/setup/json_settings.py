"""Edits of JSON settings. Dropping what was put gives back the same bytes.

A table or a list that becomes empty is removed, unless it was there before. The text itself tells,
so that it holds in any clone: what is put into an empty one leaves a blank line before its end.
Likewise, a table that is put into a file with no value has a line break before it.
"""

import json
import re
from typing import Any

from lsp_server.edits import jsonc
from lsp_server.features.setup.entries import Place, Table

_BREAK = r"(?:\r\n|\n|\r)"
# The inside of an empty table that `put` found. Without `rest`, it had no line break.
_FOUND_EMPTY = re.compile(rf"([ \t]*)(?>{_BREAK}){{2}}(?:(?P<rest>[\r\n]\s*)|[ \t]*)")


def parse(text: str | None) -> Table:
    settings = jsonc.parse(text) if text and jsonc.has_value(text) else {}
    if not isinstance(settings, dict):
        assert text
        raise json.JSONDecodeError("expected an object", text, len(text) - len(text.lstrip()))
    return settings


def put(text: str | None, place: Place, value: Any) -> str:
    if text is None or not jsonc.has_value(text):
        ending = jsonc.line_ending(text or "")
        table = json.dumps(_nested(place, value), ensure_ascii=False, indent=2) + "\n"
        return ("" if text is None else text + ending) + table.replace("\n", ending)
    settings = holder = jsonc.parse(text)
    for depth, key in enumerate(place):
        if key not in (holder if isinstance(holder, dict) else range(len(holder))):
            start, end = jsonc.span(text, place[:depth])
            if not text[start + 1 : end - 1].strip():
                text = _marked(text, start, end - 1)
            return jsonc.with_member(text, start, key, _nested(place[depth + 1 :], value))
        parent, holder = holder, holder[key]
    parent[place[-1]] = value
    return jsonc.updated(text, settings)


def drop(text: str, place: Place) -> str | None:
    """None where the file was made for the value."""
    text = jsonc.without_member(text, jsonc.span(text, place[:-1])[0], place[-1])
    start, end = jsonc.span(text, place[:-1])
    inside = text[start + 1 : end - 1]
    if found := _FOUND_EMPTY.fullmatch(inside):
        return text[: start + 1] + found[1] + (found["rest"] or "") + text[end - 1 :]
    if inside.strip():
        return text
    if len(place) > 1:
        return drop(text, place[:-1])
    before, after = text[:start], text[end:]
    if not before and not after.strip():
        return None
    is_added = before[-1:] in ("\r", "\n") and re.fullmatch(_BREAK, after)
    return re.sub(rf"{_BREAK}\Z", "", before) if is_added else text


def _marked(text: str, opening: int, closing: int) -> str:
    at = len(text) - len(text[opening + 1 :].lstrip(" \t"))
    indent = jsonc.indent_at(text, opening) if at == closing else ""
    return text[:at] + 2 * jsonc.line_ending(text) + indent + text[at:]


def _nested(place: Place, value: Any) -> Any:
    for key in reversed(place):
        value = {key: value} if isinstance(key, str) else [value]
    return value
