"""The `cache` command and its actions."""

import os
import select
import sys
from typing import Any

from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.features.cache import reports, tickets
from lsp_server.features.cache.differences import duration
from lsp_server.features.cache.lookup import Hit
from lsp_server.features.cache.outputs import STDOUT
from lsp_server.features.cache.request import CacheRequest, make_request
from lsp_server.features.cache.run import run_cached
from lsp_server.features.cache.settings import KINDS
from lsp_server.features.cache.warm import warm
from lsp_server.process.commands import EXIT_STATUS
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.tools import cache_get, cache_put, terminal
from lsp_server.tools.arguments import BOOLEAN, STRING, STRINGS, Argument, choice, usage_error
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool

# Agent clients set one of these in the shells that they start.
AGENT_VARIABLES = (
    *("AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"),
    *("COPILOT_CLI", "GEMINI_CLI", "OPENCODE"),
)
_PATIENCE_S = 3
_SCOPES = """\
A scope is a file, a folder or a glob ('src/**/*.py'); '!GLOB', which leaves files out; a symbol
(cart.py::Cart.total); or a citation (cart.py:12:3c8..14:a01). Quote globs: only then does a new
file count as a change rather than as another request."""
_REQUEST = [
    *cache_get.TOOL.arguments,
    Argument("command", STRINGS, "-- COMMAND", "run with no shell"),
]


def _run(session: Session, options: Options, no_cache: bool = False, **given: Any) -> Result | int:
    if not given.get("command", [""])[0]:
        raise usage_error("Give the command to run after `--`.")
    request, piped = _request(session, given)
    emit = (lambda stream, data: None) if options.json else _emit
    try:
        outcome = run_cached(session, request, piped, emit, no_cache=no_cache)
    except HashlineError as error:
        terminal.fail(error, options.json)
        return EXIT_STATUS.get(error.code, 1)
    if options.json:
        return Result("", outcome.data(), outcome.exit_status)
    if isinstance(outcome.verdict, Hit) and _has_reader(session):
        saved = duration(outcome.verdict.entry.receipt.seconds)
        terminal.warn(f"Replayed from the cache, saving {saved}. Nothing ran; --no-cache runs it.")
    return outcome.exit_status


def _has_reader(session: Session) -> bool:
    """Whether a person or an agent reads standard error. A script gets the stored bytes alone."""
    is_agent = session.name != DEFAULT_SESSION or any(map(os.environ.get, AGENT_VARIABLES))
    return is_agent or sys.stderr.isatty()


def _get(session: Session, options: Options, **given: Any) -> Result | int:
    result = tickets.cache_get(session, **given)
    if options.json:
        return result
    # Standard output holds only the result or the ticket, for a script to take.
    ticket = result.data.get("ticket")
    if reason := result.data.get("reason"):
        miss = f"Miss: {reason}. The ticket is for `hashline cache put`."
        terminal.warn(miss if ticket else reason)
    _emit(STDOUT, utf8(f"{ticket}\n" if ticket else result.data.get("result", "")))
    return result.exit_code


def _explain(session: Session, **given: Any) -> Result:
    if not given:
        return reports.explain_last_miss(session)
    return reports.explain(session, _request(session, given)[0])


def _clear(session: Session, **given: str) -> Result:
    return reports.clearing(session, *map(given.get, ("id", "kind", "agent", "path")))


def _request(session: Session, given: dict[str, Any]) -> tuple[CacheRequest, bytes]:
    request = make_request(session, **given)
    piped = _piped() if request.command else b""
    return request.with_input(piped), piped


def _piped() -> bytes:
    """Standard input, which is part of the cache key. A terminal is never read."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if sys.platform != "win32" and not select.select([sys.stdin], [], [], _PATIENCE_S)[0]:
        terminal.warn("Waiting for standard input, a part of the key. For none, add </dev/null.")
    return utf8(terminal.read_input())


def _emit(stream: int, data: bytes) -> None:
    buffer = (sys.stdout if stream == STDOUT else sys.stderr).buffer
    rest = memoryview(data)
    while rest:  # Under `python -u`, one call may write only a part.
        rest = rest[buffer.write(rest) :]
    buffer.flush()


_ACTIONS = [
    Tool(
        "run",
        "Run a command, or replay its output if its inputs are unchanged",
        [*_REQUEST, Argument("no_cache", BOOLEAN, "--no-cache", "run it, and replace the entry")],
        command=_run,
        details=_SCOPES,
    ),
    cache_get.TOOL._replace(name="get", command=_get, details=_SCOPES),
    cache_put.TOOL._replace(
        name="put", classification=None, from_stdin=lambda text: {"result": text}
    ),
    Tool(
        "resume",
        "Print the last valid checkpoint of a run",
        [Argument("run", STRING, "NAME")],
        command=_get,
    ),
    Tool("explain", "Say why a request, or the last one, misses", _REQUEST, _explain, _SCOPES),
    Tool("status", "Show the cache's size, its hits and the time saved", run=reports.status),
    Tool("list", "List the entries, as fresh or as stale with the reason", run=reports.listing),
    Tool(
        "clear",
        "Remove every entry, or those that fit all that is given",
        [
            Argument("id", STRING, "[ID]", "as `list` shows it"),
            Argument("kind", choice(KINDS), "--kind"),
            Argument("agent", STRING, "--agent NAME"),
            Argument("path", STRING, "--path GLOB", "a file or folder that the entry depends on"),
        ],
        _clear,
    ),
    Tool(
        "warm",
        "Run the [[cache.warm]] queries of hashline.toml that are not fresh",
        [Argument("dry_run", BOOLEAN, "--dry-run", "only show the commands")],
        warm,
    ),
]
TOOL = Tool("cache", "Keep the result of slow work until its inputs change", actions=_ACTIONS)
