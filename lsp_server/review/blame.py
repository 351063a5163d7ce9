"""Which agent wrote each line of a file. A line that is in doubt has no author."""

import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text, digest_of, utf8
from lsp_server.history import checkpoints
from lsp_server.history.authorship import AuthoredText
from lsp_server.history.outside import catch_up
from lsp_server.history.replay import WOVEN, update_checkpoints
from lsp_server.review.report import client_of
from lsp_server.store import operations, steps
from lsp_server.store.database import Store
from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.head import current_head
from lsp_server.workspace.stamps import stamp_at
from lsp_server.workspace.workspace import Workspace
from lsp_server.workspace.worktrees import other_histories

# A commit's time is cut to whole seconds, and a file's comes from a coarse clock.
_CLOCK_SLACK_S = 1
_WORD = re.compile(r"\w")
# Of `git blame --incremental`: a commit, its first line and count, and once for each its time.
_GIT_ENTRY = re.compile(
    rb"^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(?:(?:(?:author|committer).*\n)*?committer-time (\d+))?",
    re.MULTILINE,
)


class Authorship(NamedTuple):
    """Who wrote some lines, and when."""

    session: str
    turn: int
    title: str
    at: float
    is_kept: bool

    @property
    def caption(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.at))
        who = f"{client_of(self.session)}, {when}" + ", kept" * self.is_kept
        return f"{who}: {self.title}" if self.title else who


class Blamed(NamedTuple):
    """Adjoining lines of one turn."""

    span: Span
    by: Authorship

    def as_data(self) -> dict[str, Any]:
        (start, stop), by = self
        about = {"session": by.session, "turn": by.turn, "title": by.title, "time": int(by.at)}
        return {"line": start + 1, "end_line": stop, **about, "kept": by.is_kept}


class _Found(NamedTuple):
    """What a search found, which holds while its inputs and the other files are the same."""

    inputs: str
    stamps: dict[str, str]
    runs: list[tuple[int, int, int]]
    """From the top down: a number of lines, the index of a history, and a piece in it or 0."""


_FOUND = Memo("authors", _Found)


def blame(workspace: Workspace, file: File) -> list[Blamed]:
    """The lines that agents wrote, from the top down."""
    home, name = workspace.history(file)
    with ExitStack() as stack:
        logs = [home.log, *(stack.enter_context(closing(log)) for log in other_histories(home))]
        for log in logs:
            update_checkpoints(log)
        state = [(log.folder, operations.counter(log, WOVEN)) for log in logs]
        inputs = digest_of(utf8(f"{file.text.digest}{state}{current_head(home)}"))
        found = _FOUND.get(home.store, name)
        if not found or found.inputs != inputs or _has_changed(home, found.stamps):
            found = _search(home, name, file, logs)._replace(inputs=inputs)
            _FOUND.put(home.store, found, name)
        known = [
            _authorships(log, (piece for _, at, piece in found.runs if at == index))
            for index, log in enumerate(logs)
        ]
    result: list[Blamed] = []
    start = 0
    for size, index, piece in found.runs:
        span = Span(start, start := start + size)
        if by := known[index].get(piece):
            last = result[-1] if result else None
            if last and last.span.stop == span.start and last.by._replace(at=by.at) == by:
                span = Span(result.pop().span.start, span.stop)
                by = by._replace(at=max(by.at, last.by.at))
            result.append(Blamed(span, by))
    # A bracket or a blank line on its own may just as well be a later author's.
    return [run for run in result if any(map(_WORD.search, run.span.of(file.text.lines)))]


def _has_changed(home: Workspace, stamps: dict[str, str]) -> bool:
    return any(stamp_at(home.path_of(name)) != stamp for name, stamp in stamps.items())


