"""Seeded refactorings of programs full of twin lines. Each line carries its identity."""

import os
import random
from collections import Counter

import pytest

from benchmarks.refactor_cases import (
    REFACTORINGS,
    clone_and_edit,
    copy_and_edit,
    functions,
    places,
    tagged,
)
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Anchor, Span
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.resolve.tracker import Tracker
from tests.support.project import set_line

SEEDS = int(os.environ.get("REFACTORING_SEEDS", "30"))
WORDS = ["order", "price", "basket", "coupon", "invoice", "ledger", "refund", "parcel", "stock"]
COPIES = (clone_and_edit, copy_and_edit)
COMMON = ["log(result)", "count += 1", "cleanup()", "check(items, limit)"]
BLOCKS = {
    ".py": [("if items:", ""), ("for item in items:", ""), ("with lock:", ""), ("if enabled:", "")],
    ".js": [("if (enabled) {", "}"), ("for (item of items) {", "}"), ("while (more) {", "}")],
}


def program(suffix, rng, count):
    step = "    " if suffix == ".py" else "  "

    def name():
        return "_".join(rng.sample(WORDS, 3))

    def own_line():
        return rng.choice(["{} = {}(items, 'a')", "{}.{}()", "items = [{}, {}]"]).format(
            name(), name()
        )

    def statements(depth):
        for _ in range(rng.randint(1, 3)):
            if depth < 2 and rng.random() < 0.3:
                opening, closing = rng.choice(BLOCKS[suffix])
                yield from filter(
                    None, [opening, *(step + s for s in statements(depth + 1)), closing]
                )
            else:
                yield rng.choice(COMMON) if rng.random() < 0.5 else own_line()

    lines = []
    for _ in range(count):
        body = [own_line(), *statements(0), own_line(), *statements(0), "return result"]
        header = f"def {name()}(items):" if suffix == ".py" else f"function {name()}(items) {{"
        lines += [header, *(step + line for line in body), *["}"] * (suffix == ".js"), ""]
    return lines


def save(project, tree):
    for path, lines in tree.items():
        project.write(path, "".join(f"{line.text}\n" for line in lines))


@pytest.mark.parametrize("suffix", BLOCKS)
def test_no_anchor_is_vouched_for_at_a_wrong_line(project, author, suffix):
    tally = Counter()
    for seed in range(SEEDS):
        rng, path = random.Random(f"{suffix}{seed}"), f"main{seed}{suffix}"
        sources = {path: program(suffix, rng, 7), f"other{seed}{suffix}": program(suffix, rng, 3)}
        tree, old = tagged(sources), sources[path]
        save(project, tree)
        project.commit()
        version = author.version(path)
        applied = []
        chosen = rng.sample(REFACTORINGS, rng.randint(1, 3))
        # An original that is reworked and also moved cannot be told from its exact copy.
        for refactoring in [each for each in chosen if each in COPIES][:1] or chosen:
            if path in tree and (some := list(functions(tree, path))):
                applied.append(refactoring.__name__)
                refactoring(tree, rng.choice(some), rng)
        (project.root / path).unlink()
        save(project, tree)

        workspace, truths = project.session().workspace, places(tree)
        tracker = Tracker(workspace, workspace.load_or_absent(workspace.locate(path)))
        [digest] = tracker.digests_of(version)
        worded = [index for index, text in enumerate(old) if text]
        for index in worded:
            found, truth = tracker.follow(digest, Span(index, index + 1)), truths.get((path, index))
            is_right = (found.path or path, found.span.start) == truth
            assert is_right or not found.vouched, (seed, applied, index, found, truth)
            is_placed = found.vouched or found.state is State.CHANGED
            tally["located"] += is_placed and is_right if truth else found.state is State.GONE
        tally["lines"] += len(worded)

        index = rng.choice(worded)
        try:
            author.edit(path, set_line(str(Anchor.at(old, index)), "EDITED"), version=version)
        except HashlineError:
            continue
        assert (path, Text(project.text(path)).lines.index("EDITED")) == truths[path, index], seed
        tally["landed"] += 1
    # Refusing everything would keep the promise too.
    assert tally["located"] > 0.95 * tally["lines"]
    assert tally["landed"] > SEEDS / 3
