"""What a shell command reads and writes, as far as its text tells."""

import os
import re
from typing import NamedTuple

from lsp_server.shell.inputs import Read, Search
from lsp_server.shell.options import split_options
from lsp_server.shell.reads import inputs_of, printed_by
from lsp_server.shell.script import Invocation, Script
from lsp_server.shell.writes import Written, git_command, written_by

_READ_ONLY_GIT = re.compile(
    r"(status|diff|log|show|blame|grep|shortlog|describe|merge-base|cat-file|check-ignore|ls-files"
    r"|ls-tree|rev-parse|rev-list|show-ref|for-each-ref|stash (list|show))( |$)"
)
# Options through which a program that reads also writes, or runs another.
_WRITING_OPTIONS = re.compile(r"--output|--pre\b|-exec|-ok|-delete|-fprint|-fls")


class Effects(NamedTuple):
    reads: list[Read]
    """Files whose lines are printed as they are, or with numbers."""
    searches: list[Search]
    """All else that the output depends on."""
    has_other_inputs: bool
    git_verbs: list[str]
    """Git's subcommands that do more than read, in order."""
    runs_others: bool
    """Whether something besides git may change files."""
    written: list[Written]
    tracks: list[str]
    """The tracks that it loads documents into with `hashline context`."""
    folders: list[str]
    """Those in which it runs its programs, as far as they are known."""

    @property
    def may_write(self) -> bool:
        return self.runs_others or bool(self.git_verbs)

    @property
    def named(self) -> list[str]:
        """The files and folders that exist now, of those that it says it writes or copies."""
        return list(dict.fromkeys(path for each in self.written for path in each.existing()))

    @property
    def places(self) -> set[str]:
        """The folders that it runs in or says it writes to, whether or not they exist."""
        paths = [*self.named, *(path for each in self.written for path in each.bases())]
        return {*self.folders, *(p if os.path.isdir(p) else os.path.dirname(p) for p in paths)}

    def writes(self, path: str) -> bool:
        """Whether it says that it writes, creates, moves or removes the file at an absolute path.

        Ask once the command has run, since the disk shows where `mv a b` has put `a`.
        """
        return any(each.covers(path) for each in self.written)


def effects_of(text: str, folder: str) -> Effects:
    """The effects of a command that starts in `folder`."""
    script = Script(text, folder)
    found = Effects([], [], False, [], False, [], [], [])
    has_other_inputs = runs_others = not script.is_understood
    printed: list[Read] = []
    for each in script.invocations:
        found.written.extend(written_by(each))
        found.tracks.extend(_tracks(each))
        found.folders.extend(filter(None, [each.folder]))
        texts = [word.text for word in each.arguments]
        may_write = bool(each.outputs) or any(map(_WRITING_OPTIONS.match, texts))
        searches = None if may_write else inputs_of(each)
        if each.program == "git":
            verb, words, _ = git_command(each.arguments, None)
            if not _READ_ONLY_GIT.match(" ".join([verb, *(word.text for word in words[:1])])):
                found.git_verbs.append(verb)
        elif each.program != "hashline" or texts[:1] in (["run"], ["cache"]):
            may_write |= searches is None  # Hashline records its own writes.
        runs_others |= may_write
        has_other_inputs |= searches is None
        found.searches.extend(searches or ())
        printed = [] if searches is None else printed_by(each, printed if each.is_piped else [])
        if each.stdout == "shown":
            found.reads.extend(printed)
    return found._replace(has_other_inputs=has_other_inputs, runs_others=runs_others)


def _tracks(invocation: Invocation) -> list[str]:
    if "context" not in (word.text for word in invocation.arguments):
        return []
    options = split_options(invocation.arguments, "--track")
    loads = any(word.text in ("enter", "get") for word in options.operands)
    return [track.text] if loads and (track := options.value("--track")) else []
