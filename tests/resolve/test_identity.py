"""The promise, through the real tools and store, amid random changes from outside."""

import os
import re
import tempfile
from collections import Counter
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from lsp_server import HashlineError
from lsp_server.review.undo import undo
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit
from tests.support.author import copy_lines, insert_before, move_lines
from tests.support.identity import BOM, Line, Moment, allowed_places, bodies, parse, well_formed
from tests.support.project import insert_after, replace_lines

NAME = "a.txt"
STEPS = 30
EXAMPLES = int(os.environ.get("IDENTITY_EXAMPLES", "80"))
REPEATED = [b"}", b"}", b"", b"    pass", b"limit = 54", b"limit = 119"]  # Both limits hash alike.
NOT_ASCII = [b"caf\xe9", "\u00e9\f".encode()]
VERBS = ["replace", "replace", "delete", "after", "before", "move", "copy"]


class Look(NamedTuple):
    moment: int
    version: str
    anchors: dict[int, str]
    """By index from 0."""


class Aim(NamedTuple):
    start: int
    size: int


class World:
    def __init__(self, root, rng, tally):
        self.rng, self.tally = rng, tally
        self.path = root / NAME
        self.session = Session(Workspace(str(root), print), "default")
        self.identities = count()
        self.bom = rng.choice([b"", BOM])
        self.endings = rng.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n", b"\r"]])
        self.share_repeated = rng.choice([0.3, 0.6, 0.9])
        self.history, self.looks, self.undone = [], [], None
        self.save(self.new_lines(rng.randint(3, 20), NOT_ASCII))
        self.read()

    @property
    def lines(self):
        return self.history[-1].lines

    def bytes_of(self, lines):
        return self.bom + b"".join(line.body + line.ending for line in lines)

    def new_lines(self, number, extras=()):
        def line(identity):
            repeated = self.rng.random() < self.share_repeated
            body = self.rng.choice([*REPEATED, *extras]) if repeated else b"unique %d" % identity
            return Line(identity, body, self.rng.choice(self.endings))

        return [line(next(self.identities)) for _ in range(number)]

    def copies(self, lines):
        return [line._replace(identity=next(self.identities)) for line in lines]

    def save(self, lines):
        self.history.append(Moment(well_formed(lines, final_newline=self.rng.random() < 0.7)))
        self.path.write_bytes(self.bytes_of(self.lines))
        note(f"saved {bodies(self.lines)}")

    def change(self):
        lines, rng = list(self.lines), self.rng
        start = rng.randrange(len(lines))
        block = slice(start, start + rng.randint(1, 3))
        taken, new = lines[block], self.new_lines(rng.randint(1, 3), NOT_ASCII)
        kind = rng.choice(["insert", "insert", "delete", "retype", "copy", "move", "check out"])
        if kind in ("delete", "retype", "move"):
            lines[block] = new if kind == "retype" else []
        gap = rng.randint(0, len(lines))
        lines[gap:gap] = {"insert": new, "copy": self.copies(taken), "move": taken}.get(kind, [])
        self.save(rng.choice(self.history).lines if kind == "check out" else lines or new)

    def read(self):
        offset = self.rng.choice([1, 1, self.rng.randint(1, len(self.lines))])
        since = self.rng.choice([None, None, *(look.version for look in self.looks[-1:])])
        self.take_in(read(self.session, NAME, offset=offset, since=since))

    def take_in(self, result):
        rows = re.findall(r"^((\d+):\w{3})\|", result.text, re.MULTILINE)
        if anchors := {int(number) - 1: anchor for anchor, number in rows}:
            self.looks.append(Look(len(self.history) - 1, result.data["version"], anchors))

    def edit(self):
        rng, look = self.rng, self.rng.choice(self.looks[-4:])
        start, verb = rng.choice([*look.anchors]), rng.choice(VERBS)
        stop = rng.choice([start, start, *(n for n in look.anchors if 0 < n - start < 4)]) + 1
        aims = [Aim(start, 1 if verb in ("after", "before") else stop - start)]
        if verb in ("move", "copy"):
            aims.append(Aim(rng.choice([*look.anchors]), 1))
        new = self.new_lines(rng.randint(1, 3)) if verb != "delete" else []
        version = rng.choice([None, look.version])
        request = _request(verb, aims, look.anchors, "".join(f"{n.body.decode()}\n" for n in new))
        note(f"{request}, version {version}, from moment {look.moment}")
        past = self.history[look.moment :]
        places = (allowed_places(self.history, look.moment, *aim) for aim in aims)
        choices = list(product(*map(sorted, places)))
        outcomes = [self.outcome(verb, starts, aims[0].size, new) for starts in choices]
        if any(outcome and not outcome.lines for outcome in outcomes):
            return  # An empty file has a row that is no line.
        try:
            result = edit(self.session, NAME, [request], version=version)
        except HashlineError as error:
            assert self.path.read_bytes() == self.bytes_of(self.lines)
            assert error.code in ("hash-mismatch", "no-op", "overlapping-edit")
            assert not (error.code == "hash-mismatch" and version and len(past) == 1)
            self.tally["refused"] += 1
            return
        self.accept([outcome for outcome in outcomes if outcome])
        self.take_in(result)
        drifted = any(not moment.by_hashline for moment in past[1:])
        twinned = bodies(past[0].lines).count(past[0].lines[start].body) > 1
        self.tally["landed"] += 1
        self.tally["repeated line followed past a change"] += drifted and twinned

    def outcome(self, verb, starts, size, new):
        """What an edit makes of the lines if it lands at `starts`."""
        lines, start, stop = self.lines, starts[0], starts[0] + size
        if verb in ("after", "before"):
            gap = stop if verb == "after" else start
            return Moment([*lines[:gap], *new, *lines[gap:]], True)
        if verb in ("replace", "delete"):
            pairs = product(lines[start:stop], new)
            same = frozenset((a.identity, b.identity) for a, b in pairs if a.body == b.body)
            return Moment([*lines[:start], *new, *lines[stop:]], True, same)
        gap, block = starts[1] + 1, lines[start:stop]
        if verb == "copy":
            return Moment([*lines[:gap], *self.copies(block), *lines[gap:]], True)
        above, below = ([n for n in part if n not in block] for part in (lines[:gap], lines[gap:]))
        return None if start < gap < stop else Moment([*above, *block, *below], True)

    def accept(self, outcomes):
        data = self.path.read_bytes()
        written = parse(data)
        fitting = [each for each in outcomes if bodies(each.lines) == [b for b, _ in written]]
        assert fitting, f"an edit landed on a wrong line: {data!r}"
        fitting = [each for each in fitting if self.has_its_endings(each.lines, written)]
        assert fitting and data.startswith(BOM) == bool(self.bom), f"a stray byte: {data!r}"
        # Equal outcomes leave open which twin is which, so each line may be any that stands there.
        [moment, *others] = fitting
        lines = [n._replace(ending=end) for n, (_, end) in zip(moment.lines, written, strict=True)]
        same = {
            (source, line.identity)
            for other in others
            for twin, line in zip(other.lines, lines, strict=True)
            for source in (twin.identity, *(a for a, b in other.rewritten if b == twin.identity))
        }
        self.history.append(Moment(lines, True, moment.rewritten | same))

    def has_its_endings(self, lines, written):
        """Old lines keep their endings, as far as the bytes can still be read as these lines."""
        kept = {line.identity: line.ending for line in self.lines}
        usual = {*kept.values(), b"\n", b"\r\n"} if len(kept) == 1 else set(kept.values())
        for index, (line, (_, ending)) in enumerate(zip(lines, written, strict=True)):
            allowed = {kept[line.identity]} if kept.get(line.identity) else usual - {b""}
            if index and not line.body and written[index - 1][1] == b"\r" and b"\n" in allowed:
                allowed = allowed | {b"\r\n"}
            if index == len(lines) - 1 and line.body and not self.lines[-1].ending:
                allowed = {b""}
            if ending not in allowed:
                return False
        return True

    def undo(self):
        last = self.history[-1]
        if last.by_hashline and last is not self.undone:
            result = undo(self.session)
            same = frozenset((b, a) for a, b in last.rewritten)
            self.undone = Moment(self.history[-2].lines, True, same)
            self.history.append(self.undone)
            note("undone")
            assert self.path.read_bytes() == self.bytes_of(self.lines)
            self.take_in(result._replace(data=result.data["files"][0]))
            self.tally["undone"] += 1


def _request(verb, aims, anchors, text):
    first, last = anchors[aims[0].start], anchors[aims[0].start + aims[0].size - 1]
    if verb in ("move", "copy"):
        return (move_lines if verb == "move" else copy_lines)(first, last, anchors[aims[1].start])
    if verb in ("after", "before"):
        return (insert_after if verb == "after" else insert_before)(first, text)
    return replace_lines(first, last, text)


def test_no_edit_lands_on_a_wrong_line_and_no_stray_byte_changes(tmp_path):
    tally = Counter()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def run(rng):
        world = World(Path(tempfile.mkdtemp(dir=tmp_path)), rng, tally)
        steps = [world.edit, world.change, world.read, world.undo]
        for step in rng.choices(steps, weights=[5, 3, 1, 0.5], k=STEPS):
            step()
        world.session.store.close()

    run()
    # Refusing everything would keep the promise too.
    assert 2 * tally["landed"] > tally["refused"] > 0
    assert tally["repeated line followed past a change"] > EXAMPLES
    assert tally["undone"]
