"""The entry point of `hashline hook CLIENT`. Whatever goes wrong here, the client's tool runs.

This runs twice for each tool call, so it loads the rest of Hashline only if no server answers.
"""

import _thread
import os
import sys
import time

from lsp_server.agent_clients import CLIENTS
from lsp_server.hooks import relay

# Leaves room within two seconds for Python to start.
_SECONDS = 1.7
# For what that limit does not cover: reading the event, a slow disk, a server that is stuck.
_SPARE_SECONDS = 4
_BACKGROUND_SECONDS = 300
_USAGE = """\
usage: hashline hook CLIENT

Answer one event of an agent client. The client runs this with the event on standard input,
once `hashline setup CLIENT` has registered it. It always exits 0."""


def main(arguments: list[str]) -> None:
    """Ends the process."""
    # cmd.exe passes on the `; exit 0` that ends the registered command.
    client = arguments[0].rstrip(";") if arguments else ""
    try:
        if client in CLIENTS:
            _run(client, in_background="--background" in arguments)
        else:
            asked = client in ("-h", "--help")
            print(_USAGE, file=sys.stdout if asked else sys.stderr, flush=True)
    except Exception as error:
        _complain(client, f"It failed with {error!r:.300}.")
    finally:
        os._exit(0)  # Does not wait for a thread that hangs.


def _run(client: str, in_background: bool) -> None:
    try:
        seconds = float(os.environ["HASHLINE_HOOK_SECONDS"])
    except (KeyError, ValueError):
        seconds = _SECONDS
    seconds = _BACKGROUND_SECONDS if in_background else seconds
    _thread.start_new_thread(_give_up_after, (client, seconds + _SPARE_SECONDS))
    data = sys.stdin.buffer.read()
    relayed = None if in_background else relay.ask(client, data, seconds)
    reply, problem = relayed or _answer_here(client, data, seconds, in_background)
    if reply:
        print(reply, flush=True)
    if problem:
        _complain(client, problem)


def _answer_here(client: str, data: bytes, seconds: float, in_background: bool) -> tuple[str, str]:
    from lsp_server.hooks.answering import answer, finish_in_background

    outcome = answer(client, data, relay.own_folder(), seconds, lambda: not in_background)
    if outcome.is_recording and not in_background:
        finish_in_background(client, data)
    return outcome.reply, outcome.problem


def _give_up_after(client: str, seconds: float) -> None:
    time.sleep(seconds)
    try:
        from lsp_server.store import hook_problems

        _complain(client, problem := f"It hung for {seconds:g} seconds.")
        hook_problems.save(f"{client}: {problem}")
    finally:
        os._exit(0)


def _complain(client: str, problem: str) -> None:
    print(f"hashline hook {client}: {problem}", file=sys.stderr, flush=True)
