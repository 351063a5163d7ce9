"""What we change in pygls's protocol.

Every request that cannot be served gets an error reply, where pygls would leave the client waiting.
Params have the type that their handler annotates them with, and results may be plain JSON.
"""

import asyncio
import json
import re
from typing import Any

import attrs
import cattrs
from lsprotocol import types
from pygls import exceptions
from pygls import protocol as rpc
from pygls.lsp.server import LanguageServer

Json = dict[str, Any]

_REFUSE = "$/refuse"
# pygls's own documents would break lines at form feeds, and it drops requests after a shutdown.
_REPLACED_BUILTINS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.SHUTDOWN,
    types.EXIT,
)
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,9})\s*$|content-length:", re.IGNORECASE)


class Input(asyncio.StreamReader):
    """The client's bytes, for pygls's message loop."""

    async def readline(self) -> bytes:
        line = await super().readline()
        # After a wrong length, the next header follows the rest of the body on the same line.
        stated = _LENGTH.search(line)
        return b"Content-Length: %s\r\n" % (stated[1] or b"0") if stated else line

    async def readexactly(self, n: int) -> bytes:
        await asyncio.sleep(0)  # Lets the last handler start before the next change arrives.
        body = await super().readexactly(n)  # Neovim sends a buffer's bytes, UTF-8 or not.
        return body.decode("utf-8", "surrogateescape").encode("utf-8", "surrogatepass")


class Protocol(rpc.LanguageServerProtocol):
    def __init__(self, server: LanguageServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self.converter = converter
        self.param_types: dict[str, Any] = {types.CANCEL_REQUEST: types.CancelParams}
        self.initialize_params: Json | None = None
        self.shutting_down = False
        for method in _REPLACED_BUILTINS:
            del self.fm.builtin_features[method]
        for method in self.fm.builtin_features.keys() - {_REFUSE}:
            self.param_types[method] = types.METHOD_TO_TYPES[method][2]
        # A reply's contents then go straight to the JSON encoder, which matters for hints.
        for envelope in (rpc.JsonRPCResponseMessage, types.ResponseErrorMessage):
            converter.register_unstructure_hook(envelope, lambda m: attrs.asdict(m, recurse=False))

    def get_message_type(self, method: str) -> type[Any] | None:
        # The typed form of these requests leaves out `params`, which must not be null.
        return super().get_message_type(method) if method.endswith("/refresh") else None

    def get_result_type(self, method: str) -> None:
        return None

    def structure_message(self, data: Json) -> Json:
        return data  # `handle_message` does it, since it can reply.

    def handle_message(self, message: Any) -> None:
        request_id = message.get("id") if isinstance(message, dict) else []
        if not isinstance(request_id, int | str | None):
            return self.refuse(None, exceptions.JsonRpcInvalidRequest())
        try:
            if structured := self._structured_message(message):
                super().handle_message(structured)
        except exceptions.JsonRpcException as error:
            if "id" in message:
                self.refuse(request_id, error)

    def structured(self, params: Any, param_type: Any) -> Any:
        params = {} if params is None else params
        if not isinstance(params, dict):
            raise exceptions.JsonRpcInvalidParams("Invalid params: expected an object")
        try:
            return params if param_type == Json else self.converter.structure(params, param_type)
        except Exception as error:
            why = "; ".join(cattrs.transform_error(error, "params"))
            raise exceptions.JsonRpcInvalidParams(f"Invalid params: {why}") from None

    def prepare_for_typing(self) -> None:
        """Have cattrs compile its readers now, and not while the first keystroke waits."""
        document, at = {"uri": "", "version": 0}, {"line": 0, "character": 0}
        change = {"range": {"start": at, "end": at}, "text": ""}
        params = {"textDocument": document, "contentChanges": [change], **change}
        for method in (types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_INLAY_HINT):
            self.structured(params, self.param_types[method])

    def refuse(self, request_id: Any, error: exceptions.JsonRpcException) -> None:
        """Send an error reply. pygls does so only when a handler raises, so this calls one."""
        super().handle_message(rpc.JsonRPCRequestMessage(request_id, _REFUSE, self.VERSION, error))

    @rpc.lsp_method(_REFUSE)
    def raise_refusal(self, error: exceptions.JsonRpcException) -> None:
        raise error

    def _structured_message(self, message: Json) -> Any:
        request_id, method, params = map(message.get, ("id", "method", "params"))
        if method is None and message.get("error"):
            error = message["error"]
            why = error.get("message") if isinstance(error, dict) else json.dumps(error)
            failure = types.ResponseError(code=types.LSPErrorCodes.RequestFailed, message=str(why))
            return types.ResponseErrorMessage(id=request_id, error=failure)
        if method is None and "result" in message:
            return rpc.JsonRPCResponseMessage(message["id"], self.VERSION, message["result"])
        if not isinstance(method, str) or message.get("jsonrpc") != self.VERSION:
            raise exceptions.JsonRpcInvalidRequest("This is not a JSON-RPC 2.0 request.")
        if method == types.INITIALIZE and self.initialize_params is None:
            params = self._initialize(params)
        elif method == types.INITIALIZE or (self.shutting_down and method != types.EXIT):
            raise exceptions.JsonRpcInvalidRequest(f"It is too late for {method}.")
        elif self.initialize_params is None and method != types.EXIT:
            raise exceptions.JsonRpcServerNotInitialized("Send initialize first.")
        else:
            params = self.structured(params, self.param_types.get(method, Json))
        if "id" in message:
            return rpc.JsonRPCRequestMessage(message["id"], method, self.VERSION, params)
        return rpc.JsonRPCNotification(method, self.VERSION, params)

    def _initialize(self, params: Any) -> Any:
        """The params of `initialize`, or empty ones if lsprotocol does not know some value."""
        self.initialize_params = self.structured(params, Json)
        try:
            return self.structured(params, types.InitializeParams)
        except exceptions.JsonRpcInvalidParams:
            return types.InitializeParams(capabilities=types.ClientCapabilities())
