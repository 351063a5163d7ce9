"""The `context` tool. Its actions are subcommands on the command line, and an argument over MCP."""

import math
from functools import partial
from typing import Any

from lsp_server.limits import MAX_READ_BYTES
from lsp_server.session.session import Result, Session
from lsp_server.tools import terminal
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, Argument, choice
from lsp_server.tools.tool import Tool, lazy

_BUDGET = f"the most text to print (default: {MAX_READ_BYTES:,}; with --json, no limit)"
_ARGUMENTS = [
    Argument("track", STRING, "--track NAME", "whose run of phases", "Your own; never share one"),
    Argument("phase", STRING, "PHASE"),
    Argument("service", STRING, "--service NAME", "the active service, from now on"),
    Argument("brief", STRING, "--brief FILE", "a file that always loads", "Always loads"),
    Argument("path", STRING, "PATH"),
    Argument("force", BOOLEAN, "--force", "even if it is held, or in `never`", "Even if barred"),
    Argument("offset", INTEGER, "--offset N", "go on from this line"),
    Argument("changes", BOOLEAN, "--changes", "a changed document as a diff", "As diffs"),
    Argument("plain", BOOLEAN, "--plain", "no anchors"),
    Argument("budget", INTEGER, "--budget BYTES", _BUDGET, "Bytes"),
]
_PROGRESS = [
    Argument("done", BOOLEAN, "--done", "record the phase as done in the status file"),
    Argument("next_phase", STRING, "--next PHASE", "record the next phase"),
    Argument("handover", STRING, "--handover FILE", "record the phase's handover"),
    Argument("new_service", STRING, "--new-service NAME", "add a service to the index"),
    Argument("next_service", STRING, "--next-service NAME", "make a service the active one"),
]
_FORM = ("changes", "plain", "budget")


def _context(session: Session, action: str, **given: Any) -> Result:
    # Imported here, as `lazy` would, so that the MCP server lists its tools sooner.
    from lsp_server.features.context.tool import context
    from lsp_server.features.index.show import map_tool

    return context(session, action, map_tool=map_tool, **given)


def _action(name: str, summary: str, *names: str) -> Tool:
    def command(session: Session, options: terminal.Options, **given: Any) -> int:
        if options.json and "budget" in names:
            given.setdefault("budget", math.inf)
        deliver = partial(terminal.show, as_json=options.json)
        return _context(session, name, **given, deliver=deliver).exit_code

    arguments = [each for each in _ARGUMENTS + _PROGRESS if each.name in ("track", *names)]
    return Tool(name, summary, arguments, command=command)


_ACTIONS = [
    _action(
        "enter",
        "Print what a phase must load, and list what it can reuse",
        "phase",
        "service",
        "brief",
        *_FORM,
    ),
    _action(
        "get",
        "Print one document, unless the track holds it",
        "path",
        "force",
        "offset",
        *_FORM,
    ),
    _action(
        "complete",
        "Invalidate what the phase changed, and regenerate the snapshot",
        *(each.name for each in _PROGRESS),
    ),
    _action("invalidate", "Make a document or folder and its dependents load again", "path"),
    _action("reset", "Make everything load again, for an agent that lost its context"),
    _action("status", "Show what each track holds, and what its next phase would load"),
]
_INIT = Tool(
    "init",
    "Write a starting policy, from the documents that the repository has",
    [Argument("dry_run", BOOLEAN, "--dry-run", "only show it")],
    lazy("lsp_server.features.context.init:init"),
    changes="files",
)
TOOL = Tool(
    "context",
    "Load only the documents that a phase of work lacks",
    [Argument("action", choice(each.name for each in _ACTIONS), required=True), *_ARGUMENTS],
    _context,
    details="The [context] table of hashline.toml sorts documents into tiers. A track is one\n"
    "agent's run of phases: a document is reused only within the track that loaded it.\n"
    "`enter` needs --track. Without it, `complete` and `reset` take the only track, and\n"
    "`invalidate` and `status` take all.",
    description="Load only the project documents that a phase of work lacks. enter (phase, track) "
    "at its start, get (path, track) for one more, complete at its end. reset if you no longer "
    "hold what it says to reuse.",
    classification="command",
    changes="state",
    actions=[_INIT, *_ACTIONS],
)
