"""A hint, after `cat` or `grep`, that Hashline's own tool would have given anchors."""

import os
import shlex
from collections.abc import Sequence

from lsp_server.session.session import Session
from lsp_server.shell.options import split_options
from lsp_server.shell.reads import TEXT_SEARCHES, inputs_of
from lsp_server.shell.script import Script
from lsp_server.shell.targets import pattern_of

READ_POINTER = "[`hashline read FILE` shows these lines with anchors that can be edited.]"
GREP_POINTER = "[`hashline grep PATTERN` shows matches with anchors that can be edited.]"


def pointer_for(session: Session, command: Sequence[str]) -> str | None:
    """The hint for a command that starts by printing or searching the workspace's files."""
    for first in Script(shlex.join(command), session.cwd).invocations[:1]:
        options, is_search = split_options(first.arguments), first.program in TEXT_SEARCHES
        is_quiet_sed = (
            first.program == "sed" and options.has("-n --quiet") and not options.has("-i")
        )
        paths = [each.path for each in inputs_of(first) or ()] if is_search else []
        if first.program == "cat" or is_quiet_sed:
            patterns = (
                each for word in options.operands for each in pattern_of(word, first.folder)
            )
            paths = [path for each in patterns for path in each.existing()]
        if any(session.workspace.contains(os.path.realpath(path)) for path in paths):
            return GREP_POINTER if is_search else READ_POINTER
    return None
