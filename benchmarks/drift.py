"""Where edits land when their file changed after it was read: Hashline beside two peers.

Every tool is given the files as `.txt`: the marker that an edit writes is not valid code, and
would set off the npm peer's repair of syntax, which is not what is measured here.

Needs pip and npm, which fetch the releases and the peer into temporary folders.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks import drift_cases
from benchmarks.drift_cases import MARK, Case, as_text
from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit

RELEASES = [
    "pypi:click:8.1.3:8.1.7",
    "pypi:flask:2.3.2:3.0.0",
    "npm:express:4.18.2:4.21.0",
    "npm:axios:1.6.0:1.7.0",
]
# The method was never tuned on these. Keep it so: study misses on other packages.
HELD_OUT = [
    "pypi:marshmallow:3.19.0:3.21.3",
    "pypi:pyjwt:2.6.0:2.9.0",
    "npm:winston:3.8.2:3.13.0",
    "npm:nodemailer:6.9.1:6.9.14",
]
CASES_PER_FILE = 60
SEED = 1
LANDED_GOAL = 0.995
HELD_OUT_GOAL = 0.993
PEER = "@oh-my-pi/hashline@18.1.5"
PEER_RUNTIME = "bun@1.5.0"


class Score(NamedTuple):
    wrong: int
    landed: float
    """Of the edits that were still possible."""

    @classmethod
    def of(cls, cases: list[Case], results: Iterable[str]) -> "Score":
        tally = Counter(case.judge(text) for case, text in zip(cases, results, strict=True))
        possible = sum(case.target is not None for case in cases)
        return cls(tally["wrong"], tally["landed"] / possible)

    def __str__(self) -> str:
        return f"{self.wrong} wrong, {self.landed:.2%} landed"


def quoted(lines: list[str], index: int) -> str:
    """The anchor that an agent writes from a numbered row: the number and the first word."""
    return f"{index + 1}~{next(iter(lines[index].split()), '')}"


def through_hashline(cases: list[Case], *, quotes: bool = False) -> Iterator[str]:
    with scratch_workspace() as root:
        session = Session(
            Workspace(str(root), print), "benchmark", row_style="numbered" if quotes else "hashed"
        )
        for number, case in enumerate(cases):
            path = root / f"case{number}.txt"
            path.write_bytes(as_text(case.before).encode())
            shown = read(session, path.name, offset=case.start + 1, limit=case.stop - case.start)
            anchors = [row.partition("|")[0] for row in shown.data["rows"]]
            if quotes:
                anchors = [quoted(case.before, index) for index in (case.start, case.stop - 1)]
            path.write_bytes(as_text(case.after).encode())
            fields = {"start_anchor": anchors[0], "end_anchor": anchors[-1], "new_text": MARK}
            with suppress(HashlineError):
                edit(session, path.name, [{"replace_lines": fields}])
            yield path.read_bytes().decode()
            path.unlink()


def through_peer(cases: list[Case]) -> list[str]:
    request = {
        "texts": {case.name: [as_text(case.before), as_text(case.after)] for case in cases},
        "cases": [{"source": case.name, "start": case.start, "stop": case.stop} for case in cases],
        "mark": MARK,
    }
    with tempfile.TemporaryDirectory() as scratch:
        install = ["npm", "install", "--prefix", scratch, "--ignore-scripts", "--silent"]
        subprocess.run([*install, PEER, PEER_RUNTIME], check=True)
        bun = min(Path(scratch).glob("node_modules/@oven/*/bin/bun*"))
        script = shutil.copy(Path(__file__).with_name("drift_peer.js"), scratch)
        output = subprocess.check_output([bun, script], input=json.dumps(request).encode())
    return json.loads(output)


def by_search_and_replace(case: Case) -> str:
    """Widen the lines by as few as make them unique in the text that was read, then replace."""
    before, after = ("\n" + as_text(lines) for lines in (case.before, case.after))
    windows = (
        (max(case.start - above, 0), case.stop + extra - above)
        for extra in count()
        for above in range(extra + 1)
    )
    for start, stop in windows:
        if before.find(old := "\n" + as_text(case.before[start:stop])) == before.rfind(old):
            break
    if old not in after or after.find(old) != after.rfind(old):
        return after[1:]
    new = [*case.before[start : case.start], MARK, *case.before[case.stop : stop]]
    return after.replace(old, "\n" + as_text(new))[1:]


def figures_of(releases: list[str], where: str, goal: float) -> Iterator[Figure]:
    cases = drift_cases.build(releases, CASES_PER_FILE, SEED)
    work = f"{len(cases):,} edits after real drift, {where}"
    ours = Score.of(cases, through_hashline(cases))
    peers = {
        f"`{PEER}`": Score.of(cases, through_peer(cases)),
        "search and replace, widened until unique": Score.of(
            cases, map(by_search_and_replace, cases)
        ),
    }
    for name, theirs in peers.items():
        yield Figure(
            work,
            name,
            f"0 wrong, at least {goal:.1%} landed, more than the peer",
            f"{ours} (peer: {theirs})",
            not ours.wrong and ours.landed >= goal and ours.landed > theirs.landed,
        )
    by_quotes = Score.of(cases, through_hashline(cases, quotes=True))
    yield Figure(f"{work}, by quoted anchors", "-", "0 wrong", str(by_quotes), not by_quotes.wrong)


def figures(releases: list[str]) -> Iterator[Figure]:
    yield from figures_of(
        releases or HELD_OUT, "other releases" if releases else "held-out releases", HELD_OUT_GOAL
    )
    if not releases:
        yield from figures_of(RELEASES, "releases tuned on", LANDED_GOAL)


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:])))
