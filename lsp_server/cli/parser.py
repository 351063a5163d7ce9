"""Builds argparse parsers from the tools' declarations."""

import argparse
import json
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from lsp_server import __version__
from lsp_server.cli import servers
from lsp_server.tools import registry
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument, choice, usage_error
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool

_DESCRIPTION = """\
Line anchors for people and coding agents. An anchor such as 12:3c8 names a line as you saw it:
an edit lands on that line, wherever it is now, or nothing is written."""
_EPILOG = """\
Run `hashline COMMAND --help` for a command's options.
Exit status: 0 for success, 1 for a refusal or a finding, 2 for wrong usage."""
_COMMON_OPTIONS = [
    Argument("json", BOOLEAN, "--json", "print one JSON object"),
    Argument("session", STRING, "--session NAME", "whose views count (default: $HASHLINE_SESSION)"),
    Argument("encoding", STRING, "--encoding CODEC", "the files' codec, if not UTF-8"),
    Argument("allow_outside", BOOLEAN, "--allow-outside", "permit paths outside the workspace"),
    Argument("rows", choice(["hashed", "numbered"]), "--rows", "default: agent.rows, or hashed"),
]
_FRONTEND_COMMANDS = {tool.name: tool for tool in (servers.SERVE, servers.MCP, servers.HOOK)}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # With no defaults, an option given before the command's name is not reset after it.
        super().__init__(
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            **options,
        )

    def error(self, message: str) -> NoReturn:
        raise usage_error(f"{message}. See `{self.prog} --help`.")


def parse(words: Sequence[str], as_json: bool) -> tuple[Tool, Options, dict[str, Any]]:
    """The command that `words` name, the common options, and the command's own arguments."""
    parser = _Parser(prog="hashline", description=_DESCRIPTION, epilog=_EPILOG)
    version = json.dumps({"version": __version__}) if as_json else f"hashline {__version__}"
    parser.add_argument("--version", action="version", version=version)
    _add_common_options(parser)
    _add_commands(parser, _commands_needed(words), "command")
    namespace, unknown = parser.parse_known_args(words)
    given = {name: value for name, value in vars(namespace).items() if value != []}
    tool, command_parser = given.pop("selected")
    # argparse fills a list from one run of words only, as in `read a.py --plain b.py`.
    lists = [
        each.name
        for each in tool.arguments
        if each.usage.endswith(("...", "...]")) and each.usage[0] != "-"
    ]
    if lists and unknown and not any(word.startswith("-") for word in unknown):
        given[lists[0]] = [*given.get(lists[0], ()), *unknown]
    elif unknown:
        command_parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if given.get("command", [""])[0] == "--":
        given["command"] = given["command"][1:]
    options = Options(**{name: given.pop(name) for name in Options._fields if name in given})
    return tool, options, {name: value for name, value in given.items() if value != []}


def _commands_needed(words: Sequence[str]) -> list[Tool]:
    """Only the command and the action that will run. Help and usage errors list them all."""
    names = {name.replace("_", "-"): name for name in registry.names(registry.CLI)}
    remaining = iter(words)
    if (word := _next_name(remaining)) in names:
        tool, action = registry.load(names[word]), _next_name(remaining)
        named = [each for each in tool.actions if each.name == action]
        return [tool._replace(actions=named or tool.actions)]
    if word in _FRONTEND_COMMANDS or word == "--version":
        return [*_FRONTEND_COMMANDS.values()]
    return [*map(registry.load, names.values()), *_FRONTEND_COMMANDS.values()]


def _next_name(words: Iterator[str]) -> str:
    """The next word that is no option, or that takes the place of a command."""
    with_value = {each.usage.split()[0] for each in _COMMON_OPTIONS if each.schema != BOOLEAN}
    for word in words:
        if word in with_value:
            next(words, None)
        elif word in ("--help", "--version") or not word.startswith("--"):
            return word
    return ""


def _add_commands(parser: argparse.ArgumentParser, tools: Sequence[Tool], noun: str) -> None:
    commands = parser.add_subparsers(metavar=noun.upper(), title=f"{noun}s", required=True)
    for tool in tools:
        name, summary = tool.name.replace("_", "-"), tool.summary
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        command.epilog = tool.details
        command.set_defaults(selected=(tool, command))
        _add_common_options(command)
        if tool.actions:
            _add_commands(command, tool.actions, "action")
            continue
        for argument in tool.arguments:
            if argument.usage:
                _add_argument(command.add_argument, argument)


def _add_common_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("common options")
    for argument in _COMMON_OPTIONS:
        _add_argument(group.add_argument, argument)


def _add_argument(add: Any, argument: Argument) -> None:
    kind, usage = argument.schema["type"], argument.usage
    several, convert = "+" if "..." in usage else None, int if kind == "integer" else str
    if usage.startswith("-- "):
        add(argument.name, metavar=usage, help=argument.help, nargs=argparse.REMAINDER, default=[])
        return
    if not usage.startswith("-"):
        # Not nargs="?" or "*": before Python 3.12, those reject a path that follows an option.
        action = add(argument.name, metavar=usage, help=argument.help, nargs=several, type=convert)
        action.required = not usage.startswith("[")
        return
    flags = [word for word in usage.split() if word.startswith("-")]
    options: dict[str, Any] = {"action": "store_true"}
    if kind != "boolean":
        options = {
            "action": "extend" if several else "append" if kind == "array" else "store",
            "nargs": several,
            "type": convert,
            "choices": argument.schema.get("enum"),
            "metavar": usage.split()[-1].rstrip(".") if usage.split() != flags else None,
        }
    add(*flags, dest=argument.name, help=argument.help, required=argument.required, **options)
