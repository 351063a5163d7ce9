"""The files that a command says it writes, creates, moves or removes."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lsp_server.shell.options import SplitArguments, split_options
from lsp_server.shell.script import Invocation
from lsp_server.shell.targets import PathPattern, everything, pattern_of
from lsp_server.shell.words import UNKNOWN, Word, joined

# Programs that write each of their operands, and which of their options take a value.
_WRITE_OPERANDS = {"tee": "", "sponge": "", "touch": "-d -t -r --date", "truncate": "-s -r --size"}
# Programs that write the file which an option names: that option, and the others with a value.
_WRITE_OPTION = {
    "sort": ("-o --output", "-k -t -S -T"),
    "iconv": ("-o --output", "-f -t"),
    "curl": ("-o --output", "-H -X -d -u -A -F -w"),
    "wget": ("-O --output-document", "-o -a -U"),
}
_TRANSFER_VALUES = "-t --target-directory -S --suffix -m --mode -o --owner -g --group"
# PowerShell's commands, as the programs that do the same.
_CMDLETS = {
    **dict.fromkeys(("set-content", "add-content", "out-file", "new-item"), "tee"),
    "remove-item": "rm",
    "move-item": "mv",
    "copy-item": "cp",
}
_CMDLET_SWITCHES = ("-force", "-recurse", "-nonewline", "-append", "-passthru")


class CopyOrMove(NamedTuple):
    """A copy, move or link. Only the disk tells whether the destination is a folder."""

    source: Word
    destination: Word
    folder: str | None
    is_into: bool
    """Whether the words themselves say that it is one."""

    def targets(self) -> list[PathPattern]:
        """Where the source's files are, once the command has run."""
        source, destination = self.source, self.destination
        if destination != Word.plain(destination.text):
            return []
        itself = pattern_of(destination, self.folder, is_tree=True)
        if not (itself and (self.is_into or os.path.isdir(itself[0].base))):
            return itself
        if source.selects or not (origins := pattern_of(source, self.folder, is_tree=True)):
            return []
        into, targets = itself[0].base, []
        for path in origins[0].existing():
            name = "" if os.path.basename(source.text) == "." else os.path.basename(path)
            is_inside = self.is_into or os.path.lexists(os.path.join(into, name))
            base = os.path.join(os.path.realpath(into), name if is_inside else "")
            targets.append(PathPattern(base.rstrip(os.sep), (), partial(_exists_in, path)))
        if targets:
            return targets
        # The source is gone, so it was moved: into the folder, or to become that folder.
        parts = (source.text, source.pattern or "")
        name, pattern = (os.path.basename(each.rstrip("/")) for each in parts)
        inside = pattern_of(Word(name, pattern), into, is_tree=True)
        is_file = bool(os.path.splitext(name)[1] or origins[0].wildcards)
        return (
            inside
            if self.is_into or is_file or os.path.lexists(os.path.join(into, name))
            else itself
        )

    def bases(self) -> list[str]:
        return [each.base for each in pattern_of(self.destination, self.folder)]

    def existing(self) -> list[str]:
        """The source, and what it would overwrite."""
        sources = pattern_of(self.source, self.folder, is_tree=True)
        paths = [path for each in sources for path in each.existing()]
        for each in pattern_of(self.destination, self.folder):
            inside = [os.path.join(each.base, os.path.basename(path)) for path in paths]
            paths += [*each.existing(), *filter(os.path.lexists, inside)]
        return paths

    def covers(self, path: str) -> bool:
        return any(each.covers(path) for each in self.targets())


Written = PathPattern | CopyOrMove


def written_by(invocation: Invocation) -> Iterator[Written]:
    program, words, folder = invocation.program, invocation.arguments, invocation.folder
    for word in invocation.outputs:
        yield from pattern_of(word, folder, follows=True)
    if program.lower() in _CMDLETS:
        program = _CMDLETS[program.lower()]
        words = _cmdlet_arguments(program, words)
    if program == "git":
        yield from _written_by_git(words, folder)
    elif program in ("mv", "cp", "install", "ln"):
        yield from _transfers(program, split_options(words, _TRANSFER_VALUES), folder)
    else:
        operands, is_tree = _written_operands(program, words)
        follows = program in (*_WRITE_OPERANDS, *_WRITE_OPTION, "chmod")
        for word in operands:
            yield from pattern_of(word, folder, is_tree, follows)


def git_command(words: Sequence[Word], folder: str | None) -> tuple[str, list[Word], str | None]:
    """The subcommand, its arguments, and the folder that it runs in."""
    options = split_options(words, "-C -c --git-dir --work-tree", in_front=True)
    if entered := options.value("-C"):
        folder = next((each.base for each in pattern_of(entered, folder, follows=True)), None)
    verb, *arguments = options.operands or [UNKNOWN]
    return verb.text, arguments, None if options.has("--git-dir --work-tree") else folder


