"""How a tool is declared. The command line and the MCP server both read these declarations."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any, Literal, NamedTuple

from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.review.notices import comments_for, take_notices
from lsp_server.session.calls import Classification, ToolCall
from lsp_server.session.session import Result, Session
from lsp_server.session.transcript import transcribe
from lsp_server.tools.arguments import Argument
from lsp_server.tools.never import never_test


class Tool(NamedTuple):
    name: str
    summary: str
    """One line for `hashline --help`."""
    arguments: Sequence[Argument] = ()
    run: Callable[..., Result] | None = None
    """Takes the session, then by keyword each argument that was given."""
    details: str = ""
    """The end of the command's `--help`."""
    description: str = ""
    """For a model. Keep it short: it is paid for in every request."""
    classification: Classification | None = None
    """With one, a call gets notices and bookkeeping, and counts in `stats`."""
    changes: Literal["nothing", "state", "files"] = "nothing"
    from_stdin: Callable[[str], dict[str, Any]] | None = None
    """Turns the command's standard input into further arguments."""
    command: Callable[..., Result | int] | None = None
    """Replaces `run` on the command line, for a tool that handles the streams itself.

    Takes the session, the `terminal.Options` and the arguments. Returns a result to print, or
    an exit status.
    """
    actions: Sequence["Tool"] = ()
    """Subcommands, such as `cache run`."""
    needs_settings: bool = True
    """False for a command that must start even when hashline.toml is broken."""

    def keywords(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        renamed = {each.name: each.keyword for each in self.arguments if each.keyword}
        return {renamed.get(name, name): value for name, value in arguments.items()}

    def call(self, session: Session, arguments: dict[str, Any]) -> Result:
        assert self.run
        return self.tracked(session, arguments, partial(self.run, **self.keywords(arguments)))

    def tracked(
        self, session: Session, arguments: dict[str, Any], work: Callable[[Session], Result]
    ) -> Result:
        """Do `work` as one call of this tool."""
        if not self.classification:
            return work(session)
        session.is_never = never_test(session, force=False)
        call = ToolCall(self.name, self.classification, arguments)
        return transcribe(session, call, work, take_notices(session), comments_for(session))

    def refuse(self, session: Session, arguments: dict[str, Any], error: HashlineError) -> Result:
        """Raise `error` as the outcome of a call that could not start."""

        def fail(session: Session) -> Result:
            raise error.prefixed(NOTHING_WRITTEN if self.changes == "files" else "")

        return self.tracked(session, arguments, fail)


def lazy(handler: str) -> Callable[..., Result]:
    """A handler, given as `module:function`, that is imported when it first runs.

    The MCP server loads every declaration before it can list its tools, and some clients do not
    wait long for that list.
    """
    module, _, function = handler.partition(":")
    return lambda session, **given: getattr(import_module(module), function)(session, **given)
