"""Every query on a `Mapping` gives the same answer, on seeded changes to texts full of twins."""

import random

import pytest

from lsp_server.align import mapping
from lsp_server.align.mapping import align
from lsp_server.align.placement import State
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
    certain = dict(as_pairs(align(tuple(old), new).certain_runs()))
    asked = align(old, new)
    places = {line: asked.place(Span(line, line + 1)) for line in reversed(range(len(old)))}
    assert certain == {line: place.span.start for line, place in places.items() if place.intact}
    assert all(old[i] == new[j] for i, j in certain.items())
    assert all(asked.remains(line) == 1 for line in certain)

    groups = align(old, new).reformatted()
    grouped = {line: now for then, now in groups for line in range(*then)}
    assert groups == sorted(groups)
    assert {*grouped} == {line for line, at in places.items() if at.state is State.REFORMATTED}
    assert all(asked.place(then)[:2] == (State.REFORMATTED, now) for then, now in groups)
    assert all(places[line].span.start in range(*now) for line, now in grouped.items())
    targets = [*certain.values(), *(line for _, now in groups for line in range(*now))]
    assert len(set(targets)) == len(targets)

    for span in (Span(start, start + 3) for start in range(len(old) - 2)):
        shifts = [certain[line] - line for line in range(*span) if line in certain]
        if (found := asked.place(span)).intact:
            assert set(shifts) == {found.span.start - span.start}
        else:
            assert len(shifts) < 3 or len(set(shifts)) > 1


@pytest.mark.parametrize("seed", range(60))
def test_all_queries_agree(seed):
    check_agreement(*texts(seed, 6))


@pytest.mark.parametrize("seed", range(10))
def test_all_queries_agree_on_a_text_in_parts(seed, monkeypatch):
    monkeypatch.setattr(mapping, "_WHOLE_TEXT_LINES", 50)
    monkeypatch.setattr(mapping, "_LANDMARK_SPACING", 25)
    monkeypatch.setattr(mapping, "_CONTEXT_LINES", 10)
    check_agreement(*texts(seed, 30))


@pytest.mark.parametrize("at", range(6))
def test_a_line_that_changed_places_with_its_neighbour_is_followed(at):
    old = ["if a {", "  b()", "}", "c = 1", "", "d = 2", "}"]
    order = [*range(at), at + 1, at, *range(at + 2, len(old))]
    certain = dict(as_pairs(align(old, [old[line] for line in order]).certain_runs()))
    assert certain == {line: order.index(line) for line in order}


def test_the_twin_that_a_line_passed_is_in_doubt():
    certain = dict(as_pairs(align(["a", "b", "x", "x"], ["a", "x", "b", "x"]).certain_runs()))
    assert certain == {0: 0, 1: 2}


def test_one_change_in_a_long_text_compares_only_the_lines_around_it(monkeypatch):
    sizes, compare = [], mapping.Comparison
    monkeypatch.setattr(mapping, "Comparison", lambda a, b: sizes.append(len(a)) or compare(a, b))
    old = [f"line {n}" for n in range(20_000)]
    runs = align(old, [*old[:9_000], "new", *old[9_000:]]).certain_runs()
    assert runs == [(0, 0, 9_000), (9_000, 9_001, 11_000)]
    assert sum(sizes) < 500
