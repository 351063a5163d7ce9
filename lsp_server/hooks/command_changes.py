"""From the files that a shell command has touched to the changes that are the agent's."""

import os
from collections.abc import Iterator

from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import differences, real_lines
from lsp_server.errors import HashlineError
from lsp_server.hooks import snapshots, worktree
from lsp_server.hooks.call import Call
from lsp_server.hooks.recording import whole_change
from lsp_server.hooks.snapshots import with_text
from lsp_server.hooks.worktree import Worktree
from lsp_server.workspace import git
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.git_status import Status
from lsp_server.write.changes import Change

_CONVERSIONS = ("filter", "ident", "working-tree-encoding")


class CommandChanges:
    """`from_history` says that git may also have put text from a commit or a stash into files."""

    def __init__(
        self,
        call: Call,
        before: Worktree,
        status: Status,
        touched: dict[str, os.stat_result | None],
        from_history: bool,
    ) -> None:
        self._call, self._before, self._status = call, before, status
        self._touched, self._from_history = touched, from_history
        self._unsaved = call.workspace.editors.unsaved_paths()
        names = [name for name in touched if from_history or name not in before.files]
        in_head = {name: entry.blob for name in names if (entry := status.changed.get(name))}
        root, self._blobs = call.workspace.root, dict[str, bytes | None]()
        try:
            # With one of these attributes, as for Git LFS, the blob is not the file's text.
            converted = git.attributes(root, list(in_head), *_CONVERSIONS) if in_head else {}
            objects = [blob for name, blob in in_head.items() if not converted[name]]
            objects += [each for name in names for each in self._stashed(name)]
            self._blobs.update(zip(objects, git.blobs(root, objects), strict=True))
        except git.GitError as error:
            call.workspace.notify(f"A command's changes may be missed. {error.message}")

    def __iter__(self) -> Iterator[Change]:
        removed: dict[str, list[Change]] = {}
        # Removed files come first, so that a file that was renamed is known when it turns up.
        for name, info in sorted(self._touched.items(), key=lambda item: item[1] is not None):
            new = worktree.load(self._call, name, info)
            if not new or not (old := self._earlier(name, new)):
                continue
            if not info:
                if old.exists:
                    removal = whole_change(old, new)._replace(mode=self._mode(name))
                    removed.setdefault(old.text.digest, []).append(removal)
            elif not old.exists and not new.text.is_empty and removed.get(new.text.digest):
                source = removed[new.text.digest].pop(0).file
                yield whole_change(source, new)._replace(renamed_to=old)
            # Git may have begun to list a file that the command left alone, as by .gitignore.
            elif name in self._before.files or worktree.changed_at(info) >= self._before.at:
                yield whole_change(old, new)
        yield from (removal for some in removed.values() for removal in some)

    def _earlier(self, name: str, new: File) -> File | None:
        """The file before the agent's change; None where that is not known."""
        if known := snapshots.written_since(self._call, new, self._before.at):
            return known
        if new.path in self._before.unsaved and new.path not in self._unsaved:
            return None  # The person has saved it, and the editor has yet to say what.
        options = []
        if entry := self._before.files.get(name):
            options.append(snapshots.restored(self._call, new, entry.snapshot))
        if self._from_history or not entry:
            in_head = self._status.changed.get(name)
            options.append(self._from_git(new, in_head.blob) if in_head else with_text(new, None))
            options += filter(None, (self._from_git(new, each) for each in self._stashed(name)))
        if len(texts := [each for each in options if each]) < len(options):
            return None
        return min(texts, key=lambda old: _distance(old, new)) if texts[1:] else texts[0]

    def _stashed(self, name: str) -> list[str]:
        """A stash's third parent has its untracked files."""
        stash = self._before.stash
        return [git.at(stash, name), git.at(f"{stash}^3", name)] if stash else []

    def _from_git(self, new: File, name: str) -> File | None:
        if (blob := self._blobs.get(name)) is None:
            return None
        try:
            text = decode(blob, new.name, new.encoding)
        except HashlineError:
            return None
        if "\r" not in text.raw and new.text.endings[0] == "\r\n":  # As core.autocrlf does.
            text = Text(text.raw.replace("\n", "\r\n"))
        return with_text(new, text)

    def _mode(self, name: str) -> int | None:
        if entry := self._before.files.get(name):
            return entry.mode
        in_head = self._status.changed.get(name)
        return 0o755 if in_head and in_head.is_executable else None


def _distance(old: File, new: File) -> int:
    hunks = differences(real_lines(old.text), real_lines(new.text))
    return sum(hunk.old.size + hunk.new.size for hunk in hunks)
