"""The `[context]` settings, checked."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from lsp_server.errors import HashlineError
from lsp_server.workspace.settings import SETTINGS_FILE

ALWAYS, CACHED, ON_REFERENCE, NEVER = TIERS = ("always", "cached", "on-reference", "never")
SERVICE = "{service}"
ROLES = ("status", "index")
_FIELDS = {ON_REFERENCE: "on_reference"}

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value in the settings."""

T = TypeVar("T")


class Source(NamedTuple):
    """Where names of files come from: a path or a glob, or else a key in a file."""

    place: Place
    path: str = ""
    key: str = ""
    file: str = ""

    @property
    def needs_service(self) -> bool:
        return any(SERVICE in text for text in (self.path, self.key, self.file))

    def __str__(self) -> str:
        return self.path or f"{self.key} in {self.file}"


class Entry(NamedTuple):
    tier: str
    source: Source
    services: tuple[str, ...] = ()
    depends_on: tuple[Source, ...] = ()
    optional: bool = False
    latest: bool = False

    @property
    def is_scoped(self) -> bool:
        return bool(self.services) or self.source.needs_service

    def applies_to(self, service: str | None) -> bool:
        if self.services:
            return service in self.services
        return service is not None or not self.source.needs_service


class Snapshot(NamedTuple):
    output: Source
    source: Source


class Fault(NamedTuple):
    place: Place
    code: str
    message: str


class Policy(NamedTuple):
    entries: list[Entry]
    """In policy order."""
    roles: dict[str, str]
    """The paths of the status and index files."""
    active_service: Source | None
    snapshot: Snapshot | None


class _Table(NamedTuple):
    status: str = ""
    index: str = ""  # type: ignore[assignment]  # It hides tuple.index.
    service_key: str = ""
    always: list[Any] = []
    cached: list[Any] = []
    on_reference: list[Any] = []
    never: list[Any] = []
    snapshot: dict[str, Any] = {}


class _SourceTable(NamedTuple):
    path: str = ""
    key: str = ""
    file: str = ""


class _EntryTable(NamedTuple):
    path: str = ""
    key: str = ""
    file: str = ""
    service: list[str] = []
    depends_on: list[Any] = []
    optional: bool = False
    latest: bool = False


class _SnapshotTable(NamedTuple):
    output: Any
    source: Any


def load_policy(table: Mapping[str, Any]) -> Policy:
    if not table:
        raise HashlineError(
            "no-context-policy", f"{SETTINGS_FILE} has no [context] table to sort documents by."
        )
    policy, faults = parse_policy(table)
    if faults:
        raise HashlineError("invalid-settings", "\n".join(fault.message for fault in faults))
    return policy


def parse_policy(table: Mapping[str, Any]) -> tuple[Policy, list[Fault]]:
    """What is sound in a `[context]` table, and each fault in the rest."""
    parser = _Parser()
    return parser.policy(table), parser.faults


def spelled(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)[1:]


def is_glob(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", pattern))


class _Parser:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self._roles: dict[str, str] = {}

    def policy(self, raw: Mapping[str, Any]) -> Policy:
        # A key at a time, so that one fault hides no other and each has its own place.
        sound = {
            key: value
            for key, value in raw.items()
            if self._typed({_FIELDS.get(key, key): value}, _Table, ("context",), key)
        }
        self._roles = {
            role: path for role in ROLES if (path := sound.get(role, _by_name(role, sound)))
        }
        entries = [
            entry
            for tier in TIERS
            for key in dict.fromkeys((tier, _FIELDS.get(tier, tier)))
            for number, item in enumerate(sound.get(key, ()))
            if (entry := self._entry(tier, item, ("context", key, number)))
        ]
        return Policy(
            self._with_roles(entries),
            self._roles,
            self._active_service(sound.get("service_key", "")),
            self._snapshot(sound["snapshot"]) if "snapshot" in sound else None,
        )

    def _with_roles(self, entries: list[Entry]) -> list[Entry]:
        """Unless a tier lists them, the status file loads first, and the index right after it."""
        at = 0
        for role, path in self._roles.items():
            if all(entry.source.path != path for entry in entries):
                entries.insert(at, Entry(ALWAYS, Source(("context", role), path)))
            always = [entry.source.path for entry in entries if entry.tier == ALWAYS]
            at = always.index(path) + 1 if path in always else 0
        return entries

    def _active_service(self, key: str) -> Source | None:
        if not key:
            return None
        place = ("context", "service_key")
        source = self._source({"key": key, "file": "status"}, place)
        if source and source.needs_service:
            self._fault(place, f"neither this key nor the status file's path can hold {SERVICE}")
            return None
        return source

    def _snapshot(self, raw: object) -> Snapshot | None:
        place = ("context", "snapshot")
        if (table := self._typed(raw, _SnapshotTable, place)) is None:
            return None
        output = self._source(table.output, (*place, "output"))
        source = self._source(table.source, (*place, "source"))
        return Snapshot(output, source) if output and source else None

    def _entry(self, tier: str, raw: object, place: Place) -> Entry | None:
        if not isinstance(raw, dict):
            source = self._source(raw, place)
            return Entry(tier, source) if source else None
        lists = {key: [raw[key]] for key in ("service", "depends_on") if _is_single(raw.get(key))}
        if (table := self._typed(raw | lists, _EntryTable, place)) is None:
            return None
        source = self._source({"path": table.path, "key": table.key, "file": table.file}, place)
        depends_on = [
            self._source(item, (*place, "depends_on", number))
            for number, item in enumerate(table.depends_on)
        ]
        if source is None:
            return None
        sound = tuple(filter(None, depends_on))
        return Entry(tier, source, tuple(table.service), sound, table.optional, table.latest)

    def _source(self, raw: object, place: Place) -> Source | None:
        if not isinstance(raw, str | dict):
            self._fault(place, f"expected a path or a table, got {raw!r:.60}")
            return None
        table = self._typed({"path": raw} if isinstance(raw, str) else raw, _SourceTable, place)
        if table is None:
            return None
        file = table.file or ("index" if "index" in self._roles else "status")
        if bool(table.path) == bool(table.key):
            self._fault(place, "give either a path or a key")
        elif table.path and table.file:
            self._fault(place, "`file` says where a key is looked up, and does not go with a path")
        elif table.path:
            return Source(place, table.path)
        elif file in ROLES and file not in self._roles:
            self._fault(place, f"a key needs a file to be looked up in: set context.{file}")
        else:
            return Source(place, key=table.key, file=self._roles.get(file, file))
        return None

    def _typed(self, raw: object, shape: type[T], place: Place, *within: str) -> T | None:
        from lsp_server.validation import structure

        try:
            return structure(raw, shape, SETTINGS_FILE, key=spelled(place))
        except HashlineError as error:
            self.faults.append(Fault((*place, *within), error.code, error.message))
            return None

    def _fault(self, place: Place, why: str) -> None:
        message = f"{SETTINGS_FILE}: {spelled(place)}: {why}"
        self.faults.append(Fault(place, "invalid-settings", message))


def _is_single(value: object) -> bool:
    return isinstance(value, str | dict)


def _by_name(role: str, table: Mapping[str, Any]) -> str:
    """The first plain path in `always` that has the role in its file name."""
    paths = (item for item in table.get(ALWAYS, ()) if isinstance(item, str) and not is_glob(item))
    return next((path for path in paths if role in posixpath.basename(path).lower()), "")
