"""The `hashline` command: parse the arguments, run one command, report how it went."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from lsp_server import __version__
from lsp_server.cli import agent_tools, output
from lsp_server.cli.commands import COMMANDS
from lsp_server.errors import HashlineError
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.workspace.files import os_error
from lsp_server.workspace.settings import check_codec
from lsp_server.workspace.workspace import Workspace, find_root
from lsp_server.write.recovery import recover_interrupted_writes

USAGE_ERROR = "invalid-usage"
# These answer for faulty settings themselves, and go on.
_TOLERANT_COMMANDS = ("serve", "mcp", "doctor")
_DESCRIPTION = """\
Line anchors for people and coding agents. An anchor such as 12:3c8 names a line as you saw it:
an edit lands on that line, wherever it is now, or nothing is written."""
_EPILOG = """\
Run `hashline COMMAND --help` for a command's options.
Exit status: 0 for success, 1 for a refusal or a finding, 2 for wrong usage."""


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """A fixed width, because asking the terminal for it imports shutil on every run."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=100)

    if sys.version_info >= (3, 14):
        # Loading a colour theme would add a quarter to a read, so it waits until help is printed.

        def _set_color(self, *_: object, **__: object) -> None:
            pass

        def __getattr__(self, name: str) -> Any:
            super()._set_color(False)
            return object.__getattribute__(self, name)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"formatter_class": _Formatter, "allow_abbrev": False, **options})

    def error(self, message: str) -> NoReturn:
        raise HashlineError(USAGE_ERROR, f"{message}. See `{self.prog} --help`.")


def add_common_options(parser: argparse.ArgumentParser) -> None:
    """Accepted before and after a command's name, so none may overwrite with a default."""
    group = parser.add_argument_group("common options", argument_default=argparse.SUPPRESS)
    group.add_argument("--json", action="store_true", help="print one JSON object")
    group.add_argument(
        "--session", metavar="NAME", help="whose views count (default: $HASHLINE_SESSION)"
    )
    group.add_argument("--encoding", metavar="CODEC", help="the files' codec, if not UTF-8")
    group.add_argument(
        "--allow-outside", action="store_true", help="permit paths outside the workspace or in .git"
    )


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="hashline", description=_DESCRIPTION, epilog=_EPILOG)
    parser.add_argument("--version", action="version", version=f"hashline {__version__}")
    add_common_options(parser)
    parser.set_defaults(json=False, session=None, encoding=None, allow_outside=False)
    commands = parser.add_subparsers(
        prog="hashline", dest="command", metavar="COMMAND", title="commands", required=True
    )
    alone = bool(arguments) and arguments[0] in COMMANDS
    for name in arguments[:1] if alone else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=f"{COMMANDS[name]}.")
        if name in arguments:
            module = import_module(f"lsp_server.cli.commands.{name.replace('-', '_')}")
            module.configure(command)
            add_common_options(command)
            command.set_defaults(run_command=module.run)
    return parser


def _run(args: argparse.Namespace) -> int:
    if args.encoding:
        check_codec(args.encoding, "--encoding", USAGE_ERROR)
    cwd = os.getcwd()
    workspace = Workspace(
        find_root(cwd), output.warn, encoding=args.encoding, allow_outside=args.allow_outside
    )
    name = args.session or os.environ.get("HASHLINE_SESSION") or DEFAULT_SESSION
    session = Session(workspace, name, cwd)
    try:
        if args.command not in _TOLERANT_COMMANDS:
            workspace.refresh()
            recover_interrupted_writes(workspace)
        if args.command in agent_tools.COMMANDS:
            return agent_tools.run(args, session)
        result: Result | int = args.run_command(args, session)
        if isinstance(result, int):
            return result
        output.show(result, args.json)
        return result.exit_code
    finally:
        session.tidy()
        workspace.store.close()


def main() -> int:
    arguments = sys.argv[1:]
    own_arguments = arguments[: arguments.index("--")] if "--" in arguments else arguments
    try:
        parser = _parser(own_arguments)
        args, unknown = parser.parse_known_args(arguments)
        if unknown:
            parser.prog += f" {args.command}"
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        return _run(args)
    except HashlineError as error:
        failure = error
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        failure = os_error(error.filename or "hashline", error)
    output.fail(failure, "--json" in own_arguments)
    return 2 if failure.code == USAGE_ERROR else 1
