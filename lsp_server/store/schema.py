"""The tables of the two databases."""

from collections.abc import Sequence
from typing import NamedTuple


class Schema(NamedTuple):
    """What one database holds, and how it is looked after."""

    noun: str
    """What messages call it."""
    file: str
    migrations: Sequence[str]
    """Entry n takes it from version n to n + 1. A released entry is never edited."""
    is_durable: bool
    """Whether it is the user's data, which is synced and never deleted."""


_CACHE = """
CREATE TABLE texts (digest TEXT PRIMARY KEY, used REAL NOT NULL, size INTEGER NOT NULL,
    packed BLOB NOT NULL);
CREATE INDEX texts_by_use ON texts (used, size);

CREATE TABLE views (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL,
    path TEXT NOT NULL, digest TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    anchored INTEGER NOT NULL, at REAL NOT NULL, hashes TEXT NOT NULL,
    UNIQUE (path, session, digest, start, stop, anchored));

CREATE TABLE pins (document TEXT PRIMARY KEY, at REAL NOT NULL, pins TEXT NOT NULL);

CREATE TABLE memos (key TEXT PRIMARY KEY, at REAL NOT NULL, value TEXT NOT NULL);

CREATE TABLE maps (key TEXT PRIMARY KEY, used REAL NOT NULL, size INTEGER NOT NULL,
    names BLOB NOT NULL, outline BLOB NOT NULL);
CREATE INDEX maps_by_use ON maps (used, size);

CREATE TABLE indexed (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, settled INTEGER NOT NULL,
    key TEXT NOT NULL);

CREATE TABLE sessions (name TEXT PRIMARY KEY, at REAL NOT NULL, calls INTEGER NOT NULL,
    bytes_served INTEGER NOT NULL, bytes_saved INTEGER NOT NULL, edits_landed INTEGER NOT NULL,
    edits_moved INTEGER NOT NULL, edits_refused INTEGER NOT NULL, recent TEXT NOT NULL,
    mismatches TEXT NOT NULL);

CREATE TABLE watches (session TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL,
    encoding TEXT, stamp TEXT, at REAL NOT NULL, PRIMARY KEY (session, path)) WITHOUT ROWID;

CREATE TABLE context_tracks (name TEXT PRIMARY KEY, at REAL NOT NULL, packed BLOB NOT NULL);

CREATE TABLE results (key TEXT PRIMARY KEY, topic TEXT NOT NULL, used REAL NOT NULL,
    hits INTEGER NOT NULL, size INTEGER NOT NULL, record BLOB NOT NULL, inputs BLOB NOT NULL);
CREATE INDEX results_by_topic ON results (topic, used);
CREATE INDEX results_by_use ON results (used, size, key);

CREATE TABLE result_tickets (id TEXT PRIMARY KEY, at REAL NOT NULL, packed BLOB NOT NULL);

CREATE TABLE result_totals (name TEXT PRIMARY KEY, total REAL NOT NULL);
"""

_LOG = """
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL,
    at REAL NOT NULL, title TEXT NOT NULL, is_prompt INTEGER NOT NULL);
CREATE INDEX turns_by_session ON turns (session, is_prompt, id);

CREATE TABLE operations (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL,
    session TEXT NOT NULL, at REAL NOT NULL, turn INTEGER NOT NULL, head TEXT,
    target INTEGER NOT NULL);
CREATE INDEX operations_by_time ON operations (at);
CREATE INDEX operations_by_turn ON operations (turn);
CREATE INDEX operations_by_target ON operations (target) WHERE target > 0;

CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, operation INTEGER, path TEXT NOT NULL,
    at REAL NOT NULL, digest TEXT, before TEXT, trail TEXT, old_blob TEXT, new_blob TEXT,
    effect TEXT);
CREATE INDEX steps_by_path ON steps (path, id);
CREATE INDEX steps_by_digest ON steps (path, digest);
CREATE INDEX steps_by_operation ON steps (operation) WHERE operation IS NOT NULL;

CREATE TABLE blobs (key TEXT PRIMARY KEY, digest TEXT NOT NULL, used REAL NOT NULL,
    size INTEGER NOT NULL, packed BLOB NOT NULL);
CREATE INDEX blobs_by_digest ON blobs (digest);
CREATE INDEX blobs_by_use ON blobs (used, size, key);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
"""

_CHECKPOINTS = """
CREATE TABLE checkpoints (file INTEGER PRIMARY KEY, path TEXT NOT NULL, present INTEGER NOT NULL,
    is_open INTEGER NOT NULL, revision INTEGER NOT NULL, at REAL NOT NULL, head TEXT,
    packed BLOB NOT NULL);
CREATE INDEX checkpoints_by_path ON checkpoints (path);
CREATE INDEX checkpoints_by_state ON checkpoints (is_open, path, revision);

CREATE TABLE deltas (id INTEGER NOT NULL, file INTEGER NOT NULL, operation INTEGER NOT NULL,
    is_kept INTEGER NOT NULL, PRIMARY KEY (id, file)) WITHOUT ROWID;
CREATE INDEX deltas_by_operation ON deltas (operation);

CREATE TABLE losses (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, at REAL NOT NULL,
    packed BLOB NOT NULL);
"""

_AGENTS = """
CREATE TABLE authors (session TEXT NOT NULL, path TEXT NOT NULL, at REAL NOT NULL, blob TEXT,
    stamp TEXT, told TEXT NOT NULL, PRIMARY KEY (session, path)) WITHOUT ROWID;
CREATE INDEX authors_by_path ON authors (path);

CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL,
    at REAL NOT NULL, operation INTEGER NOT NULL, word TEXT NOT NULL, place TEXT NOT NULL,
    reason TEXT NOT NULL, path TEXT NOT NULL);
CREATE INDEX inbox_by_session ON inbox (session);

CREATE TABLE calls (id TEXT PRIMARY KEY, session TEXT NOT NULL, at REAL NOT NULL,
    is_running INTEGER NOT NULL, head TEXT, snapshot TEXT NOT NULL);
CREATE INDEX calls_by_state ON calls (is_running, at);

CREATE TABLE agent_commits (head TEXT PRIMARY KEY, previous TEXT, at REAL NOT NULL);
"""

_COMMENTS = """
CREATE TABLE comments (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL,
    blob TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, resolved_at REAL);
CREATE INDEX comments_by_state ON comments (resolved_at);

CREATE TABLE remarks (id INTEGER PRIMARY KEY AUTOINCREMENT, comment INTEGER NOT NULL,
    author TEXT NOT NULL, at REAL NOT NULL, text TEXT NOT NULL);
CREATE INDEX remarks_by_comment ON remarks (comment);

CREATE TABLE hearers (comment INTEGER NOT NULL, session TEXT NOT NULL, remark INTEGER NOT NULL,
    PRIMARY KEY (comment, session)) WITHOUT ROWID;
"""

CACHE = Schema("store", "cache.sqlite3", [_CACHE], is_durable=False)
HISTORY = Schema(
    "history", "history.sqlite3", [_LOG + _CHECKPOINTS + _AGENTS + _COMMENTS], is_durable=True
)
