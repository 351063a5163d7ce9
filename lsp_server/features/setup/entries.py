"""Hashline's entries in a client's settings, and the edits that add them or take them out.

An entry that the user wrote or changed stays as it is. Each series of edits is applied one at a
time, and asked for again after each, so a place need only hold for the settings that are given.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lsp_server.shell.words import program_name

Table = dict[str, Any]
Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_SERVER = "hashline"
_WORD = r"""(?:[^\s'"&|;<>()$`]|'[^']*'|"'")++"""
_PROGRAM = rf"""(?:& )?{_WORD}|\S+ /d /c call "[^"]*+\""""
_MATCHERS = {"PreCompress": {"matcher": "manual"}}


class Put(NamedTuple):
    """Set a value, with whatever tables and lists lead to it. The next position appends."""

    place: Place
    value: Any


class Drop(NamedTuple):
    """Remove a value, with the tables and lists that were made for it."""

    place: Place


class WrongShape(Exception):
    """A key that Hashline adds to holds something unexpected. The arguments are key and kind."""


class ServerEntry(NamedTuple):
    key: str
    entry: Table

    def is_in(self, settings: Table) -> bool:
        return isinstance(servers := settings.get(self.key), dict) and _SERVER in servers

    def additions(self, settings: Table) -> Iterator[Put]:
        place, servers = (self.key, _SERVER), _child(settings, self.key, dict)
        if _SERVER not in servers:
            yield Put(place, self.entry)
        elif self._was_written_by_setup(found := servers[_SERVER]):
            if found.get("env_vars") != self.entry.get("env_vars"):
                yield Put((*place, "env_vars"), self.entry["env_vars"])
            program = _words(found)[0]
            is_gone = os.path.isabs(program) and not os.path.exists(program)
            if is_gone and found["command"] != self.entry["command"]:
                yield Put((*place, "command"), self.entry["command"])

    def removals(self, settings: Table) -> Iterator[Drop]:
        found = settings[self.key][_SERVER] if self.is_in(settings) else {}
        if self._was_written_by_setup(found) and found.keys() == self.entry.keys():
            yield Drop((self.key, _SERVER))

    def lacks(self, settings: Table) -> str:
        """What the user's own entry goes without, in words."""
        found = settings[self.key][_SERVER] if self.is_in(settings) else {}
        if not isinstance(found, dict):
            return "a command, or take it out and run `setup` again"
        if "command" not in found:
            return ""
        has_rows = any(word.startswith("--rows") for word in _words(found))
        lacking = [] if has_rows else ["the arguments `--rows numbered`"]
        names = [n for n in self.entry.get("env_vars", ()) if n not in str(found.get("env_vars"))]
        return " and ".join(lacking + [f"{', '.join(names)} in `env_vars`"] * bool(names))

    def _was_written_by_setup(self, found: Any) -> bool:
        """Whether an entry is this one, but for its program's path and for keys that were added.

        An earlier release named fewer variables.
        """
        if not isinstance(found, dict) or not self.entry.keys() <= found.keys():
            return False
        (program, *arguments), (own, *wanted) = _words(found), _words(self.entry)
        names = self.entry.get("env_vars")
        has_names = found.get("env_vars") in (names, names and names[:2])
        is_hashline = program == own or program_name(program) == _SERVER
        return has_names and is_hashline and arguments == wanted


class HookEntries(NamedTuple):
    client: str
    events: Sequence[str]
    hook: Table
    is_grouped: bool
    """Whether an event lists groups of hooks. A file that lists hooks has a `version`."""

    def is_in(self, settings: Table) -> bool:
        return any(self._calls(settings))

    def additions(self, settings: Table) -> Iterator[Put]:
        if not self.is_grouped and not settings:
            yield Put(("version",), 1)
        calls = list(self._calls(settings))
        for place, hook in calls:
            if self._was_written_by_setup(hook["command"]):
                for name, value in self.hook.get("env", {}).items():
                    if name not in _child(hook, "env", dict):
                        yield Put((*place, "env", name), value)
                if hook["command"] != self.hook["command"]:
                    yield Put((*place, "command"), self.hook["command"])
        for event in self.events:
            listed = _child(_child(settings, "hooks", dict), event, list)
            if all(place[1] != event for place, _ in calls):
                group = {**_MATCHERS.get(event, {}), "hooks": [self.hook]}
                yield Put(("hooks", event, len(listed)), group if self.is_grouped else self.hook)

    def removals(self, settings: Table) -> Iterator[Drop]:
        for place, hook in self._calls(settings):
            if self._was_written_by_setup(hook["command"]):
                group = settings["hooks"][place[1]][place[2]]
                yield Drop(place[:3] if group.get("hooks") == [hook] else place)
        if not self.is_grouped and settings == {"version": 1}:
            yield Drop(("version",))

    def _calls(self, settings: Table) -> Iterator[tuple[Place, Table]]:
        """Each hook that runs `hashline hook`, whatever else it does."""
        hooks = settings.get("hooks")
        for event, listed in hooks.items() if isinstance(hooks, dict) else ():
            found = _tables(("hooks", event), listed)
            if self.is_grouped:
                found = [
                    h for at, each in found for h in _tables((*at, "hooks"), each.get("hooks"))
                ]
            for place, hook in found:
                command = hook.get("command")
                is_call = re.search(rf"(?i)hashline.* hook {self.client}\b", str(command))
                if isinstance(command, str) and (is_call or command == self.hook["command"]):
                    yield place, hook

    def _was_written_by_setup(self, command: str) -> bool:
        form = rf"(?:{_PROGRAM}) hook {self.client}(?: 2>\$null)?; exit 0"
        return command == self.hook["command"] or bool(re.fullmatch(form, command))


def _words(entry: Table) -> list[str]:
    """A server's program and arguments."""
    values = (entry.get("command"), entry.get("args", []))
    words = [word for each in values for word in (each if isinstance(each, list) else [each])]
    return list(map(str, words)) or [""]


def _tables(place: Place, listed: object) -> list[tuple[Place, Table]]:
    items = enumerate(listed) if isinstance(listed, list) else ()
    return [((*place, index), item) for index, item in items if isinstance(item, dict)]


def _child(table: Table, key: str, kind: type) -> Any:
    if not isinstance(child := table.get(key, kind()), kind):
        raise WrongShape(key, "a table" if kind is dict else "a list")
    return child
