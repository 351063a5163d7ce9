"""Changing a JSON file that may have comments, with the rest of its text left as it is."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
# NaN stays a string, because a value must equal itself.
_DECODER = json.JSONDecoder(parse_constant=str)


class _Member(NamedTuple):
    """An item of a list, or a key with its value."""

    key: Any
    """The key, or the position in a list."""
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    """Raises `json.JSONDecodeError`, at a position that holds for `text`."""
    return _DECODER.decode(_plain(text))


def has_value(text: str) -> bool:
    return bool(_plain(text).strip())


def updated(text: str, wanted: Any) -> str:
    """`text`, changed only where its value differs from `wanted`."""
    while (current := parse(text)) != wanted:
        plain = _plain(text)
        text = _edit_once(text, plain, _skip(plain, 0), current, wanted)
    return text


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    """Plain JSON of the same length: comments and trailing commas become spaces."""
    return _blanked(_blanked(text, _COMMENT), _TRAILING_COMMA)


def _skip(plain: str, at: int) -> int:
    found = _SEPARATORS.match(plain, at)
    return found.end() if found else at


def _members(plain: str, start: int) -> list[_Member]:
    members: list[_Member] = []
    at = _skip(plain, start + 1)
    while plain[at] not in "]}":
        key, value_start = len(members), at
        if plain[start] == "{":
            key, key_end = _DECODER.raw_decode(plain, at)
            value_start = _skip(plain, key_end)
        members.append(_Member(key, at, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        at = _skip(plain, members[-1].end)
    return members


def _edit_once(text: str, plain: str, start: int, old: Any, new: Any) -> str:
    """Make one edit that brings the value at `start` closer to `new`."""
    end = _DECODER.raw_decode(plain, start)[1]
    if type(old) is not type(new) or not isinstance(old, dict | list):
        return text[:start] + json.dumps(new, ensure_ascii=False) + text[end:]
    members = _members(plain, start)
    # Of two members with the same key, the last counts.
    for key, member in {member.key: member for member in members}.items():
        if isinstance(old, dict):
            is_dropped = key not in new
        else:
            is_dropped = len(old) > len(new) and [old[key]] != new[key : key + 1]
        if is_dropped:
            return _without(text, members, member)
        if old[key] != new[key]:
            return _edit_once(text, plain, member.value_start, old[key], new[key])
    if isinstance(old, dict):
        key = next(key for key in new if key not in old)
        return _with_member(text, start, end - 1, members, f"{json.dumps(key)}: ", new[key])
    return _with_member(text, start, end - 1, members, "", new[len(old)])


def _comma_after(text: str, member: _Member) -> int | None:
    rest = _blanked(text, _COMMENT)[member.end :].lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _without(text: str, members: list[_Member], member: _Member) -> str:
    start, end = member.start, member.end
    if (comma := _comma_after(text, member)) is not None:
        text = text[:comma] + text[comma + 1 :]
    elif len(members) > 1 and (comma := _comma_after(text, members[-2])) is not None:
        text, start, end = text[:comma] + text[comma + 1 :], start - 1, end - 1
    before = text[:start].rstrip()
    # The line break before the member may end a comment, so it goes only if another follows.
    if "\n" not in text[len(before) : start] or text[end] in "\r\n":
        start = len(before)
    return text[:start] + text[end:]


def _with_member(
    text: str, opening: int, closing: int, members: list[_Member], key: str, value: Any
) -> str:
    at = len(text[:closing].rstrip())
    if members and "\n" not in text[opening:closing]:
        added = f" {key}{json.dumps(value, ensure_ascii=False)}"
    else:
        ending = "\r\n" if "\r\n" in text else "\n"
        first_indent = re.search(r'\n([ \t]+)"', text)
        unit = first_indent[1] if first_indent else "  "
        outer = _indent_at(text, opening)
        indent = _indent_at(text, members[-1].start) if members else outer + unit
        body = json.dumps(value, ensure_ascii=False, indent=unit)
        added = f"\n{key}{body}".replace("\n", ending + indent)
        if not members and "\n" not in text[at:closing]:
            added += ending + outer
    if not members:
        return text[:at] + added + text[at:]
    if _comma_after(text, members[-1]) is not None:
        return f"{text[:at]}{added},{text[at:]}"
    last = members[-1].end
    return f"{text[:last]},{text[last:at]}{added}{text[at:]}"


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
