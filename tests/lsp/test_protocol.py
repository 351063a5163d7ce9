import asyncio

import pytest

from lsp_server.lsp.base import repeat
from scripts.editor import SERVER, between, position
from scripts.wire import RefusedError, Wire

HOVER = "textDocument/hover"


def refusal(wire, method, params=None):
    with pytest.raises(RefusedError) as raised:
        wire.request(method, params)
    return raised.value


def test_a_malformed_message_gets_an_error_and_the_server_goes_on(editor):
    wire = editor.wire

    def codes():
        return [each["error"]["code"] for each in wire.heard if "error" in each]

    bodies = {
        b"{not json": -32700,
        b"\xff\xfe\xfd": -32700,
        b"[" * 100_000: -32700,
        b"[]": -32600,
        b"7": -32600,
        b'{"jsonrpc": "2.0", "id": "a"}': -32600,
        b'{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}': -32600,
        b'{"id": "b", "method": "shutdown"}': -32600,
    }
    for body in bodies:
        wire.send_bytes(body)
    assert len(editor.hints("cart.py")) == 6
    assert codes() == list(bodies.values())


def test_a_bad_request_is_refused_by_its_code(editor):
    wire, document = editor.wire, {"uri": editor.uri("cart.py")}
    assert refusal(wire, "no/such").code == -32601
    for params in (None, [], {"textDocument": 5}, {"textDocument": document}):
        assert refusal(wire, HOVER, params).code == -32602
    negative = {"textDocument": document, "position": position((-1, 0))}
    assert refusal(wire, HOVER, negative).code == -32602
    assert refusal(wire, "workspace/executeCommand", {"command": "rm"}).code == -32602
    assert refusal(wire, "workspace/executeCommand", {"command": "hashline.apply"}).code == -32602
    missing = refusal(wire, "hashline/map", {"textDocument": {"uri": editor.uri("gone.py")}})
    assert missing.data == {"code": "file-not-found"}


def test_bad_notifications_and_stray_replies_change_nothing(editor):
    wire = editor.wire
    for method in ("textDocument/didOpen", "textDocument/didChange", "$/cancelRequest", "$/other"):
        for params in (None, 5, {}, {"id": 12345}):
            wire.notify(method, params)
    wire.send(id="never asked", result=1)
    assert len(editor.hints("cart.py")) == 6


def test_half_a_surrogate_pair_in_a_buffer(editor):
    editor.open("odd.hashline", "file \ud83d.py\ndelete 1:000\n\ud83d\n")
    editor.diagnostics("odd.hashline", ["file-not-found", "plan-syntax"])
    assert len(editor.hints("odd.hashline")) == 3


def test_the_life_cycle(shop):
    wire = Wire(SERVER, lambda *_: None, cwd=shop.root)
    assert refusal(wire, HOVER).code == -32002
    assert wire.request("initialize", {})["serverInfo"]["name"] == "hashline"
    assert refusal(wire, "initialize", {}).code == -32600
    assert wire.request("shutdown") is None
    assert refusal(wire, HOVER).code == -32600
    wire.notify("exit")
    assert wire.process.wait(60) == 0
    wire.close()


def test_it_ends_with_its_input(editor):
    assert editor.wire.close() == 1


@pytest.mark.parametrize(
    "frame",
    [
        b"content-length:2\r\nContent-Type: x\r\n\r\n[]",
        b"Content-Length: 2\n\n[]",
        b"Content-Length: 0\r\n\r\n",
        b"Content-Length: 3\r\n\r\n[1, 2]",
        b"Content-Length: two\r\n\r\n[]",
        b"Content-Length: 99999999999999999999\r\n\r\n[]",
    ],
)
def test_after_a_malformed_frame_the_next_message_is_understood(start, frame):
    editor = start("cart.py")
    editor.wire.process.stdin.write(frame)
    assert len(editor.hints("cart.py")) == 6


def test_values_from_a_newer_protocol_are_passed_over(editor):
    where = between((1, 9))
    foreign = {"range": where, "message": {"kind": "markdown"}, "severity": 9, "tags": [9]}
    context = {"diagnostics": [foreign], "triggerKind": 9}
    assert editor.ask("codeAction", "fix.hashline", range=where, context=context)
    at = position((1, 3))
    assert editor.ask("completion", "fix.hashline", position=at, context={"triggerKind": 9})


@pytest.mark.parametrize("folders", [5, "x", [5, {}, {"uri": 5}], {"uri": "file:///"}])
def test_odd_workspace_folders_mean_none(start, folders):
    editor = start("cart.py", hello={"workspaceFolders": folders, "capabilities": []})
    assert len(editor.hints("cart.py")) == 6


def test_a_background_loop_outlives_its_failures_and_logs_one_once(caplog):
    outcomes = [OSError("full"), OSError("full"), asyncio.CancelledError()]

    async def step():
        raise outcomes.pop(0)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(repeat(0, step))
    assert len(caplog.records) == 1
