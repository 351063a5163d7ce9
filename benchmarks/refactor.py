"""What becomes of citations and edits when real packages are refactored.

Needs pip and npm, which fetch the releases into a temporary folder.
"""

import os
import random
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks import refactor_cases
from benchmarks.drift_cases import MARK, PLAIN_GIT, as_text, unpacked_release
from benchmarks.harness import Figure, report, scratch_workspace
from benchmarks.refactor_cases import REFACTORINGS, Function, Place, Refactoring, Tree
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Anchor, Span
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.errors import HashlineError
from lsp_server.review import comments
from lsp_server.session.session import Session
from lsp_server.store.comments import PERSON
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit_files

# The method was never tuned on these. Keep it so: study misses on other packages.
RELEASES = ["pypi:marshmallow:3.21.3", "npm:winston:3.13.0"]
ROUNDS = 3
LINES_PER_CASE = 6
GOAL = 0.97

Sources = dict[str, list[str]]


def sources_of(spec: str) -> Sources:
    root = unpacked_release(*spec.split(":"))
    return {
        path.relative_to(root).as_posix(): list(Text(path.read_text("utf-8")).lines)
        for path in sorted(root.rglob("*"))
        if path.suffix in (".py", ".js")
        and not {"dist", "test", "benchmarks", "examples"} & set(path.relative_to(root).parts)
    }


class Trial:
    """A repository with one release in it, which each case refactors and then restores."""

    def __init__(self, root: Path, sources: Sources) -> None:
        self._root, self._sources = root, sources
        for path, lines in sources.items():
            self._write(path, lines)
        self._git("init")
        self._commit()
        self._git("tag", "start")

    def run(self, refactoring: Refactoring, function: Function, rng: random.Random) -> Counter[str]:
        before = self._sources[function.path]
        tree = refactor_cases.tagged(self._sources)
        refactoring(tree, function, rng)
        after = {path: [line.text for line in lines] for path, lines in tree.items()}
        worded = [index for index in range(*function[1:]) if before[index].strip()]
        picks = rng.sample(worded, min(len(worded), LINES_PER_CASE))
        version = Text(as_text(before)).version
        self._write(
            "NOTES.md", [f"{function.path}:{Anchor.at(before, n)}@{version}" for n in picks]
        )
        commented = self._comment(function.path, picks)
        for path in {*self._sources, *after}:
            if after.get(path) != self._sources.get(path):
                self._write(path, after.get(path))
        if rng.random() < 0.5:
            self._commit()
        tally = self._judge_comments(commented, function.path, tree)
        tally += self._judge(function.path, picks, version, tree, after)
        shutil.rmtree(os.environ["HASHLINE_CACHE_DIR"])  # Each case starts as a fresh clone does.
        self._git("reset", "--hard", "start")
        self._git("clean", "-fd")
        return tally

    def _comment(self, path: str, picks: list[int]) -> Workspace:
        workspace = Workspace(str(self._root), print)
        for index in picks:
            comments.add(workspace, workspace.open(path), Span(index, index + 1), PERSON, "Why?")
        return workspace

    def _judge_comments(self, workspace: Workspace, path: str, tree: Tree) -> Counter[str]:
        tally, truths = Counter[str](), refactor_cases.places(tree)
        for thread in comments.listed(workspace):
            truth = truths.get((path, thread.comment.span.start))
            place = (thread.file.name, thread.span.start) if thread.span.size else None
            tally["comments located"] += place == truth
            tally["wrong comments"] += thread.state == "open" and place != truth
        workspace.close()
        shutil.rmtree(os.environ["HASHLINE_CACHE_DIR"])  # The citations get no help from these.
        return tally

    def _judge(
        self, path: str, picks: list[int], version: str, tree: Tree, after: Sources
    ) -> Counter[str]:
        workspace, truths = Workspace(str(self._root), print), refactor_cases.places(tree)
        analysis = DocumentAnalyzer(workspace).analyze(workspace.open("NOTES.md"))
        found = {each.mention.source.span.start: each.placement for each in analysis.citations}
        tally = Counter(lines=len(picks))
        for index in picks:
            truth = truths.get((path, index))
            if placement := found.get(index):
                is_right = (placement.path or path, placement.span.start) == truth
                tally["wrong citations"] += placement.vouched and not is_right
                is_placed = placement.vouched or placement.state is State.CHANGED
                tally["located"] += (
                    is_placed and is_right if truth else placement.state is State.GONE
                )
            place = _by_search(self._sources[path], index, path, after)
            tally["peer located"] += place == truth
            tally["peer wrong"] += place not in (truth, None)
            anchor = Anchor.at(self._sources[path], index)
            edits = [{"set_line": {"anchor": str(anchor), "new_text": MARK}}]
            with suppress(HashlineError):
                files = [{"path": path, "version": version, "edits": edits}]
                edit_files(Session(workspace, "benchmark"), files)
                line = Text((self._root / path).read_text("utf-8")).lines.index(MARK)
                is_right = (path, line) == truth and after[path][line] == self._sources[path][index]
                tally["landed" if is_right else "wrong edits"] += 1
                self._write(path, after[path])
        workspace.close()
        return tally

    def _write(self, path: str, lines: list[str] | None) -> None:
        (self._root / path).parent.mkdir(parents=True, exist_ok=True)
        if lines is None:
            (self._root / path).unlink()
        else:
            (self._root / path).write_bytes(as_text(lines).encode())

    def _commit(self) -> None:
        self._git("add", "-A")
        self._git(
            "-c", "user.name=Benchmark", "-c", "user.email=b@example.com", "commit", "-m", "Step"
        )

    def _git(self, *arguments: str) -> None:
        command = ["git", *arguments]
        subprocess.run(command, cwd=self._root, env=PLAIN_GIT, check=True, capture_output=True)


