"""Copying an old store's views, pins, timelines, undo records and cached values."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run
from lsp_server.anchors.text import Text
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.errors import HashlineError
from lsp_server.store import blobs, operations, records, steps
from lsp_server.store.database import Store
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Departure, Effect, Entry, Step
from lsp_server.upgrade.old_store import OldStore
from lsp_server.workspace.workspace import History, Workspace

_LINK_PINS = "links:"
# The tables that have kept their columns, each with a condition for what is new since a time.
_OWN_TABLES = {
    **dict.fromkeys(("texts", "maps", "results"), "used > ?1"),
    **dict.fromkeys(("sessions", "watches", "context_tracks", "result_tickets"), "at > ?1"),
    **dict.fromkeys(("indexed", "result_totals"), "NOT ?1"),
    # The other memos are worked out again.
    "memos": "at > ?1 AND (key GLOB 'link:*' OR key GLOB 'version:*' OR key GLOB 'bases*'"
    " OR key GLOB 'symbol-scope:*' OR key GLOB 'hook:session:*' OR key = 'nested-workspaces')",
}


class _Replaced(NamedTuple):
    """One file's part in a write, as an undo record has it."""

    name: str
    before: str | None
    after: str
    """The digest of the lines that were written."""
    after_exactly: str
    """The key of their blob."""
    regions: list[tuple[int, int, int, int]]
    """The start and stop of each splice, before and after."""
    encoding: str | None
    removed: bool = False
    mode: int | None = None
    renamed_to: str | None = None
    new_folders: Sequence[str] = ()


def copy_own_tables(old: OldStore, store: Store) -> None:
    with store.transaction():
        for table, condition in _OWN_TABLES.items():
            for row in old.rows(table, "*", f"WHERE {condition}", old.taken_at):
                _insert(store, table, row)


def names_in(old: OldStore) -> set[str]:
    tables = [(table, "path") for table in ("timeline", "views", "review", "indexed")]
    tables.append(("pins", "document"))
    found = (name for table, column in tables for (name,) in old.rows(table, f"DISTINCT {column}"))
    return {str(name).removeprefix(_LINK_PINS) for name in found}


def copy_files(old: OldStore, home: Workspace, names: dict[str, str]) -> None:
    """Copy all that anchors are followed by. `names` has each file's name in `home`."""
    if any(old.rows("memos", "1", "WHERE key = ?", f"adopted-by:{home.store.folder}")):
        return  # 0.2.0 has put it into that workspace's own store.
    with home.store.transaction(), home.log.transaction(synced=True):
        for name, new_name in names.items():
            _copy_views(old, name, home.store, new_name)
            _copy_timeline(old, name, home.log, new_name)
            for prefix in ("", _LINK_PINS):
                for row in old.rows("pins", "at, pins", "WHERE document = ?", prefix + name):
                    _insert(home.store, "pins", (prefix + new_name, *row))
            if old.folder != home.store.folder:
                # Pins name texts that came from git, which are on no timeline.
                wanted = (
                    "WHERE digest IN (SELECT digest FROM timeline WHERE path = ?1) OR instr("
                    "(SELECT group_concat(pins) FROM pins WHERE document IN (?1, ?2)), digest)"
                )
                for row in old.rows("texts", "*", wanted, name, _LINK_PINS + name):
                    _insert(home.store, "texts", row)


def copy_writes(old: OldStore, history_of: Callable[[str], History]) -> None:
    """Log each undo record as a write. It has no pieces: the reviews say what is listed."""
    for session, at, packed in old.rows("undo", "session, at, packed", "ORDER BY at, id"):
        parts = defaultdict(list)
        files = records.unpacked(list[_Replaced], packed)
        old.is_damaged |= files is None
        for file in files or ():
            parts[history_of(file.name).workspace].append(file)
        for home, own in parts.items():
            log = home.log
            with log.transaction(synced=True):
                if operations.select(log, "WHERE at = ? AND kind = ?", at, Act.WRITE):
                    continue
                entries = [_entry(old, file, history_of) for file in own]
                number = operations.append(log, Operation(Act.WRITE, session, at), entries)
                for file in own:  # By its version, `undo` tells a plan that it may apply again.
                    log.rows(
                        "UPDATE steps SET operation = ? WHERE id = (SELECT min(id) FROM steps WHERE"
                        " path = ? AND digest = ? AND before IS NOT NULL AND at > ? - 1)",
                        *(number, history_of(file.renamed_to or file.name).name, file.after, at),
                    )


