"""Comments on lines: adding and answering them, and finding their lines again."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from lsp_server.align.mapping import occurrences
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, encodable, shown_name
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.history.current import tracked_files
from lsp_server.history.replay import update_checkpoints
from lsp_server.limits import MAX_COMMENT_CHARS
from lsp_server.resolve.kept import KeptVersions
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.resolve.tracker import Tracker, Transition
from lsp_server.review.blame import blame
from lsp_server.review.report import as_text
from lsp_server.store import blobs, comments, sessions, steps
from lsp_server.store.comments import PERSON, Comment
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace


class Thread(NamedTuple):
    """A comment, where its lines are now."""

    comment: Comment
    file: File
    span: Span
    """Empty where they are gone, or cannot be told from a twin."""
    then: Lines
    is_changed: bool

    @property
    def now(self) -> Lines:
        return self.span.of(self.file.text.lines)

    @property
    def state(self) -> Literal["open", "changed", "resolved"]:
        return "resolved" if self.comment.is_resolved else "changed" if self.is_changed else "open"

    def as_data(self) -> dict[str, Any]:
        first, *replies = (
            {"author": author_name(each.author), "text": each.text, "time": int(each.at)}
            for each in self.comment.remarks
        )
        place = {"path": self.file.name, "line": self.span.start + 1, "end_line": self.span.stop}
        texts = {"then": as_text(self.then), "now": as_text(self.now)}
        return {
            "id": self.comment.id,
            **first,
            **place,
            "state": self.state,
            **texts,
            "replies": replies,
        }


def author_name(author: str) -> str:
    """`person` for a person, which no agent can pass for."""
    return "person" if author == PERSON else f"{author} (agent)" if author == "person" else author


def add(workspace: Workspace, file: File, span: Span, author: str, text: str, to: str = "") -> int:
    """Attach a comment to lines of a file's current text, and return its id.

    It is for the session `to`, or else for those that wrote the lines.
    """
    text, count = _checked(text), len(file.text.lines)
    if span.stop <= span.start:
        raise HashlineError("invalid-request", "The last line comes before the first.")
    if span.start < 0 or span.stop > count:
        why = f"{shown_name(file.name)} has {counted(count, 'line')}, so there is no {span}."
        raise HashlineError("invalid-request", why)
    history = workspace.history(file)
    home, log = history.workspace, history.log
    if to and not _is_known(workspace, to) and not _is_known(home, to):
        why = f"No session {shown_name(to)} is known here. See `hashline turns --json` or `stats`."
        raise HashlineError("session-not-found", why)
    recipients = [to] if to else _authors(home, history.name, span) or _blamed(home, file, span)
    with log.transaction(synced=True):
        steps.record_sighting(log, history.name, file.text.digest)
        number = comments.add(log, history.name, blobs.save(log, file.text), span, recipients)
        comments.say(log, number, author, text)
    _require_stored(home)
    workspace.note_write_in(home)
    return number


def reply(home: Workspace, number: int, author: str, text: str) -> None:
    text = _checked(text)
    with home.log.transaction(synced=True):
        comments.say(home.log, _existing(home, number), author, text)
    _require_stored(home)


def resolve(home: Workspace, number: int) -> None:
    with home.log.transaction(synced=True):
        comments.resolve(home.log, _existing(home, number))
    _require_stored(home)


def listed(workspace: Workspace, *, with_resolved: bool = False) -> list[Thread]:
    """The comments of a workspace and of those nested in it, by path and line."""
    threads = [
        each._replace(file=each.file._replace(name=workspace.name_of(each.file.path)))
        for home in (workspace, *workspace.other_homes())
        for each in located(home, comments.select(home.log, *["true"] * with_resolved))
    ]
    return sorted(threads, key=lambda each: (each.file.name, each.span))


def home_of(workspace: Workspace, number: int) -> Workspace:
    """The workspace that has a comment. A nested repository or worktree counts its own from 1."""
    found = {
        home: comment
        for home in (workspace, *workspace.other_homes())
        for comment in _numbered(home, number)
    }
    homes = [home for home, comment in found.items() if not comment.is_resolved] or [*found]
    if len(homes) > 1:
        names = (shown_name(workspace.name_of(each.path_of(found[each].path))) for each in homes)
        why = f"There is a comment {number} on {' and on '.join(names)}."
        raise HashlineError("invalid-request", f"{why} Give its path as `--path` or `place`.")
    return homes[0] if homes else workspace


class _DirectTracker(Tracker):
    """Compares a version with the current text, whatever was written between them."""

    def transitions(self, digest: str) -> list[Transition]:
        return [Transition(digest, self.current_text.digest)]


def located(
    home: Workspace, found: Iterable[Comment], kept: KeptVersions | None = None
) -> list[Thread]:
    """Each comment, followed as an anchor is."""
    surroundings, threads = Surroundings(home, kept), []
    trackers, texts = dict[str, list[Tracker]](), dict[str, Text]()
    for comment in found:
        if comment.path not in trackers:
            path = home.path_of(comment.path)
            file = surroundings.file(path) or File(path, comment.path, Text(""))
            trackers[comment.path] = [
                k(home, file, surroundings) for k in (Tracker, _DirectTracker)
            ]
        if comment.blob not in texts:
            texts[comment.blob] = blobs.load(home.log, comment.blob) or Text("")
        threads.append(_thread(comment, texts[comment.blob], *trackers[comment.path]))
    return threads


def _thread(comment: Comment, text: Text, tracker: Tracker, direct: Tracker) -> Thread:
    then, placement = comment.span.of(text.lines), tracker.follow(text.digest, comment.span)
    if _may_be_back(placement, text, comment.span, tracker):
        back = direct.follow(text.digest, comment.span)
        placement = back if back.vouched else placement
    if placement.state in (State.AMBIGUOUS, State.UNKNOWN) or not tracker.file_of(placement).exists:
        start = tracker.clamped(comment.span).start * (not tracker.file.text.is_empty)
        placement = Placement(State.GONE, Span(start, start))
    file = tracker.file_of(placement)
    is_same = placement.vouched or then == placement.span.of(file.text.lines)
    return Thread(comment, file, placement.span, then, not is_same)


def _may_be_back(placement: Placement, text: Text, span: Span, tracker: Tracker) -> bool:
    """Whether lines may only have been away, as in a stash, on a branch, or cut and pasted.

    Where a write is known to have rewritten them, or deleted one of some twins, the like is a twin.
    """
    is_direct = not any(each.write for each in tracker.transitions(text.digest))
    if placement.vouched or placement.state is State.CHANGED or is_direct:
        return False
    first = tracker.first_change(text.digest, span)
    has_twin = len(occurrences(span.of(text.lines), text.lines, span.start, 2)) > 1
    return not (first and first.write and has_twin)


def _blamed(home: Workspace, file: File, span: Span) -> Sequence[str]:
    """The sessions here that wrote some lines in another file or on another branch."""
    with suppress(HashlineError):  # Then whoever is prompted next gets the comment.
        here = (by for at, by in blame(home, file) if at.start < span.stop and span.start < at.stop)
        return [session for session in {by.session for by in here} if _is_known(home, session)]
    return []


def _authors(home: Workspace, name: str, span: Span) -> Sequence[str]:
    """The sessions that wrote some lines, or whose deletion among them is still listed."""
    update_checkpoints(home.log)
    pieces: set[int] = set()
    for tracked in tracked_files(home, "path = ? AND present", name):
        starts = tracked.layers.starts
        for index, segment in enumerate(tracked.weave.segments):
            start, stop = starts[index : index + 2]
            if start < span.stop and span.start < stop + (start == stop):
                deleters = (
                    each.id
                    for each in tracked.deltas(segment.removed_by)
                    if each.is_open and each.is_on
                    if not (each.is_format or tracked.layers.added.get(each.id))
                )
                pieces.update([segment.author] if start < stop else deleters)
    query = (
        "SELECT DISTINCT session FROM deltas JOIN operations ON operations.id = operation"
        " WHERE turn AND deltas.id IN (SELECT value FROM json_each(?))"
    )
    return [session for (session,) in home.log.rows(query, str(list(pieces)))]


def _is_known(home: Workspace, session: str) -> bool:
    named = "SELECT 1 FROM turns WHERE session = ?1 UNION SELECT 1 FROM authors WHERE session = ?1"
    return bool(home.log.value(named, session) or sessions.records(home.store, session))


def _numbered(home: Workspace, number: int) -> list[Comment]:
    return comments.select(home.log, "id = ?", number) if 0 < number < 2**62 else []


def _existing(home: Workspace, number: int) -> int:
    if not _numbered(home, number):
        why = f"There is no comment {number}. See `hashline comment list --all`."
        raise HashlineError("comment-not-found", why)
    return number


def _checked(text: str) -> str:
    if not text.strip():
        raise HashlineError("invalid-request", "The comment is empty.")
    if len(text) > MAX_COMMENT_CHARS:
        why = f"The comment is longer than the limit of {MAX_COMMENT_CHARS:,} characters."
        raise HashlineError("too-large", why)
    return encodable(text.strip())


def _require_stored(home: Workspace) -> None:
    if home.log.problem:
        why = f"The history cannot be written ({home.log.problem}), so nobody would get this."
        raise HashlineError("store-unavailable", why)
