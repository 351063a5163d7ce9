"""The editor at the other end: what it can do, and how to tell it things."""

import asyncio
from typing import Any

from lsprotocol import types

from lsp_server.anchors.rows import escape_controls
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.rpc import Connection, Json

# They depart from LSP, which ends a line at a lone CR too.
_LF_ONLY_EDITORS = ("neovim", "helix")
_VS_CODE_NAMES = ("visual studio code", "code", "vscod", "cursor", "windsurf")


class Client:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.positions = Positions([])
        self._hello: Json = {}
        self._loop = asyncio.get_running_loop()

    def greet(self, params: Json) -> None:
        self._hello = params
        offered = self.capability("general.positionEncodings")
        self.positions = Positions(list(map(str, offered)) if isinstance(offered, list) else [])

    def capability(self, dotted: str) -> Any:
        return self._looked_up(f"capabilities.{dotted}")

    def has_extension(self, name: str) -> bool:
        return bool(self.capability(f"experimental.hashline.{name}"))

    @property
    def name(self) -> str:
        return str(self._looked_up("clientInfo.name") or "").lower()

    @property
    def is_lf_only(self) -> bool:
        return self.name in _LF_ONLY_EDITORS

    def holding(self, text: str) -> str:
        """Neovim leaves out a missing final newline, yet counts it in the changes that it sends."""
        if self.name != "neovim":
            return text
        ending = next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")
        return text if text.endswith(("\n", ending)) else text + ending

    @property
    def is_vs_code(self) -> bool:
        return self.name.startswith(_VS_CODE_NAMES)

    def notify(self, method: str, params: object) -> None:
        self.connection.notify(method, params)

    async def request(self, method: str, params: object = None) -> Any:
        return await asyncio.wrap_future(self.connection.send_request(method, params))

    def refresh(self, feature: str) -> None:
        """Have the editor ask again for `inlayHint` or `codeLens`."""
        if self.capability(f"workspace.{feature}.refreshSupport"):
            self.connection.send_request(f"workspace/{feature}/refresh")

    def show_document(self, uri: str, selection: types.Range | None = None) -> bool:
        if not self.capability("window.showDocument.support"):
            return False
        params = types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection)
        self.connection.send_request(types.WINDOW_SHOW_DOCUMENT, params)
        return True

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # VS Code makes a link, even to a command, of `[text](target)` in a notification.
        params = {"type": kind, "message": escape_controls(message).replace("](", "] (")}
        self.notify(types.WINDOW_SHOW_MESSAGE, params)

    def warn(self, message: str) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self.tell, message, types.MessageType.Warning)

    def _looked_up(self, dotted: str) -> Any:
        value: Any = self._hello
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value
