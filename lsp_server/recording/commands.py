"""Logging what a shell command changed, from the files before and after it."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import real_lines, splices_between
from lsp_server.errors import HashlineError
from lsp_server.recording import snapshots
from lsp_server.recording.from_git import GitHistory
from lsp_server.recording.others import Claims, logged_since
from lsp_server.recording.snapshots import Snapshot, identity_of, with_text
from lsp_server.recording.subtracting import with_logged
from lsp_server.review.listing import examine
from lsp_server.session.session import Session
from lsp_server.shell.writes import CopyOrMove
from lsp_server.store import calls
from lsp_server.store.operations import Act
from lsp_server.workspace import git
from lsp_server.workspace.editors import between_saves
from lsp_server.workspace.files import File
from lsp_server.workspace.git_status import GitStatus
from lsp_server.workspace.stamps import stamp_of
from lsp_server.write.changes import Change
from lsp_server.write.record import Record

# As in git, two files are one if they share this much.
_RENAME_SHARE = 0.5
_MAX_COMPARED_PAIRS = 10_000
# A file's times come from a coarser clock than `time.time`.
_CLOCK_SLACK_S = 0.05


class _Pair(NamedTuple):
    """A file as it would be without the command, and as it is."""

    old: File
    new: File
    old_mode: int | None
    new_mode: int | None


def after_command(session: Session, call: str) -> None:
    """Log the changes of a command that `snapshots.before_command` was told of."""
    running = calls.recall(session.workspace.log, call)
    roots = Snapshot.of(running).elsewhere if running else []
    for each in (*snapshots.sessions_in(session, roots), session):
        _log(each, call, Record(session, Act.COMMAND))


def _log(session: Session, call: str, record: Record) -> None:
    home = session.workspace
    if not (running := calls.recall(home.log, call)):
        return
    before = Snapshot.of(running)
    if not before.effects().may_write:
        calls.finish(home.log, call, session.name)
        return

    def look() -> tuple[GitStatus, _FinishedCommand, list[Change]]:
        status, _ = snapshots.uncommitted(session)
        command = _FinishedCommand(session, call, before, status)
        return status, command, command.changes()

    status, command, changes = between_saves(look)
    record.heads[home.root] = before.head
    record.title = before.command if home.settings.review.titles else "a shell command"
    record.with_changes(changes, command.is_sure)
    has_committed = status.head != before.head and command.git.has_committed
    with home.log.transaction(synced=True):
        if not calls.finish(home.log, call, session.name):
            return
        record.append()
        if status.head and has_committed:
            calls.note_commit(home.log, before.head, status.head)
        for base, commit in command.git.left_commits:
            calls.note_commit(home.log, base, commit)
    if has_committed:  # Before a person's commit on top makes it look like theirs.
        examine(home)


class _FinishedCommand:
    def __init__(self, session: Session, call: str, before: Snapshot, status: GitStatus) -> None:
        self._home, self._before, self._status = session.workspace, before, status
        self._effects = before.effects()
        self.git = GitHistory(self._home, before, status, self._effects)
        self._logged = logged_since(self._home, before.at)
        self._claims = Claims(self._home, call)
        # A call that was not permitted never ends, and must not put its session's next in doubt.
        self._rivals = Claims(self._home, call, apart_from=session.name)
        self._unsaved = self._home.editors.unsaved_paths()

    def is_sure(self, change: Change) -> bool:
        files = (change.file, change.result)
        is_said = any(self._effects.writes(file.path) for file in files)
        return is_said and not any(file in self._rivals for file in files)

    def changes(self) -> list[Change]:
        try:
            touched = self._touched()
            self.git.fetch(list(touched))
            pairs = {name: pair for name in touched if (pair := self._pair(name, touched[name]))}
        except git.GitError as error:
            self._home.notify(f"A command's changes may be missed. {error.message}")
            return []
        for name, pair in list(pairs.items()):
            if (former := self.git.renamed_from(name)) in pairs and pair.new.exists:
                del pairs[former]
        changes = [*self._renames_of_others(touched, pairs), *self._renames(pairs)]
        changes += (_change(pair) for pair in pairs.values() if self._is_own(pair))
        return [
            change._replace(new_folders=_folders_above(change.result.path, self._home.root))
            if not change.file.exists or change.renamed_to
            else change
            for change in changes
            if not change.is_no_op or change.mode != change.old_mode
            if self._effects.writes(change.result.path) or change.result not in self._claims
        ]

    def _touched(self) -> dict[str, os.stat_result | None]:
        """The files that may have changed."""
        before = self._before
        names = {*before.files, *self._status.changed, *self.git.committed_names()}
        if not before.is_complete or (before.head and not self._status.head):
            names = {*before.files}  # Nothing says what the others were.
        found = {}
        for name in sorted(names):
            info, kept = snapshots.status_on_disk(self._home, name), before.files.get(name)
            if not (kept and kept.stamp and info and kept.stamp == stamp_of(info)):
                found[name] = info
        return found

    def _pair(self, name: str, info: os.stat_result | None) -> _Pair | None:
        """None where either text is not known, or where the two are the same."""
        new = snapshots.load(self._home, name, info)
        if not new and info and info.st_size <= snapshots.MAX_FILE_BYTES:
            # A link or a binary file is there. The text that it replaced counts as removed.
            info, new = None, snapshots.missing(self._home, name)
        if not new or not (old := self._earlier(new)):
            return None
        mode = stat.S_IMODE(info.st_mode) if info else None
        if pair := self._own_part(old, new, mode):
            return pair
        # What it wrote and then put away is logged too, so that it is known when it comes back.
        if self._effects.writes(new.path) and (text := self.git.put_away(old)):
            return self._own_part(old, with_text(new, text), mode or self._old_mode(name))
        return None

    def _own_part(self, old: File, new: File, mode: int | None) -> _Pair | None:
        before, name = self._before, new.name
        if (
            new.path in before.unsaved
            and new.path not in self._unsaved
            and name not in self._logged
        ):
            return None  # The person has saved it, and the editor has yet to say what.
        after = new.text if new.exists else None
        text = self.git.brought(old.text if old.exists else None, new)
        for step in self._logged.get(name, ()):
            text = with_logged(text, after, step)
        old_mode = self._old_mode(name)
        is_own_mode = self._effects.writes(new.path) or self._status.head == before.head
        if mode and (not old_mode or not (mode ^ old_mode) & 0o100 or not is_own_mode):
            old_mode = mode
        if (text and text.raw) == (after and after.raw) and (old_mode == mode or not after):
            return None
        return _Pair(with_text(new, text), new, old_mode, mode)

    def _earlier(self, new: File) -> File | None:
        before, name = self._before, new.name
        if former := self.git.renamed_from(name):
            found = before.file(self._home, new._replace(name=former))
            return found and found._replace(name=name)
        if name in before.files:
            return before.file(self._home, new)
        if self.git.entry(name):
            try:
                text = self.git.committed(new)
            except HashlineError:
                return None
            return with_text(new, text) if text else None
        was_ignored = any(
            name == each or (each[-1] == "/" and name.startswith(each)) for each in before.ignored
        )
        return None if was_ignored else with_text(new, None)

    def _old_mode(self, name: str) -> int | None:
        if kept := self._before.files.get(name):
            return kept.mode
        entry = self.git.entry(name)
        return entry and (0o755 if entry.mode == "100755" else 0o644)

    def _is_own(self, pair: _Pair) -> bool:
        """False for a new file that was moved here from a place of which nothing is known."""
        if pair.old.exists:
            return True
        before, path = self._before, pair.new.path
        info = snapshots.status_on_disk(self._home, pair.new.name)
        # Some file systems round it down, by up to two seconds.
        written = info.st_mtime if info else before.at
        if written + (2 if written.is_integer() else _CLOCK_SLACK_S) < before.at:
            return False
        if not any(
            isinstance(each, CopyOrMove) and each.covers(path) for each in self._effects.written
        ):
            return True
        gone = (self._home.name_of(each) for each in before.named if not os.path.lexists(each))
        return all(
            any(
                kept.is_known
                for own, kept in before.files.items()
                if f"{own}/".startswith(f"{name}/")
            )
            for name in gone
        )

    def _renames(self, pairs: dict[str, _Pair]) -> Iterator[Change]:
        """Takes the files that were renamed out of `pairs`."""
        removed = [pair for pair in pairs.values() if not pair.new.exists]
        written = [pair for pair in pairs.values() if pair.new.exists]
        for source, target in _matched(removed, written):
            del pairs[source.old.name], pairs[target.new.name]
            if target.old.exists:
                yield Change.removal(target.old)._replace(old_mode=target.old_mode)
            old_mode = (
                source.old_mode
                if (source.old_mode or 0) & 0o100 != (target.new_mode or 0) & 0o100
                else target.new_mode
            )
            change = _change(_Pair(source.old, target.new, old_mode, target.new_mode))
            yield change._replace(renamed_to=with_text(target.new, None))

    def _renames_of_others(
        self, touched: dict[str, os.stat_result | None], pairs: dict[str, _Pair]
    ) -> Iterator[Change]:
        """The renames of files that are not text, which count as empty."""
        files = self._before.files
        gone = {
            files[n].identity: n
            for n, info in touched.items()
            if not info and n in files and not files[n].is_known
        }
        for name, info in touched.items():
            is_new = name not in files and name not in pairs and not self.git.entry(name)
            if (
                info
                and is_new
                and stat.S_ISREG(info.st_mode)
                and (former := gone.get(identity_of(info)))
            ):
                old, new = (
                    File(self._home.path_of(n), n, Text(""), data=b"") for n in (former, name)
                )
                mode = stat.S_IMODE(info.st_mode)
                yield _change(_Pair(old, new, mode, mode))._replace(renamed_to=with_text(new, None))


def _change(pair: _Pair) -> Change:
    old, new, old_mode, new_mode = pair
    change = Change(old, splices_between(old.text, new.text)) if new.exists else Change.removal(old)
    return change._replace(old_mode=old_mode, mode=new_mode)


def _matched(removed: Sequence[_Pair], written: Sequence[_Pair]) -> Iterator[tuple[_Pair, _Pair]]:
    """Each removed file with the one that it became: the same text, or else the most alike."""
    by_text: dict[str, list[_Pair]] = {}
    for target in written:
        by_text.setdefault(target.new.text.raw, []).append(target)
    rest = []
    for source in removed:
        name, same = os.path.basename(source.old.name), by_text.get(source.old.text.raw, [])
        named = [each for each in same if os.path.basename(each.new.name) == name]
        if found := named or (same if not source.old.text.is_empty else []):
            yield source, same.pop(same.index(found[0]))
        else:
            rest.append(source)
    new = [each for some in by_text.values() for each in some if not each.old.exists]
    if len(rest) * len(new) > _MAX_COMPARED_PAIRS:
        return
    shares = [
        (_share(a.old.text, b.new.text), i, j)
        for i, a in enumerate(rest)
        for j, b in enumerate(new)
    ]
    taken: set[tuple[int, int]] = set()
    for share, i, j in sorted(shares, reverse=True):
        if share >= _RENAME_SHARE and taken.isdisjoint([(0, i), (1, j)]):
            taken.update([(0, i), (1, j)])
            yield rest[i], new[j]


def _share(one: Text, other: Text) -> float:
    a, b = (Counter(filter(str.strip, real_lines(text))) for text in (one, other))
    return (a & b).total() / max(a.total(), b.total(), 1)


def _folders_above(path: str, root: str) -> list[str]:
    """Which of them the command made is not known. As in git, one goes when it is left empty."""
    folders = []
    while len(path := os.path.dirname(path)) > len(root):
        folders.append(path)
    return folders
