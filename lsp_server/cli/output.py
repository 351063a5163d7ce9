"""The command line's streams: results to standard output, messages to standard error."""

import json
import sys
from functools import cache
from typing import TextIO

from lsp_server.anchors.rows import encodable, escape_controls
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_REQUEST_BYTES
from lsp_server.session.session import Result


def show(result: Result, as_json: bool) -> None:
    if as_json:
        _write(sys.stdout, json.dumps(result.data))
    elif result.text:
        # A pipe gets a file's text as it is; a terminal must not obey it.
        _write(sys.stdout, escape_controls(result.text) if sys.stdout.isatty() else result.text)


def show_notices(result: Result) -> None:
    """They are messages: what a script takes from standard output depends on no earlier call."""
    for notice in result.data["meta"]["notices"]:
        _write(sys.stderr, escape_controls(notice))


def fail(error: HashlineError, as_json: bool) -> None:
    if as_json:
        failure = {"code": error.code, "message": encodable(error.message), **error.details}
        _write(sys.stdout, json.dumps({"error": failure}))
    else:
        _write(sys.stderr, escape_controls(error.describe()))


def warn(message: str) -> None:
    _write(sys.stderr, escape_controls(f"hashline: {message}"))


@cache
def read_input() -> str:
    if sys.stdin is None:
        raise HashlineError("invalid-usage", "Standard input is closed, and this command reads it.")
    data = sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1)
    if len(data) > MAX_REQUEST_BYTES:
        limit = f"{MAX_REQUEST_BYTES >> 20} MiB"
        raise HashlineError("too-large", f"Standard input is larger than the limit of {limit}.")
    return data.decode("utf-8", "surrogateescape")


def _write(stream: TextIO, text: str) -> None:
    stream.buffer.write(f"{encodable(text)}\n".encode())
    stream.buffer.flush()
