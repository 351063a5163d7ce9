"""The entry point of `hashline hook CLIENT`. Whatever goes wrong here, the client's tool runs."""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from lsp_server.agent_clients import CLIENTS
from lsp_server.store import hook_problems

# Leaves room within two seconds for Python to start.
_SECONDS = 1.7
_BACKGROUND_SECONDS = 300
_USAGE = """\
usage: hashline hook CLIENT

Answer one event of an agent client. The client runs this with the event on standard input,
once `hashline setup CLIENT` has registered it. It always exits 0."""


def main(arguments: list[str]) -> NoReturn:
    # cmd.exe passes on the `; exit 0` that ends the registered command.
    client = arguments[0].rstrip(";") if arguments else ""
    try:
        if client in CLIENTS:
            _run(client, in_background="--background" in arguments)
        else:
            asked = client in ("-h", "--help")
            print(_USAGE, file=sys.stdout if asked else sys.stderr, flush=True)
    finally:
        os._exit(0)  # Does not wait for a thread that hangs.


def _run(client: str, in_background: bool) -> None:
    seconds = _SECONDS
    with suppress(KeyError, ValueError):
        seconds = float(os.environ["HASHLINE_HOOK_SECONDS"])
    deadline = time.monotonic() + (_BACKGROUND_SECONDS if in_background else seconds)
    problems: list[str] = []
    replies: list[object] = []

    def answer() -> None:
        try:
            # Imported under the time limit, which then covers a slow disk too.
            from lsp_server.hooks import core

            payload = sys.stdin.buffer.read()
            replies.append(core.answer(client, payload, problems.append, deadline, in_background))
        except BaseException as error:  # A panic in a Rust extension is not an Exception.
            problems.append(f"It failed with {error!r:.300}.")

    worker = threading.Thread(target=answer, daemon=True)
    worker.start()
    worker.join(deadline - time.monotonic())
    if worker.is_alive():
        problems.append(f"It gave up after {seconds:g} seconds.")
    elif any(replies):
        print(json.dumps(replies[0]), flush=True)
    if problems:
        _report(client, " ".join(dict.fromkeys(problems)))


def _report(client: str, problem: str) -> None:
    """Clients hide a hook's standard error, so `hashline doctor` shows the last problem too."""
    print(f"hashline hook {client}: {problem}", file=sys.stderr, flush=True)
    hook_problems.save(f"{client}: {problem}")
