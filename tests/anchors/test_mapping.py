"""Every query on a `Mapping` gives the same answer, on seeded changes to texts full of twins."""

import random

import pytest

from lsp_server.align import mapping
from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import as_pairs

BODY = ["x = load()", "check(x)", "y = x + 1", "save(y)", "log(y)", "return y"]


def function(rng, number):
    body = BODY[: rng.randint(2, 6)] + [f"note_{number}(x, 'seen')"] * rng.randint(0, 1)
    return [f"def step_{number}():", *(f"    {line}" for line in body), ""]


def texts(seed, count):
    rng = random.Random(seed)
    blocks = [function(rng, number) for number in range(count)]
    old = [line for block in blocks for line in block]
    for _ in range(rng.randint(1, 4)):
        at, to = rng.randrange(len(blocks)), rng.randrange(len(blocks))
        block = blocks[at]
        line = rng.randrange(len(block))
        match rng.randrange(7):
            case 0:
                blocks.insert(to, block)
            case 1:
                blocks.insert(to, blocks.pop(at))
            case 2:
                blocks.insert(to, [f"def copy_{to}():", *block[1:]])
            case 3:
                blocks[at] = [*block[:line], "    other()", *block[line + rng.randint(0, 1) :]]
            case 4:
                blocks[at] = ["if ready:", *(each and f"    {each}" for each in block)]
            case 5:
                blocks[at] = "\n".join(block).replace("(x", "(\n        x").split("\n")
            case 6:
                del blocks[at]
    return old, [line for block in blocks for line in block]


def check_agreement(old, new):
    # One mapping for each query, so that none depends on what was asked before.
    certain = dict(as_pairs(align(old, new).certain_runs()))
    asked = align(old, new)
    places = {line: asked.place(Span(line, line + 1)) for line in reversed(range(len(old)))}
    assert certain == {line: place.span.start for line, place in places.items() if place.intact}
    assert all(old[i] == new[j] for i, j in certain.items())
    assert all(asked.remains(line) == 1 for line in certain if old[line])


@pytest.mark.parametrize("seed", range(60))
def test_all_queries_agree(seed):
    check_agreement(*texts(seed, 6))


@pytest.mark.parametrize("seed", range(10))
def test_all_queries_agree_on_a_text_in_parts(seed, monkeypatch):
    monkeypatch.setattr(mapping, "_WHOLE_TEXT_LINES", 50)
    monkeypatch.setattr(mapping, "_LANDMARK_SPACING", 25)
    check_agreement(*texts(seed, 30))