def _search(home: Workspace, name: str, file: File, logs: Sequence[Store]) -> _Found:
    # An answer that is known needs no aligner.
    from lsp_server.review.doubts import doubtful
    from lsp_server.review.origins import OriginSearch

    own = _own_authors(home.log, name, file.text)
    doubted = {(home.log, n) for n in doubtful(home, home.log, file.text.lines, own)}
    authors = [piece * ((home.log, piece) not in doubted) for piece in own]
    search = OriginSearch(home, name, file.text, authors)
    origins = [(0, piece) for piece in authors]
    if claims := search.claims(logs):
        since = _there_since(home, name, file)
        every = {origin for some in claims.values() for origin in some}
        known = {log: _authorships(log, (n for at, n in every if at is log)) for log in logs}
        for line, some in claims.items():
            # A line that was there before an agent wrote its like is only a twin.
            writers = {
                (log, piece): by and (log, by.session, by.turn)
                for log, piece in some - doubted
                if not (by := known[log].get(piece)) or by.at < since[line] + _CLOCK_SLACK_S
            }
            if len(set(writers.values())) == 1:
                log, piece = max(writers, key=lambda origin: origin[1])
                origins[line] = logs.index(log), piece
        for index, log in enumerate(logs):
            pieces = [piece * (at == index) for at, piece in origins]
            doubts = {(index, n) for n in doubtful(home, log, file.text.lines, pieces)}
            origins = [(0, 0) if each in doubts else each for each in origins]
    runs = [(len(list(same)), *origin) for origin, same in groupby(origins)]
    return _Found("", search.stamps, runs)


def _own_authors(log: Store, name: str, text: Text) -> list[int]:
    """The piece that wrote each line, as far as the file's own weave has followed it."""
    for stored in checkpoints.select(log, "path = ?", name)[-1:]:
        if weave := checkpoints.load(log, stored.file):
            catch_up(weave, text, time.time())
            return AuthoredText.of(weave).authors
    return [] if text.is_empty else [0] * len(text.lines)


def _there_since(home: Workspace, name: str, file: File) -> list[float]:
    """For each line, a time by which the file had it: that of its commit, or of the last save."""
    lines = file.text.lines
    since = [time.time() if file.unsaved else os.stat(file.path).st_ctime] * len(lines)
    head = current_head(home)
    if not head or (committed := git.blobs(home.root, [git.at(head, name)])[0]) is None:
        return since
    from lsp_server.align.mapping import align

    options = ("-w", "--incremental", "--no-textconv", "--no-ignore-revs-file")
    listed = git.output(home.root, "blame", *options, head, "--", name)
    times, at = dict[bytes, int](), dict[int, int]()
    for commit, first, size, when in _GIT_ENTRY.findall(listed):
        when = times.setdefault(commit, int(when or 0))
        at |= dict.fromkeys(range(int(first) - 1, int(first) - 1 + int(size)), when)
    for old, new, size in align(decode(committed, name, file.encoding).lines, lines).certain_runs():
        since[new : new + size] = [at.get(old + n, since[new + n]) for n in range(size)]
    return since


def _authorships(log: Store, pieces: Iterable[int]) -> dict[int, Authorship]:
    """Those of the pieces that an agent is sure to have written."""
    named = "SELECT value FROM json_each(?)"
    wanted = json.dumps(sorted(set(pieces)))
    found = log.rows(
        "SELECT deltas.id, operations.session, turn, title, operations.at, max(is_kept) FROM deltas"
        " JOIN operations ON operations.id = operation JOIN turns ON turns.id = turn"
        f" WHERE deltas.id IN ({named}) GROUP BY deltas.id",
        wanted,
    )
    commands = (
        "operation IN (SELECT operation FROM deltas JOIN operations ON operations.id = operation"
        f" WHERE deltas.id IN ({named}) AND kind = 'command')"
    )
    effects = (effect for _, _, effect in steps.effects(log, commands, wanted))
    unsure = {piece.id for effect in effects if not effect.sure for piece in effect.pieces}
    return {
        piece: Authorship(session, turn, title, at, bool(is_kept))
        for piece, session, turn, title, at, is_kept in found
        if piece not in unsure
    }
