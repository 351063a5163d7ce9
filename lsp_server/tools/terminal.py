"""The command line's streams: results to standard output, messages to standard error."""

import json
import os
import sys
from typing import NamedTuple, TextIO

from lsp_server.anchors.rows import RowStyle, encodable, escape_controls
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_REQUEST_BYTES
from lsp_server.session.session import Result


class Options(NamedTuple):
    """The options that every command takes."""

    json: bool = False
    session: str | None = None
    encoding: str | None = None
    allow_outside: bool = False
    rows: RowStyle | None = None


def show(result: Result, as_json: bool) -> None:
    if as_json:
        _write(sys.stdout, json.dumps(result.data))
        return
    if result.text:
        # A pipe gets a file's text as it is, but a terminal must not obey its escape codes.
        _write(sys.stdout, escape_controls(result.text) if sys.stdout.isatty() else result.text)
    # Notices depend on earlier calls, so they stay out of what a script reads.
    for notice in result.data.get("meta", {}).get("notices", ()):
        _write(sys.stderr, escape_controls(notice))
    if result.message:
        warn(result.message)


def wants_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def show_styled(text: str) -> None:
    """For text with colour codes of its own, whose other control characters are escaped."""
    _write(sys.stdout, text)


def fail(error: HashlineError, as_json: bool) -> None:
    if as_json:
        failure = {"code": error.code, "message": encodable(error.message), **error.details}
        _write(sys.stdout, json.dumps({"error": failure}))
    else:
        _write(sys.stderr, escape_controls(error.describe()))


def warn(message: str) -> None:
    _write(sys.stderr, escape_controls(f"hashline: {message}"))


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
