"""The `reject` command."""

from typing import Any

from lsp_server.review import decisions
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument
from lsp_server.tools.changes import CHOICE, chosen, decided
from lsp_server.tools.tool import Tool


def reject(session: Session, reason: str = "", force: bool = False, **choice: Any) -> Result:
    session, selection = chosen(session, **choice)
    outcome = decisions.reject(session, selection, reason, force=force)
    return decided("rejected", outcome, session, selection)


TOOL = Tool(
    "reject",
    "Take back listed changes, and tell their author",
    [
        *CHOICE,
        Argument("reason", STRING, "--reason TEXT", "what to tell the author"),
        Argument("force", BOOLEAN, "--force", "also take changes that are touched or not sure"),
    ],
    reject,
    details="Puts the old text back, all or nothing, and leaves everyone else's work alone.\n"
    "A touched change is refused, unless what touched it is rejected too, or with --force.\n"
    "`hashline undo` takes a rejection back.",
    changes="files",
)
