"""Running a command, and showing its output as it fits a transcript."""

import codecs
import math
import os
import shlex
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress

from lsp_server.anchors.rows import counted, shown
from lsp_server.anchors.text import utf8
from lsp_server.features.run.folders import OutputFolders
from lsp_server.features.run.logs import Log
from lsp_server.features.run.places import anchored_places
from lsp_server.features.run.pointers import pointer_for
from lsp_server.features.run.screen import Screen
from lsp_server.features.run.transcript import Transcript
from lsp_server.process.commands import Consumer, Ending, execute
from lsp_server.recording.commands import after_command
from lsp_server.recording.snapshots import before_command
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.session.unsaved import unsaved_edits_warning
from lsp_server.shell.effects import effects_of
from lsp_server.store import calls
from lsp_server.workspace.paths import real_path

DEFAULT_BUDGET = 16_000


def run_command(session: Session, command: Sequence[str], budget: int = DEFAULT_BUDGET) -> Result:
    """Run a command. What it changes is the session's, as with a hooked shell."""

    def run(consume: Consumer) -> Ending:
        call, text = os.urandom(8).hex(), shlex.join(command)
        is_hooked = session.name == DEFAULT_SESSION and calls.running_hashline(log, "run")
        if is_hooked or not effects_of(text, session.cwd).may_write:
            return execute(command, session.cwd, consume)
        before_command(session, call, text, session.cwd, math.inf)
        try:
            return execute(command, session.cwd, consume)
        finally:
            after_command(session, call)

    log = session.workspace.log
    return _shown(session, command, budget, run)


def compact(session: Session, command: Sequence[str], output: str) -> str:
    """The output of a command that something else has run, as `run_command` would show it."""

    def replay(consume: Consumer) -> Ending:
        consume(utf8(output))
        return Ending(0, left_running=False)

    return _shown(session, command, DEFAULT_BUDGET, replay).text


def _shown(
    session: Session, command: Sequence[str], budget: int, run: Callable[[Consumer], Ending]
) -> Result:
    screen, log = Screen(), Log()
    folders = OutputFolders(command, session.cwd, session.workspace.root)
    transcript = Transcript(_spellings_of_root(session), budget, log, folders)
    unsaved = unsaved_edits_warning(session.workspace)
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    ending = run(lambda data: transcript.add(screen.feed(decode(data))))
    transcript.add([*screen.feed(decode(b"", True)), *screen.close()])
    transcript.close()

    head, tail = list(map(shown, transcript.head)), list(map(shown, transcript.tail))
    name = None
    gap, notes = [], []
    if transcript.left_out or transcript.has_clipped_lines:
        name, advice = _save_log(session, transcript, log)
        if transcript.left_out:
            gap = [
                f"[{counted(transcript.left_out, 'line')} of {transcript.total} left out. {advice}]"
            ]
        else:
            notes = [f"[Long lines were clipped. {advice}]"]
    if ending.left_running:
        notes.append("[The command left a process running, whose further output is not shown.]")
    rows = anchored_places(session, transcript.originals(), folders)
    notes += filter(None, [pointer_for(session, command), unsaved and f"[{unsaved}]"])
    notes += filter(None, [_status_note(ending)])
    data = {
        "output": "\n".join([*head, *gap, *tail]),
        "rows": rows,
        "notes": notes,
        "total_lines": transcript.total,
        "left_out": transcript.left_out,
        "kept_as": name,
        "exit_status": ending.exit_status,
    }
    return Result("\n".join([*head, *gap, *tail, *rows, *notes]), data, ending.exit_status)


def _save_log(session: Session, transcript: Transcript, log: Log) -> tuple[str | None, str]:
    """Save the whole output. Returns its name, and words on how to read it."""
    try:
        name = log.save(session)
    except OSError as error:
        return None, f"The whole output could not be kept: {error.strerror}."
    offset = f" --offset {len(transcript.head) + 1}" if transcript.left_out else ""
    extent = "it all" if log.lines == transcript.total else f"up to line {log.lines}"
    return name, f"To read {extent}: hashline run --show {name}{offset}"


def _status_note(ending: Ending) -> str | None:
    if ending.status >= 0:
        return f"[Exit status {ending.status}.]" if ending.status else None
    name = f"signal {-ending.status}"
    with suppress(ValueError):
        name = signal.Signals(-ending.status).name
    return f"[Ended by {name}.]"


def _spellings_of_root(session: Session) -> list[str]:
    """The real path, and the one through a link by which the shell came here."""
    root = session.workspace.root
    through_link = os.path.join(os.environ.get("PWD", root), os.path.relpath(root, session.cwd))
    through_link = os.path.abspath(through_link)
    return [root, through_link] if real_path(through_link) == root else [root]
