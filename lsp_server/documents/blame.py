"""Finding the commit that introduced each anchor of a document, as `git blame` does for lines."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.occurrences import MatchKind, Occurrence, OccurrenceMatch, match
from lsp_server.anchors.text import Text, digest_of, utf8
from lsp_server.errors import HashlineError
from lsp_server.resolve.committed import MAX_REVISIONS, texts_of
from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.repository import Repository
from lsp_server.workspace.workspace import Workspace

Parser = Callable[[Text], Sequence[Occurrence]]
# From an anchor's index in the commit that was asked about to its index in an older one.
_Indexes = dict[int, int]

# Stands for the working tree where a commit is expected.
UNCOMMITTED = ""
_PREFETCHED = 16
_MAX_RENAMES = 20


class Introduction(NamedTuple):
    commit: str = ""
    certain: bool = True
    """False if older commits could not be read, as in a shallow clone."""
    rivals: Sequence[str] = ()
    """Later commits that may have introduced it instead, by renumbering a similar anchor."""
    reworded: bool = False
    """Whether the text around the anchor has changed since."""

    @property
    def commits(self) -> list[str]:
        return [each for each in (self.commit, *self.rivals) if each != UNCOMMITTED]

    def changed_by(self, commit: str, kind: MatchKind) -> "Introduction":
        rivals = [*self.rivals, commit] if kind is MatchKind.DOUBTFUL else self.rivals
        return self._replace(rivals=rivals, reworded=self.reworded or kind is not MatchKind.SAME)


_BLAMED = Memo("blamed", list[Introduction])


class Blame:
    def __init__(
        self, workspace: Workspace, repository: Repository, document: File, parse: Parser
    ) -> None:
        self._workspace = workspace
        self._repository = repository
        self._document = document
        self._parse = parse
        self._parsed: dict[str, Sequence[Occurrence]] = {}
        self._found: dict[int, Introduction] = defaultdict(Introduction)
        self._renames = 0

    def introductions(self, occurrences: Sequence[Occurrence]) -> dict[int, Introduction]:
        """The commit that introduced each committed anchor, by its index in `occurrences`.

        Raises `GitError` if git cannot tell.
        """
        found: dict[int, Introduction] = {}
        for commit, name in self._parents():
            kept = _kept(self._anchors_at(commit, name), occurrences)
            if new := kept.keys() - found.keys():
                origins = self._blame(commit, name)
                for index in new:
                    old, kind = kept[index]
                    found[index] = origins[old].changed_by(UNCOMMITTED, kind)
            if len(found) == len(occurrences):
                break
        return found

    def _parents(self) -> Iterator[tuple[str, str]]:
        """The parents of the next commit, each with the document's name there."""
        repository, name = self._repository, self._document.name
        if self._document.path and not os.path.isabs(name) and repository.head:
            yield repository.head, name
            yield from ((commit, name) for commit in repository.incoming)
            if former := repository.staged_renames.get(name):
                yield repository.head, former

    def _blame(self, commit: str, name: str) -> list[Introduction]:
        """An introduction for each anchor that the document has at a commit."""
        anchors, store = self._anchors_at(commit, name), self._workspace.store
        key = (commit, digest_of(utf8(ascii(anchors))), name)
        if known := _BLAMED.get(store, *key):
            return known
        self._walk_back(commit, name, {index: index for index in range(len(anchors))})
        found = [self._found.pop(index) for index in range(len(anchors))]
        if all(each.certain for each in found):
            _BLAMED.put(store, found, *key)
        return found

    def _walk_back(self, start: str, name: str, wanted: _Indexes) -> None:
        """Pass each anchor to the first parent that has it. The last commit to have it is found."""
        graph = git.ancestry(self._workspace.root, start, name, MAX_REVISIONS)
        order = list(graph)
        waiting: dict[str, _Indexes] = defaultdict(dict, {next(iter(graph), start): wanted})
        for position, commit in enumerate(order):
            if not (here := waiting.pop(commit, None)):
                continue
            parents = graph[commit]
            if any(git.at(each, name) not in self._parsed for each in (commit, *parents)):
                self._fetch([*parents, *order[position : position + _PREFETCHED]], name)
            own = self._anchors_at(commit, name)
            for parent in parents:
                waiting[parent] |= self._pass_on(here, commit, own, self._anchors_at(parent, name))
            if here and not any(self._anchors_at(each, name) for each in parents):
                self._follow_rename(commit, name, here)
            self._record(here, commit, certain=not self._repository.lacks_parents(commit))
        for commit, here in waiting.items():  # These are older than the walk's limit.
            self._record(here, commit, certain=False)

    def _follow_rename(self, commit: str, name: str, here: _Indexes) -> None:
        former = git.renames(self._workspace.root, "diff-tree", "--no-commit-id", commit).get(name)
        if former and self._renames < _MAX_RENAMES:
            self._renames += 1
            own, older = self._anchors_at(commit, name), self._anchors_at(f"{commit}^", former)
            self._walk_back(f"{commit}^", former, self._pass_on(here, commit, own, older))

    def _pass_on(
        self, here: _Indexes, commit: str, own: Sequence[Occurrence], older: Sequence[Occurrence]
    ) -> _Indexes:
        """Remove from `here` the anchors that `older` has too, and return their indexes there."""
        kept = _kept(older, own)
        passed = {}
        for asked in [asked for asked, index in here.items() if index in kept]:
            passed[asked], kind = kept[here.pop(asked)]
            self._found[asked] = self._found[asked].changed_by(commit, kind)
        return passed

    def _record(self, here: _Indexes, commit: str, *, certain: bool) -> None:
        for asked in here:
            self._found[asked] = self._found[asked]._replace(commit=commit, certain=certain)

    def _anchors_at(self, commit: str, name: str) -> Sequence[Occurrence]:
        self._fetch([commit], name)
        return self._parsed[git.at(commit, name)]

    def _fetch(self, commits: Sequence[str], name: str) -> None:
        objects = {git.at(commit, name) for commit in commits} - self._parsed.keys()
        texts = texts_of(self._workspace, dict.fromkeys(objects, self._document))
        for each in objects:
            try:
                self._parsed[each] = self._parse(texts[each]) if each in texts else ()
            except HashlineError:
                self._parsed[each] = ()


def _kept(old: Sequence[Occurrence], new: Sequence[Occurrence]) -> dict[int, OccurrenceMatch]:
    matches = match(old, new).items()
    return {index: each for index, each in matches if each.match_kind is not MatchKind.REWRITTEN}
