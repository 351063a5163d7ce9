"""What comments cost while typing in a file that has 100, as diagnostics and as threads."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, at_most, compared, report, scratch_workspace
from benchmarks.keystroke import p95
from benchmarks.review_speed import committed, follow_typing
from benchmarks.servers import OURS, real_lines
from lsp_server.anchors.anchor import Span
from lsp_server.review import comments
from lsp_server.store.comments import PERSON
from scripts.editor import CAPABILITIES, Editor

LINES, COMMENTS, TYPED_LINES, ROUNDS = 10_000, 100, 2, 3


def timed_keys(root: Path, name: str, expected: int, *, draws_threads: bool) -> list[float]:
    """A client that draws the threads asks for them whenever it is told to, as VS Code does."""
    capabilities = {**CAPABILITIES, "experimental": {"hashline": {"comments": draws_threads}}}
    with Editor(root, command=OURS, hello={"capabilities": capabilities}) as editor:
        editor.open(name)
        editor.diagnostics(name, [] if draws_threads else ["comment"] * expected)
        times = follow_typing(editor, name, LINES // 2, TYPED_LINES, "comments", {})
        followed = editor.ask("hashline/comments", name)["comments"]
        assert [each["state"] for each in followed] == ["open"] * expected
    return times


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        for name in ("commented.py", "plain.py"):
            (root / name).write_text("".join(real_lines(LINES)), "utf-8")
        session, step = committed(root), LINES // COMMENTS
        file = session.open("commented.py")
        for line in range(step // 2, LINES, step):
            comments.add(session.workspace, file, Span(line, line + 2), PERSON, "Is this right?")
        for shown, draws_threads in (("diagnostics", False), ("threads", True)):
            keys = partial(timed_keys, root, draws_threads=draws_threads)
            rounds = [
                (p95(keys("commented.py", COMMENTS)), p95(keys("plain.py", 0)))
                for _ in range(ROUNDS)
            ]
            work = f"Keystroke and hints, p95, {COMMENTS} comments as {shown} in {LINES:,} lines"
            yield at_most(work, "the same with none", 1.5, compared(rounds))


if __name__ == "__main__":
    sys.exit(report(figures()))
