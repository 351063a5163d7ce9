"""One client's session, and the answer to each of its calls."""

import logging
import os
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.session.notices import with_notices
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import input_schema, parse_arguments
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import os_error
from lsp_server.workspace.workspace import Workspace, find_root
from lsp_server.write.recovery import recover_interrupted_writes

_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    text: str
    meta: dict[str, Any]
    is_error: bool = False


class Connection:
    """Answers one call at a time."""

    def __init__(self, folder: str, options: Options) -> None:
        self._warnings: list[str] = []
        self._workspace = Workspace(
            find_root(folder),
            self._warnings.append,
            encoding=options.encoding,
            allow_outside=options.allow_outside,
        )
        name = options.session or os.environ.get("HASHLINE_SESSION")
        self._session = Session(self._workspace, name or f"mcp-{secrets.token_hex(6)}")

    def answer(self, tool: Tool, given: Mapping[str, Any]) -> Answer:
        try:
            result = self._call(tool, given)
        except HashlineError as error:
            details = dict(error.details)
            meta: Any = details.pop("meta")
            meta["error"] = {"code": error.code, **details}
            text = with_notices(error.describe(), self._take_warnings(), has_footer=False)
            answer = Answer(text, meta, is_error=True)
        else:
            meta = result.data["meta"]
            notices = [*self._take_warnings(), *meta["notices"]]
            has_footer = tool.classification != "command"
            answer = Answer(with_notices(result.text, notices, has_footer=has_footer), meta)
        self._session.tidy()
        return answer

    def close(self) -> None:
        self._workspace.store.close()

    def _call(self, tool: Tool, given: Mapping[str, Any]) -> Result:
        def run(session: Session) -> Result:
            assert tool.run
            try:
                return tool.run(session, **tool.keywords(arguments))
            except BaseException as error:  # A panic in a Rust extension is not an Exception.
                raise _explained(error) from None

        try:
            self._workspace.refresh()
            recover_interrupted_writes(self._workspace)
            arguments = parse_arguments(input_schema(tool.arguments), given)
        except (HashlineError, OSError) as error:
            return tool.refuse(self._session, dict(given), _explained(error))
        return tool.tracked(self._session, arguments, run)

    def _take_warnings(self) -> list[str]:
        """They go into the result, because a model never sees standard error."""
        warnings = [f"[{message}]" for message in dict.fromkeys(self._warnings)]
        self._warnings.clear()
        return warnings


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
