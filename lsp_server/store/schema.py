"""The store's tables.

`MIGRATIONS[n]` takes a store from schema version n to n + 1. A released entry is never edited:
a change is a new entry, with a test that opens a store of the version before it.

An editor's extension and the command line are upgraded at different times, so two releases may
share a store. A migration that only adds tables and columns leaves it usable by the older one.
"""

_LINES = """
CREATE TABLE texts (digest TEXT PRIMARY KEY, used REAL NOT NULL, size INTEGER NOT NULL,
    packed BLOB NOT NULL);
CREATE INDEX texts_by_use ON texts (used, size);

CREATE TABLE timeline (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL,
    digest TEXT NOT NULL, at REAL NOT NULL, before TEXT, kept TEXT, session TEXT, edits TEXT);
CREATE INDEX timeline_by_path ON timeline (path, id);

CREATE TABLE views (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL,
    path TEXT NOT NULL, digest TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    anchored INTEGER NOT NULL, at REAL NOT NULL, hashes TEXT NOT NULL,
    UNIQUE (path, session, digest, start, stop, anchored));

CREATE TABLE pins (document TEXT PRIMARY KEY, at REAL NOT NULL, pins TEXT NOT NULL);

CREATE TABLE undo (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL,
    at REAL NOT NULL, packed BLOB NOT NULL);

CREATE TABLE memos (key TEXT PRIMARY KEY, at REAL NOT NULL, value TEXT NOT NULL);
"""

_MAPS = """
CREATE TABLE maps (key TEXT PRIMARY KEY, used REAL NOT NULL, size INTEGER NOT NULL,
    names BLOB NOT NULL, outline BLOB NOT NULL);
CREATE INDEX maps_by_use ON maps (used, size);

CREATE TABLE indexed (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, settled INTEGER NOT NULL,
    key TEXT NOT NULL);
"""

_TRANSCRIPTS = """
CREATE TABLE sessions (name TEXT PRIMARY KEY, at REAL NOT NULL, calls INTEGER NOT NULL,
    bytes_served INTEGER NOT NULL, bytes_saved INTEGER NOT NULL, edits_landed INTEGER NOT NULL,
    edits_moved INTEGER NOT NULL, edits_refused INTEGER NOT NULL, recent TEXT NOT NULL,
    mismatches TEXT NOT NULL);

CREATE TABLE watches (session TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL,
    encoding TEXT, stamp TEXT, at REAL NOT NULL, PRIMARY KEY (session, path)) WITHOUT ROWID;
"""

_CONTEXT = """
CREATE TABLE context_tracks (name TEXT PRIMARY KEY, at REAL NOT NULL, packed BLOB NOT NULL);
"""

_RESULTS = """
CREATE TABLE results (key TEXT PRIMARY KEY, topic TEXT NOT NULL, used REAL NOT NULL,
    hits INTEGER NOT NULL, size INTEGER NOT NULL, record BLOB NOT NULL, inputs BLOB NOT NULL);
CREATE INDEX results_by_topic ON results (topic, used);
CREATE INDEX results_by_use ON results (used, size, key);

CREATE TABLE result_tickets (id TEXT PRIMARY KEY, at REAL NOT NULL, packed BLOB NOT NULL);

CREATE TABLE result_totals (name TEXT PRIMARY KEY, total REAL NOT NULL);
"""

_VERSION = """
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (1);
"""

_DEPARTURES = """
ALTER TABLE timeline ADD COLUMN departures TEXT;
ALTER TABLE timeline ADD COLUMN reindented TEXT;
CREATE INDEX timeline_by_digest ON timeline (path, digest);
"""

_REVIEW = """
CREATE TABLE review (path TEXT PRIMARY KEY, revision INTEGER NOT NULL, at REAL NOT NULL,
    listed INTEGER NOT NULL, digests TEXT NOT NULL, write_at REAL, encoding TEXT,
    packed BLOB NOT NULL, unwritten_digest TEXT, unwritten BLOB);
CREATE INDEX review_by_write ON review (write_at);

CREATE TABLE review_authors (session TEXT NOT NULL, path TEXT NOT NULL, stamp TEXT, digest TEXT,
    PRIMARY KEY (session, path)) WITHOUT ROWID;
CREATE INDEX review_authors_by_path ON review_authors (path);

CREATE TABLE review_ids (last INTEGER NOT NULL);
INSERT INTO review_ids VALUES (0);
"""

MIGRATIONS = [
    "".join(
        [
            _LINES,
            _MAPS,
            _CONTEXT,
            _TRANSCRIPTS,
            _RESULTS,
        ]
    ),
    "".join(
        [
            _VERSION,
            _DEPARTURES,
            _REVIEW,
        ]
    ),
]
SCHEMA_VERSION = len(MIGRATIONS)
# Stored as SQLite's `user_version`. A release with an older schema leaves the store alone.
OLDEST_COMPATIBLE_VERSION = 1
