"""Whether `hashline mcp` grows as it answers hooks. It needs Linux's /proc."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.drift_cases import PLAIN_GIT
from benchmarks.harness import Figure, report, scratch_workspace
from benchmarks.hook_speed import Claude, server
from lsp_server.hooks import relay

EARLY, LATE = 300, 3_000
FILES = 50
LINES = 200
GOAL = 1.1


def relayed(payload: str) -> str:
    """What `hashline hook` does, without the start of a process for each event."""
    answer = relay.ask("claude", payload.encode(), 60)
    assert answer and not answer[1], answer
    return answer[0]


def peak_mib(process: "subprocess.Popen[bytes]") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def ten_calls(claude: Claude, number: int) -> None:
    """Six reads, three edits and a shell command that changes a file."""
    for path in (claude.root / f"m{(3 * number + n) % FILES}.py" for n in range(3)):
        claude.read(path)
        claude.edit(path, f"x{number % LINES} = ", f"x{number % LINES} = {number} + ")
        claude.read(path)
    log = claude.root / "made.txt"
    claude.use("Bash", {"command": "make"}, lambda: log.write_text(f"{number}\n"))


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root, chdir(root), server(root) as process:
        subprocess.run(["git", "init", "-q"], env=PLAIN_GIT, check=True)
        for number in range(FILES):
            (root / f"m{number}.py").write_text("".join(f"x{n} = {number}\n" for n in range(LINES)))
        claude, peaks = Claude(root, relayed), []
        for calls in (range(0, EARLY, 10), range(EARLY, LATE, 10)):
            for done in calls:
                ten_calls(claude, done // 10)
            peaks.append(peak_mib(process))
    early, late = peaks
    yield Figure(
        f"Peak memory of `hashline mcp` after {LATE:,} hooked calls",
        f"after {EARLY}",
        f"at most {GOAL}x",
        f"{late / early:.2f}x ({late:.0f} MiB, {early:.0f} MiB)",
        late / early <= GOAL,
    )


if __name__ == "__main__":
    sys.exit(report(figures()))
