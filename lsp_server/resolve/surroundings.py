"""The other files of a workspace, as places that lines may have gone to."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple
from weakref import proxy

from lsp_server.align.layout import keys_of
from lsp_server.anchors.text import Text, digest_of, utf8
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_FOLLOWED_BYTES, MAX_FOLLOWED_FILES
from lsp_server.resolve.committed import texts_of
from lsp_server.resolve.kept import KeptVersions
from lsp_server.resolve.remembered import T, remembered
from lsp_server.store.memos import Memo
from lsp_server.workspace import changed_files, git
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.settings import SETTINGS_FILE
from lsp_server.workspace.workspace import Workspace, is_within

_MAX_COMMITS = 200
_BATCH = 20
# Up to this many changed files are fetched from git together, as that is cheaper than a few singly.
_PREFETCHED = 200


class Base(NamedTuple):
    """The last commit before some lines left a file. Other files' gains count from there."""

    commit: str
    removal: str | None = None
    """The commit that removed the lines, if that is committed."""


# Empty where no commit had the lines.
_BASES = Memo("bases", list[Base])


class Surroundings:
    """Valid for one moment. Trackers that share one ask git, and read each file, only once.

    The methods raise `git.GitError`, or `too-large` where the search would pass its bounds.
    """

    def __init__(self, workspace: Workspace, kept: KeptVersions | None = None) -> None:
        self.workspace = workspace
        self.kept = kept
        """Given only where the answers are shown. A write compares the texts afresh."""
        self.consulted: set[str] = set()
        """The real paths of the other files that answers depend on."""
        self.was_searched = False
        """If so, a change to any file may change an answer."""
        self._files: dict[str, File | None] = {}
        self._committed: dict[tuple[str, str], Text | None] = {}
        self._head = cache(git.required_head)
        self._untracked = cache(changed_files.untracked)
        self._changed_since = cache(changed_files.changed_since)
        self._commits_of = cache(changed_files.commits_of)
        self._changed = cache(partial(Surroundings._changed_files, proxy(self)))
        self._states: dict[str, str | None] = {}
        self._is_shallow = cache(git.is_shallow)
        self._holders: dict[str, list[str]] = defaultdict(list)
        self._indexed: set[str] = set()

    def file(self, real: str) -> File | None:
        """None for one that is missing, binary, a link, or outside the workspace."""
        if real not in self._files:
            self.consulted.add(real)
            self._files[real] = None
            with suppress(HashlineError):
                if self.workspace.locate(real) == real:
                    self._files[real] = self.workspace.load(real)
        return self._files[real]

    def remembered(
        self, file: File, memo: Memo[tuple[str, T]], key: str, inputs: str, search: Callable[[], T]
    ) -> T:
        """The value that `search` gives. It is kept until `inputs` or any file changes."""
        self.was_searched = True
        home, name = self.workspace.history(file)
        if not (state := self._state(home.root)):
            return search()
        key, inputs = f"{key}:{name}", f"{state}:{inputs}"
        # In a shallow clone, more history can come without a new commit.
        return remembered(
            home.store, memo, key, inputs, search, lambda: not self._is_shallow(home.root)
        )

    def base(self, file: File, wanted: Counter[str], seen_at: float | None) -> Base | None:
        """`wanted` counts the keys that `file` had before the lines left. None without commits."""
        home, name = self.workspace.history(file)
        if not (head := self._head(home.root)):
            return None
        key = (head, name, digest_of(utf8(repr(sorted(wanted.items())))))
        if (known := _BASES.get(home.store, *key)) is None:
            known = list(filter(None, [self._last_commit_with(file, head, wanted)]))
            if known or not self._is_shallow(home.root):
                _BASES.put(home.store, known, *key)
        if known:
            return known[0]
        return Base((seen_at and changed_files.commit_at(home.root, seen_at)) or head)

    def holding(self, source: File, base: Base | None, keys: Iterable[str]) -> list[File]:
        """The files that changed since `base` and have some of these keys, most hits first."""
        self.was_searched = True
        home = self.workspace.home_of(source.path)
        # Without a repository or a settings file, the root may be a whole home folder.
        is_project = git.top_of(home.root) or os.path.exists(os.path.join(home.root, SETTINGS_FILE))
        paths = self._changed(home.root, base, None if is_project else os.path.dirname(source.path))
        found = Counter(
            path for key in keys for path in self._holders.get(key, ()) if path in paths
        )
        ranked = sorted(found, key=lambda path: (-found[path], path))
        return [file for path in ranked if path != source.path and (file := self.file(path))]

    def committed(self, base: Base, file: File) -> Text | None:
        """A file that `holding` gave, as it was at `base`. None if it is newer."""
        if (base.commit, file.path) not in self._committed:
            home = self.workspace.home_of(file.path)
            paths = self._changed(home.root, base, None)
            files = [
                file,
                *filter(None, map(self.file, paths if len(paths) <= _PREFETCHED else ())),
            ]
            try:
                self._fetch(home, [(base.commit, each) for each in files])
            except git.GitError:  # Perhaps because of one of the other files.
                self._fetch(home, [(base.commit, file)])
        return self._committed[base.commit, file.path]

    def last_committed(self, file: File) -> Text | None:
        """The last text that git has under the name of a missing file."""
        home, name = self.workspace.history(file)
        if not (head := self._head(home.root)):
            return None
        if text := self._fetch(home, [(head, file)])[0]:
            return text
        removals = self._commits_of(home.root, name, _MAX_COMMITS)[:1]
        return next(iter(self._fetch(home, [(f"{commit}^", file) for commit in removals])), None)

    def _state(self, root: str) -> str | None:
        """A digest of all the files: the commit, and the text of each that differs from it."""
        if root not in self._states:
            state = None
            if head := self._head(root):
                paths = sorted(self._changed(root, Base(head), None))
                texts = [
                    (path, file and file.text.digest)
                    for path in paths
                    for file in [self.file(path)]
                ]
                state = digest_of(utf8(repr([self.workspace.root, head, texts])))
            self._states[root] = state
        return self._states[root]

    def _last_commit_with(self, file: File, head: str, wanted: Counter[str]) -> Base | None:
        home, name = self.workspace.history(file)

        def batches() -> Iterable[Sequence[Base]]:
            yield [Base(head)]
            bases = [Base(f"{c}^", c) for c in self._commits_of(home.root, name, _MAX_COMMITS)]
            yield bases[:1]
            yield from (bases[start : start + _BATCH] for start in range(1, len(bases), _BATCH))

        best, most = None, len(wanted) // 2
        for bases in batches():
            found = self._fetch(home, [(base.commit, file) for base in bases])
            for base, text in zip(bases, found, strict=True):
                present = len(wanted) - len(wanted - Counter(keys_of(text.lines) if text else ()))
                if present == len(wanted):
                    return base
                if present > most:
                    best, most = base, present
        return best

    def _fetch(self, home: Workspace, wanted: Sequence[tuple[str, File]]) -> list[Text | None]:
        missing = {
            git.at(commit, home.name_of(file.path)): (commit, file)
            for commit, file in wanted
            if (commit, file.path) not in self._committed
        }
        found = (
            texts_of(home, {name: file for name, (_, file) in missing.items()}) if missing else {}
        )
        for name, (commit, file) in missing.items():
            self._committed[commit, file.path] = found.get(name)
        return [self._committed[commit, file.path] for commit, file in wanted]

    def _changed_files(self, root: str, base: Base | None, only_in: str | None) -> set[str]:
        """Their real paths. Each is read, and its keys are indexed."""
        names: Iterable[str] = ()
        if base:
            names = self._changed_since(root, base.commit)
            if base.removal and len(names) > MAX_FOLLOWED_FILES:
                names = changed_files.changed_by(root, base.removal)
            names = names | self._untracked(root)
        elif not only_in:
            names = list_files(root)
        elif os.path.isdir(only_in):
            names = os.listdir(only_in)
        paths = {os.path.normpath(os.path.join(only_in or root, name)) for name in names}
        paths |= {path for path in self.workspace.editors.unsaved_paths() if is_within(path, root)}
        if len(paths) > MAX_FOLLOWED_FILES:
            why = f"More than {MAX_FOLLOWED_FILES:,} files would have to be searched."
            raise HashlineError("too-large", why)
        size = 0
        for path in sorted(paths):
            if not (file := self.file(path)):
                continue
            if (size := size + len(file.text.raw)) > MAX_FOLLOWED_BYTES:
                why = f"More than {MAX_FOLLOWED_BYTES >> 20} MiB would have to be searched."
                raise HashlineError("too-large", why)
            if path not in self._indexed:
                self._indexed.add(path)
                for key in set(keys_of(file.text.lines)):
                    self._holders[key].append(path)
        return paths