def text_on_disk(home: Workspace, name: str, encoding: str | None) -> Text | None:
    with suppress(HashlineError):
        return home.load_from_disk(home.path_of(name), encoding).text
    return None


def _insert(store: Store, table: str, row: Sequence[object]) -> None:
    store.rows(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def _copy_views(old: OldStore, name: str, store: Store, new_name: str) -> None:
    """Merged by time with those that the file has, since the newest view of a line counts."""
    columns = "at, session, digest, start, stop, anchored, hashes"
    newer = "WHERE path = ? AND at > ? ORDER BY id"
    if copied := list(old.rows("views", columns, newer, name, old.taken_at)):
        own = store.rows(f"SELECT {columns} FROM views {newer}", new_name, copied[0][0])
        for row in sorted([*copied, *own], key=lambda row: row[0]) if own else copied:
            query = f"REPLACE INTO views (path, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            store.rows(query, new_name, *row)


def _copy_timeline(old: OldStore, name: str, log: Store, new_name: str) -> None:
    """Merged by time too: steps that the history has already are moved behind earlier ones."""
    own = log.rows("SELECT at, id FROM steps WHERE path = ? ORDER BY id DESC", new_name)
    known = {at for at, _ in own}
    found = old.rows("timeline", "*", "WHERE path = ? AND at > ? ORDER BY id", name, old.taken_at)
    if not (copied := [row[2:] for row in found if row[3] not in known]):
        return
    later = [(at, number) for at, number in own if at > copied[0][1]]

    def move_last(until: float) -> None:
        while later and later[-1][0] < until:
            query = "UPDATE steps SET id = (SELECT max(id) + 1 FROM steps) WHERE id = ?"
            log.rows(query, later.pop()[1])

    for digest, at, before, kept, session, edits, *added in copied:
        departures, reindented = added or (None, None)
        step = Step(digest, before, records.loads(list[Run], kept) or (), session)._replace(
            edits=(edits or "").split(),
            departures=records.loads(list[Departure], departures) or (),
            reindented=records.loads(list[Run], reindented) or (),
        )
        move_last(at)
        steps.append(log, Entry(new_name, step), None, at)
    move_last(float("inf"))


def _entry(old: OldStore, file: _Replaced, history_of: Callable[[str], History]) -> Entry:
    home, name = history_of(file.name)
    renamed_to = file.renamed_to and history_of(file.renamed_to).name
    before = None if file.before is None else Text(file.before)
    after = _written(old, file, before, text_on_disk(home, renamed_to or name, file.encoding))
    effect = Effect(
        blobs.save(home.log, before) if before else None,
        None if file.removed else blobs.save(home.log, after) if after else file.after_exactly,
        old_mode=file.mode,
        renamed_to=renamed_to,
        new_folders=[history_of(folder).name for folder in file.new_folders],
        encoding=file.encoding,
    )
    return Entry(name, None, effect)


def _written(old: OldStore, file: _Replaced, before: Text | None, now: Text | None) -> Text | None:
    """The text that a write left. Its line endings were not stored, but its blob's key was."""
    guesses = [now, old.text(file.after, before), old.text(file.after, now)]
    if before and (after := guesses[1]):
        splices = [
            Splice(Span(start, stop), after.lines[new_start:new_stop])
            for start, stop, new_start, new_stop in file.regions
        ]
        guesses.append(apply_splices(before, splices).text)
    fitting = [each for each in guesses if each and each.digest == file.after]
    return max(fitting, key=lambda each: blobs.key_of(each) == file.after_exactly, default=None)
