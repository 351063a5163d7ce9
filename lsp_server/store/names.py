"""File names in SQLite, which takes only UTF-8. Any other byte is stored as an escape."""

import json
import re
from collections.abc import Iterable


def escaped(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def unescaped(stored: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda code: chr(int(code[1], 16)), stored)


def as_json(names: Iterable[str]) -> str:
    """A list for `json_each`, to compare with a column of names."""
    return json.dumps(list(map(escaped, names)))
