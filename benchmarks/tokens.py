"""The tokens that real changes cost through the MCP tools, beside an agent's built-in tools.

The built-in tools are modelled on Claude Code's: a read with a number and a tab before each line,
a search that prints `path:line:text`, and a search and replace with a one-line reply. Both sides
must end with the same files.

Needs the `benchmarks` extra, and fetches releases and two tokenizers.
Usage: python -m benchmarks.tokens [pypi:NAME:OLD:NEW ...]
"""

import json
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from benchmarks.drift import RELEASES
from benchmarks.drift_cases import Lines, as_text, changed_files
from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.anchors.rows import RowStyle, anchor_for
from tests.support.agent import Agent, connect, definitions_size, text_of

# GPT-2 spends a token on each space of an indent, and SmolLM2 one on each digit.
TOKENIZERS = {"SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct", "GPT-2": "openai-community/gpt2"}
GOALS = {"reads": 1.02, "calls": 0.85, "replies": None, "all": 1.0}
DEFINITIONS_GOAL = 8_500
# A larger change is a rewrite, and a larger file takes several reads.
MAX_HUNKS, MAX_CHARS = 12, 30_000
RENAMED_FILES, USES_PER_FILE = 40, 5
OLD_NAME, NEW_NAME = "fetch_record", "load_record"

Counter = Callable[[list[str]], int]


class Hunk(NamedTuple):
    start: int
    stop: int
    new: Lines


class Task(NamedTuple):
    name: str
    before: Lines
    after: Lines
    hunks: list[Hunk]


class Transcript(NamedTuple):
    reads: list[str]
    calls: list[str]
    replies: list[str]

    def part(self, name: str) -> list[str]:
        return [text for part in self for text in part] if name == "all" else getattr(self, name)


def tasks_in(releases: list[str]) -> Iterator[Task]:
    for name, before, after in (file for spec in releases for file in changed_files(spec)):
        opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        hunks = [Hunk(i, j, after[k:m]) for tag, i, j, k, m in opcodes if tag != "equal"]
        if len(hunks) <= MAX_HUNKS and len(as_text(before)) <= MAX_CHARS:
            yield Task(name, before, after, hunks)


def numbered(lines: Lines) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))


def search_and_replace(transcript: Transcript, name: str, **arguments: Any) -> None:
    transcript.calls.append(json.dumps({"file_path": name, **arguments}))
    transcript.replies.append(f"The file {name} has been updated.")


def with_built_in_tools(tasks: list[Task]) -> Transcript:
    transcript = Transcript([], [], [])
    for task in tasks:
        transcript.reads.append(numbered(task.before))
        lines = task.before
        for hunk in reversed(task.hunks):
            start, stop = _unique_window(lines, hunk)
            new = [*lines[start : hunk.start], *hunk.new, *lines[hunk.stop : stop]]
            old_text, new_text = "\n".join(lines[start:stop]), "\n".join(new)
            search_and_replace(transcript, task.name, old_string=old_text, new_string=new_text)
            lines = [*lines[:start], *new, *lines[stop:]]
        assert lines == task.after, task.name
    return transcript


def _unique_window(lines: Lines, hunk: Hunk) -> tuple[int, int]:
    """The fewest whole lines around a hunk whose text occurs only once."""
    text = as_text(lines)
    windows = (
        (max(hunk.start - above, 0), hunk.stop + extra - above)
        for extra in count()
        for above in range(extra + 1)
    )
    return next((i, j) for i, j in windows if text.count("\n".join(lines[i:j])) == 1)


def with_hashline(tasks: list[Task], style: RowStyle) -> Transcript:
    transcript = Transcript([], [], [])
    with scratch_workspace() as root, connect(None, "--rows", style, cwd=root) as agent:
        for task in tasks:
            path = root / task.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(as_text(task.before).encode())
            transcript.reads.append(agent.call("read", path=task.name))
            edits = [_edit(task.before, hunk, style) for hunk in task.hunks]
            _call(agent, transcript, "edit", path=task.name, edits=edits)
            assert path.read_bytes().decode() == as_text(task.after), transcript.replies[-1]
    return transcript


