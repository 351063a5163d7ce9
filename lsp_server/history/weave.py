"""A weave: every line that a file has lately had, in one order, with who added and removed it.

A line shows while all the deltas that added it are on, and none that removed it is. So taking
work back, and bringing it back, is only a matter of switching deltas off and on.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import groupby, takewhile
from typing import Any, NamedTuple, Self

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import BOM, Lines, Text
from lsp_server.edits.hunks import has_final_newline, newline_of, real_lines


class Form(NamedTuple):
    """All about a file but its lines."""

    name: str
    exists: bool = False
    bom: bool = False
    final_newline: bool = True
    newline: str = ""
    """The ending that all lines have. Empty where they are mixed, or there is none."""
    mode: int | None = None

    def with_text(self, text: Text | None) -> "Form":
        """This form, for a file that has `text`. None is no file."""
        if text is None:
            return self._replace(exists=False)
        ends = (bool(text.bom), has_final_newline(text), newline_of(text))
        return Form(self.name, True, *ends, self.mode)


class Mark(StrEnum):
    """What was decided or noticed about a delta."""

    NONE = "none"
    KEPT = "kept"
    COMMITTED = "committed"
    """By an agent, so it is still to be reviewed."""
    ENDED = "ended"
    """Committed by a person."""
    FROM_GIT = "from git"
    """Nobody's delta that has git's own lines, as after a stash. What it covers is not listed."""


class Delta(NamedTuple):
    """A piece of a step, as a weave holds it. One with a negative id was found, and not logged."""

    id: int
    operation: int = 0
    session: str = ""
    """Empty for one that is not listed for review: a person's, or nobody's."""
    turn: int = 0
    at: float = 0
    head: str | None = None
    sure: bool = True
    is_format: bool = False
    link: int = 0
    form: dict[str, Sequence[Any]] = {}
    """The old and the new value of each field of `Form` that it changed."""
    new_folders: Sequence[str] = ()
    carried: Sequence[int] = ()
    """The deltas whose lines it only moved or indented. They live on in the copy."""
    is_on: bool = True
    is_withdrawn: bool = False
    """Whether it was switched off on purpose, so that only its exact return switches it on."""
    mark: str = Mark.NONE
    decided_at: float = 0
    """When it was last switched or marked."""
    last_seen: Sequence[Any] = ()
    """The digest, start and stop of its lines before they vanished, perhaps into another file."""

    @property
    def is_open(self) -> bool:
        """Whether it is to be reviewed, as long as it is on."""
        return bool(self.session) and self.mark in (Mark.NONE, Mark.COMMITTED)


class Segment(NamedTuple):
    """Adjoining lines that have the same ending and the same history."""

    lines: Lines
    ending: str
    added_by: tuple[int, ...] = ()
    """One delta, and then each that moved the lines."""
    removed_by: tuple[int, ...] = ()
    author: int = 0
    """The piece that wrote the lines, even once its delta has left the weave. 0 is unknown."""

    @property
    def deltas(self) -> tuple[int, ...]:
        return self.added_by + self.removed_by

    def shows(self, off: set[int]) -> bool:
        """Whether the file has these lines while the deltas `off` are off."""
        return off.issuperset(self.removed_by) and off.isdisjoint(self.added_by)


def segments_of(text: Text, span: Span, added_by: tuple[int, ...] = ()) -> Iterator[Segment]:
    """Some lines of a text. A last line without an ending gets that of the line above it."""
    start, endings = span.start, list(span.of(text.endings))
    if endings and not endings[-1]:
        endings[-1] = text.endings[span.stop - 2] or "\n"
    for ending, same in groupby(endings):
        size = len(list(same))
        yield Segment(text.lines[start : start + size], ending, added_by)
        start += size


class Weave:
    """One file. Added lines stand directly above the lines that they replaced."""

    def __init__(self, file: int, form: Form, encoding: str | None = None) -> None:
        self.file = file
        """The id of its checkpoint, which stays through renames."""
        self.form = form
        self.encoding = encoding
        self.segments: list[Segment] = []
        self.deltas: dict[int, Delta] = {}
        """Oldest first."""
        self.off: set[int] = set()
        self.last_found = -(file << 32)
        """The id of the last delta that was found. No two files share one."""

    @classmethod
    def of(cls, name: str, text: Text | None, file: int = 0) -> Self:
        """A file with no history. None is one that does not exist."""
        weave = cls(file, Form(name).with_text(text))
        if text:
            weave.segments = list(segments_of(text, Span(0, len(real_lines(text)))))
        return weave

    def copy(self) -> "Weave":
        other = Weave(self.file, self.form, self.encoding)
        other.segments, other.deltas, other.off = [*self.segments], {**self.deltas}, {*self.off}
        other.last_found = self.last_found
        return other

    @property
    def lines(self) -> list[str]:
        return lines_in(self.segments, self.off)

    @property
    def text(self) -> Text | None:
        """The file's exact text. None if it does not exist."""
        if not self.form.exists:
            return None
        shown = [each for each in self.segments if each.shows(self.off)]
        parts = [each.ending.join(each.lines) + each.ending for each in shown]
        for index in range(1, len(parts)):  # No CR and LF may join into one ending.
            if parts[index - 1][-1] == "\r" and parts[index][0] == "\n":
                parts[index] = "\r" + parts[index]
        if shown and shown[-1].lines[-1] and not self.form.final_newline:
            parts[-1] = parts[-1].removesuffix(shown[-1].ending)
        return Text(BOM * self.form.bom + "".join(parts))

    def update(self, number: int, **fields: Any) -> None:
        self.deltas[number] = self.deltas[number]._replace(**fields)

    def switch(
        self, off: Collection[int], on: Collection[int], at: float, *, on_purpose: bool = False
    ) -> None:
        """Switch deltas off, newest first, and then others on, oldest first."""
        going = [n for n in reversed(self.deltas) if n in off and n not in self.off]
        coming = [n for n in self.deltas if n in on and n in self.off]
        self.off = set(self.off)
        for number in (*going, *coming):
            is_on = number in self.off
            self.update(number, is_on=is_on, is_withdrawn=on_purpose and not is_on, decided_at=at)
            form = self.deltas[number].form
            if "final_newline" in form and "exists" not in form and self._was_appended_to(number):
                form = {name: pair for name, pair in form.items() if name != "final_newline"}
            if "newline" in form and self._has_only(form["newline"][not is_on]):
                self.swap_endings(*form["newline"])
            self.form = self.form._replace(**{name: pair[is_on] for name, pair in form.items()})
            self.off ^= {number}

    def swap_endings(self, one: str, other: str) -> None:
        """Convert the file, with its hidden lines. Doing it again gives the same bytes back."""
        if one and other and one != other:
            swap = {one: other, other: one}
            self.segments = [s._replace(ending=swap.get(s.ending, s.ending)) for s in self.segments]

    def _was_appended_to(self, number: int) -> bool:
        """Whether a person wrote the last line after a delta, so that its ending is theirs."""
        last = next((s.added_by for s in reversed(self.segments) if s.shows(self.off)), ())
        later = takewhile(lambda each: each.id != number, reversed(self.deltas.values()))
        return any(each.id in last and not each.session for each in later)

    def _has_only(self, newline: str) -> bool:
        """Whether the lines that show have this ending. The last one need not have any."""
        shown = [each for each in self.segments if each.shows(self.off)]
        if shown and not self.form.final_newline and len(shown[-1].lines) == 1:
            shown.pop()
        return all(each.ending == newline for each in shown)

    def cut(self, places: Iterable[int]) -> dict[int, int]:
        """Split segments so that one starts at each of these lines, and return their indexes.

        Lines are counted among those that show. The end of the file is past the last segment.
        """
        wanted = sorted(set(places), reverse=True)
        result: list[Segment] = []
        indexes = {}
        line = 0
        for segment in self.segments:
            if not wanted or not segment.shows(self.off):
                result.append(segment)
                continue
            done, size = 0, len(segment.lines)
            while wanted and (offset := wanted[-1] - line) < size:
                if offset > done:
                    result.append(segment._replace(lines=segment.lines[done:offset]))
                indexes[wanted.pop()], done = len(result), offset
            result.append(segment._replace(lines=segment.lines[done:]) if done else segment)
            line += size
        self.segments = result
        return indexes | dict.fromkeys(wanted, len(result))


def lines_in(segments: Iterable[Segment], off: set[int]) -> list[str]:
    """The lines of some segments that show while the deltas `off` are off."""
    lines: list[str] = []
    for segment in segments:
        if segment.shows(off):
            lines += segment.lines
    return lines
