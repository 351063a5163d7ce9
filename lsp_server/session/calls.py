"""One call of a tool, and the `meta` object that describes it to programs."""

import json
from typing import Any, Literal, NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.files import File

META_SCHEMA = 1
Classification = Literal["read", "search", "mutation", "command"]


class Call(NamedTuple):
    tool: str
    classification: Classification
    arguments: dict[str, Any]
    """Those that were given, under their MCP names."""

    @property
    def edit_count(self) -> int:
        """How many edits it asks for. A write is one."""
        if self.classification != "mutation":
            return 0
        edits = self.arguments.get("edits")
        return len(edits) if isinstance(edits, list) and edits else 1


class Shown(NamedTuple):
    """The rows of one file that a result holds."""

    file: File
    spans: list[Span]


def fingerprint(*values: object) -> str:
    try:
        return digest_of(json.dumps(values, sort_keys=True).encode())[:16]
    except RecursionError:  # Nested so deeply that they could be parsed but not printed.
        return "nested"


def bookkeeping(session: Session, call: Call, shown: list[Shown]) -> dict[str, Any]:
    path = _path_of(session, call)
    resources: list[dict[str, object]] = [
        {
            "path": file.name,
            "version": file.text.version,
            "lines": [[span.start + 1, span.stop] for span in merged(spans)],
        }
        for file, spans in shown
    ]
    return {
        "schema": META_SCHEMA,
        "tool": call.tool,
        "classification": call.classification,
        "resources": resources or ([{"path": path}] if path else []),
        "refresh": _refresh(call, path),
    }


def _path_of(session: Session, call: Call) -> str | None:
    """The call's path, relative to the workspace whichever folder it was made from."""
    searches_a_folder = call.classification == "search" or call.tool == "map"
    path = call.arguments.get("path", "." if searches_a_folder else None)
    try:
        return session.workspace.name_of(session.locate(path)) if isinstance(path, str) else None
    except HashlineError:
        return None


def _refresh(call: Call, path: str | None) -> dict[str, object] | None:
    """A read-only call that gives the current form of this result, whole."""
    if call.classification == "command" or (path is None and "path" in call.arguments):
        return None
    if call.classification == "mutation":
        return {"tool": "read", "arguments": {"path": path}} if path else None
    arguments = {name: value for name, value in call.arguments.items() if name != "since"}
    return {"tool": call.tool, "arguments": {**arguments, "path": path} if path else arguments}
