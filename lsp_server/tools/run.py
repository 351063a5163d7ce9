"""The `run` command. No MCP tool runs a command."""

from collections.abc import Sequence
from functools import partial

from lsp_server.errors import HashlineError
from lsp_server.features.run.logs import show_log
from lsp_server.features.run.run import DEFAULT_BUDGET, run_command
from lsp_server.process.commands import EXIT_STATUS
from lsp_server.session.session import Result, Session
from lsp_server.tools import terminal
from lsp_server.tools.arguments import INTEGER, STRING, STRINGS, Argument, usage_error
from lsp_server.tools.tool import Tool


def _run(
    session: Session,
    options: terminal.Options,
    command: Sequence[str] = (),
    budget: int = DEFAULT_BUDGET,
    show: str | None = None,
    offset: int | None = None,
) -> Result | int:
    for name, value in (("budget", budget), ("offset", offset)):
        if value is not None and value < 1:
            raise usage_error(f"--{name} must be 1 or more, not {value}.")
    if show and not command:
        work = partial(show_log, name=show, offset=offset or 1, budget=budget)
    elif command and not (show or offset):
        work = partial(run_command, command=command, budget=budget)
    else:
        raise usage_error("Give either `-- COMMAND` or `--show NAME [--offset N]`.")
    try:
        return TOOL.tracked(session, work.keywords, work)
    except HashlineError as error:
        if error.code not in EXIT_STATUS:
            raise
        terminal.fail(error, options.json)
        return EXIT_STATUS[error.code]


TOOL = Tool(
    "run",
    "Run a command, and make its output fit a transcript",
    [
        Argument("command", STRINGS, "-- COMMAND", "run as it is, with no shell"),
        Argument("budget", INTEGER, "--budget BYTES", f"most to show (default: {DEFAULT_BUDGET})"),
        Argument("show", STRING, "--show NAME", "read an output that did not fit"),
        Argument("offset", INTEGER, "--offset N", "with --show: the first line, counted from 1"),
    ],
    command=_run,
    details="Colours and overwritten lines are dropped, repeats folded and paths made relative.\n"
    "Past the budget, the head and the tail are shown. The exit status is the command's.",
    classification="command",
)
