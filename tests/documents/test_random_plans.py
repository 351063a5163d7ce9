# hashline: ignore-file
"""Random plans with every statement: each lands once, is undone, and lands again."""

import random

import pytest

from lsp_server.errors import HashlineError
from tests.support.planner import version

NAMES = ["a.txt", "b.txt", "c.txt"]
FAULTY = ("overlapping-edit", "no-op", "invalid-request")


def random_text(rng, name):
    lines = [rng.choice([f"{name[0]}{n}", f"{name[0]}{n}", "}", ""]) for n in range(6)]
    lines[0] = lines[0] or "first"  # A lone blank line has a test of its own.
    return "".join(f"{line}\n" for line in lines[: rng.choice([0, 1, 2, 4, 6, 6])])


def random_plan(rng, texts):
    is_stated = rng.random() < 0.5
    stated = {name: version(text) if is_stated else "" for name, text in texts.items()}

    def anchors(name, most=1):
        lines = texts[name].splitlines() or [""]
        first = rng.randrange(len(lines))
        last = min(first + rng.randrange(most), len(lines) - 1)
        return "..".join(f"{n + 1}:[{lines[n]}]" for n in sorted({first, last}))

    def body():
        return "".join(
            f"\n+{rng.choice(['new', 'newer', '}', ''])}" for _ in range(rng.randint(1, 2))
        )

    plan, ends = [], list(NAMES)
    if rng.random() < 0.3:
        plan.append("create new.txt" + rng.choice(["", body()]))
        ends += ["new.txt"] * 2
    for name in NAMES:
        fate = rng.choice(
            [f"rename {name} to d/{name}", f"remove {name} {stated[name]}", *[""] * 4]
        )
        plan += [fate] if fate else []
    for _ in range(rng.randint(not plan, 3)):
        name, other = rng.choice(NAMES), rng.choice(NAMES)
        lines, verb = anchors(name, 3), rng.choice(["move", "copy"])
        edits = [
            f"{rng.choice(['replace', 'insert-after', 'insert-before'])} {lines}{body()}",
            rng.choice([f"delete {lines}", f"indent {lines} by 2"]),
            f"{verb} {lines} after {anchors(name)}",
            f"{verb} {lines} after {anchors(other)} in {other} {stated[other]}",
            f"{verb} {lines} to {rng.choice(ends)}",
        ]
        plan += [f"file {name} {stated[name]}", rng.choice(edits)]
    return "".join(f"{line}\n" for line in plan)


def files(planner):
    root = planner.project.root
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*.txt")}


def apply_a_valid_plan(planner, rng, texts):
    while True:
        planner.write("p.hashline", random_plan(rng, texts))
        try:
            return planner.apply()
        except HashlineError as error:
            if error.code not in FAULTY and "may be in place already" not in error.message:
                raise


@pytest.mark.parametrize("seed", range(150))
def test_a_plan_lands_once(planner, seed):
    rng = random.Random(seed)
    before = {name: random_text(rng, name) for name in NAMES}
    for name, text in before.items():
        planner.read(name, text)
    apply_a_valid_plan(planner, rng, before)
    after = files(planner)
    assert planner.refusal().code == "no-op"
    planner.undo()
    assert files(planner) == before
    planner.apply()
    assert files(planner) == after
    assert planner.refusal().code == "no-op"
    for name, text in after.items():
        lines = text.splitlines(keepends=True)
        lines.insert(rng.randint(0, len(lines)), "typed\n")
        planner.write(name, "".join(lines))
    planner.refusal()
