"""An editor with no screen: it keeps buffers, and speaks LSP to a real server.

It shares no code with the server, so that an error in counting positions cannot cancel out.
"""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

from scripts.wire import Json, Wire

SERVER = [sys.executable, "-m", "lsp_server", "serve", "--stdio"]
Place = tuple[int, int]
"""A line and a column, both from 0. The column is in the negotiated units."""
CAPABILITIES = {
    "workspace": {
        "workspaceEdit": {
            "documentChanges": True,
            "failureHandling": "textOnlyTransactional",
            "resourceOperations": ["create", "rename", "delete"],
        },
        "fileOperations": {"willRename": True, "didRename": True},
        "inlayHint": {"refreshSupport": True},
        "codeLens": {"refreshSupport": True},
    },
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "publishDiagnostics": {"relatedInformation": True, "tagSupport": {"valueSet": [1]}},
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
    "window": {"showDocument": {"support": True}, "workDoneProgress": True},
}
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def position(place: Place) -> Json:
    return {"line": place[0], "character": place[1]}


def between(start: Place, end: Place | None = None) -> Json:
    return {"start": position(start), "end": position(end or start)}


class Editor:
    """Documents are named by a path from `root`, or by a URI. `hello` overrides `initialize`."""

    def __init__(
        self,
        root: Path,
        *,
        command: Sequence[str] = SERVER,
        encoding: str = "utf-16",
        hello: Json | None = None,
        **popen: Any,
    ) -> None:
        self.root = root
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.on_edit: Callable[[Json], Json] = self.apply_edit
        self.on_question: Callable[[Json], Json | None] = lambda _: None
        self.settings: Json = {}
        self._encoding = encoding
        self.wire = Wire(command, self._answer, **{"cwd": root, **popen})
        usual = {
            "processId": None,
            "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
            "capabilities": {**CAPABILITIES, "general": {"positionEncodings": [encoding]}},
        }
        self.server = self.wire.request("initialize", {**usual, **(hello or {})})
        self.wire.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wire.close()

    def uri(self, name: str) -> str:
        return name if name.startswith(("file:", "untitled:")) else (self.root / name).as_uri()

    def text(self, name: str) -> str:
        return self.texts[self.uri(name)]

    def open(self, name: str, text: str | None = None, language: str = "plaintext") -> None:
        uri = self.uri(name)
        if text is None:
            text = _path(uri).read_bytes().decode("utf-8-sig", "replace")
        self.texts[uri], self.versions[uri] = text, 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.wire.notify("textDocument/didOpen", {"textDocument": item})

    def type(self, name: str, text: str, start: Place, end: Place | None = None) -> None:
        self.change(name, [{"range": between(start, end), "text": text}])

    def change(self, name: str, changes: list[Json]) -> None:
        uri = self.uri(name)
        for change in changes:
            text = self.texts[uri]
            start, end = 0, len(text)
            if where := change.get("range"):
                start, end = self._offset(text, where["start"]), self._offset(text, where["end"])
            self.texts[uri] = text[:start] + change["text"] + text[end:]
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        params = {"textDocument": document, "contentChanges": changes}
        self.wire.notify("textDocument/didChange", params)

    def save(self, name: str) -> None:
        _path(self.uri(name)).write_bytes(self.text(name).encode())
        self.wire.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(name)}})

    def close(self, name: str) -> None:
        del self.texts[self.uri(name)]
        self.wire.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    def ask(self, method: str, name: str, **params: object) -> Any:
        method = method if "/" in method else f"textDocument/{method}"
        return self.wire.request(method, {"textDocument": {"uri": self.uri(name)}, **params})

    def hints(self, name: str, first: int = 0, last: int = 2**31 - 1) -> Any:
        return self.ask("inlayHint", name, range=between((first, 0), (last, 0)))

    def diagnostics(self, name: str, codes: list[str]) -> list[Json]:
        """Waits until the latest have just these codes."""

        def latest() -> Json | None:
            published = self.wire.params_of("textDocument/publishDiagnostics")
            mine = [each for each in published if each["uri"] == self.uri(name)]
            found = [each["code"] for each in mine[-1]["diagnostics"]] if mine else None
            return mine[-1] if found == codes else None

        return list(self.wire.wait_for(latest)["diagnostics"])

    def actions(self, name: str, start: Place, end: Place | None = None) -> dict[str, Json]:
        """The commands on offer, by title."""
        found = self.ask("codeAction", name, range=between(start, end), context={"diagnostics": []})
        return {action["title"]: action["command"] for action in found}

    def run(self, command: Json) -> Any:
        params = {key: command[key] for key in ("command", "arguments")}
        return self.wire.request("workspace/executeCommand", params)

    @property
    def messages(self) -> list[str]:
        return [each["message"] for each in self.wire.params_of("window/showMessage")]

    def apply_edit(self, edit: Json) -> Json:
        """As VS Code does: all or nothing, opening what is closed and leaving it unsaved."""
        documents = edit.get("documentChanges") or [
            {"textDocument": {"uri": uri, "version": None}, "edits": edits}
            for uri, edits in edit["changes"].items()
        ]
        for each in (change["textDocument"] for change in documents if "edits" in change):
            if each["version"] not in (None, self.versions.get(each["uri"])):
                return {"applied": False, "failureReason": "the document has changed"}
        for document in documents:
            if "kind" in document:
                self._operate(document)
                continue
            uri = document["textDocument"]["uri"]
            if uri not in self.texts:
                self.open(uri)
            edits = reversed(document["edits"])
            self.change(uri, [{"range": each["range"], "text": each["newText"]} for each in edits])
        return {"applied": True}

    def rename(self, old: str, new: str) -> None:
        """A file or a folder. Open buffers follow it, with their unsaved text."""
        old, new = self.uri(old), self.uri(new)
        _path(new).parent.mkdir(parents=True, exist_ok=True)
        _path(old).rename(_path(new))
        for uri, text in list(self.texts.items()):
            if uri == old or uri.startswith(f"{old}/"):
                self.close(uri)
                self.open(new + uri.removeprefix(old), text)

    def _operate(self, operation: Json) -> None:
        if operation["kind"] == "rename":
            self.rename(operation["oldUri"], operation["newUri"])
        elif operation["kind"] == "create":
            _path(operation["uri"]).parent.mkdir(parents=True, exist_ok=True)
            _path(operation["uri"]).touch(exist_ok=False)
        else:
            _path(operation["uri"]).unlink()
            if operation["uri"] in self.texts:
                self.close(operation["uri"])

    def _answer(self, method: str, params: Any) -> Any:
        if method == "workspace/applyEdit":
            return self.on_edit(params["edit"])
        if method == "window/showMessageRequest":
            return self.on_question(params)
        if method == "workspace/configuration":
            return [self.settings.get(item["section"]) for item in params["items"]]
        return {"success": True} if method == "window/showDocument" else None

    def _offset(self, text: str, at: Json) -> int:
        parts = re.split(r"(\r\n?|\n)", text, maxsplit=at["line"] + 1)
        if 2 * at["line"] >= len(parts):
            return len(text)
        codec, width = _UNITS[self._encoding]
        before = parts[2 * at["line"]].encode(codec)[: at["character"] * width].decode(codec)
        return sum(map(len, parts[: 2 * at["line"]])) + len(before)


def _path(uri: str) -> Path:
    return Path(url2pathname(urlsplit(uri).path))
