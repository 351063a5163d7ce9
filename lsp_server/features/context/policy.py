"""The `[context]` settings, checked."""

import posixpath
from collections.abc import Mapping
from typing import Any, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.validation import Checker, InvalidValue, Place
from lsp_server.workspace.globs import has_wildcard
from lsp_server.workspace.settings import SETTINGS_FILE

ALWAYS, CACHED, ON_REFERENCE, NEVER = TIERS = ("always", "cached", "on-reference", "never")
SERVICE = "{service}"
ROLES = ("status", "index")


class PathSource(NamedTuple):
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


class PolicyEntry(NamedTuple):
    tier: str
    source: PathSource
    services: tuple[str, ...] = ()
    depends_on: tuple[PathSource, ...] = ()
    optional: bool = False
    latest: bool = False

    @property
    def is_scoped(self) -> bool:
        return bool(self.services) or self.source.needs_service

    def applies_to(self, service: str | None) -> bool:
        if self.services:
            return service in self.services
        return service is not None or not self.source.needs_service


class SnapshotPaths(NamedTuple):
    output: PathSource
    source: PathSource


class Policy(NamedTuple):
    entries: list[PolicyEntry]
    """In policy order."""
    roles: dict[str, str]
    """The paths of the status and index files."""
    active_service: PathSource | None
    snapshot: SnapshotPaths | None
    status_keys: dict[str, str]
    """Where `complete` records `done`, `next` and `handover`; empty for the usual key."""


class _SourceTable(NamedTuple):
    path: str = ""
    key: str = ""
    file: str = ""


class _EntryTable(NamedTuple):
    path: str = ""
    key: str = ""
    file: str = ""
    service: str | list[str] = []
    depends_on: str | _SourceTable | list[str | _SourceTable] = []
    optional: bool = False
    latest: bool = False


class _SnapshotTable(NamedTuple):
    output: str | _SourceTable
    source: str | _SourceTable


class _Table(NamedTuple):
    status: str | None = None
    index: str | None = None  # type: ignore[assignment]  # It hides tuple.index.
    service_key: str = ""
    done_key: str = ""
    next_key: str = ""
    handover_key: str = ""
    always: list[str | _EntryTable] = []
    cached: list[str | _EntryTable] = []
    on_reference: list[str | _EntryTable] = []
    never: list[str | _EntryTable] = []
    snapshot: _SnapshotTable | None = None


def load_policy(table: Mapping[str, Any]) -> Policy:
    if not table:
        raise HashlineError(
            "no-context-policy", f"{SETTINGS_FILE} has no [context] table to sort documents by."
        )
    policy, problems = parse_policy(table)
    if problems:
        message = "\n".join(f"{SETTINGS_FILE}: {problem}" for problem in problems)
        raise HashlineError("invalid-settings", message)
    return policy


def parse_policy(table: Mapping[str, Any]) -> tuple[Policy, list[InvalidValue]]:
    """The valid part of a `[context]` table, and each problem in the rest."""
    parser = _PolicyParser()
    return parser.policy(table), parser.problems


class _PolicyParser(Checker):
    def policy(self, raw: Mapping[str, Any]) -> Policy:
        others = {key: value for key, value in raw.items() if key != ON_REFERENCE}
        table: _Table = self.check(others, _Table, ("context",))
        # This tier's key has two spellings, and a field's name can hold no hyphen.
        place = ("context", ON_REFERENCE)
        hyphenated = self.check(raw.get(ON_REFERENCE, []), list[str | _EntryTable], place)
        lists = table._asdict() | {ON_REFERENCE: hyphenated or []}
        self._roles = {role: path for role in ROLES if (path := _role_path(role, table))}
        entries = [
            entry
            for tier in TIERS
            for key in dict.fromkeys((tier, tier.replace("-", "_")))
            for number, item in enumerate(lists[key])
            if (entry := self._entry(tier, item, ("context", key, number)))
        ]
        return Policy(
            self._with_roles(entries),
            self._roles,
            self._active_service(table.service_key) if table.service_key else None,
            self._snapshot(table.snapshot) if table.snapshot else None,
            {"done": table.done_key, "next": table.next_key, "handover": table.handover_key},
        )

    def _with_roles(self, entries: list[PolicyEntry]) -> list[PolicyEntry]:
        """The entries with the status file first and the index next, unless a tier lists them."""
        at = 0
        for role, path in self._roles.items():
            if all(entry.source.path != path for entry in entries):
                entries.insert(at, PolicyEntry(ALWAYS, PathSource(("context", role), path)))
            always = [entry.source.path for entry in entries if entry.tier == ALWAYS]
            at = always.index(path) + 1 if path in always else 0
        return entries

    def _active_service(self, key: str) -> PathSource | None:
        place = ("context", "service_key")
        source = self._source(_SourceTable(key=key, file="status"), place)
        if source and source.needs_service:
            self._report(place, f"neither this key nor the status file's path can hold {SERVICE}")
            return None
        return source

    def _snapshot(self, table: _SnapshotTable) -> SnapshotPaths | None:
        output = self._source(table.output, ("context", "snapshot", "output"))
        source = self._source(table.source, ("context", "snapshot", "source"))
        return SnapshotPaths(output, source) if output and source else None

    def _entry(self, tier: str, raw: str | _EntryTable | None, place: Place) -> PolicyEntry | None:
        source = self._source(raw, place)
        if source is None or not isinstance(raw, _EntryTable):
            return PolicyEntry(tier, source) if source else None
        depends_on = tuple(
            dependency
            for number, item in enumerate(_as_list(raw.depends_on))
            if (dependency := self._source(item, (*place, "depends_on", number)))
        )
        services = tuple(filter(None, _as_list(raw.service)))
        return PolicyEntry(tier, source, services, depends_on, raw.optional, raw.latest)

    def _source(
        self, raw: str | _SourceTable | _EntryTable | None, place: Place
    ) -> PathSource | None:
        if raw is None:  # It had the wrong type, which is reported already.
            return None
        table = _SourceTable(raw) if isinstance(raw, str) else raw
        file = table.file or ("index" if "index" in self._roles else "status")
        if bool(table.path) == bool(table.key):
            self._report(place, "give either a path or a key")
        elif table.path and table.file:
            self._report(place, "`file` says where a key is looked up, and does not go with a path")
        elif table.path:
            return PathSource(place, table.path)
        elif file in ROLES and file not in self._roles:
            self._report(place, f"a key needs a file to be looked up in: set context.{file}")
        else:
            return PathSource(place, key=table.key, file=self._roles.get(file, file))
        return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _role_path(role: str, table: _Table) -> str:
    """The path set for a role, or the first plain one in `always` with the role in its name."""
    if (given := getattr(table, role)) is not None:
        return str(given)
    paths = (item for item in table.always if isinstance(item, str) and not has_wildcard(item))
    return next((path for path in paths if role in posixpath.basename(path).lower()), "")
