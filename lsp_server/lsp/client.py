"""The editor at the other end: what it can do, and how to tell it things."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from lsprotocol import types

from lsp_server.anchors.rows import escape_controls
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Protocol

T = TypeVar("T")
_PING_S = 1.5
# These editors do not end a line at a lone CR, although LSP says that they should.
_LF_ONLY_EDITORS = ("neovim", "helix")
_VS_CODE_NAMES = ("visual studio code", "code", "vscod", "cursor", "windsurf")


class Client:
    loop: asyncio.AbstractEventLoop

    def __init__(self, protocol: Protocol) -> None:
        self.positions = Positions("utf-16")
        self.notify, self.request = protocol.notify, protocol.send_request_async
        self.writable: set[str] | None = None
        """The paths that it wants to write itself. None means every open file."""
        self._protocol = protocol
        self._ping: tuple[asyncio.Future[Any], float] | None = None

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
    def applies_edits(self) -> bool:
        """Whether it is one of our clients, which rebase edits and can save buffers."""
        return self.has_extension("applyEdit")

    def can_apply(self, operation: str | None) -> bool:
        """Whether it takes text edits, and the given resource operation."""
        if self.applies_edits:
            return True
        operations = self.capability("workspace.workspaceEdit.resourceOperations") or ()
        takes_edits = self.capability("workspace.applyEdit") is not False
        return takes_edits and (not operation or operation in operations)

    def can_save(self, path: str) -> bool:
        return self.applies_edits and (self.writable is None or path in self.writable)

    async def is_responsive(self) -> bool:
        """Whether the editor answers. It does not while it is suspended or waits at a prompt.

        Once it is true, we have every change that the editor sent before.
        """
        if not self._ping or self._ping[0].done():
            # Any reply will do, and LSP demands one, an error, to a request of this form.
            reply = asyncio.ensure_future(self.request("$/hashline/ping", {}))
            reply.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._ping = reply, self.loop.time() + _PING_S
        reply, deadline = self._ping
        await asyncio.wait([reply], timeout=max(deadline - self.loop.time(), 0))
        return reply.done()

    @property
    def is_neovim(self) -> bool:
        return self.name == "neovim"

    @property
    def reports_changes_when_idle(self) -> bool:
        """Whether a command's changes come only after our reply, as in Emacs."""
        return self.name == "eglot"

    @property
    def is_lf_only(self) -> bool:
        return self.name in _LF_ONLY_EDITORS

    def as_buffer_text(self, text: str) -> str:
        """A text as the editor counts it. Neovim counts a final newline that it does not send."""
        if not self.is_neovim:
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
        """Show the user a message. It is safe to call from any thread."""
        params = {"type": kind, "message": _as_text(message)}
        self.loop.call_soon_threadsafe(self.notify, types.WINDOW_SHOW_MESSAGE, params)

    @property
    def can_ask(self) -> bool:
        return self.capability("window.showMessage") is not None

    async def ask(self, message: str, buttons: Sequence[str]) -> str | None:
        """The button that the person chose, if any. A client that has none only shows the text."""
        if not (buttons and self.can_ask):
            self.warn(message)
            return None
        actions = [{"title": each} for each in buttons]
        params = {"type": types.MessageType.Warning, "message": _as_text(message)}
        reply = await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params | {"actions": actions})
        title = reply.get("title") if isinstance(reply, dict) else None
        return title if title in buttons else None

    def warn(self, message: str) -> None:
        self.tell(message, types.MessageType.Warning)

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """From another thread, run a coroutine on the event loop."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()


def _as_text(message: str) -> str:
    """A message without links. VS Code makes one, even to a command, of `[text](target)`."""
    return escape_controls(message).replace("](", "] (")
