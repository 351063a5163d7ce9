"""The commands that are MCP tools too, run through the same transcript layer."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from lsp_server.anchors.text import BOM
from lsp_server.cli import output
from lsp_server.errors import HashlineError
from lsp_server.session.session import Result, Session

COMMANDS = ("read", "edit", "write", "map", "grep", "ast-search")
_NO_ARGUMENTS = ("command", "run_command", "json", "session", "encoding", "allow_outside")


def run(args: argparse.Namespace, session: Session) -> int:
    arguments = {**_piped(args.command), **_given(args)}
    tool = args.command.replace("-", "_")
    return run_tool(session, tool, arguments, partial(args.run_command, args), args.json)


def run_tool(
    session: Session,
    tool: str,
    arguments: dict[str, Any],
    work: Callable[[Session], Result],
    as_json: bool,
) -> int:
    """Print the result and its notices, and return the exit status."""
    from lsp_server.session.calls import Call
    from lsp_server.session.transcript import transcribe

    result = transcribe(session, Call(tool, arguments), work)
    output.show(result, as_json)
    if not as_json:
        output.show_notices(result)
    return result.exit_code


def _given(args: argparse.Namespace) -> dict[str, Any]:
    return {
        _camel_case(name): value
        for name, value in vars(args).items()
        if name not in _NO_ARGUMENTS and value is not None and value is not False and value != []
    }


def _piped(command: str) -> dict[str, Any]:
    """The arguments that come on standard input. The command itself reports their faults."""
    if command not in ("edit", "write"):
        return {}
    try:
        text = output.read_input()
    except HashlineError as error:
        raise error.prefixed("Nothing was written. ") from None
    try:
        request = json.loads(text.removeprefix(BOM)) if command == "edit" else None
    except (ValueError, RecursionError):
        request = None
    return request if isinstance(request, dict) else {"content": text}


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
