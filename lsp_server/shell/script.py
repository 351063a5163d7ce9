"""The commands of a script in order, each with its arguments, folder and redirections."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from tree_sitter import Node

from lsp_server.shell import find
from lsp_server.shell.folders import CHANGES_FOLDER, change_folder
from lsp_server.shell.options import SplitArguments, split_options
from lsp_server.shell.words import (
    MAX_VALUES,
    SHELLS,
    UNKNOWN,
    Word,
    here_text,
    parse,
    program_name,
    text_of,
    values_of,
)
from lsp_server.shell.wrappers import folder_of, wrapped_by

_SCRIPT_OPTION = re.compile(r"-[a-z]*c|-Command")
_SETS_VARIABLES = ("read", "eval", "source", "", "mapfile", "getopts")  # `.` has no name.
_MAY_SET = re.compile("|".join([*CHANGES_FOLDER, "="]))
_CONDITIONAL = ("if_statement", "elif_clause", "else_clause", "while_statement", "case_item")
_SEQUENCES = ("program", "compound_statement", "do_group", "negated_command")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_NO_FILE = ("/dev/null", "/dev/stderr", "/dev/stdout", "$null", "NUL")


class Invocation(NamedTuple):
    """One program being run. Wrappers such as `sudo` and `sh -c` are taken off."""

    program: str
    arguments: list[Word]
    folder: str | None
    """None after a `cd` that cannot be followed."""
    outputs: list[Word]
    """The files that its output is redirected to."""
    is_piped: bool
    """Whether it reads what the invocation before it prints."""
    stdout: Literal["shown", "piped", "hidden"]


class _Streams(NamedTuple):
    is_piped: bool = False
    stdout: Literal["shown", "piped", "hidden"] = "shown"
    redirects: Sequence[Node] = ()
    file: Word | None = None
    """The file that standard input comes from."""
    text: Word | None = None
    """The here-document or here-string that it comes from."""


class Script:
    """A script, followed as far as its text tells."""

    def __init__(self, text: str, folder: str) -> None:
        self.invocations: list[Invocation] = []
        self.is_understood = True
        """Whether the invocations are all that it does."""
        self._variables = {"PWD": Word.plain(folder), "HOME": Word.plain(os.path.expanduser("~"))}
        self._rounds_left = MAX_VALUES
        try:
            self._visit(parse(text), _Streams())
        except RecursionError:
            self.is_understood = False

    @property
    def _folder(self) -> str | None:
        return self._variables["PWD"].text if "PWD" in self._variables else None

    def _visit(self, node: Node, streams: _Streams) -> None:
        parts, before = node.named_children, dict(self._variables)
        match node.type:
            case "command":
                self._command(node, streams)
            case "redirected_statement":
                # The grammar gives `a && b > file` to the whole list, where the shell means `b`.
                body = node.child_by_field_name("body")
                redirects = [*(each for each in parts if each != body), *streams.redirects]
                if body:
                    self._visit(body, streams._replace(redirects=redirects))
                else:
                    self._command(node, streams._replace(redirects=redirects))
            case "list":
                self._visit(parts[0], _Streams(streams.is_piped, self._inherited(streams)))
                before = dict(self._variables)
                self._visit(parts[-1], streams._replace(is_piped=False))
                if any(each.type == "||" for each in node.children):
                    self._forget_changes(before)
            case "pipeline":
                for index, part in enumerate(parts, node.children[0].type == "|"):
                    own = streams if part == parts[-1] else _Streams(stdout="piped")
                    self._visit(part, own._replace(is_piped=streams.is_piped or index > 0))
            case _ if streams.redirects:
                self._command(None, streams)
                self._visit(node, _Streams(streams.is_piped, "hidden"))
            case "variable_assignment":
                self._assign(node)
            case "for_statement":
                self._loop(node, streams)
            case _:
                self._visit_parts(node, streams)
                if node.type in ("subshell", "function_definition", *_SUBSTITUTIONS):
                    self._variables = before
                elif node.type in _CONDITIONAL:
                    self._forget_changes(before)

    @staticmethod
    def _inherited(streams: _Streams) -> Literal["shown", "hidden"]:
        return "hidden" if streams.stdout == "hidden" else "shown"

    def _visit_parts(self, node: Node, streams: _Streams) -> None:
        if node.type in _SUBSTITUTIONS:
            streams = _Streams(stdout="hidden")
        may_set = node.is_error and _MAY_SET.search(text_of(node))
        if may_set or node.type in ("function_definition", "unset_command"):
            self._variables.clear()
        if node.type not in (*_SEQUENCES, *_SUBSTITUTIONS, "subshell", "comment") or node.has_error:
            self.is_understood = False
        for part in node.named_children:
            self._visit(part, streams)

    def _forget_changes(self, before: dict[str, Word]) -> None:
        """Leave unknown whatever was set by commands that may not have run."""
        self._variables = dict(self._variables.items() & before.items())

    def _values(self, node: Node) -> list[Word]:
        self._run_substitutions(node)
        return values_of(node, self._variables)

    def _run_substitutions(self, node: Node) -> None:
        if node.type in _SUBSTITUTIONS:
            self._visit(node, _Streams())
        else:
            for part in node.named_children:
                self._run_substitutions(part)

    def _assign(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        values = self._values(value) if value else [Word.plain("")]
        is_plain = (
            len(values) == 1 and values[0].pattern is not None and node.children[1].type == "="
        )
        self._variables[text_of(node.children[0])] = values[0] if is_plain else UNKNOWN
        self.is_understood = False  # It may be PATH, or an option of a program.

    def _loop(self, node: Node, streams: _Streams) -> None:
        name, *listed, body = node.named_children
        values = [value for each in listed for value in self._values(each)]
        self._rounds_left -= len(values)
        before = dict(self._variables)
        for value in values if values and self._rounds_left > 0 else [UNKNOWN]:
            self._variables[text_of(name)] = value
            self._visit(body, streams)
        self._forget_changes(before)

    def _command(self, node: Node | None, streams: _Streams) -> None:
        words: list[Word] = []
        redirects = list(streams.redirects)
        for part in node.named_children if node and node.type == "command" else ():
            if part.type.endswith("_redirect"):
                redirects.append(part)
            elif part.type == "variable_assignment" or text_of(part).startswith("\n"):
                # The grammar takes a line that starts with a backslash for more arguments.
                self.is_understood = False
                self._run_substitutions(part)
                if words:
                    break
            else:
                words += self._values(part.children[0] if part.type == "command_name" else part)
        outputs: list[Word] = []
        following: list[Node] = []
        for redirect in redirects:  # It grows: a here-document holds the rest of its line.
            if redirect.type == "file_redirect":
                streams = self._redirect(redirect, words, outputs, streams)
                continue
            streams = streams._replace(text=here_text(redirect, self._variables))
            for part in redirect.named_children:
                if part.type == "file_redirect":
                    redirects.append(part)
                elif part in redirect.children_by_field_name("argument"):
                    words += self._values(part)
                elif part.type == "pipeline" or part == redirect.child_by_field_name("right"):
                    following.append(part)
                else:
                    self._run_substitutions(part)
        if node and node.has_error:
            self.is_understood, words, outputs = False, [*words[:2], UNKNOWN], []
        if outputs:
            self.invocations.append(Invocation("true", [], self._folder, outputs, False, "hidden"))
        if streams.file:  # The same as `cat FILE |`.
            self._run([Word.plain("cat"), streams.file], _Streams(stdout="piped"))
            streams = streams._replace(is_piped=True)
        self._run(words, streams)
        for part in following:
            self._visit(part, _Streams())

    def _redirect(
        self, node: Node, words: list[Word], outputs: list[Word], streams: _Streams
    ) -> _Streams:
        """The streams after a redirection. Its file, and any arguments behind it, are added."""
        operator = next(each.type for each in node.children if not each.is_named)
        named = [self._values(each) for each in node.children_by_field_name("destination")]
        words += [word for values in named[1:] for word in values]
        target = named[0][0] if named and len(named[0]) == 1 else UNKNOWN
        if operator == "<" and text_of(node).startswith("<") and not node.has_error:
            return streams._replace(file=target)
        if operator.startswith("<"):
            self.is_understood = False
        elif not (target.text in _NO_FILE or (operator == ">&" and target.text.isdigit())):
            outputs.append(target)
        is_stdout = operator[0] != "<" and not text_of(node).startswith("2")
        return streams._replace(stdout="hidden") if is_stdout else streams

    def _run(self, words: list[Word], streams: _Streams) -> None:
        if not words:
            return
        program = "" if words[0].pattern is None else program_name(words[0].text)
        arguments, before = words[1:], dict(self._variables)
        texts = [word.text for word in arguments]
        if program in CHANGES_FOLDER:
            self.is_understood &= change_folder(self._variables, program, arguments)
        elif wrapped := wrapped_by(program, arguments):
            self._run(self._unwrapped(program, wrapped, streams), streams)
            self._variables = before
        elif program in SHELLS and (script := _script_of(arguments, streams.text)):
            self._variables = {name: before[name] for name in ("PWD", "HOME") if name in before}
            self.is_understood &= script.pattern is not None
            self._visit(parse(script.text), _Streams(streams.is_piped, streams.stdout))
            self._variables = before
        else:
            self.invocations.append(
                Invocation(program, arguments, self._folder, [], streams.is_piped, streams.stdout)
            )
            inner = list(find.commands_of(arguments)) if program == "find" else []
            if program == "hashline" and "run" in texts[:2] and "--" in texts:
                inner = [arguments[texts.index("--") + 1 :]]
            for command in inner:
                self._run(command, _Streams(stdout="hidden"))
            if program in _SETS_VARIABLES:
                self._forget_changes({"PWD": before.get("PWD", UNKNOWN)})

    def _unwrapped(self, program: str, options: SplitArguments, streams: _Streams) -> list[Word]:
        words = options.operands
        self.is_understood &= program in ("timeout", "time", "nice")
        if folder := folder_of(program, options):
            change_folder(self._variables, "cd", [folder])
        while words and re.match(r"\w+=", words[0].text):
            words = words[1:]
        if program != "xargs":
            return words
        source = self.invocations[-1] if streams.is_piped and self.invocations else None
        is_find = source and source.program == "find"
        files = find.found_by(source.arguments) if source and is_find else [UNKNOWN]
        if not (mark := options.value("-I")):
            return [*words, *files]
        return [
            each
            for word in words
            for each in (
                files if word.text == mark.text else [UNKNOWN if mark.text in word.text else word]
            )
        ]


def _script_of(arguments: list[Word], given: Word | None) -> Word | None:
    """What a shell runs: the argument after `-c`, or else the text that it is `given` as input."""
    for option, value in pairwise(arguments):
        if _SCRIPT_OPTION.fullmatch(option.text):
            return value
    # A cluster such as `-euo pipefail` ends in the option that takes a value.
    options = split_options(arguments, "-o -O", in_front=True)
    return given if options.has("-s") or not options.operands else None
