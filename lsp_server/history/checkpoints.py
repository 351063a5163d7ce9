"""Each file's weave as of the last operation that was woven in, so that none is woven twice."""

import json
import time
import zlib
from collections.abc import Collection, Iterator
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from lsp_server.history.weave import Delta, Form, Segment, Weave
from lsp_server.store.database import Store

_IDS = {"added_by", "removed_by"}
Row = TypeVar("Row", Delta, Segment)

OPEN = "(is_open = 1 OR (is_open = 2 AND at > strftime('%s', 'now') - 86400))"
"""The condition for files that may have changes. An editor's undo can bring a rejected one back,
so a file that has only those is looked at for a day."""


class Checkpoint(NamedTuple):
    """What is known of a weave without loading it."""

    file: int
    path: str
    present: bool
    revision: int
    """The last operation that changed it."""
    head: str | None
    """The commit in which its deltas were last looked for."""


def select(log: Store, condition: str, *values: object) -> list[Checkpoint]:
    """The checkpoints that meet an SQL condition. Of one name, the file that has it comes last."""
    query = f"SELECT {', '.join(Checkpoint._fields)} FROM checkpoints WHERE {condition}"
    return list(
        map(Checkpoint._make, log.rows(f"{query} ORDER BY path, present, revision", *values))
    )


def load(log: Store, file: int) -> Weave | None:
    """None for one that has expired or was erased. A damaged one is reported."""
    for path, packed in log.rows("SELECT path, packed FROM checkpoints WHERE file = ?", file):
        try:
            fields = json.loads(zlib.decompress(packed))
        except (zlib.error, TypeError):
            log.notify(f"The record of changes to {path} is damaged, so they are not listed.")
            return None
        weave = Weave(file, Form(**fields["form"]), fields["encoding"])
        weave.last_found = fields["last_found"]
        weave.deltas = {each.id: each for each in _rows(Delta, fields["deltas"])}
        weave.off = {number for number, delta in weave.deltas.items() if not delta.is_on}
        columns = fields["segments"]
        columns["lines"] = [text.split("\n") for text in columns["lines"]]
        columns |= {name: map(tuple, columns[name]) for name in columns.keys() & _IDS}
        weave.segments = list(_rows(Segment, columns))
        return weave
    return None


def packed(weave: Weave) -> bytes:
    lines = ["\n".join(each.lines) for each in weave.segments]
    fields = {
        "form": weave.form._asdict(),
        "encoding": weave.encoding,
        "last_found": weave.last_found,
        "deltas": _columns(Delta, weave.deltas.values()),
        "segments": _columns(Segment, weave.segments) | {"lines": lines},
    }
    return zlib.compress(json.dumps(fields).encode(), 1)


def _columns(kind: type[Row], rows: Collection[Row]) -> dict[str, Any]:
    """Each field's values by its name, less the fields that only have their default."""
    defaults = kind._field_defaults
    columns = zip(*rows, strict=True) if rows else repeat(())
    return {
        name: column
        for name, column in zip(kind._fields, columns, strict=False)
        if name not in defaults or column.count(defaults[name]) < len(rows)
    }


def _rows(kind: type[Row], columns: dict[str, Any]) -> Iterator[Row]:
    defaults = kind._field_defaults
    values = (columns[n] if n in columns else repeat(defaults[n]) for n in kind._fields)
    return map(kind._make, zip(*values, strict=False))


def save(log: Store, weave: Weave, data: bytes, revision: int) -> None:
    """`data` is from `packed`, which is too slow for a transaction."""
    row = (weave.file, weave.form.name, weave.form.exists, _openness(weave), revision)
    log.rows("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, NULL, ?)", *row, time.time(), data)


def shrink(log: Store, checkpoint: Checkpoint, weave: Weave) -> None:
    """Store a weave that was only settled, unless an operation has changed it meanwhile."""
    query = "UPDATE checkpoints SET packed = ?, is_open = ? WHERE file = ? AND revision = ?"
    log.rows(query, packed(weave), _openness(weave), checkpoint.file, checkpoint.revision)


def _openness(weave: Weave) -> int:
    waiting = {each.is_withdrawn for each in weave.deltas.values() if each.is_open}
    return 1 if False in waiting else 2 * len(waiting)


def note_head(log: Store, checkpoint: Checkpoint, head: str) -> None:
    query = "UPDATE checkpoints SET head = ? WHERE file = ? AND revision = ?"
    log.rows(query, head, checkpoint.file, checkpoint.revision)


def files_of(log: Store, operation: int) -> list[int]:
    """The checkpoints that have had a delta of an operation."""
    query = "SELECT DISTINCT file FROM deltas WHERE operation = ?"
    return [file for (file,) in log.rows(query, operation)]