def _edit(lines: Lines, hunk: Hunk, style: RowStyle) -> dict[str, Any]:
    first, last = (
        anchor_for(lines, min(max(index, 0), len(lines) - 1), style)
        for index in (hunk.start, hunk.stop - 1)
    )
    # One final newline only ends the last line, so a last line that is blank needs it.
    text = as_text(hunk.new) if hunk.new[-1:] == [""] else "\n".join(hunk.new)
    if hunk.stop - hunk.start > 1:
        return {"replace_lines": {"start_anchor": first, "end_anchor": last, "new_text": text}}
    verb = (
        "set_line" if hunk.start < hunk.stop else "insert_after" if hunk.start else "insert_before"
    )
    return {verb: {"anchor": last, "new_text": text}}


def _call(agent: Agent, transcript: Transcript, tool: str, **arguments: Any) -> None:
    transcript.calls.append(json.dumps(arguments))
    transcript.replies.append(text_of(agent.result(tool, **arguments)))


def files_to_rename_in() -> dict[str, str]:
    """Modules of the standard library, in each of which five calls are given one name."""
    files = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        source = path.read_text("utf-8")
        text, uses = re.subn(r"\blen(?=\()", OLD_NAME, source, count=USES_PER_FILE)
        if uses == USES_PER_FILE and len(files) < RENAMED_FILES:
            files[f"lib/{path.name}"] = text
    assert len(files) == RENAMED_FILES
    return files


def rename_with_built_in_tools(files: dict[str, str]) -> Transcript:
    """One search, then one replace-all for each file. No file is read, which is generous."""
    hits = [
        f"{name}:{number}:{line}"
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if OLD_NAME in line
    ]
    transcript = Transcript([], [json.dumps({"pattern": OLD_NAME})], ["\n".join(hits)])
    for name in files:
        search_and_replace(
            transcript, name, old_string=OLD_NAME, new_string=NEW_NAME, replace_all=True
        )
    return transcript


def rename_with_hashline(files: dict[str, str]) -> Transcript:
    transcript = Transcript([], [], [])
    renamed = {name: text.replace(OLD_NAME, NEW_NAME) for name, text in files.items()}
    with scratch_workspace() as root, connect(None, "--rows", "numbered", cwd=root) as agent:
        (root / "lib").mkdir()
        for name, text in files.items():
            (root / name).write_bytes(text.encode())
        while any((root / name).read_bytes().decode() != renamed[name] for name in files):
            assert len(transcript.calls) < 10, transcript.replies[-1]
            _call(agent, transcript, "replace", old_text=OLD_NAME, new_text=NEW_NAME, word=True)
    return transcript


def token_counter(model: str) -> Counter:
    encode = Tokenizer.from_pretrained(model).compile().encode
    return lambda texts: sum(len(encode(text, add_special_tokens=False).ids) for text in texts)


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    counters = {name: token_counter(model) for name, model in TOKENIZERS.items()}

    def compared(ours: list[str], theirs: list[str]) -> tuple[str, float]:
        counts = {name: (tokens(ours), tokens(theirs)) for name, tokens in counters.items()}
        measured = "; ".join(f"{n} {a / b:.2f}x ({a:,}, {b:,})" for n, (a, b) in counts.items())
        return measured, max(a / b for a, b in counts.values())

    tasks = list(tasks_in(releases))
    built_in, beside = with_built_in_tools(tasks), "built-in tools"
    ours = with_hashline(tasks, "numbered")
    for part, goal in GOALS.items():
        measured, ratio = compared(ours.part(part), built_in.part(part))
        work = f"Changes to {len(tasks)} files, numbered rows: {part}"
        aim, met = (f"at most {goal:g}x", ratio <= goal) if goal else ("none", None)
        yield Figure(work, beside, aim, measured, met)
    measured, _ = compared(with_hashline(tasks, "hashed").part("all"), built_in.part("all"))
    yield Figure(f"Changes to {len(tasks)} files, hashed rows: all", beside, "none", measured, None)

    files = files_to_rename_in()
    ours, built_in = rename_with_hashline(files), rename_with_built_in_tools(files)
    measured, _ = compared(ours.part("all"), built_in.part("all"))
    yield Figure(
        f"A rename of {RENAMED_FILES * USES_PER_FILE} occurrences in {RENAMED_FILES} files",
        f"{beside}, {len(built_in.calls)} calls",
        "2 calls",
        f"{len(ours.calls)} calls; {measured}",
        len(ours.calls) == 2,
    )
    with scratch_workspace() as root, connect(None, "--rows", "numbered", cwd=root) as agent:
        size = definitions_size(agent.tools())
    goal = f"at most {DEFINITIONS_GOAL:,} bytes"
    yield Figure("All tool definitions", "", goal, f"{size:,} bytes", size <= DEFINITIONS_GOAL)


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
