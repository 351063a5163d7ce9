"""One call of a tool, and the `meta` object that describes it to programs."""

import json
from typing import Any, Literal, NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session, View

META_SCHEMA = 1
Classification = Literal["read", "search", "mutation", "command"]
_NOT_IN_A_REFRESH = ("path", "paths", "since", "fix", "accept", "strict", "format")


class ToolCall(NamedTuple):
    tool: str
    classification: Classification
    arguments: dict[str, Any]
    """Those that were given, under their MCP names."""

    @property
    def edit_count(self) -> int:
        """How many edits it asks for. A write is one, and so is a plan until it has been read."""
        if self.classification != "mutation" or self.tool == "undo" or "dry_run" in self.arguments:
            return 0
        files = self.arguments.get("files")
        requests = files if isinstance(files, list) else [self.arguments]
        batches = (each.get("edits") for each in requests if isinstance(each, dict))
        return sum(len(edits) for edits in batches if isinstance(edits, list)) or 1


def fingerprint(*values: object) -> str:
    try:
        return digest_of(json.dumps(values, sort_keys=True).encode())[:16]
    except RecursionError:  # Nested so deeply that they could be parsed but not printed.
        return "nested"


def bookkeeping(session: Session, call: ToolCall, views: list[View]) -> dict[str, Any]:
    shown: dict[tuple[str, str], list[Span]] = {}
    for file, spans, *_ in views:
        shown.setdefault((file.name, file.text.version), []).extend(spans)
    resources: list[dict[str, object]] = [
        {"path": name, "version": version, "lines": [[s.start + 1, s.stop] for s in merged(spans)]}
        for (name, version), spans in shown.items()
    ]
    paths = _paths_of(session, call)
    return {
        "schema": META_SCHEMA,
        "tool": call.tool,
        "classification": call.classification,
        "resources": resources or [{"path": path} for path in paths or ()],
        "refresh": _refresh(call, paths, [name for name, _ in shown]),
    }


def _paths_of(session: Session, call: ToolCall) -> list[str] | None:
    """The call's paths, relative to the workspace. None if one of them is invalid."""
    given = [call.arguments[key] for key in ("path", "paths") if key in call.arguments]
    paths = [path for each in given for path in (each if isinstance(each, list) else [each])]
    if not paths and (call.classification == "search" or call.tool in ("map", "check")):
        paths = ["."]
    if not all(isinstance(path, str) for path in paths):
        return None
    try:
        return [session.workspace.name_of(session.locate(path)) for path in paths if path != "-"]
    except HashlineError:
        return None


def _refresh(call: ToolCall, paths: list[str] | None, shown: list[str]) -> dict[str, object] | None:
    """A read-only call that gives the current form of this result, whole."""
    tool, arguments = call.tool, call.arguments
    if call.classification == "mutation":
        tool, arguments, paths = "read", {}, shown or (paths if tool in ("edit", "write") else [])
    if call.classification == "command" or not paths:
        return None
    rest = {key: value for key, value in arguments.items() if key not in _NOT_IN_A_REFRESH}
    list_name = "path" if tool == "check" else "paths"
    where = {"path": paths[0]} if len(paths) == 1 else {list_name: paths}
    return {"tool": tool, "arguments": rest | where}
