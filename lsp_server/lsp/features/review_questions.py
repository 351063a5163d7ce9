"""What a person is asked before a rejection, and told of a refusal, with the ways forward."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.review import report
from lsp_server.review.changes import FileChanges, Listed
from lsp_server.review.choice import Choice, choose
from lsp_server.review.listing import Selection
from lsp_server.store.operations import Act

_NAMED = 3
_PLAIN_WORDS = {
    "change-not-found": "That is no longer among the changes to review.",
    "comment-not-found": "That comment no longer exists.",
    "session-not-found": "No such session is known here.",
    "nothing-to-undo": "There is nothing to undo.",
}


class Way(NamedTuple):
    """The changes that one button decides on."""

    selection: Selection
    force: bool = False


class Question(NamedTuple):
    message: str
    ways: dict[str, Way]
    """By the button's title, the safest first."""
    later: frozenset[int] = frozenset()
    """The agents' deltas that go too, if force is used."""


def parts_of(changes: Iterable[Listed]) -> frozenset[int]:
    return frozenset(number for each in changes for number in each.ids)


def before_rejecting(
    files: Sequence[FileChanges], selection: Selection, *, confirm: bool
) -> Question | None:
    """None if all can go without harm. With `confirm`, that is asked too for several files."""
    choice = choose(selection, files, with_unsure=True)
    chosen = selection.of(files)
    shown = selection._replace(deltas=parts_of(chosen), turn=choice.turn or None)
    touched = _touched(choice)
    is_named = selection.takes_unsure and len(chosen) == 1
    unsure = [each for each in chosen if not (each.sure or is_named)]
    if not (touched or unsure):
        names = {each.file.name for each in choice.changes}
        message = f"Reject {counted(len(choice.changes), 'change')} in {len(names)} files?"
        return Question(message, {"Reject": Way(shown)}) if confirm and len(names) > 1 else None
    later = [d for t, some in choice.deltas.items() for d in t.deltas(t.layers.obstacles(some))]
    sentences = []
    if touched:
        whose = dict.fromkeys(report.client_of(d.session) or report.NOBODY for d in later)
        sentences.append(f"{_places(touched)} edited since, by {some_of([*whose], _NAMED)}.")
        sentences.append(f"Rejecting {'them' if touched[1:] else 'it'} takes that work away too.")
    if unsure:
        sentences.append(f"{_places(unsure)} made while a command ran, perhaps not by the agent.")
    ways = {}
    if rest := _rest(files, chosen, [*touched, *unsure]):
        title = f"Reject the Other {len(rest) if rest[1:] else 'One'}"
        ways[title] = Way(Selection(deltas=parts_of(rest)))
    ways[f"Reject All {len(chosen)}" if chosen[1:] else "Reject Anyway"] = Way(shown, force=True)
    return Question(" ".join(sentences), ways, frozenset(d.id for d in later if d.session))


def after_staging_failed(files: Sequence[FileChanges], selection: Selection, name: str) -> Question:
    """For changes that build on lines of the file `name` which git's index does not have."""
    chosen = selection.of(files)
    parts = parts_of(chosen)
    ways = {}
    message = f"Nothing was staged. A change in {shown_name(name)} builds on unstaged lines."
    if below := _below([each for each in files if each.tracked.file.name == name], parts):
        whose = some_of([*{report.client_of(each.session) for each in below}], _NAMED)
        message += f" They are from {counted(len(below), 'other change')} by {whose}."
        sure = parts_of(each for each in chosen if each.sure or selection.takes_unsure)
        ways["Stage Those Too"] = Way(Selection(deltas=sure | parts_of(below)))
    else:
        message += " Stage those with git first."
    if rest := [each for each in chosen if each.file.name != name]:
        ways["Stage the Other Files"] = Way(selection._replace(ids=(), deltas=parts_of(rest)))
    return Question(message, ways)


def in_plain_words(error: HashlineError) -> str:
    """A refusal without its code, and without the advice that is for the command line."""
    if error.details.get("can_force"):
        return "Nothing was rejected, as that would take away what was edited there since."
    message = re.sub(r"Change \d+ \((.*)\) ", r"The change (\1) ", error.message)
    return _PLAIN_WORDS.get(error.code) or " ".join(message.removeprefix(NOTHING_WRITTEN).split())


def undone(data: Mapping[str, Any]) -> str:
    """What an undo did, from its result."""
    if data["undone"] == Act.KEEP:
        return "Undid the Keep. Those changes are listed again."
    names = some_of([shown_name(each["path"]) for each in data["files"]], _NAMED)
    return f"Undid the last action on {names}."


def left_out(changes: Sequence[Listed]) -> str:
    return f"{_places(changes)} left, as it is not sure that the agent wrote there."


def _places(changes: Sequence[Listed]) -> str:
    """A sentence's subject and verb, as in `2 changes (a.py line 3, b.py line 1) were`."""
    places = some_of(list(map(report.place, changes)), _NAMED)
    return f"{len(changes)} changes ({places}) were" if changes[1:] else f"A change ({places}) was"


def _touched(choice: Choice) -> list[Listed]:
    """The changes that lie under work which is not chosen with them."""
    later = {tracked: tracked.layers.obstacles(some) for tracked, some in choice.deltas.items()}
    return [
        each
        for each in choice.changes
        if (found := later.get(each.source.tracked))
        and not found.isdisjoint(each.source.tracked.layers.with_those_above(each.ids))
    ]


def _rest(files: Sequence[FileChanges], chosen: list[Listed], left: list[Listed]) -> list[Listed]:
    """The changes that can go while `left` stay, with their other halves and all under those."""
    while left:
        staying = choose(Selection(deltas=parts_of(left)), files, with_unsure=True).deltas.values()
        rest = [each for each in chosen if all(some.isdisjoint(each.ids) for some in staying)]
        if len(rest) in (0, len(chosen)):
            return []
        chosen = rest
        left = _touched(choose(Selection(deltas=parts_of(rest)), files, with_unsure=True))
    return chosen


def _below(files: Sequence[FileChanges], parts: frozenset[int]) -> list[Listed]:
    """The listed changes whose lines these deltas rewrote or stand among."""
    found = (each for file in files for each in file.by_turn() if parts.isdisjoint(each.ids))
    return [c for c in found if parts & c.source.tracked.layers.with_those_above(c.ids)]
