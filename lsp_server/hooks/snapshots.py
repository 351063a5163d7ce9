"""A file's text from before a tool call, kept for the hook that runs after it."""

import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from lsp_server.anchors.text import Text, utf8
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import FileEdit, Patch
from lsp_server.session import saves
from lsp_server.session.session import remember
from lsp_server.store import texts, timeline
from lsp_server.workspace.files import File

Snapshot = list[Any]
"""A text's digest, and what the store does not keep with its lines: the BOM, and each line ending
with how many lines in a row have it. It is a list, as it is in JSON."""


def of(text: Text) -> Snapshot:
    return [text.digest, text.bom, [[end, len(list(run))] for end, run in groupby(text.endings)]]


def take_before(call: Call, edits: Sequence[FileEdit]) -> None:
    paths = [edit.path for edit in edits]
    paths += [edit.move_to for edit in edits if isinstance(edit, Patch) and edit.move_to]
    files = filter(None, map(call.load, paths))
    taken = {file.path: take(call, file) for file in files}
    call.keep(f"call:{call.id}", [time.time(), taken])


def take(call: Call, file: File) -> Snapshot | None:
    """None for a file that does not exist."""
    if not file.exists:
        return None
    history, text = call.workspace.history(file), file.text
    remember(history.workspace, history.name, text)
    return of(text)


def restored(call: Call, current: File, stored: Snapshot | None) -> File | None:
    """The file as a snapshot has it. None where the store has lost its text."""
    if stored is None:
        return with_text(current, None)
    digest, bom, runs = stored
    if (text := texts.load(call.workspace.history(current).store, digest)) is None:
        return None
    endings = (ending for ending, count in runs for _ in range(count))
    return with_text(current, Text(bom + "".join(map(str.__add__, text.lines, endings))))


def with_text(file: File, text: Text | None) -> File:
    if text is None:
        return file._replace(text=Text(""), data=None)
    return file._replace(text=text, data=utf8(text.raw))


def written_since(call: Call, current: File, since: float) -> File | None:
    """The file as the person last saved it, or Hashline last wrote it, if that was after `since`.

    The tool's own change starts from there.
    """
    history = call.workspace.history(current)
    events = (saves.latest(history), timeline.latest_write(history.store, history.name))
    at, digest = max(filter(None, events), default=(0, ""))
    if at < since:
        return None
    text = texts.load(history.store, digest)
    if text is None or text.digest == current.text.digest:
        return current
    return with_text(current, saved_like(text, current.text))


def saved_like(text: Text, model: Text) -> Text:
    """The lines of `text`, with the BOM, line ending and final newline of `model`."""
    ending = model.endings[0] or "\n"
    return Text(model.bom + ending.join(text.lines) + (ending if model.endings[-1] else ""))
