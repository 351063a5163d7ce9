"""One client's session, and the answer to each of its calls."""

import logging
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, NoReturn

from lsp_server.errors import HashlineError
from lsp_server.mcp.arguments import parse_arguments
from lsp_server.mcp.tool import Tool
from lsp_server.session.calls import Call
from lsp_server.session.notices import with_notices
from lsp_server.session.session import Result, Session
from lsp_server.session.transcript import transcribe
from lsp_server.workspace.files import os_error
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.commit import NOTHING_WRITTEN
from lsp_server.write.recovery import recover_interrupted_writes

_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    text: str
    meta: dict[str, Any]
    is_error: bool = False


class Connection:
    """Answers one call at a time. Without a `name`, its session is its own."""

    def __init__(
        self, root: str, name: str | None, *, encoding: str | None, allow_outside: bool
    ) -> None:
        self._messages: list[str] = []
        self._workspace = Workspace(
            root, self._messages.append, encoding=encoding, allow_outside=allow_outside
        )
        self._session = Session(self._workspace, name or f"mcp-{secrets.token_hex(6)}")

    def answer(self, tool: Tool, given: Mapping[str, Any]) -> Answer:
        try:
            result = self._transcribed(tool, given)
        except HashlineError as error:
            details = dict(error.details)
            meta: Any = details.pop("meta")
            meta["error"] = {"code": error.code, **details}
            text = with_notices(error.describe(), self._news(), has_footer=False)
            answer = Answer(text, meta, is_error=True)
        else:
            meta = result.data["meta"]
            notices = [*self._news(), *meta["notices"]]
            has_footer = meta["classification"] != "command"
            answer = Answer(with_notices(result.text, notices, has_footer=has_footer), meta)
        self._session.tidy()
        return answer

    def close(self) -> None:
        self._workspace.store.close()

    def _transcribed(self, tool: Tool, given: Mapping[str, Any]) -> Result:
        try:
            self._workspace.refresh()
            recover_interrupted_writes(self._workspace)
            arguments = parse_arguments(tool.schema, given)
        except (HashlineError, OSError) as error:
            refusal = _explained(error).prefixed(NOTHING_WRITTEN if tool.changes == "files" else "")
            return transcribe(self._session, Call(tool.name, dict(given)), partial(_raise, refusal))
        return transcribe(self._session, Call(tool.name, arguments), partial(_run, tool, arguments))

    def _news(self) -> list[str]:
        """What the command line would say on standard error, which no model would see here."""
        news = [f"[{message}]" for message in dict.fromkeys(self._messages)]
        self._messages.clear()
        return news


def _run(tool: Tool, arguments: Mapping[str, Any], session: Session) -> Result:
    keywords = {tool.keywords.get(name, name): value for name, value in arguments.items()}
    try:
        return tool.run(session, **keywords)
    except BaseException as error:  # A panic in a Rust extension is no Exception.
        raise _explained(error) from None


def _raise(error: HashlineError, session: Session) -> NoReturn:
    raise error


def _explained(error: BaseException) -> HashlineError:
    if isinstance(error, HashlineError):
        return error
    if isinstance(error, OSError):
        return os_error(error.filename or "hashline", error)
    _log.error("A tool failed", exc_info=error)
    return HashlineError(
        "internal-error",
        f"Hashline failed with {type(error).__name__}; the server's log has the details. "
        "If this was an edit, read the file before you try again.",
    )
