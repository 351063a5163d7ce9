"""What went unguarded while a hook was broken. The model and `changes` are each told once.

These are plain files, because what is broken may be the store.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from lsp_server.anchors.rows import escape_controls, some_of
from lsp_server.anchors.text import digest_of, utf8
from lsp_server.store.location import cache_root, make_private

_REVIEW = "changes"
_TOLD_FOR_S = 86_400
_LISTED = 10


def report(session: str, folder: str, what: str, why: str) -> str:
    """Note that a hook in `folder` could not do its work on `what`, such as "the edit of a.py".

    Returns the model's note if it could not be kept for `take_for_model`.
    """
    note = escape_controls(
        f"[Hashline may not have checked or recorded {what}, and later calls may go unguarded "
        f"too. Tell the user. {why}]"
    )
    try:
        _create(_REVIEW, folder + what + why, json.dumps([os.path.realpath(folder), what, why]))
        _create(session, why, json.dumps(note))
    except OSError:
        return note
    return ""


def take_for_model(session: str) -> list[str]:
    """The notes that a session has not had. An empty file stays, so that a cause is told once."""
    notes = []
    for path in _paths(session):
        with suppress(OSError, ValueError):
            if os.path.getsize(path):
                with open(path, "r+b") as file:
                    notes.append(json.load(file))
                    file.truncate(0)
    return notes


def take_for_review(root: str) -> list[str]:
    """A line for each cause that has left calls in a workspace unguarded since the last time."""
    causes: dict[str, list[str]] = {}
    for path in _paths(_REVIEW):
        with suppress(OSError, ValueError):
            with open(path, "rb") as file:
                folder, what, why = json.load(file)
            if os.path.join(folder, "").startswith(os.path.join(root, "")):
                os.remove(path)
                causes.setdefault(why, []).append(what)
    return [
        escape_controls(
            f"[Unguarded, and maybe not listed: {some_of(sorted(what), _LISTED)}. {why}]"
        )
        for why, what in causes.items()
    ]


def _create(reader: str, subject: str, content: str) -> None:
    """Leave `content` for a reader, unless there is something on that subject already."""
    for path in _paths(None):
        with suppress(OSError):
            if not os.path.getsize(path) and time.time() - os.path.getmtime(path) > _TOLD_FOR_S:
                os.remove(path)
    path = os.path.join(make_private(_folder()), f"{_short(reader)}-{_short(subject)}")
    with suppress(FileExistsError), open(path, "x", encoding="ascii") as file:
        file.write(content)


def _paths(reader: str | None) -> Iterator[str]:
    with suppress(OSError):
        for name in sorted(os.listdir(_folder())):
            if reader is None or name.startswith(_short(reader)):
                yield os.path.join(_folder(), name)


def _folder() -> str:
    return os.path.join(cache_root(), "unguarded")


def _short(text: str) -> str:
    return digest_of(utf8(text))[:16]
