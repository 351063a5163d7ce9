"""Today's text of the files that a search covers."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from lsp_server.errors import HashlineError
from lsp_server.features.search.globs import NO_FILE_FITS, glob_test
from lsp_server.features.search.reading import Shelf, lines_of, read_content
from lsp_server.session.session import Session
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.listing import is_ignored, list_files
from lsp_server.workspace.workspace import is_within

_REASONS = {
    "binary-file": "binary",
    "too-large": "too-large",
    "editor-conflict": "editor-conflict",
}

# A file's lines as valid UTF-8, each ended by LF, and a way to get the file that they came from.
Source = tuple[str, bytes, Callable[[], File]]
# A name, its path and its codec.
OnDisk = tuple[str, str, str | None]


class Corpus:
    """`skipped` holds, for each reason, the names of the files that were not searched."""

    def __init__(
        self,
        session: Session,
        path: str | None,
        glob: str | Sequence[str] | None,
        shelf: Shelf | None,
    ) -> None:
        self.workspace = session.workspace
        self.skipped: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self._read = shelf.read if shelf else read_content
        self._top = session.locate(path or ".")
        self._unsaved = self.workspace.editors.unsaved_paths()
        self.is_folder = os.path.isdir(self._top)
        if self.is_folder:
            globs = [glob] if isinstance(glob, str) else glob or []
            wanted = glob_test(globs, self.workspace.root, self.workspace.name_of(self._top))
            self._paths = self._list(wanted)
            if wanted and not self._paths:
                self.notes.append(NO_FILE_FITS)
            if shelf:
                shelf.prepare(self._paths.values())
        else:
            self._named = self.workspace.load(self._top)
            self._paths = {self._named.name: self._top}

    @property
    def names(self) -> list[str]:
        return list(self._paths)

    def on_disk(self) -> list[OnDisk]:
        """The files of which no editor may have another text."""
        codec, paths = self.workspace.encoding_of, self._paths.items()
        return [(name, path, codec(name)) for name, path in paths if path not in self._unsaved]

    def skip(self, name: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(name)

    def sources(self, names: Iterable[str]) -> Iterator[Source]:
        for name in names:
            try:
                if source := self._source(name, self._paths[name]):
                    yield source
            except HashlineError as error:
                if error.code != "file-not-found":
                    self.skip(name, _REASONS.get(error.code, "unreadable"))
            except (FileNotFoundError, NotADirectoryError):
                pass  # Git lists a tracked file that was deleted.
            except OSError as error:
                self.skip(name, "link" if error.errno == errno.ELOOP else "unreadable")

    def _list(self, wanted: Callable[[str], bool] | None) -> dict[str, str]:
        workspace = self.workspace
        names = list_files(workspace.root, self._top, lambda name: self.skip(name, "unreadable"))

        @cache
        def place(parent: str) -> tuple[str, str] | None:
            # Git still lists a file whose folder has since become a link.
            folder = os.path.normpath(os.path.join(workspace.root, parent))
            is_below_top = folder != self._top and is_within(folder, self._top)
            if is_below_top and (not place(parent.rpartition("/")[0]) or os.path.islink(folder)):
                return None
            prefix = "" if folder == workspace.root else workspace.name_of(folder).rstrip("/") + "/"
            return prefix, os.path.join(folder, "")

        paths = {}
        for name in filter(wanted, names):
            parent, _, base = name.rpartition("/")
            if found := place(parent):
                paths[found[0] + base] = found[1] + base
            else:
                self.skip(name, "link")
        never_saved = {
            workspace.name_of(path): path
            for path in self._unsaved
            if is_within(path, self._top) and not os.path.lexists(path)
        }
        for name in filter(wanted, never_saved):
            if not is_ignored(workspace.root, name):
                paths[name] = never_saved[name]
        return dict(sorted(paths.items())) if never_saved else paths

    def _source(self, name: str, path: str) -> Source | None:
        if not self.is_folder or path in self._unsaved:
            file = self.workspace.load(path) if self.is_folder else self._named
            return name, lines_of(file.text), lambda: file
        encoding = self.workspace.encoding_of(name)
        data, lines, reason = self._read(path, name, encoding)
        if reason:
            self.skip(name, reason)
            return None
        return name, lines, lambda: File(path, name, decode(data, name, encoding), encoding, data)
