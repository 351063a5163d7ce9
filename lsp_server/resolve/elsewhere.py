"""Looking in other files for lines that left a file without Hashline's help."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from lsp_server.align.arrivals import Arrivals, Losses
from lsp_server.align.layout import keys_of, weight
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.history.timeline import text_of
from lsp_server.maps.languages import language_for
from lsp_server.resolve.surroundings import Base, Surroundings
from lsp_server.store import steps
from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.changed_files import commits_of
from lsp_server.workspace.files import File

_DATING_KEYS = 5
_SEARCHED_KEYS = 20
_MAX_FILES = 12
_MAX_RENAMES = 20
# As in git, two files are one if they share this much.
_RENAME_SHARE = 0.5
# A file's times come from a coarser clock than `time.time`.
_CLOCK_SLACK_S = 0.05
_PLACES = Memo("moved-to", tuple[str, Placement | None])
_RENAMES = Memo("renamed-to", tuple[str, str | None])


class _Destination(NamedTuple):
    file: File
    earlier: list[Text]
    """What it held before the lines left their file."""
    is_known: bool
    """Whether `earlier` is reliable. If not, the file may have had the same lines all along."""


class OtherFileSearch:
    """For the lines of the text `old` of `source`, which was seen at the time `seen_at`.

    The methods raise what those of `Surroundings` raise.
    """

    def __init__(
        self, around: Surroundings, source: File, old: Text, seen_at: float | None
    ) -> None:
        self._around, self._source, self._old, self._seen_at = around, source, old, seen_at
        self._counts = Counter(filter(None, keys_of(old.lines)))
        self._arrivals: dict[tuple[str, Base | None], Arrivals] = {}

    def place(
        self, losses: Losses, stretch: Span, span: Span, besides: File | None
    ) -> Placement | None:
        """Where `span` of a lost `stretch` is. None if no file but `besides` has gained it."""
        key = f"{self._old.digest}:{span.start}:{span.stop}"
        inputs = f"{self._source.text.digest}:{stretch}:{self._seen_at}"
        search = partial(self._place, losses, span, besides)
        return self._around.remembered(self._source, _PLACES, key, inputs, search)

    def renamed(self) -> File | None:
        """The new file that the whole of a missing one became, if there is just one."""

        def search() -> str | None:
            return file.path if (file := self._renamed()) else None

        path = self._around.remembered(
            self._source, _RENAMES, self._old.digest, str(self._seen_at), search
        )
        return self._around.file(path) if path else None

    def _place(self, losses: Losses, span: Span, besides: File | None) -> Placement | None:
        if not (departed := losses.around(span)):
            return None
        base = self._base(departed.telling_keys(span, _DATING_KEYS))
        files = self._around.holding(
            self._source, base, departed.telling_keys(span, _SEARCHED_KEYS)
        )
        files = [f for f in files if f is not besides and _is_same_kind(self._source.name, f.name)]
        found = []
        for file, earlier, is_known in self._destinations(files, base):
            if (file.path, base) not in self._arrivals:
                self._arrivals[file.path, base] = Arrivals(
                    file.text.lines, [t.lines for t in earlier]
                )
            if placement := departed.find(span, self._arrivals[file.path, base]):
                if not is_known and _share(file.text.lines, self._old.lines) < _RENAME_SHARE:
                    placement = Placement(State.AMBIGUOUS, placement.span, (placement.span,))
                found.append(placement._replace(path=file.name))
        if len(found) <= 1:
            return next(iter(found), None)
        places = " or ".join(f"{each.span} of {each.path}" for each in found)
        return Placement(State.AMBIGUOUS, Span(0, 0), reason=f"It may be {places}")

    def _renamed(self) -> File | None:
        keys = sorted(self._counts, key=weight, reverse=True)[: 5 * _SEARCHED_KEYS]
        base = self._base(keys[:_DATING_KEYS])
        shares = []
        for file, earlier, _ in self._destinations(
            self._around.holding(self._source, base, keys), base
        ):
            one, other = file.text.lines, self._old.lines
            if (
                not earlier
                and (share := min(_share(one, other), _share(other, one))) >= _RENAME_SHARE
            ):
                shares.append((share, file))
        shares.sort(key=lambda each: -each[0])
        if shares:
            return shares[0][1] if len(shares) == 1 or shares[0][0] > shares[1][0] + 0.2 else None
        return self._renamed_in_git(base.removal) if base and base.removal else None

    def _renamed_in_git(self, removal: str) -> File | None:
        """For a file that has changed much since a commit renamed it."""
        home, name = self._around.workspace.history(self._source)
        for _ in range(_MAX_RENAMES):
            renames = git.renames(home.root, "diff-tree", f"{removal}^", removal)
            if not (later := [new for new, old in renames.items() if old == name]):
                break
            name = later[0]
            if file := self._around.file(os.path.normpath(os.path.join(home.root, name))):
                return file
            removal = next(iter(commits_of(home.root, name, 1)), removal)
        return None

    def _base(self, keys: Sequence[str]) -> Base | None:
        wanted = Counter({key: self._counts[key] for key in keys})
        return self._around.base(self._source, wanted, self._seen_at)

    def _destinations(self, files: Sequence[File], base: Base | None) -> list[_Destination]:
        found = []
        for file in filter(self._changed_since_seen, files):
            history = self._around.workspace.history(file)
            seen = self._seen_at and steps.version_at(history.log, history.name, self._seen_at)
            remembered = text_of(history, seen) if seen else None
            committed = self._around.committed(base, file) if base else None
            earlier = [text for text in (remembered, committed) if text and not text.is_empty]
            if all(text.digest != file.text.digest for text in earlier):
                found.append(_Destination(file, earlier, bool(base or remembered)))
            if len(found) == _MAX_FILES:
                break
        return found

    def _changed_since_seen(self, file: File) -> bool:
        """A file that has not changed since the lines were seen in their place had only a twin."""
        # Renaming a folder leaves the times of its files alone, and Windows has no time of change.
        folder_remains = os.path.isdir(os.path.dirname(self._source.path))
        if not self._seen_at or file.unsaved or not folder_remains or os.name == "nt":
            return True
        try:
            return os.stat(file.path).st_ctime > self._seen_at - _CLOCK_SLACK_S
        except OSError:
            return False


def _is_same_kind(name: str, other: str) -> bool:
    """Code that turns up in a backup, a patch or a changelog has not moved there."""
    if os.path.splitext(name)[1] == os.path.splitext(other)[1]:
        return True
    return all(
        (language := language_for(each)) and language.name != "markdown" for each in (name, other)
    )


def _share(lines: Lines, other: Lines) -> float:
    """How much of `lines` the other text has too, by length."""
    mine = Counter(keys_of(lines))
    shared = mine & Counter(keys_of(other))
    return sum(map(len, shared.elements())) / max(sum(map(len, mine.elements())), 1)
