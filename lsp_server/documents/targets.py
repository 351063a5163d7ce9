"""The files that documents point at."""

import math
import os
from collections import Counter
from contextlib import suppress
from functools import cached_property, partial
from weakref import proxy

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.text import Text
from lsp_server.documents.mentions import Named
from lsp_server.errors import HashlineError
from lsp_server.resolve.committed import find_version, texts_of, tracked_names
from lsp_server.resolve.kept import KeptVersions
from lsp_server.resolve.remembered import remembered
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.resolve.symbols import SymbolTracker, saw_bounds, span_of
from lsp_server.resolve.tracker import Tracker, Transition
from lsp_server.resolve.views import FileViews
from lsp_server.session.session import remember
from lsp_server.store import steps
from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.repository import Repository
from lsp_server.workspace.workspace import Workspace

_MAX_LOADED = 256
_PLACED = Memo("placed", tuple[str, Placement])
_LOST = Memo("lost-stretch", tuple[str, Span | None])


class Target(Tracker):
    """A tracker for whatever a document can name: anchors, plain line numbers or a symbol."""

    def __init__(
        self, workspace: Workspace, file: File, surroundings: Surroundings | None = None
    ) -> None:
        super().__init__(workspace, file, surroundings)
        # With no cycle, its texts are freed at once, not in a collection that stops all threads.
        self.seen = FileViews(proxy(self))
        self._is_remembered = False
        self._git_errors: dict[str, git.GitError | None] = {}
        self._missing_from_git: dict[str, bool] = {}
        self._line_counts: dict[str, Counter[str]] = {}

    @cached_property
    def new_name(self) -> str | None:
        """What a file that is gone was renamed to. None too if that cannot be told."""
        with suppress(HashlineError):
            return self.renamed_to()
        return None

    def remember(self) -> None:
        """Store the current text, once, since a pin means it."""
        if not self._is_remembered:
            remember(self.workspace, self.file.name, self.current_text)
            self._is_remembered = True

    def not_found(self) -> HashlineError:
        """The error for a file that is gone."""
        what = f"was renamed to {self.new_name}" if self.new_name else "no longer exists"
        return HashlineError("file-not-found", f"{self.file.name} {what}.")

    def git_error(self, version: str) -> git.GitError | None:
        """Why git could not tell whether it has a version that was not found, if it could not."""
        if version not in self._git_errors:
            self._git_errors[version] = None
            try:
                home, name = self.history
                find_version(home, self.file._replace(name=name), version)
            except git.GitError as error:
                self._git_errors[version] = error
        return self._git_errors[version]

    def is_missing_from_git(self, version: str) -> bool:
        """Whether git is known to lack a version, so that no other clone could find it."""
        if version not in self._missing_from_git:
            home, name = self.history
            self._missing_from_git[version] = False
            with suppress(git.GitError):
                found = find_version(home, self.file._replace(name=name), version)
                self._missing_from_git[version] = not found and bool(git.top_of(home.root))
        return self._missing_from_git[version]

    def is_unique(self, digest: str, index: int) -> bool:
        """Whether a line of a version has no twin there."""
        if not (text := self.text_at(digest)):
            return False
        if digest not in self._line_counts:
            self._line_counts = {digest: Counter(text.lines)}
        return self._line_counts[digest][text.lines[index]] == 1

    def span_in(self, digest: str, lines: Named) -> Span | None:
        """The lines that a mention names in a version, if it fits that version."""
        text = self.text_at(digest)
        if not text:
            return None
        if lines is None:
            return Span(0, len(text.lines))
        if isinstance(lines, Range):
            return lines.span if lines.matches(text.lines) else None
        if isinstance(lines, Span):
            return lines if lines.stop <= len(text.lines) else None
        symbol = self.symbols.find(digest, lines)
        return span_of(symbol) if symbol else None

    def shown_at(self, lines: Named, since: float = 0, until: float = math.inf) -> list[str]:
        """The versions at which any session was shown these lines, oldest first."""
        if isinstance(lines, Span) or not self.seen.any_view:
            return []
        if lines is None:  # Whether all of it was shown is checked when it is removed.
            return [view.digest for view in self.seen.views if since < view.at < until][-1:]
        if isinstance(lines, Range):
            return self.seen.showing(lines, since, until)
        return [
            view.digest
            for view in self.seen.views
            if since < view.at < until
            and (span := self.span_in(view.digest, lines))
            and view.span.start < span.stop
            and span.start < view.span.stop
        ]

    def showed_bounds(self, digest: str, query: str) -> bool:
        """Whether the views of a version tell where a symbol starts and ends."""
        symbol = self.symbols.find(digest, query)
        return symbol is not None and saw_bounds(self.seen.shown_of(digest), symbol)

    def cross(self, transition: Transition, span: Span) -> Placement:
        """What a transition made of `span`. Slow answers are stored, as each check asks again."""
        before, after, write = transition
        compare = partial(super().cross, transition, span)
        if write or self.file.unsaved or not (self.text_at(before) and self.text_at(after)):
            return compare()
        key = f"{before}:{span.start}:{span.stop}"
        return remembered(self.history.store, _PLACED, key, after, compare)

    def lost_stretch(self, old: Text, new: Text, span: Span) -> Span | None:
        compare = partial(super().lost_stretch, old, new, span)
        if self.file.unsaved:
            return compare()
        key = f"{old.digest}:{span.start}:{span.stop}"
        return remembered(self.history.store, _LOST, key, new.digest, compare)

    def place(self, digests: tuple[str, ...], lines: Named) -> Placement:
        if lines is None:
            whole = Span(0, len(self.current_text.lines))
            state = State.FRESH if digests == (self.current_text.digest,) else State.CHANGED
            return Placement(state if digests else State.UNKNOWN, whole)
        if not isinstance(lines, str):
            return self.agree(digests, lines.span if isinstance(lines, Range) else lines)
        if self.is_missing:
            span = self.span_in(digests[-1], lines) if digests else None
            return self.follow(digests[-1], span) if span else Placement(State.UNKNOWN, Span(0, 0))
        found = ((digest, self.symbols.find(digest, lines)) for digest in digests)
        placements = [self.symbols.follow(digest, symbol) for digest, symbol in found if symbol]
        if not placements or len(placements) < len(digests):
            return Placement(State.UNKNOWN, span_of(self.symbols.current_symbol(lines)))
        if len({(each.intact, each.span) for each in placements}) > 1:
            return Placement(State.AMBIGUOUS, placements[-1].span)
        # A name holds no line number, so it does not go stale by moving.
        return Placement(State.FRESH, placements[0].span) if placements[0].intact else placements[0]

    @cached_property
    def symbols(self) -> SymbolTracker:
        return SymbolTracker(proxy(self))


