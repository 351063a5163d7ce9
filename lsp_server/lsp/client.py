"""The editor at the other end: what it can do, and how to tell it things."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from lsprotocol import types

from lsp_server.anchors.rows import escape_controls
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Protocol

T = TypeVar("T")
# These editors do not end a line at a lone CR, although LSP says that they should.
_LF_ONLY_EDITORS = ("neovim", "helix")
_VS_CODE_NAMES = ("visual studio code", "code", "vscod", "cursor", "windsurf")


class Client:
    loop: asyncio.AbstractEventLoop

    def __init__(self, protocol: Protocol) -> None:
        self.positions = Positions("utf-16")
        self.notify, self.request = protocol.notify, protocol.send_request_async
        self._protocol = protocol

    def stated(self, dotted: str) -> Any:
        """A value from the params of `initialize`, or None."""
        value: Any = self._protocol.initialize_params
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def capability(self, dotted: str) -> Any:
        return self.stated(f"capabilities.{dotted}")

    def has_extension(self, name: str) -> bool:
        return bool(self.capability(f"experimental.hashline.{name}"))

    @property
    def name(self) -> str:
        return str(self.stated("clientInfo.name") or "").lower()

    @property
    def is_lf_only(self) -> bool:
        return self.name in _LF_ONLY_EDITORS

    def as_buffer_text(self, text: str) -> str:
        """Neovim leaves out a missing final newline, yet counts it in the changes that it sends."""
        if self.name != "neovim":
            return text
        ending = next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")
        return text if text.endswith(("\n", ending)) else text + ending

    @property
    def is_vs_code(self) -> bool:
        return self.name.startswith(_VS_CODE_NAMES)

    def refresh(self, feature: str) -> None:
        """Have the editor ask again for `inlayHint` or `codeLens`."""
        if self.capability(f"workspace.{feature}.refreshSupport"):
            self._protocol.send_request(f"workspace/{feature}/refresh")

    def show_document(self, uri: str, selection: types.Range | None = None) -> bool:
        if not self.capability("window.showDocument.support"):
            return False
        params = types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection)
        self._protocol.send_request(types.WINDOW_SHOW_DOCUMENT, params)
        return True

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        """Safe to call from any thread."""
        # VS Code makes a link, even to a command, of `[text](target)` in a notification.
        params = {"type": kind, "message": escape_controls(message).replace("](", "] (")}
        self.loop.call_soon_threadsafe(self.notify, types.WINDOW_SHOW_MESSAGE, params)

    def warn(self, message: str) -> None:
        self.tell(message, types.MessageType.Warning)

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """From another thread, run a coroutine on the event loop."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()
