"""One client's session, and the answer to each of its calls."""

import logging
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from lsp_server.anchors.rows import RowStyle, shown_name
from lsp_server.errors import HashlineError
from lsp_server.session import callers
from lsp_server.session.budget import Budget
from lsp_server.session.callers import Caller
from lsp_server.session.notices import with_notices
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import input_schema, parse_arguments
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import os_error
from lsp_server.workspace.git import top_of
from lsp_server.workspace.git_folders import is_other_worktree
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import Workspace, find_root
from lsp_server.write.recovery import recover_interrupted_writes

_log = logging.getLogger(__name__)

MAX_RESULT = Budget(38_000, 1_900)
"""The most that Claude Code, Codex, Gemini CLI and opencode all pass on without a cut."""
_WARNINGS = Budget(800, 5)
_LIMIT = Budget(MAX_RESULT.bytes - _WARNINGS.bytes, MAX_RESULT.lines - _WARNINGS.lines)
# Gemini CLI adds this to every tool's schema for its own scheduling, and then forwards it.
_CLIENT_ARGUMENTS = ("wait_for_previous",)


class ToolRequest(NamedTuple):
    arguments: Mapping[str, Any]
    client: str = ""
    """The name that the client gave for itself."""
    meta: Mapping[str, Any] = {}


class Answer(NamedTuple):
    text: str
    meta: dict[str, Any]
    is_error: bool = False


class Connection:
    """Answers one call at a time."""

    def __init__(self, folder: str, options: Options) -> None:
        self._warnings: list[str] = []
        self._options = options
        self._caller: Caller | None = None
        self._id = secrets.token_hex(4)
        self._workspace = self._open(find_root(folder))
        # A client that was started in a subfolder lets its model believe that paths start there.
        start = self._workspace.name_of(real_path(folder))
        self.path_advice = ""
        if start != ".":
            self.path_advice = f"Paths start at the workspace's root, not at {shown_name(start)}/."

    def row_style(self) -> RowStyle:
        with suppress(HashlineError):  # The first call reports broken settings.
            self._workspace.refresh()
        return self._options.rows or self._workspace.settings.agent.rows

    def answer(self, tool: Tool, request: ToolRequest) -> Answer:
        # A call that no hook announced is most likely from whoever made the last one.
        root = self._workspace.root
        found = callers.announced(root, tool.name, request.arguments, request.meta)
        self._caller = found or self._caller
        if (own := self._callers_root()) == root:
            return self._answer(self._workspace, tool, request)
        workspace = self._open(own)
        with closing(workspace):
            return self._answer(workspace, tool, request)

    def close(self) -> None:
        self._workspace.close()

    def _open(self, root: str) -> Workspace:
        options, notify = self._options, self._warnings.append
        return Workspace(
            root, notify, encoding=options.encoding, allow_outside=options.allow_outside
        )

    def _callers_root(self) -> str:
        """The server's workspace, as the caller's worktree has it."""
        root = self._workspace.root
        if not self._caller or not is_other_worktree(
            folder := real_path(self._caller.folder), root
        ):
            return root
        below = os.path.relpath(root, top_of(root))
        return os.path.normpath(os.path.join(top_of(folder) or folder, below))

    def _answer(self, workspace: Workspace, tool: Tool, request: ToolRequest) -> Answer:
        name = self._session_name(request)
        session = Session(workspace, name, row_style=self._options.rows, limit=_LIMIT)
        given = {key: v for key, v in request.arguments.items() if key not in _CLIENT_ARGUMENTS}
        try:
            result = self._call(session, tool, given)
        except HashlineError as error:
            details = dict(error.details)
            meta: Any = details.pop("meta")
            meta["error"] = {"code": error.code, **details}
            warnings = self._take_warnings(advise=error.code == "file-not-found")
            answer = Answer(with_notices(error.describe(), warnings, has_footer=False), meta, True)
        else:
            meta, files = result.data["meta"], result.data.get("files", ())
            created = any(each.get("created") for each in (result.data, *files))
            notices = [*self._take_warnings(advise=created), *meta["notices"]]
            text = "\n".join(filter(None, [result.text, result.message]))
            has_footer = tool.classification != "command"
            answer = Answer(with_notices(text, notices, has_footer=has_footer), meta)
        session.tidy()
        return answer

    def _session_name(self, request: ToolRequest) -> str:
        if chosen := self._options.session or os.environ.get("HASHLINE_SESSION"):
            return chosen
        if self._caller:
            return self._caller.session
        if known := callers.stated(request.client, request.meta):
            return known
        words = re.findall(r"[a-z0-9]+", request.client.lower())
        client = "-".join(word for word in words if word not in ("mcp", "client"))[:30]
        return f"{client or 'mcp'}-{self._id}"

    def _call(self, session: Session, tool: Tool, given: dict[str, Any]) -> Result:
        def run(session: Session) -> Result:
            assert tool.run
            try:
                return tool.run(session, **tool.keywords(arguments))
            except BaseException as error:  # A panic in a Rust extension is not an Exception.
                raise _explained(error) from None

        try:
            session.workspace.refresh()
            recover_interrupted_writes(session.workspace)
            arguments = parse_arguments(input_schema(tool.arguments), given)
        except (HashlineError, OSError) as error:
            return tool.refuse(session, given, _explained(error))
        return tool.tracked(session, arguments, run)

    def _take_warnings(self, advise: bool) -> list[str]:
        """They go into the result, because a model never sees standard error."""
        advice = [self.path_advice] if advise and self.path_advice else []
        warnings = [f"[{message}]" for message in dict.fromkeys([*self._warnings, *advice])]
        self._warnings.clear()
        return [_WARNINGS.cut("\n".join(warnings))] if warnings else []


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
