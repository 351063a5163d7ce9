"""The `hashline` command: parse the arguments, run one command, report how it went."""

import errno
import os
import sys
from typing import Any

from lsp_server.cli.parser import parse
from lsp_server.errors import HashlineError
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.tools import terminal
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import os_error
from lsp_server.workspace.settings import check_codec
from lsp_server.workspace.workspace import Workspace, find_root
from lsp_server.write.recovery import recover_interrupted_writes

USAGE_ERROR = "invalid-usage"


def main() -> int:
    words = sys.argv[1:]
    as_json = "--json" in (words[: words.index("--")] if "--" in words else words)
    try:
        return _run_or_report(words, as_json)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _is_closed_pipe(error: OSError) -> bool:
    """On Windows, a write to a closed pipe is an invalid argument, with no file or native code."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return not error.filename and not error.winerror
    return isinstance(error, BrokenPipeError)


def _run_or_report(words: list[str], as_json: bool) -> int:
    try:
        return _run(*parse(words, as_json))
    except HashlineError as error:
        failure = error
    except OSError as error:
        if _is_closed_pipe(error):
            raise
        failure = os_error(error.filename or "hashline", error)
    terminal.fail(failure, as_json)
    return 2 if failure.code == USAGE_ERROR else 1


def _run(tool: Tool, options: Options, arguments: dict[str, Any]) -> int:
    if options.encoding:
        check_codec(options.encoding, "--encoding", USAGE_ERROR)
    cwd = os.getcwd()
    workspace = Workspace(
        find_root(cwd),
        terminal.warn,
        encoding=options.encoding,
        allow_outside=options.allow_outside,
    )
    name = options.session or os.environ.get("HASHLINE_SESSION") or DEFAULT_SESSION
    session = Session(workspace, name, cwd, row_style=options.rows)
    try:
        if tool.needs_settings:
            workspace.refresh()
            recover_interrupted_writes(workspace)
        result = _call(tool, session, options, arguments)
        if isinstance(result, int):
            return result
        terminal.show(result, options.json)
        return result.exit_code
    finally:
        session.tidy()
        workspace.close()


def _call(tool: Tool, session: Session, options: Options, given: dict[str, Any]) -> Result | int:
    if tool.command:
        return tool.command(session, options, **tool.keywords(given))
    try:
        piped = tool.from_stdin(terminal.read_input()) if tool.from_stdin else {}
    except HashlineError as error:
        return tool.refuse(session, given, error)
    return tool.call(session, given | piped)
