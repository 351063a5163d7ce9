"""The `stage` command."""

from typing import Any

from lsp_server.review import index
from lsp_server.session.session import Result, Session
from lsp_server.tools.changes import CHOICE, chosen, decided
from lsp_server.tools.tool import Tool
from lsp_server.write.commit import refusals


def stage(session: Session, **choice: Any) -> Result:
    session, selection = chosen(session, **choice)
    with refusals():
        return decided("staged", index.stage(session.workspace, selection), session, selection)


TOOL = Tool(
    "stage",
    "Put listed changes into git's index",
    CHOICE,
    stage,
    details="`git commit` then commits one agent's or one turn's work. No file is written, and\n"
    "what was staged stays so. Changes that build on others' unstaged lines are refused.",
    changes="state",
)
