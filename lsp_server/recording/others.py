"""What sessions and editors are known to have written while a call ran."""

from collections import defaultdict
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.recording.snapshots import Snapshot
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.store import blobs, calls, steps
from lsp_server.store.operations import Act
from lsp_server.store.steps import Effect, Entry, Step
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import History, Workspace
from lsp_server.write.record import Record


class Contribution(NamedTuple):
    """A change to one file that is not the call's own. None stands for no file."""

    old: Text | None
    new: Text | None


def logged_since(home: Workspace, at: float) -> dict[str, list[Contribution]]:
    """By each file's name, the steps that were logged since a time, oldest first."""
    found: dict[str, list[Contribution]] = defaultdict(list)
    recent = "operation IN (SELECT id FROM operations WHERE at >= ?)"
    for _, path, effect in steps.effects(home.log, recent, at):
        if effect.old == effect.new and not effect.renamed_to:
            continue
        old, new = (blobs.load(home.log, key) if key else None for key in effect[:2])
        if effect.renamed_to:
            found[path].append(Contribution(old, None))
            found[effect.renamed_to].append(Contribution(None, new))
        else:
            found[path].append(Contribution(old, new))
    return found


class Claims:
    """The files that other calls, which are still running, say that they write."""

    def __init__(self, home: Workspace, call: str, apart_from: str | None = None) -> None:
        running = (each for each in calls.running(home.log) if each.session != apart_from)
        others = [Snapshot.of(each) for each in running if each.id != call]
        self._edited = {name for each in others if not each.command for name in each.files}
        self._commands = [each.effects() for each in others if each.command]

    def __contains__(self, file: File) -> bool:
        return file.name in self._edited or any(e.writes(file.path) for e in self._commands)


def record_save(history: History, before: Text | None, after: Text) -> None:
    """Log a person's save, so that no call that is running is credited with it.

    `before` is the text on disk that their buffer was last in step with.
    """
    home = history.workspace
    if calls.running(home.log):
        record = Record(Session(home, EDITOR_SESSION), Act.SAVE)
        effect = Effect(blobs.key_of(before), blobs.key_of(after))
        record.add(home, Entry(history.name, Step(after.digest), effect), [before, after])
        record.append()


def saved_since(history: History, at: float) -> Text | None:
    """What a person saved last, if nobody else's write to the file was logged since a time."""
    query = (
        "SELECT kind, new_blob FROM steps JOIN operations ON operations.id = operation"
        " WHERE path = ? AND operations.at >= ? AND old_blob IS NOT new_blob ORDER BY steps.id"
    )
    rows = history.log.rows(query, history.name, at)
    is_all_saves = rows and all(kind == Act.SAVE.value for kind, _ in rows)
    return blobs.load(history.log, rows[-1][1]) if is_all_saves else None


def saved_like(text: Text, model: Text) -> Text:
    """The lines of `text`, with the BOM, line ending and final newline of `model`."""
    ending = model.endings[0] or "\n"
    return Text(model.bom + ending.join(text.lines) + (ending if model.endings[-1] else ""))