def _written_operands(program: str, words: Sequence[Word]) -> tuple[list[Word], bool]:
    """The operands that a program writes, and whether it goes into folders."""
    match program:
        case "rm" | "rmdir" | "unlink":
            options = split_options(words)
            return options.operands, options.has("-r -R --recursive")
        case "chmod":  # A mode such as `-x` looks like an option.
            options = split_options(words)
            mode = 0 if options.has("-r -w -x --reference") else 1
            return options.operands[mode:], options.has("-R --recursive")
        case "sed" | "gsed" | "perl":
            scripts = "-e -f --expression --file" if program != "perl" else "-e -E"
            options = split_options(words, scripts, "-i -M -m -I -F", in_front=program == "perl")
            # On macOS, `sed -i ''` takes the empty word for the backup's ending.
            operands = [word for word in options.operands if word != Word.plain("")]
            if not (backup := options.value("-i --in-place")):
                return [], False
            files = operands[not options.has(scripts) :]
            return files + [joined([each, backup]) for each in files if backup.text], False
        case "patch":
            options = split_options(words, "-p -i -o -d -r -z -B -F --input --output --directory")
            if options.has("--dry-run -d --directory"):
                return [], False
            output = options.value("-o --output")
            return [output] if output else options.operands[:1], False
        case _ if program in _WRITE_OPTION:
            option, others = _WRITE_OPTION[program]
            output = split_options(words, f"{option} {others}").value(option)
            return [output] if output else [], False
        case _ if program in _WRITE_OPERANDS:
            return split_options(words, _WRITE_OPERANDS[program]).operands, False
    return [], False


def _transfers(program: str, options: SplitArguments, folder: str | None) -> Iterator[Written]:
    sources, into = list(options.operands), options.value("-t --target-directory")
    if program == "ln" and len(sources) == 1:
        into = into or Word.plain(".")
    if not sources or (program == "install" and options.has("-d")):
        return
    destination = into or sources.pop()
    for source in sources:
        if program == "mv":
            yield from pattern_of(source, folder, is_tree=True)
        if program == "ln" and not into:  # Once a link to a folder is there, it looks like one.
            yield from pattern_of(destination, folder)
        yield CopyOrMove(source, destination, folder, bool(into) or len(sources) > 1)


def _written_by_git(words: Sequence[Word], folder: str | None) -> Iterator[Written]:
    verb, words, folder = git_command(words, folder)
    options = split_options(words, "-b -B -s --source -e --exclude --conflict")
    paths, is_forced = options.operands, options.has("-f --force --discard-changes")
    texts = [word.text for word in words]
    if not folder or options.has("-n --dry-run --cached --pathspec-from-file"):
        return
    if verb == "checkout" and "--" in texts:
        paths = words[texts.index("--") + 1 :]
    elif verb == "checkout" and paths:  # The first may be a branch.
        first = paths[0].text
        is_path = (
            first in (".", "..") or "*" in first or os.path.isfile(os.path.join(folder, first))
        )
        paths = [] if options.has("-b -B") else paths[not is_path :]
    match verb:
        case "mv":
            yield from _transfers(verb, options, folder)
        case "restore" if options.has("-S --staged") and not options.has("-W --worktree"):
            pass
        case "checkout" | "restore" | "rm" | "clean" if paths or verb == "clean":
            # One that excludes, as `:!docs` does, makes the others say too much.
            if not any(word.text.startswith(":") for word in paths):
                for word in paths or [Word.plain(".")]:
                    yield from _pathspec(word, folder)
        case "checkout" | "switch" | "reset" if is_forced or options.has("--hard"):
            above = [Path(folder), *Path(folder).parents]
            for top in [each for each in above if (each / ".git").exists()][:1]:
                yield PathPattern(os.path.realpath(top), (), everything)


def _pathspec(word: Word, folder: str) -> list[PathPattern]:
    """What git takes a word for. In a glob that reaches it unexpanded, `*` also matches `/`."""
    if "*" in word.text and word == Word.plain(word.text):
        selects = partial(fnmatch, pat=word.text.removeprefix("./"))
        return [PathPattern(os.path.realpath(folder), (), selects)]
    return pattern_of(word, folder, is_tree=True)


def _cmdlet_arguments(program: str, words: Sequence[Word]) -> list[Word]:
    """The arguments of one of PowerShell's commands, as `program` would take them."""
    named: dict[str, Word] = {}
    operands: list[Word] = []
    rest = iter(words)
    for word in rest:
        if (name := word.text.lower()).startswith("-"):
            named[name] = UNKNOWN if name in (*_CMDLET_SWITCHES, "-whatif") else next(rest, UNKNOWN)
        else:
            operands.append(word)
    given = (named[name] for name in ("-path", "-literalpath", "-filepath") if name in named)
    paths, *others = [*given, *operands] or [UNKNOWN]
    if paths.pattern is None or named.keys() & {"-whatif", "-include", "-exclude", "-filter"}:
        return []
    listed = [Word(each, each) for each in paths.text.split(",")]
    if program in ("mv", "cp"):
        listed.append(named.get("-destination") or next(iter(others), UNKNOWN))
    return [Word.plain("-r")] * ("-recurse" in named) + listed


def _exists_in(folder: str, name: str) -> bool:
    return not name or os.path.lexists(os.path.join(folder, name))
