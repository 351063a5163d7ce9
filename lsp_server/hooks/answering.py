"""From a client's payload to its reply, in time and whatever is broken."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import NamedTuple

from lsp_server.guard import moments
from lsp_server.guard.call import Call
from lsp_server.guard.events import Command, Event, FileEdit, Read, Reply
from lsp_server.process.python import start_python
from lsp_server.session import unguarded
from lsp_server.session.callers import session_name
from lsp_server.store import hook_problems

_MOMENTS_WITH_NOTES = ("start", "prompt", "after")


class HookAnswer(NamedTuple):
    reply: str = ""
    """In the client's own JSON. Empty is silence."""
    problem: str = ""
    is_recording: bool = False
    """Whether time ran out after a tool, and a thread is still recording what that did."""


def answer(
    client: str,
    data: bytes,
    cwd: str,
    seconds: float,
    is_awaited: Callable[[], bool] = lambda: True,
) -> HookAnswer:
    """Answer one event within `seconds`. `cwd` stands in where the payload names no folder."""
    try:
        outcome = _answer(client, data, cwd, seconds, is_awaited)
    except BaseException as error:
        outcome = HookAnswer(problem=_failure(error))
    if outcome.problem:  # Clients hide a hook's standard error, so `doctor` shows the last one.
        hook_problems.save(f"{client}: {outcome.problem}")
    return outcome


def finish_in_background(client: str, data: bytes) -> None:
    """Have another process record an event, since the client waits for this one to end."""
    command = ("-m", "lsp_server", "hook", client, "--background")
    process = start_python(*command, stdout=subprocess.DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(data)


def _answer(
    client: str, data: bytes, cwd: str, seconds: float, is_awaited: Callable[[], bool]
) -> HookAnswer:
    deadline = time.monotonic() + seconds
    adapter = import_module(f"lsp_server.hooks.clients.{client}")
    payload = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    payload["cwd"] = payload.get("cwd") or cwd
    event = adapter.parse(payload)
    if event is None or not os.path.isdir(event.cwd):
        return HookAnswer()
    faults: list[str] = []
    remarks: list[str] = []

    def run(respond: Callable[[Call], Reply], replies: list[Reply]) -> None:
        try:
            call = Call(client, event, faults.append, deadline, is_awaited)
            with closing(call.workspace):
                reply = respond(call)
                remarks.extend(call.remarks)
                replies.append(reply)
        except BaseException as error:  # A panic in a Rust extension is not an Exception.
            faults.append(_failure(error))

    replies: list[Reply] = []
    worker = threading.Thread(target=run, args=(moments.respond, replies), daemon=True)
    worker.start()
    worker.join(deadline - time.monotonic())
    if is_late := worker.is_alive() and not replies:
        (remarks if event.moment == "after" else faults).append(
            f"It gave up after {seconds:g} seconds."
        )
        run(moments.respond_at_once, replies := [])
    reply = replies[0] if replies else Reply()
    if not reply.denial:
        reply = _with_unguarded(client, event, reply, _joined(faults), is_awaited())
    rendered, problem = adapter.render(payload, reply), _joined([*remarks, *faults])
    return HookAnswer(
        json.dumps(rendered) if rendered else "", problem, is_late and event.moment == "after"
    )


def _with_unguarded(client: str, event: Event, reply: Reply, why: str, is_heard: bool) -> Reply:
    """Keep word of what a fault has left unguarded, and add all such word that is due."""
    session = session_name(client, event.conversation, event.agent)
    notes = [reply.note]
    if why and (what := _subject(event)):
        notes.append(unguarded.report(session, event.cwd, what, why))
    if event.moment not in _MOMENTS_WITH_NOTES or not is_heard:
        return reply
    notes += unguarded.take_for_model(session)
    return reply._replace(note="\n".join(filter(None, notes)))


def _subject(event: Event) -> str:
    """What a tool call does, where that is something to check or to record."""
    for kind, verb in ((FileEdit, "edit"), (Read, "read")):
        if paths := [each.path for each in event.actions if isinstance(each, kind)]:
            names = (path.removeprefix(os.path.join(event.cwd, "")) for path in paths)
            return f"the {verb} of {', '.join(dict.fromkeys(names))}"
    return "a shell command" if any(isinstance(each, Command) for each in event.actions) else ""


def _failure(error: BaseException) -> str:
    return f"It failed with {error!r:.300}."


def _joined(problems: list[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(problems)))
