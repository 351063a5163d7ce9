"""The drift cases as built-in edits, with the hooks and without.

The agent reads the file, and later sends the fewest lines that were unique in it. One client
replaces text that occurs once, as Claude Code does. The other takes the first match, as Codex does.
An edit that is denied is sent once more.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import drift_cases
from benchmarks.drift import CASES_PER_FILE, RELEASES, SEED
from benchmarks.drift_cases import MARK, Case, Lines, as_text
from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.hooks.answering import answer

MAX_DENIED = 0.005
READ_MARGIN = 100


def unique_lines(case: Case, edge: str) -> tuple[Lines, Lines]:
    """The old and the new lines of the edit. With a line break as `edge`, whole lines match."""
    before = edge + as_text(case.before)
    for extra in count():
        for above in range(extra + 1):
            start, stop = max(case.start - above, 0), case.stop + extra - above
            old = edge + "\n".join(case.before[start:stop]) + edge
            if old.strip() and before.find(old) == before.rfind(old):
                new = [*case.before[start : case.start], MARK, *case.before[case.stop : stop]]
                return case.before[start:stop], new
    raise AssertionError


def calls(client: str, case: Case, path: Path) -> tuple[dict[str, Any], dict[str, Any], str]:
    """The read, the edit, and the text that the client would leave without hooks."""
    before, after = as_text(case.before), as_text(case.after)
    if client == "claude":
        removed, added = unique_lines(case, "")
        # A last line that is blank is part of the text only with its line ending.
        old, new = ("\n".join(lines) + "\n" * (not removed[-1]) for lines in (removed, added))
        read = {"tool_name": "Read", "tool_input": {"file_path": str(path)}}
        edit = {"file_path": str(path), "old_string": old, "new_string": new}
        return (
            {**read, "tool_response": {"file": {"content": before}}},
            {"tool_name": "Edit", "tool_input": edit},
            after.replace(old, new) if after.count(old) == 1 else after,
        )
    removed, added = unique_lines(case, "\n")
    # Codex cuts a long output, so its models read a large file in parts.
    first, last = max(case.start - READ_MARGIN, 0), case.stop + READ_MARGIN
    command = f"sed -n {first + 1},{last}p {path.name}"
    lines = [*(f"-{line}" for line in removed), *(f"+{line}" for line in added)]
    patch = as_text(["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"])
    return (
        {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_response": as_text(case.before[first:last]),
        },
        {"tool_name": "apply_patch", "tool_input": {"command": patch}},
        f"\n{after}".replace(f"\n{as_text(removed)}", f"\n{as_text(added)}", 1)[1:],
    )


def reply_to(client: str, payload: dict[str, Any]) -> str:
    outcome = answer(client, json.dumps(payload).encode(), "", 60)
    assert not outcome.problem, outcome.problem
    return outcome.reply


def outcomes(client: str, cases: list[Case], root: Path) -> Iterator[tuple[str, bool]]:
    """For each edit that the client would make: whether it is right, and whether it is denied."""
    for number, case in enumerate(cases):
        path = root / f"{client}{number}{Path(case.name).suffix}"
        read, edit, result = calls(client, case, path)
        if result == as_text(case.after):
            continue
        session = {"session_id": str(number), "cwd": str(root)}
        path.write_bytes(as_text(case.before).encode())
        reply_to(client, {**session, **read, "hook_event_name": "PostToolUse"})
        path.write_bytes(as_text(case.after).encode())
        payload = {**session, **edit, "hook_event_name": "PreToolUse"}
        yield case.judge(result), all(reply_to(client, payload) for _ in range(2))
        path.unlink()


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    cases = drift_cases.build(releases, CASES_PER_FILE, SEED)
    for client, kind in (("claude", "search and replace"), ("codex", "patches")):
        with scratch_workspace() as root:
            tally = Counter(outcomes(client, cases, root))
        passed, denied = tally["wrong", False], tally["landed", True]
        wrong, right = passed + tally["wrong", True], denied + tally["landed", False]
        yield Figure(
            f"{len(cases):,} edits after real drift, as {kind} with hooks",
            "the same without hooks",
            f"0 wrong, at most {MAX_DENIED:.1%} of right ones denied",
            f"{passed} wrong, {denied} of {right:,} denied ({denied / right:.2%}); "
            f"without: {wrong} wrong",
            not passed and denied / right <= MAX_DENIED,
        )


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
