"""The connection to a workspace's store, and what happens when the store cannot be used."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from lsp_server.errors import HashlineError
from lsp_server.store.database_files import (
    create_private,
    inode_of,
    remove_database,
    root_of,
    save_root,
    set_aside,
)
from lsp_server.store.location import make_private
from lsp_server.store.names import escaped
from lsp_server.store.schema import CACHE, Schema

_BUSY_TIMEOUT_S = 15
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PROBE_BYTES = 2**16


T = TypeVar("T")


class _NewerStoreError(Exception):
    pass


class Store:
    """One SQLite database, opened on first use and safe to share between threads.

    No statement fails for the store's sake. A damaged cache is started afresh, and a damaged
    history is set aside. One that is full, read-only or from a newer release is left as it is,
    and this process goes on in memory. `notify` is told, and `problem` says why memory is in use.
    """

    def __init__(
        self, folder: str, notify: Callable[[str], None], root: str = "", schema: Schema = CACHE
    ) -> None:
        self.schema = schema
        self.folder = folder
        self._root = root
        self.path = os.path.join(folder, schema.file)
        self.problem: str | None = None
        self.in_memory_since = 0.0
        self._next_probe = 0.0
        self.notify = notify
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._lock = threading.RLock()
        self._unsaved: list[tuple[str, Sequence[object]]] = []
        """The statements of a history's open transaction, to run again if the disk refuses it."""

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock:
            for last_resort in (False, True):
                try:
                    found = _execute(self._connected(), sql, values)
                    if self.schema.is_durable and self._in_transaction() and sql[:6] != "SELECT":
                        self._unsaved.append((sql, values))
                    return found
                except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
                    raise  # The statement is wrong, and the store is fine.
                except (
                    sqlite3.DatabaseError,
                    OSError,
                    UnicodeDecodeError,
                    _NewerStoreError,
                ) as error:
                    self._recover(error, last_resort)
            return _execute(self._connected(), sql, values)

    def parsed(self, parse: Callable[..., T], sql: str, *values: object) -> list[T]:
        """What `parse` makes of each row's columns. A damaged row is reported and left out."""
        found = []
        for row in self.rows(sql, *values):
            try:
                found.append(parse(*row))
            except (ValueError, TypeError, LookupError, AttributeError):
                self.notify(f"A row of {self.path} is damaged, and was passed over.")
        return found

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    @contextmanager
    def transaction(self, *, synced: bool = False) -> Iterator[None]:
        """Make the statements inside one atomic write. May be nested; keep it short.

        One that is `synced` is on the disk when it ends, and so outlives a power cut.
        """
        with self._lock:
            if self._in_transaction():
                yield
                return
            if self.schema.is_durable:
                self.rows(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
            except BaseException:
                self._finish(sqlite3.Connection.rollback)
                raise
            self._finish(sqlite3.Connection.commit)

    def reopen_if_replaced(self) -> None:
        """Let a server that outlives the store's deletion join the new store."""
        with self._lock:
            if self._connection and not self.problem and inode_of(self.path) != self._inode:
                self.close()

    def return_to_disk(self) -> "Store | None":
        """Leave memory if the disk can be used again, and give what was kept there."""
        with self._lock:
            if not self.problem or (started := time.monotonic()) < self._next_probe:
                return None
            other = Store(self.folder, lambda _: None, schema=self.schema)
            with other.transaction():
                other.rows(f"CREATE TABLE IF NOT EXISTS probe AS SELECT zeroblob({_PROBE_BYTES})")
            other.rows("DROP TABLE IF EXISTS probe")
            if other.problem:
                other.close()
                # A store that is locked makes each try wait.
                self._next_probe = time.monotonic() + 10 * (time.monotonic() - started)
                return None
            self._connection, other._connection = other._connection, self._connection
            self._inode, other.in_memory_since = other._inode, self.in_memory_since
            self.problem, other.problem, self.in_memory_since = None, self.problem, 0.0
            return other

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _in_transaction(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)

    def _finish(self, end: Callable[[sqlite3.Connection], None]) -> None:
        try:
            if self._connection:
                end(self._connection)
        except sqlite3.DatabaseError as error:
            self._recover(error, last_resort=False)
            if self._connection:
                end(self._connection)
        finally:
            self._unsaved.clear()

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            make_private(self.folder)
            if not os.path.exists(self.path):
                create_private(self.path)
            if self._root and root_of(self.folder) != self._root:
                save_root(self.folder, self._root)
            self._inode = inode_of(self.path)
            self._connection = _connect(self.path)
            _migrate(self._connection, self.schema)
        return self._connection

    def _recover(self, error: Exception, last_resort: bool) -> None:
        # SQLite has one code for a table that damage took away and for a statement that it is
        # too old for. Only the first is a reason to delete anything.
        is_error = _code_of(error) == sqlite3.SQLITE_ERROR
        if is_error and self._connection and _has_tables(self._connection, self.schema):
            why = f"SQLite {sqlite3.sqlite_version} cannot run a statement: {error}."
            raise HashlineError("store-unavailable", f"{why} The store was left as it is.")
        if (is_error or is_damage(error)) and not last_resort and not self.problem:
            self.close()
            self.notify(f"The {self.schema.noun} was damaged ({error}), so {self._clear_away()}.")
            return
        memory = _connect(":memory:")
        # What the old store knows is still evidence about anchors.
        if self._connection and not (last_resort or isinstance(error, _NewerStoreError)):
            with suppress(sqlite3.Error):
                self._connection.rollback()
                self._connection.backup(memory)
                for statement in self._unsaved:
                    _execute(memory, *statement)
        self.close()
        if not memory.in_transaction:
            _migrate(memory, self.schema)
        self._connection = memory
        self.problem = _cause_of(error)
        self.in_memory_since = self.in_memory_since or time.time()
        loss = "nothing is remembered past this process: state the version with each edit"
        if self.schema.is_durable:
            loss = "edits made meanwhile may never be listed or undone"
        why = f"The {self.schema.noun} cannot be used ({self.problem}), so {loss}."
        self.notify(f"{why} See `hashline doctor`.")

    def _clear_away(self) -> str:
        """Make room for a new database, and return what became of the damaged one."""
        if inode_of(self.path) != self._inode:
            return "another process has replaced it"
        if not self.schema.is_durable:
            remove_database(self.path)
            return "it was started afresh"
        return f"it was set aside as {set_aside(self.path)}, and earlier changes are not listed"


def is_damage(error: Exception) -> bool:
    # SQLite's message may quote the damaged bytes.
    return _code_of(error) in _DAMAGE or isinstance(error, UnicodeDecodeError)


def _has_tables(connection: sqlite3.Connection, schema: Schema) -> bool:
    """Whether a database has every column that its schema version calls for."""

    def columns(database: sqlite3.Connection) -> set[tuple[str, str]]:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            (table, column)
            for (table,) in tables
            for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))
        }

    try:
        found, version = columns(connection), _schema_version(connection, schema)
    except (sqlite3.DatabaseError, UnicodeDecodeError, _NewerStoreError):
        return False
    with closing(_connect(":memory:")) as sound:
        with suppress(sqlite3.OperationalError):  # This SQLite is too old for the schema itself.
            _run(sound, schema.migrations[:version])
        return found >= columns(sound)