class Targets:
    """The targets by path, each read once. With `to_write`, a silent editor is an error."""

    def __init__(
        self, workspace: Workspace, *, to_write: bool = False, kept: KeptVersions | None = None
    ) -> None:
        self.workspace = workspace
        self.repository = Repository(workspace.root)
        self.surroundings = Surroundings(workspace, kept)
        self.consulted = self.surroundings.consulted
        """Every path that was looked at, including those that do not exist."""
        self._to_write = to_write
        self._located: dict[tuple[str, str], str] = {}
        self._loaded: dict[str, Target | HashlineError] = {}
        self._not_on_disk: dict[str, Target | None] = {}
        self._new: dict[str, Target] = {}
        self._known_to_git: dict[Workspace, set[str]] = {}

    def named(self, path: str, base: str = "") -> Target:
        """The file at `path`, which is relative to `base`, or else to the workspace."""
        real = self._real(path, base)
        if real not in self._loaded:
            self.consulted.add(real)
            try:
                file = self.workspace.load(real, to_write=self._to_write)
                self._loaded[real] = Target(self.workspace, file, self.surroundings)
            except HashlineError as error:
                self._loaded[real] = error.detached()
        if isinstance(found := self._loaded[real], HashlineError):
            raise found.detached()
        return found

    def not_on_disk(self, path: str, base: str = "") -> Target | None:
        """A file that has been deleted or renamed, or that a sparse checkout leaves out."""
        try:
            real = self._real(path, base)
            if real not in self._not_on_disk:
                self._not_on_disk[real] = None if os.path.lexists(real) else self._recall(real)
        except git.GitError:
            raise
        except HashlineError:
            return None
        return self._not_on_disk[real]

    def existing_or_new(self, path: str, base: str = "") -> Target:
        """A file that a plan may create."""
        try:
            return self.named(path, base)
        except HashlineError as error:
            if error.code != "file-not-found":
                raise
        real = self._real(path, base)
        if real not in self._new:
            self._new[real] = self.not_on_disk(path, base) or self._missing(real)
        return self._new[real]

    def current_or_former(self, path: str, base: str = "") -> Target:
        try:
            return self.named(path, base)
        except HashlineError as error:
            if error.code == "file-not-found" and (target := self.not_on_disk(path, base)):
                return target
            raise

    def known_to_git(self, home: Workspace) -> set[str]:
        if home not in self._known_to_git:
            try:
                self._known_to_git[home] = tracked_names(home)
            except git.GitError as error:
                self.repository.note(error)
                self._known_to_git[home] = set()
        return self._known_to_git[home]

    def _real(self, path: str, base: str) -> str:
        if (path, base) not in self._located:
            self.consulted.add(os.path.join(base or self.workspace.root, path))
            self._located[path, base] = self.workspace.locate(path, base)
        return self._located[path, base]

    def _missing(self, real: str) -> Target:
        return Target.of_missing(self.workspace, real, self.surroundings)

    def _recall(self, real: str) -> Target | None:
        target = self._missing(real)
        home, name = target.history
        if name not in self.known_to_git(home):
            return target if steps.latest(home.log, name) else None
        if (file := target.file).name not in self.repository.left_out:
            return target
        with suppress(git.GitError):  # The index has the text that a checkout would write.
            for text in texts_of(self.workspace, {git.at(":0", file.name): file}).values():
                return Target(self.workspace, file._replace(text=text), self.surroundings)
        raise git.HistoryLimit(f"{file.name} is outside the sparse checkout, and was not fetched.")

    def trim(self) -> None:
        """Drop the loaded files if they are many, so as not to hold a whole repository."""
        if len(self._loaded) > _MAX_LOADED:
            self._loaded.clear()
            self._not_on_disk.clear()
            self._new.clear()
