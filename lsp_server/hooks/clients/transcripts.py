"""Reading the end of a client's transcript, which has a line of JSON for each record."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from lsp_server.hooks.clients.common import Json

_TAIL_BYTES = 4 << 20


def last_records(path: str, word: str) -> list[Json]:
    """Those that hold a word, oldest first. A line that is half written is left out."""
    records: list[Json] = []
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        for line in (each for each in file if word.encode() in each):
            with suppress(ValueError):
                records.append(json.loads(line))
    return records


def time_of(record: Json) -> float:
    return datetime.fromisoformat(record["timestamp"]).timestamp()


def if_understood(find_time: Callable[..., float | None], *arguments: object) -> float | None:
    """What `find_time` finds, or None for records of another form, which any release may bring."""
    with suppress(LookupError, AttributeError, TypeError, ValueError):
        return find_time(*arguments)
    return None
