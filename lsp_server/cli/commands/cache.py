import argparse
import select
import sys
from typing import Any

from lsp_server.anchors.text import utf8
from lsp_server.cli import output
from lsp_server.cli.main import USAGE_ERROR, add_common_options
from lsp_server.errors import HashlineError
from lsp_server.features.cache.differences import duration
from lsp_server.features.cache.lookup import Hit
from lsp_server.features.cache.outputs import STDOUT
from lsp_server.features.cache.request import Request, make_request
from lsp_server.features.cache.run import run_cached
from lsp_server.features.cache.settings import KINDS
from lsp_server.session.session import Result, Session

_QUESTION = ("prompt", "scope", "agent", "kind", "run", "step", "env")
_PATIENCE_S = 3
_SCOPES = """\
A scope is a file, a folder or a glob ('src/**/*.py'); '!GLOB', which leaves files out; a symbol
(cart.py::Cart.total); or a citation (cart.py:12:3c8..14:a01). Quote globs: only then does a new
file count as a change rather than as another request."""


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(
        prog=parser.prog, dest="action", metavar="ACTION", title="actions", required=True
    )

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=summary, description=f"{summary}.")
        add_common_options(action)
        return action

    runner = add("run", "Run a command, or replay its output if its inputs are unchanged")
    _add_question(runner, with_command=True)
    runner.add_argument("--no-cache", action="store_true", help="run it, and replace the entry")
    _add_question(add("get", "Print a stored result; or print a ticket for `put`, and exit 1"))
    put = add("put", "Store standard input, unless the inputs changed since `get`")
    put.add_argument("ticket", metavar="TICKET")
    resume = add("resume", "Print the last valid checkpoint of a run")
    resume.add_argument("run", metavar="NAME")
    explain = add("explain", "Say why a request would miss; with no options, why the last one did")
    _add_question(explain, with_command=True)
    add("status", "Show the cache's size, its hits and the time saved")
    add("list", "List the entries, each as fresh or as stale with the reason")
    clear = add("clear", "Remove every entry, or those that fit all that is given")
    clear.add_argument("id", nargs="?", metavar="ID", help="as `list` shows it")
    clear.add_argument("--kind", choices=KINDS)
    clear.add_argument("--agent", metavar="NAME")
    clear.add_argument("--path", metavar="GLOB", help="a file or folder that the entry depends on")
    warm = add("warm", "Run the [[cache.warm]] queries of hashline.toml that are not fresh")
    warm.add_argument("--dry-run", action="store_true", help="only show the commands")


def _add_question(parser: argparse.ArgumentParser, *, with_command: bool = False) -> None:
    parser.epilog = _SCOPES
    add = parser.add_argument
    add("--prompt", metavar="TEXT", help="the question")
    add("--scope", nargs="+", action="extend", metavar="SCOPE", help="what the answer depends on")
    add("--agent", metavar="NAME", help="the agent's name, or the path of its template")
    add("--kind", choices=KINDS, help="which lifetime applies (default: result)")
    add("--run", metavar="NAME", help="with --step: a checkpoint of this run")
    add("--step", type=int, metavar="N")
    add("--env", action="append", metavar="NAME", help="a variable that the answer depends on")
    if with_command:
        add("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="run with no shell")


def run(args: argparse.Namespace, session: Session) -> Result | int:
    if args.action == "run":
        return _run(args, session)
    if args.action in ("get", "put", "resume"):
        return _exchange(args, session)
    from lsp_server.features.cache import reports, warm

    match args.action:
        case "status":
            return reports.status(session)
        case "list":
            return reports.listing(session)
        case "clear":
            return reports.clearing(session, args.id, args.kind, args.agent, args.path)
        case "warm":
            return warm.warm(session, dry_run=args.dry_run)
    if _question(args) or args.words:
        return reports.explain(session, _request(args, session)[0])
    return reports.explain_last_miss(session)


def _run(args: argparse.Namespace, session: Session) -> Result | int:
    if not any(_command(args)[:1]):
        raise HashlineError(USAGE_ERROR, "Give the command to run after `--`.")
    request, piped = _request(args, session)
    emit = _discard if args.json else _emit
    try:
        outcome = run_cached(session, request, piped, emit, no_cache=args.no_cache)
    except HashlineError as error:
        from lsp_server.process.commands import EXIT_STATUS

        output.fail(error, args.json)
        return EXIT_STATUS.get(error.code, 1)
    if args.json:
        return Result("", outcome.data(), outcome.exit_status)
    if isinstance(outcome.verdict, Hit) and sys.stderr.isatty():
        output.warn(f"Replayed from the cache, saving {duration(outcome.verdict.entry.seconds)}.")
    return outcome.exit_status


def _exchange(args: argparse.Namespace, session: Session) -> Result | int:
    from lsp_server.features.cache import tickets

    if args.action == "put":
        return tickets.cache_put(session, args.ticket, output.read_input())
    if args.action == "resume":
        result = tickets.resume(session, args.run)
    else:
        result = tickets.cache_get(session, **_question(args))
    if args.json:
        return result
    # Standard output holds the result or the ticket alone, for a script to take.
    ticket = result.data.get("ticket")
    if reason := result.data.get("reason"):
        output.warn(
            f"Miss: {reason}. The ticket is for `hashline cache put`." if ticket else reason
        )
    _emit(STDOUT, utf8(f"{ticket}\n" if ticket else result.data.get("result", "")))
    return result.exit_code


def _question(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _QUESTION if (value := getattr(args, name)) is not None}


def _command(args: argparse.Namespace) -> list[str]:
    words: list[str] = args.words
    return words[1:] if words[:1] == ["--"] else words


def _request(args: argparse.Namespace, session: Session) -> tuple[Request, bytes]:
    request = make_request(session, **_question(args), command=_command(args))
    piped = _piped() if request.command else b""
    return request.with_input(piped), piped


def _piped() -> bytes:
    """A terminal is never read: what is typed there could be no part of the key."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if sys.platform != "win32" and not select.select([sys.stdin], [], [], _PATIENCE_S)[0]:
        output.warn("Waiting for standard input, a part of the key. For none, add </dev/null.")
    return utf8(output.read_input())


def _emit(stream: int, data: bytes) -> None:
    buffer = (sys.stdout if stream == STDOUT else sys.stderr).buffer
    rest = memoryview(data)
    while rest:  # Under `python -u`, one call may write only a part.
        rest = rest[buffer.write(rest) :]
    buffer.flush()


def _discard(stream: int, data: bytes) -> None:
    """With --json, the output goes into the one object."""
