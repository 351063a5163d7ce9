import argparse
from functools import partial

from lsp_server.cli import output
from lsp_server.cli.agent_tools import run_tool
from lsp_server.errors import HashlineError
from lsp_server.features.run.logs import show_log
from lsp_server.features.run.run import DEFAULT_BUDGET, run_command
from lsp_server.process.commands import EXIT_STATUS
from lsp_server.session.session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--budget BYTES] (-- COMMAND [ARGUMENT...] | --show NAME [--offset N])"
    parser.epilog = (
        "Colours and overwritten lines are dropped, repeats folded and paths made relative.\n"
        "Past the budget, the head and the tail are shown. The exit status is the command's."
    )
    add = parser.add_argument
    add("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="run as it is, with no shell")
    add(
        "--budget",
        type=int,
        default=DEFAULT_BUDGET,
        metavar="BYTES",
        help=f"the most output to show (default: {DEFAULT_BUDGET})",
    )
    add("--show", metavar="NAME", help="read an output that did not fit")
    add("--offset", type=int, metavar="N", help="with --show: the first line, counted from 1")


def run(args: argparse.Namespace, session: Session) -> int:
    command = args.words[1:] if args.words[:1] == ["--"] else args.words
    for name in ("budget", "offset"):
        if (value := getattr(args, name)) is not None and value < 1:
            raise HashlineError("invalid-usage", f"--{name} must be 1 or more, not {value}.")
    if args.show and not command:
        work = partial(show_log, name=args.show, offset=args.offset or 1, budget=args.budget)
    elif command and not (args.show or args.offset):
        work = partial(run_command, command=command, budget=args.budget)
    else:
        message = "Give either `-- COMMAND` or `--show NAME [--offset N]`."
        raise HashlineError("invalid-usage", message)
    try:
        return run_tool(session, "run", work.keywords, work, args.json)
    except HashlineError as error:
        if error.code not in EXIT_STATUS:
            raise
        output.fail(error, args.json)
        return EXIT_STATUS[error.code]
