"""Changing a JSON file that may have comments, with the rest of its text left as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_LINE_BREAK = re.compile(r"\r\n|\n|\r")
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


def span(text: str, keys: Sequence[str | int]) -> tuple[int, int]:
    """The start and the end of the value that some keys and positions lead to."""
    plain = _plain(text)
    start = _skip(plain, 0)
    for key in keys:
        start = {member.key: member for member in _members(plain, start)}[key].value_start
    return start, _DECODER.raw_decode(plain, start)[1]


def with_member(text: str, opening: int, key: str | int, value: Any) -> str:
    """`text` with a last member in the table or list at `opening`, laid out like the others."""
    plain = _plain(text)
    members, closing = _members(plain, opening), _DECODER.raw_decode(plain, opening)[1] - 1
    label = f"{json.dumps(key)}: " if plain[opening] == "{" else ""
    at = len(text[:closing].rstrip())
    if line_break := _LINE_BREAK.search(text, at, closing):
        at = line_break.start()  # Trailing spaces stay on their line.
    if not _LINE_BREAK.search(text, opening, closing):
        is_first = at == opening + 1
        added = f"{'' if is_first else ' '}{label}{json.dumps(value, ensure_ascii=False)}"
    else:
        first_indent = re.search(r'[\r\n]([ \t]+)"', text)
        unit = first_indent[1] if first_indent else "  "
        is_own_line = members and _LINE_BREAK.search(text, opening, members[-1].start)
        indent = (
            indent_at(text, members[-1].start) if is_own_line else indent_at(text, opening) + unit
        )
        body = json.dumps(value, ensure_ascii=False, indent=unit)
        added = f"\n{label}{body}".replace("\n", line_ending(text) + indent)
    if not members:
        return text[:at] + added + text[at:]
    if _comma_after(text, members[-1]) is not None:
        return f"{text[:at]}{added},{text[at:]}"
    last = members[-1].end
    return f"{text[:last]},{text[last:at]}{added}{text[at:]}"


def without_member(text: str, opening: int, key: str | int) -> str:
    """`text` without a member, but with the comments in it. It undoes `with_member` exactly."""
    members = _members(_plain(text), opening)
    member = {each.key: each for each in members}[key]  # Of two with one key, the last counts.
    start, end = member.start, member.end
    if (comma := _comma_after(text, member)) is not None:
        text = text[:comma] + text[comma + 1 :]
    elif len(members) > 1 and (comma := _comma_after(text, members[-2])) is not None:
        text, start, end = text[:comma] + text[comma + 1 :], start - 1, end - 1
    before, after = text[:start], text[end:]
    if comments := [found[1] for found in _COMMENT.finditer(text, start, end) if found[1]]:
        new_line = line_ending(text) + indent_at(text, start)
        return before + "".join(comment + new_line for comment in comments) + after
    if not (indented := before.rstrip(" \t")).endswith(("\r", "\n")):
        return before[:-1] + after if before[-1] == " " else before + after.removeprefix(" ")
    above = indented.removesuffix("\n").removesuffix("\r")
    # The line break stays if something else is on the line, unless that can move up safely.
    rest = after.lstrip(" \t")[0]
    may_move = rest in "]}" and not _blanked(above + "]", _COMMENT).endswith(" ")
    return (above if rest in "\r\n" or may_move else before) + after


def line_ending(text: str) -> str:
    """The text's last line ending, or LF."""
    endings = _LINE_BREAK.findall(text, max(text.rfind("\n") - 1, 0))
    return str(endings[-1]) if endings else "\n"


def indent_at(text: str, at: int) -> str:
    line = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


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
            return without_member(text, start, key)
        if old[key] != new[key]:
            return _edit_once(text, plain, member.value_start, old[key], new[key])
    key = next(key for key in new if key not in old) if isinstance(old, dict) else len(old)
    return with_member(text, start, key, new[key])


def _comma_after(text: str, member: _Member) -> int | None:
    rest = _blanked(text, _COMMENT)[member.end :].lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None
