"""The `keep` command."""

from typing import Any

from lsp_server.review import decisions
from lsp_server.session.session import Result, Session
from lsp_server.tools.changes import CHOICE, chosen, decided
from lsp_server.tools.tool import Tool


def keep(session: Session, **choice: Any) -> Result:
    session, selection = chosen(session, **choice)
    return decided("kept", decisions.keep(session, selection), session, selection)


TOOL = Tool(
    "keep",
    "Accept listed changes",
    CHOICE,
    keep,
    details="Takes them off the list that `changes` prints. No file is written.\n"
    "`hashline undo` lists them again.",
    changes="state",
)