def _code_of(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _cause_of(error: Exception) -> str:
    if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHMSIZE:
        return "its files cannot grow; the disk may be full"  # SQLite says "disk I/O error".
    return getattr(error, "strerror", None) or str(error)


def _execute(connection: sqlite3.Connection, sql: str, values: Sequence[object]) -> list[Any]:
    try:
        return connection.execute(sql, values).fetchall()
    except UnicodeEncodeError:  # A file name that is not UTF-8.
        spelled = [escaped(value) if isinstance(value, str) else value for value in values]
        return connection.execute(sql, spelled).fetchall()


def _connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
    )


def _schema_version(connection: sqlite3.Connection, schema: Schema) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(schema.migrations):
        raise _NewerStoreError(f"it is from a newer release of Hashline, schema {version}")
    return version


def _migrate(connection: sqlite3.Connection, schema: Schema) -> None:
    # The cache holds no user data and damage is survived, so no write to it waits for the disk.
    connection.execute(f"PRAGMA synchronous = {'NORMAL' if schema.is_durable else 'OFF'}")
    if _schema_version(connection, schema) == len(schema.migrations):
        return
    _enter_wal_mode(connection)
    connection.execute("BEGIN IMMEDIATE")
    _run(connection, schema.migrations[_schema_version(connection, schema) :])
    connection.execute(f"PRAGMA user_version = {len(schema.migrations)}")
    connection.commit()


def _run(connection: sqlite3.Connection, scripts: Sequence[str]) -> None:
    for statement in ";".join(scripts).split(";"):
        connection.execute(statement)


def _enter_wal_mode(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for a lock here, and several processes may create a store at once."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_S
    while True:
        try:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