def _by_search(before: list[str], index: int, path: str, after: Sources) -> Place | None:
    """The line, widened until it is unique in its old file, searched for there and then in all."""
    old = "\n" + as_text(before)
    windows = (
        (max(index - above, 0), index + 1 + extra - above)
        for extra in range(2 * len(before))
        for above in range(extra + 1)
    )
    start, wanted = next(
        (start, text)
        for start, stop in windows
        if old.count(text := "\n" + as_text(before[start:stop])) == 1
    )
    for paths in ([path] if path in after else [], after):
        texts = {name: text for name in paths if wanted in (text := "\n" + as_text(after[name]))}
        if sum(text.count(wanted) for text in texts.values()) == 1:
            [(name, text)] = texts.items()
            return name, text.count("\n", 0, text.index(wanted)) + index - start
    return None


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for spec in releases:
        sources, rng = sources_of(spec), random.Random(spec)
        tree = refactor_cases.tagged(sources)
        functions = [each for path in tree for each in refactor_cases.functions(tree, path)]
        with scratch_workspace() as root:
            trial = Trial(root, sources)
            for refactoring in REFACTORINGS * ROUNDS:
                tallies[refactoring.__name__] += trial.run(refactoring, rng.choice(functions), rng)
    for kind, tally in tallies.items():
        located, landed, peer = (
            tally[k] / tally["lines"] for k in ("located", "landed", "peer located")
        )
        wrong = tally["wrong citations"] + tally["wrong edits"]
        must_land = kind in ("move_within_file", "swap_with_another")
        yield Figure(
            f"{tally['lines']} lines, {kind.replace('_', ' ')}",
            "a search for the text",
            f"0 wrong, {GOAL:.0%} located" + (" and landed" if must_land else ""),
            f"{wrong} wrong, {located:.1%} located, {landed:.1%} landed"
            f" (search: {tally['peer wrong']} wrong, {peer:.1%} located)",
            not wrong and located >= GOAL and (landed >= GOAL or not must_land),
        )
    shares = [tally["comments located"] / tally["lines"] for tally in tallies.values()]
    wrong = sum(tally["wrong comments"] for tally in tallies.values())
    yield Figure(
        "A comment on each of those lines",
        "-",
        f"0 wrong, {GOAL:.0%} of each kind located",
        f"{wrong} wrong, {min(shares):.1%} to {max(shares):.1%} located",
        not wrong and min(shares) >= GOAL,
    )


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
