"""The weave under random steps, with twins, moves, indentation and every way of saving a file."""

import random
from itertools import count

import pytest

from lsp_server.align.mapping import align
from lsp_server.anchors.text import BOM, Text
from lsp_server.edits.hunks import real_lines
from lsp_server.history import weaving
from lsp_server.history.layers import Layers
from lsp_server.history.outside import catch_up
from lsp_server.history.pieces import is_indentation, pieces_between, transfers_of
from lsp_server.history.replay import weave_step
from lsp_server.history.settling import settle
from lsp_server.history.weave import Weave
from lsp_server.store.blobs import key_of
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Effect, Transfer

SEEDS = range(50)
TWINS = ["", "}", "    return x"]


class Story:
    def __init__(self, seed):
        self.random, self.numbers, self.clock = random.Random(seed), count(1), count(1)
        self.text = Text("".join(f"{line}\n" for line in self.lines("base", 25)))
        self.weave = Weave.of("a.py", self.text, 1)

    def lines(self, who, size):
        unique = (f"{who}_{self.random.getrandbits(80):x} = 1" for _ in range(size))
        return [self.random.choice(TWINS) if self.random.random() < 0.25 else e for e in unique]

    def changed(self, who):
        chance, old = self.random, self.text or Text("")
        lines, kind = list(real_lines(old)), chance.random()
        start = chance.randint(0, len(lines))
        block = lines[start : (stop := start + chance.choice([0, 1, 1, 2, 5]))]
        bom, ending, is_ended = old.bom, old.endings[0] or "\n", old.is_empty or old.endings[-1]
        if kind < 0.03 and self.text:
            return None
        if kind < 0.1:
            bom, ending = chance.choice(["", BOM]), chance.choice(["\n", "\r\n"])
            is_ended = chance.random() < 0.5
        elif kind < 0.25:
            del lines[start:stop]
            lines[(to := chance.randint(0, len(lines))) : to] = block
        elif kind < 0.35:
            lines[start:stop] = [line and f"    {line}" for line in block]
        else:
            lines[start:stop] = self.lines(who, chance.randint(0, 3))
        endings = [ending] * len(lines)
        if lines and chance.random() < 0.04:
            endings[chance.randrange(len(lines))] = chance.choice(["\n", "\r\n"])
        if lines and lines[-1] and not is_ended:
            endings[-1] = ""
        return Text(bom + "".join(map(str.__add__, lines, endings)))

    def write(self, who):
        """Log a step, and return its pieces' ids."""
        old, new = self.text, self.changed(who)
        effect = Effect(key_of(old), key_of(new))
        pieces = pieces_between("a.py", effect, old, new)
        a, b = (real_lines(text) if text else [] for text in (old, new))
        transfers = [Transfer(p.old, p.new.start) for p in pieces if is_indentation(p, a, b)]
        transfers += transfers_of(align(a, b).certain_runs(), pieces, pieces) if a and b else []
        pieces = [piece._replace(id=next(self.numbers), link=bool(transfers)) for piece in pieces]
        operation = Operation(Act.WRITE, who, at := next(self.clock), turn=at, id=at)
        effect = effect._replace(pieces=pieces, transfers=transfers)
        moved = weave_step(self.weave, operation, effect, new)
        weaving.paste(self.weave, [(cutting, each.new_start) for each, cutting in moved])
        self.text = new
        self.check()
        return {piece.id for piece in pieces}

    def become(self, text):
        catch_up(self.weave, text, next(self.clock))
        self.text = text
        self.check()

    def check(self):
        assert raw(self.weave.text) == raw(self.text)


def raw(text):
    return text and text.raw


@pytest.mark.parametrize("seed", SEEDS)
def test_steps_go_back_and_forth_byte_for_byte(seed):
    story = Story(seed)
    steps = [(story.text, story.write("agent"), story.text) for _ in range(10)]
    for before, numbers, _ in reversed(steps):
        assert Layers(story.weave).with_those_above(numbers) == numbers
        story.weave.switch(numbers, (), 0)
        assert raw(story.weave.text) == raw(before)
    for _, numbers, after in steps:
        story.weave.switch((), numbers, 0)
        assert raw(story.weave.text) == raw(after)


@pytest.mark.parametrize("seed", SEEDS)
def test_taking_one_author_back_keeps_everyone_elses_lines(seed):
    story, own, texts = Story(seed), set(), []
    for _ in range(10):
        who = story.random.choice(["one", "two", "person", "git"])
        texts.append(story.text)
        if who in ("one", "two"):
            own |= numbers if (numbers := story.write(who)) and who == "one" else set()
        else:
            story.become(story.changed(who) if who == "person" else story.random.choice(texts))
        settle(story.weave, 1_000)
        story.check()
    weave = story.weave
    own, layers, before = (own & weave.deltas.keys()) - weave.off, Layers(weave), weave.lines
    if not layers.obstacles(own):
        weave.switch(layers.with_those_above(own), (), 0)
        after = [line.strip() for line in weave.lines]
        assert {line.strip() for line in before if "_" in line and "one_" not in line} <= {*after}
