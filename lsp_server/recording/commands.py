"""Logging what a shell command changed, from the files before and after it."""

import os
import stat

from lsp_server.errors import HashlineError
from lsp_server.recording import snapshots
from lsp_server.recording.elsewhere import sessions_in
from lsp_server.recording.from_git import GitHistory
from lsp_server.recording.others import Claims, logged_since
from lsp_server.recording.renames import FilePair, other_renames, text_renames
from lsp_server.recording.snapshots import Snapshot, with_text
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

# A file's times come from a coarser clock than `time.time`.
_CLOCK_SLACK_S = 0.05


def after_command(session: Session, call: str) -> None:
    """Log the changes of a command that `snapshots.before_command` was told of."""
    if not (running := calls.recall(session.workspace.log, call)):
        return
    before = Snapshot.of(running)
    roots = [*before.elsewhere, *snapshots.before_new_worktrees(session, call, before)]
    for each in (*sessions_in(session, roots), session):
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
        new = [n for n in touched if n not in pairs and not self.git.entry(n)]
        changes = [*other_renames(self._home, self._before, touched, new), *text_renames(pairs)]
        changes += (pair.change() for pair in pairs.values() if self._is_own(pair))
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

    def _pair(self, name: str, info: os.stat_result | None) -> FilePair | None:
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

    def _own_part(self, old: File, new: File, mode: int | None) -> FilePair | None:
        before, name = self._before, new.name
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
        return FilePair(with_text(new, text), new, old_mode, mode)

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

    def _is_own(self, pair: FilePair) -> bool:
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


def _folders_above(path: str, root: str) -> list[str]:
    """Which of them the command made is not known. As in git, one goes when it is left empty."""
    folders = []
    while len(path := os.path.dirname(path)) > len(root):
        folders.append(path)
    return folders
