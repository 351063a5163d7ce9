"""Handing each anchor to the first parent commit that has it too, as `git blame` does lines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lsp_server.anchors.occurrences import MatchKind, Occurrence, match
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.resolve.committed import MAX_REVISIONS, texts_of
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

Reader = Callable[[Text], Sequence[Occurrence]]
# For each occurrence that is asked about, its index in some revision.
_Carried = dict[int, int]

_BATCH = 16
_MAX_RENAMES = 20


class Introduction(NamedTuple):
    commit: str = ""
    certain: bool = True
    """False where what came before is out of sight, as in a shallow clone."""
    doubts: Sequence[str] = ()
    """Later commits that may have rewritten a neighbour into it."""
    reworded: bool = False

    def after(self, match_kind: MatchKind, commit: str) -> "Introduction":
        """With what a later commit did to it."""
        doubts = [*self.doubts, commit] if match_kind is MatchKind.DOUBTFUL else self.doubts
        return self._replace(
            doubts=doubts, reworded=self.reworded or match_kind is not MatchKind.SAME
        )


class Blame:
    def __init__(self, workspace: Workspace, document: File, read: Reader) -> None:
        self._workspace = workspace
        self._document = document
        self._read = read
        self._parsed: dict[str, Sequence[Occurrence]] = {}
        self._found: dict[int, Introduction] = defaultdict(Introduction)
        self._renames = 0

    def occurrences(self, commit: str, name: str) -> Sequence[Occurrence]:
        self._fetch([git.at(commit, name)])
        return self._parsed[git.at(commit, name)]

    def introductions(self, commit: str, name: str) -> list[Introduction]:
        """One for each of the document's occurrences at a commit."""
        indexes = range(len(self.occurrences(commit, name)))
        self._back_from(commit, name, {index: index for index in indexes})
        return [self._found.pop(index) for index in indexes]

    def _back_from(self, start: str, name: str, wanted: _Carried) -> None:
        graph = git.ancestry(self._workspace.root, start, name, MAX_REVISIONS)
        order = list(graph)
        waiting: dict[str, _Carried] = defaultdict(dict, {next(iter(graph), start): wanted})
        for position, commit in enumerate(order):
            if not (carried := waiting.pop(commit, None)):
                continue
            if any(git.at(each, name) not in self._parsed for each in (commit, *graph[commit])):
                ahead = [*graph[commit], *order[position : position + _BATCH]]
                self._fetch([git.at(each, name) for each in ahead])
            for parent in graph[commit]:
                waiting[parent] |= self._hand_over(carried, commit, name, git.at(parent, name))
            if carried and not any(self._parsed[git.at(each, name)] for each in graph[commit]):
                self._follow_rename(commit, name, carried)
            self._settle(carried, commit, certain=True)
        for commit, carried in waiting.items():  # Older than the walk goes.
            self._settle(carried, commit, certain=False)

    def _settle(self, carried: _Carried, commit: str, *, certain: bool) -> None:
        for asked in carried:
            self._found[asked] = self._found[asked]._replace(commit=commit, certain=certain)

    def _follow_rename(self, commit: str, name: str, carried: _Carried) -> None:
        former = git.renamed_from(self._workspace.root, commit, name)
        if former and self._renames < _MAX_RENAMES:
            self._renames += 1
            self._fetch([before := git.at(f"{commit}^", former)])
            self._back_from(f"{commit}^", former, self._hand_over(carried, commit, name, before))

    def _hand_over(self, carried: _Carried, commit: str, name: str, older: str) -> _Carried:
        """Take out of `carried` those that the object `older` has too."""
        matches = match(self._parsed[older], self._parsed[git.at(commit, name)])
        handed = {}
        for asked, index in list(carried.items()):
            if (found := matches.get(index)) and found.match_kind is not MatchKind.REWRITTEN:
                handed[asked] = found.old
                del carried[asked]
                if found.match_kind is not MatchKind.SAME:
                    self._found[asked] = self._found[asked].after(found.match_kind, commit)
        return handed

    def _fetch(self, objects: Sequence[str]) -> None:
        objects = [name for name in objects if name not in self._parsed]
        texts = texts_of(objects, self._workspace, self._document)
        for name, text in zip(objects, texts, strict=True):
            try:
                self._parsed[name] = self._read(text) if text else ()
            except HashlineError:
                self._parsed[name] = ()
