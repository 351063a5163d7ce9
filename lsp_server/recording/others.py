"""What sessions and editors are known to have written while a call ran."""

from collections import defaultdict
from collections.abc import Callable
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

    def __init__(self, home: Workspace, call: str) -> None:
        others = [Snapshot.of(each) for each in calls.running(home.log) if each.id != call]
        self._edited = {name for each in others if not each.command for name in each.files}
        self._commands = [each.effects() for each in others if each.command]

    def __contains__(self, file: File) -> bool:
        return file.name in self._edited or any(e.writes(file.path) for e in self._commands)


def record_save(history: History, before: Text | None, saved: Callable[[], Text]) -> None:
    """Log a person's save, so that no call that is running is credited with it.

    `before` is the text on disk that their buffer was last in step with.
    """
    home = history.workspace
    if calls.running(home.log):
        after = saved()
        record = Record(Session(home, EDITOR_SESSION), Act.SAVE)
        effect = Effect(blobs.key_of(before), blobs.key_of(after))
        record.add(home, Entry(history.name, Step(after.digest), effect), [before, after])
        record.append()


def may_be_an_agents(history: History, text: Text) -> bool:
    """Whether a text on disk is from an agent, or from a call that is still running."""
    log = history.log
    for snapshot in map(Snapshot.of, calls.running(log)):
        if snapshot.command or history.name in snapshot.files:
            return True
    query = (
        "SELECT turn FROM steps JOIN operations ON operations.id = operation"
        " WHERE path = ? AND digest = ? ORDER BY steps.id DESC LIMIT 1"
    )
    return bool(log.value(query, history.name, text.digest))


def saved_like(text: Text, model: Text) -> Text:
    """The lines of `text`, with the BOM, line ending and final newline of `model`."""
    ending = model.endings[0] or "\n"
    return Text(model.bom + ending.join(text.lines) + (ending if model.endings[-1] else ""))
