"""Listed changes as text for a person, and as data for a program."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from lsp_server.agent_clients import CLIENTS
from lsp_server.anchors.rows import counted, escape_controls, shown, shown_name, some_of
from lsp_server.anchors.text import Lines
from lsp_server.edits.hunks import differences, real_lines
from lsp_server.review.changes import ChangeKind, Listed
from lsp_server.store.operations import Turn, conversation_of

NOBODY = "you or another program"
_CONTEXT = 2
_SUMMARY_CHARS = 100
_NAMED_IDS = 3
BOLD, DIM, _RED, _GREEN, YELLOW = "1", "2", "31", "32", "33"
_FORM_WORDS = {
    "bom": "BOM",
    "final_newline": "final newline",
    "newline": "line endings",
    "mode": "permissions",
}

StyledLine = tuple[str, str]
"""A terminal's code for a style, and the text."""


def current_lines(change: Listed) -> Lines:
    return change.span.of(real_lines(change.file.text))


def summary(change: Listed) -> str:
    """What happened to the file, or else the first line that the change wrote or deleted."""
    match change.kind:
        case ChangeKind.CREATE:
            return "created"
        case ChangeKind.REMOVE:
            return "removed"
        case ChangeKind.RENAME:
            return f"renamed from {shown_name(change.old_form.name)}"
    if change.before == change.after:
        return _form_change(change)
    lines = (line.strip() for line in change.after or change.before)
    return escape_controls(next(filter(None, lines), "blank line")[:_SUMMARY_CHARS])


def place(change: Listed) -> str:
    name = shown_name(change.file.name)
    return f"{name} {change.span if change.kind is ChangeKind.EDIT else summary(change)}"


def client_of(session: str) -> str:
    """What a person calls a session: its client's name, without the conversation's id."""
    client, _, conversation = conversation_of(session).partition("-")
    return shown_name(CLIENTS.get(client, session) if len(conversation) >= 4 else session)


def author_of(change: Listed, turns: Mapping[int, Turn]) -> str:
    """A change's client, with the title of its turn."""
    title = turns[change.turn].title if change.turn in turns else ""
    return f"{client_of(change.session)}: {title}" if title else client_of(change.session)


def as_text(lines: Lines) -> str:
    return "\n".join(lines) + "\n" if lines else ""


def as_data(change: Listed) -> dict[str, Any]:
    return {
        "id": change.id,
        "session": change.session,
        "turn": change.turn,
        "kind": change.kind.value,
        "path": change.file.name,
        "renamed_from": change.renamed_from,
        "line": change.span.start + 1,
        "end_line": change.span.stop,
        "before": as_text(change.before),
        "after": as_text(change.after),
        "current": as_text(current_lines(change)),
        "state": change.state,
        "sure": change.sure,
        "format_only": change.is_format,
        "committed": change.is_committed,
        "time": int(change.deltas[-1].at),
    }


def diff_lines(change: Listed, limit: int | None = None) -> list[str]:
    """One diff, from the lines that the change replaced to those that stand there now.

    Each run of old or new lines has at most `limit`.
    """
    before, now = change.before, current_lines(change)
    lines: list[str] = []
    done = 0
    for old, new in differences(before, now):
        same = [f" {line}" for line in now[done : new.start]]
        is_long = len(same) > 2 * _CONTEXT + 1
        lines += [*same[: _CONTEXT * bool(lines)], "...", *same[-_CONTEXT:]] if is_long else same
        for sign, side in (("-", old.of(before)), ("+", new.of(now))):
            lines += [sign + line for line in side[:limit]]
            if limit and len(side) > limit:
                lines.append(f"\\ {counted(len(side) - limit, 'more line')}")
        done = new.stop
    lines += [f" {line}" for line in now[done : done + _CONTEXT]]
    if change.kind is ChangeKind.EDIT and change.before == change.after:
        return [f"\\ Only the {_form_change(change)} changed."]
    return lines


def listing(changes: Sequence[Listed], turns: Mapping[int, Turn]) -> Iterator[StyledLine]:
    """Each change as a diff under its id, its author and its place."""
    for change in changes:
        span, lines = change.span, real_lines(change.file.text)
        flags = [("touched", change.is_touched), ("not sure", not change.sure)]
        flags.append(("committed", change.is_committed))
        said = "".join(f"  ({word})" for word, is_so in flags if is_so)
        yield BOLD, f"{change.id}  {place(change)}{said}  {author_of(change, turns)}"
        around = span.widened(_CONTEXT if change.kind is ChangeKind.EDIT else 0, len(lines))
        yield from ((DIM, f" {line}") for line in lines[around.start : span.start])
        styles = {"-": _RED, "+": _GREEN}
        yield from ((styles.get(line[0], DIM), line) for line in diff_lines(change))
        yield from ((DIM, f" {line}") for line in lines[span.stop : around.stop])
        yield "", ""


def formatting(changes: Sequence[Listed], turns: Mapping[int, Turn]) -> Iterator[StyledLine]:
    """One line for each author's changes to a file that only reformat it."""
    groups: dict[tuple[str, str], list[int]] = {}
    for change in changes:
        groups.setdefault((change.file.name, author_of(change, turns)), []).append(change.id)
    for (name, author), ids in groups.items():
        yield DIM, f"{some_of(ids, _NAMED_IDS)}  {shown_name(name)}, only reformatted  {author}"
    if groups:
        yield DIM, "To see those, name their file with --path."
        yield "", ""


def totals(changes: Sequence[Listed]) -> str:
    if not changes:
        return "No changes are listed."
    files = counted(len({change.file.name for change in changes}), "file")
    sessions = counted(len({change.session for change in changes}), "session")
    touched = sum(change.is_touched for change in changes)
    total = f"{counted(len(changes), 'change')} in {files}, by {sessions}"
    return f"{total}; {touched} touched." if touched else f"{total}."


def rendered(lines: Iterable[StyledLine], *, colour: bool) -> str:
    """Lines for a terminal. They are escaped even for a pipe, since a pager passes controls on."""
    texts = ((style, escape_controls(shown(text))) for style, text in lines)
    return "\n".join(
        f"\x1b[{code}m{text}\x1b[0m" if colour and code else text for code, text in texts
    )


def _form_change(change: Listed) -> str:
    names = dict.fromkeys(_FORM_WORDS.get(name) for d in change.deltas for name in d.form)
    return " and ".join(filter(None, names)) or "line endings"
