"""Taking back the middle one of three turns, beside a whole-file checkpoint and `git revert`.

The differences between two real releases of a file are dealt out at random to three turns and to a
person, who types before, between and after them. A long hunk is cut in two, so that authors adjoin.
Taking back the second turn must leave the file with everyone else's hunks.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from benchmarks.drift import RELEASES
from benchmarks.drift_cases import PLAIN_GIT, as_text, changed_files
from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.anchors.anchor import Span
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.errors import HashlineError
from lsp_server.review.decisions import reject
from lsp_server.review.listing import Selection
from lsp_server.session.session import Session
from lsp_server.store.operations import begin_turn
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.commit import commit

DEALS_PER_FILE = 15
GOAL = 0.99
# The even stages are the person's.
STAGES, MIDDLE = range(7), 3


class Deal(NamedTuple):
    lines: Sequence[str]
    hunks: list[tuple[int, Splice]]
    """Each with its stage, from the top."""

    def text(self, stages: Sequence[int]) -> str:
        lines = list(self.lines)
        for stage, (span, new, *_) in reversed(self.hunks):
            if stage in stages:
                lines[span.start : span.stop] = new
        return as_text(lines)

    def splices(self, stage: int) -> Iterator[Splice]:
        """A stage's hunks, in the text that the earlier stages left."""
        shift = 0
        for own, splice in self.hunks:
            if own == stage:
                yield splice._replace(span=splice.span.moved_to(splice.span.start + shift))
            shift += (len(splice.lines) - splice.span.size) * (own < stage)


def deals(releases: list[str]) -> Iterator[Deal]:
    for name, before, after in (each for spec in releases for each in changed_files(spec)):
        splices = []
        for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            cuts = [(a, c), *[((a + b) // 2, (c + d) // 2)] * (min(b - a, d - c) > 1), (b, d)]
            for (i, j), (k, m) in zip(cuts, cuts[1:] if tag != "equal" else (), strict=False):
                splices.append(Splice(Span(i, k), after[j:m]))
        for number in range(DEALS_PER_FILE if len(splices) > 3 else 0):
            chance = random.Random(f"{name}:{number}")
            stages = [1, MIDDLE, 5, *chance.choices(STAGES, [1, 3] * 3 + [1], k=len(splices) - 3)]
            chance.shuffle(stages)
            yield Deal(before, list(zip(stages, splices, strict=True)))


def through_hashline(cases: list[Deal]) -> Iterator[str]:
    with scratch_workspace() as scratch:
        for number, deal in enumerate(cases):
            (root := scratch / str(number)).mkdir()
            (root / "hashline.toml").touch()
            workspace, path, turns = Workspace(str(root), print), root / "case.txt", {}
            agent, person = Session(workspace, "agent"), Session(workspace, "person")
            for stage in STAGES:
                if stage % 2 == 0:
                    path.write_bytes(deal.text(STAGES[: stage + 1]).encode())
                    continue
                turns[stage] = begin_turn(workspace.log, agent.name, "Go on", is_prompt=True)
                file = workspace.open(path.name)
                commit(agent, [Change(file, apply_splices(file.text, deal.splices(stage)))])
            with suppress(HashlineError):
                reject(person, Selection(turn=turns[MIDDLE]))
            yield path.read_bytes().decode()
            workspace.close()


def by_checkpoint(cases: list[Deal]) -> Iterator[str]:
    return (deal.text(STAGES[:MIDDLE]) for deal in cases)


def by_git_revert(cases: list[Deal]) -> Iterator[str]:
    """The merge that `git revert` makes, had each stage been a commit. A conflict is a refusal."""
    with tempfile.TemporaryDirectory() as scratch:
        for deal in cases:
            texts = {"now": STAGES, "turn": STAGES[: MIDDLE + 1], "parent": STAGES[:MIDDLE]}
            for name, stages in texts.items():
                Path(scratch, name).write_bytes(deal.text(stages).encode())
            options = {"cwd": scratch, "env": PLAIN_GIT, "capture_output": True}
            done = subprocess.run(["git", "merge-file", "-p", *texts], check=False, **options)
            yield deal.text(STAGES) if done.returncode else done.stdout.decode()


def score(cases: list[Deal], results: Iterator[str]) -> tuple[int, float]:
    """How many lines of others were lost, and the share of turns that went back exactly."""
    lost = exact = 0
    for deal, text in zip(cases, results, strict=True):
        right = deal.text([stage for stage in STAGES if stage != MIDDLE])
        standing = Counter(right.splitlines()) & Counter(deal.text(STAGES).splitlines())
        lost += (standing - Counter(text.splitlines())).total()
        exact += text == right
    return lost, exact / len(cases)


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    cases = list(deals(releases))
    ways = (through_hashline, by_checkpoint, by_git_revert)
    scores = [score(cases, way(cases)) for way in ways]
    ours, checkpoint, git = (f"{lost:,} lost, {exact:.2%} exact" for lost, exact in scores)
    yield Figure(
        f"The middle one of three turns, taken back in {len(cases):,} files",
        "a whole-file checkpoint; `git revert`",
        f"0 lines of others lost, {GOAL:.0%} exact",
        f"{ours} (checkpoint: {checkpoint}; git: {git})",
        not scores[0][0] and scores[0][1] >= GOAL,
    )


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
