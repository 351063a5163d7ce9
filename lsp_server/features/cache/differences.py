"""How a stored entry differs from the current state of a request."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.features.cache.inputs import MODE, PART, UNSAVED, RequestState
from lsp_server.features.cache.request import CacheRequest, on_one_line
from lsp_server.features.cache.settings import CacheSettings
from lsp_server.features.cache.store import ResultStore, StoredEntry

_NAMED = 3
_CLOCK_SLACK_S = 60
_UNITS = (("d", 86_400, 3), ("h", 3600, 2), ("min", 60, 2))
_REQUEST_MESSAGES = {
    "kind": "it is of another kind",
    "agent": "it was for another agent",
    "step": "it is another step",
    "command": "it came from another command",
    "folder": "its command ran in another folder",
    "piped": "it had other piped input",
    "scope": "it had another scope",
    "earlier_scopes": "it was built on steps with other scopes",
}


class EntryDifference(NamedTuple):
    cause: str
    """`file`, `unsaved`, `branch`, `expired`, `case`, `request` or `damaged`."""
    message: str


DAMAGED = EntryDifference("damaged", "the entry is damaged")


def differences(
    cache: ResultStore, entry: StoredEntry, state: RequestState
) -> list[EntryDifference]:
    request, then, now = state.request, cache.inputs(entry), state.inputs
    found = list(request_differences(entry.request, request))
    if then is None:
        found.append(DAMAGED)
    elif any(each.cause == "request" for each in found):
        # A different request has different inputs anyway, so only the shared ones are compared.
        shared = then.keys() & now.keys()
        found += input_differences({n: then[n] for n in shared}, {n: now[n] for n in shared})
    else:
        found += input_differences(then, now)
    return [
        *found,
        *branch_difference(entry.receipt.branch, state.branch),
        *expiry(cache.settings, entry),
    ]


def request_differences(then: CacheRequest, now: CacheRequest) -> Iterator[EntryDifference]:
    if on_one_line(then.prompt).casefold() != on_one_line(now.prompt).casefold():
        yield EntryDifference("request", "it had another prompt")
    elif then.prompt.casefold() != now.prompt.casefold():
        yield EntryDifference("request", "its prompt differs in indentation or spacing")
    elif then.prompt != now.prompt:
        yield EntryDifference("case", "its prompt differs in case")
    for field, words in _REQUEST_MESSAGES.items():
        is_part_of_command = field == "folder" and not (then.command and now.command)
        if getattr(then, field) != getattr(now, field) and not is_part_of_command:
            yield EntryDifference("request", words)
    for name in sorted({name for name, _ in then.env.items() ^ now.env.items()}):
        yield EntryDifference("request", f"${name} differs")


def input_differences(then: dict[str, str], now: dict[str, str]) -> list[EntryDifference]:
    found = []
    names = sorted({name for name, _ in then.items() ^ now.items()})
    for name, following in zip(names, [*names[1:], ""], strict=False):
        shown = name.removesuffix(UNSAVED).replace(PART, "")
        old, new = then.get(name, "").partition(MODE), now.get(name, "").partition(MODE)
        if old[0] == new[0]:
            verb = "changed" if old[1] else "may have changed"
            found.append(EntryDifference("file", f"the permissions of {shown} {verb}"))
        elif name.endswith("/") and following.startswith(name):
            continue  # The files in the folder say enough.
        elif not name.endswith(UNSAVED):
            verb = "was added" if name not in then else "changed" if name in now else "is gone"
            found.append(EntryDifference("file", f"{shown} {verb}"))
        elif name not in then:
            found.append(EntryDifference("unsaved", f"{shown} has unsaved changes"))
        else:
            found.append(EntryDifference("file", f"the unsaved text of {shown} changed"))
    return found


def branch_difference(then: str, now: str) -> list[EntryDifference]:
    words = f"the branch changed from {then or 'none'} to {now or 'none'}"
    return [] if then == now else [EntryDifference("branch", words)]


def expiry(settings: CacheSettings, entry: StoredEntry) -> list[EntryDifference]:
    lifetime, age = settings.lifetimes[entry.request.kind], time.time() - entry.receipt.created
    if age < -_CLOCK_SLACK_S:
        return [EntryDifference("expired", "it is dated in the future")]
    if age >= lifetime:
        return [EntryDifference("expired", f"it expired after {duration(lifetime)}")]
    return []


def summary(found: list[EntryDifference]) -> str:
    """The differences in one line, which names only a few of the files."""
    files = [each.message for each in found if each.cause in ("file", "unsaved")]
    if len(files) > _NAMED + 1:
        files[_NAMED:] = [f"{len(files) - _NAMED} more inputs differ"]
    others = [each.message for each in found if each.cause not in ("file", "unsaved")]
    return "; ".join([*files, *others])


def duration(seconds: float) -> str:
    for unit, length, at_least in _UNITS:
        if seconds >= length * at_least:
            return f"{round(seconds / length, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"
