"""Erasing files from the history. It is the one thing that rewrites the log."""

import json
import time
from collections.abc import Callable, Iterator

from lsp_server.anchors.text import Text
from lsp_server.history import checkpoints
from lsp_server.history.authorship import stored_versions
from lsp_server.history.replay import update_checkpoints
from lsp_server.history.settling import keep_only
from lsp_server.store import blobs, comments, operations
from lsp_server.store.database import Store
from lsp_server.store.erasure import Erased
from lsp_server.store.names import as_json
from lsp_server.store.operations import Act, Operation

_BY_PATH = ("steps", "checkpoints", "losses", "authors", "inbox")
# Every table is listed, and a test checks that. A new one must say how a file is erased from it.
TABLES = {
    **dict.fromkeys(_BY_PATH, "the file's rows go"),
    "blobs": "the file's versions go, and those that no file claims",
    **dict.fromkeys(("comments", "remarks", "hearers"), "those on the file, or that quote it, go"),
    "calls": "a snapshot that names the file goes",
    "turns": "a title that quotes the file is cleared, and so is that of a turn with nothing left",
    **dict.fromkeys(
        ("operations", "deltas", "counters", "agent_commits"), "only names and numbers"
    ),
}
_VERSIONS = (
    "SELECT path, digest FROM steps UNION SELECT path, before FROM steps UNION"
    " SELECT path, blobs.digest FROM steps JOIN blobs ON key = old_blob UNION"
    " SELECT path, blobs.digest FROM steps JOIN blobs ON key = new_blob UNION"
    " SELECT path, digest FROM comments JOIN blobs ON key = blob UNION"
    " SELECT path, NULL FROM checkpoints UNION SELECT path, NULL FROM losses"
)


def versions(log: Store) -> Iterator[tuple[str, str | None]]:
    """Each name that the history knows, with the digest of each of its versions."""
    yield from log.rows(_VERSIONS)
    for (snapshot,) in log.rows("SELECT snapshot FROM calls WHERE is_running"):
        for name, kept in json.loads(snapshot)["files"].items():
            yield name, log.value("SELECT digest FROM blobs WHERE key = ?", kept.get("blob"))


def texts(log: Store, digests: set[str], is_meant: Callable[[str], bool]) -> Iterator[Text]:
    """The texts of some versions, and all lines that the meant files' checkpoints hold."""
    yield from filter(None, (blobs.with_lines(log, digest) for digest in digests))
    for stored in checkpoints.select(log, "true"):
        if is_meant(stored.path) and (weave := checkpoints.load(log, stored.file)):
            yield Text("\n".join(line for each in weave.segments for line in each.lines))
    for version in stored_versions(log):
        if version.loss and is_meant(version.path) and (lost := version.load(log)):
            yield Text("\n".join(lost.lines))


def erase(
    log: Store, is_meant: Callable[[str], bool], digests: set[str], quotes: Callable[[str], bool]
) -> Erased:
    """Delete the rows of the files whose names are meant, and these versions of any file."""
    update_checkpoints(log)  # Other files' changes must not depend on a text that goes.
    with log.transaction(synced=True):
        known = list(versions(log))
        names = {name for name, _ in known if is_meant(name)}
        erased = _counts(log, names)
        _drop_carried(log, names)
        for name in names:
            own = "SELECT DISTINCT operation FROM steps WHERE path = ? AND effect IS NOT NULL"
            for (number,) in log.rows(own, name):  # A write is undone whole or not at all.
                operations.append(log, Operation(Act.SKIP, "", time.time(), target=number), [])
            for table in _BY_PATH:
                log.rows(f"DELETE FROM {table} WHERE path = ?", name)
            comments.delete(log, "path = ?", name)
            log.rows("DELETE FROM calls WHERE instr(snapshot, ?)", json.dumps(name))
        kept = {digest for name, digest in known if name not in names} - digests
        stored = {digest for (digest,) in log.rows("SELECT digest FROM blobs")}
        for digest in stored - kept:
            log.rows("DELETE FROM blobs WHERE digest = ?", digest)
        _clear_titles(log, quotes)
    return erased._replace(versions=len(stored & digests))


def erase_everything(log: Store) -> Erased:
    update_checkpoints(log)
    with log.transaction(synced=True):
        erased = _counts(log, {name for name, _ in versions(log)})
        for (table,) in log.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if table != "counters" and not table.startswith("sqlite_"):  # No id is given twice.
                log.rows(f'DELETE FROM "{table}"')
    return erased


def _drop_carried(log: Store, names: set[str]) -> None:
    """A change that was moved out of these files has taken the lines that it replaced along."""
    found = log.rows(
        "SELECT DISTINCT other.file, other.id FROM checkpoints JOIN deltas AS own USING (file)"
        " JOIN deltas AS other ON other.id = own.id AND other.file != own.file"
        " WHERE path IN (SELECT value FROM json_each(?))",
        as_json(names),
    )
    for file in {file for file, _ in found}:
        for stored in checkpoints.select(log, "file = ?", file):
            if weave := checkpoints.load(log, file):
                keep_only(weave, weave.deltas.keys() - {number for _, number in found})
                checkpoints.shrink(log, stored, weave)


def _counts(log: Store, names: set[str]) -> Erased:
    writes = (
        "SELECT count(DISTINCT operation) FROM steps JOIN operations ON operations.id = operation"
        " WHERE kind = ? AND path IN (SELECT value FROM json_each(?))"
    )
    stored = (each for each in checkpoints.select(log, "is_open") if each.path in names)
    weaves = filter(None, (checkpoints.load(log, each.file) for each in stored))
    changes = sum(d.is_open and d.is_on for weave in weaves for d in weave.deltas.values())
    return Erased(0, log.value(writes, Act.WRITE, as_json(names)), changes)


def _clear_titles(log: Store, quotes: Callable[[str], bool]) -> None:
    log.rows(
        "UPDATE turns SET title = '' WHERE id IN (SELECT turn FROM operations) AND id NOT IN"
        " (SELECT turn FROM operations JOIN steps ON operations.id = operation)"
    )
    for number, title in log.rows("SELECT id, title FROM turns"):
        if quotes(title):
            log.rows("UPDATE turns SET title = '' WHERE id = ?", number)
    for number, text in log.rows("SELECT comment, text FROM remarks"):
        if quotes(text):
            comments.delete(log, "id = ?", number)
    for number, *words in log.rows("SELECT id, place, reason FROM inbox"):
        if any(map(quotes, words)):
            log.rows("DELETE FROM inbox WHERE id = ?", number)
