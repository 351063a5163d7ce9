"""Finding the file that a path in a document names."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.citation import OWN_DOCUMENT, Citation, likeliest_path
from lsp_server.documents.targets import Target, Targets
from lsp_server.errors import HashlineError
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import is_within

_ABSENT = ("file-not-found", "outside-workspace", "not-a-file", "io-error")


class CitedFile(NamedTuple):
    target: Target
    written: str
    """The one of `Citation.paths` that names it."""
    base: str | None
    """The folder that this path is relative to. None for the end of a path, such as `pool.py`."""


class PathResolver:
    def __init__(self, targets: Targets, neighbours: Sequence[Targets] = ()) -> None:
        self._neighbours = neighbours
        self._targets = targets
        self._workspace = targets.workspace

    def cited(self, citation: Citation, document: File) -> CitedFile:
        """The file that a citation names, which may be gone.

        Without one, the likeliest error is raised.
        """
        errors = []
        for written, spelling, base in self._places(citation, document):
            try:
                own = CitedFile(self._targets.named(spelling, base), written, base)
            except HashlineError as error:
                errors.append(error.detached())
            else:
                return self._namesake_cited(citation, document, own) or own
        for cause in (each for each in errors if each.code not in _ABSENT):
            raise cause.detached()
        places = list(self._places(citation, document))
        if citation.anchors or likeliest_path(citation.paths):
            for written, spelling, base in places:
                if target := self._targets.not_on_disk(spelling, base):
                    return CitedFile(target, written, base)
            if found := self._by_ending(citation):
                return found
        if found := self._in_neighbour(citation, places):
            return found
        raise errors[0].detached()

    def folders_above(self, document: File) -> list[str]:
        """The folders between a document and the root, nearest first.

        In version 0.1.0, any of them was the workspace if it was the editor's folder.
        """
        root, folder, folders = self._workspace.root, os.path.dirname(document.path), []
        while folder != root and is_within(folder, root):
            folders.append(folder)
            folder = os.path.dirname(folder)
        return folders

    def _places(self, citation: Citation, document: File) -> Iterator[tuple[str, str, str]]:
        root = self._workspace.root
        beside = os.path.dirname(document.path) or root
        if citation.paths == OWN_DOCUMENT:
            yield "", os.path.basename(document.path), beside
            return
        for written in citation.paths:
            for spelling in citation.spellings(written):
                yield from ((written, spelling, base) for base in dict.fromkeys([beside, root]))
                if not citation.anchors and spelling.startswith("/"):  # As in a URL.
                    yield written, spelling.lstrip("/"), root
        if citation.anchors:
            for base in self.folders_above(document)[1:]:
                yield from ((written, written, base) for written in citation.paths)

    def _namesake_cited(
        self, citation: Citation, document: File, own: CitedFile
    ) -> CitedFile | None:
        """Another workspace's file of the same name, if only that one ever had the version."""
        version = citation.version
        if not (version and self._neighbours) or own.target.digests_of(version):
            return None
        other = self._in_neighbour(citation, list(self._places(citation, document)))
        return other if other and other.target.digests_of(version) else None

    def _in_neighbour(
        self, citation: Citation, places: list[tuple[str, str, str]]
    ) -> CitedFile | None:
        """The cited file in another of an editor's workspaces, by a path from here or its root."""
        found = {}
        for targets in self._neighbours:
            for written, spelling, own_base in places:
                for base in (own_base, targets.workspace.root):
                    with suppress(HashlineError):
                        target = targets.named(spelling, base)
                        found[target.file.path] = CitedFile(target, written, base)
        fitting = list(found.values())
        if len(fitting) > 1 and citation.version:
            fitting = [each for each in fitting if each.target.digests_of(citation.version)]
        return fitting[0] if len(fitting) == 1 else None

    def _by_ending(self, citation: Citation) -> CitedFile | None:
        """The one file whose path ends as cited.

        A Markdown link must work when clicked, so has none.
        """
        if citation.anchors or citation.label:
            return None
        for written in citation.paths:
            for spelling in citation.spellings(written):
                listed, root = _ending_in(spelling, self._files), self._workspace.root
                names = [name for name in listed if os.path.isfile(os.path.join(root, name))]
                names = names or _ending_in(spelling, self._former)
                if len(names) == 1:
                    return CitedFile(self._targets.current_or_former(names[0]), written, None)
        return None

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        return _by_base_name(list_files(self._workspace.root))

    @cached_property
    def _former(self) -> dict[str, list[str]]:
        return _by_base_name(self._targets.known_to_git(self._workspace))


def _by_base_name(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[posixpath.basename(name)].append(name)
    return groups


def _ending_in(ending: str, by_base_name: dict[str, list[str]]) -> list[str]:
    names = by_base_name.get(posixpath.basename(ending), [])
    return [name for name in names if f"/{name}".endswith(f"/{ending}")]
