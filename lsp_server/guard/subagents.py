"""The result cache for subagents, with the scope taken from what each one read and searched."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.guard.call import Call
from lsp_server.guard.events import Action, Command, Delegation, HashlineCall, Read, Search
from lsp_server.session.callers import session_name
from lsp_server.store.memos import Memo

_MAX_INPUTS = 2_000
_LONGEST_TASK_S = 6 * 3600
_READING_TOOLS = ("read", "map", "grep", "ast_search")
# Gemini CLI does not say who makes a call, so all that happens during a task counts as its input.
_ANONYMOUS_CLIENTS = ("gemini",)


class _Task(NamedTuple):
    agent: str
    prompt: str
    is_cacheable: bool
    started: float
    call: str
    subagent: str = ""
    """The name of its session, once that is known."""


_TASKS = Memo("hook:subagent:tasks", list[_Task])
_INPUTS = Memo("hook:subagent:inputs", list[tuple[float, Search | None]])


def follow(call: Call) -> None:
    """Keep track of one event: a task that starts or ends, or an input of one."""
    if not call.workspace.settings.hooks.cache_agents:
        return
    event, finished = call.event, None
    if event.moment == "start":
        for memo in (_TASKS, _INPUTS):
            memo.expire(call.store, _LONGEST_TASK_S)
    with call.store.transaction():
        tasks = _TASKS.get(call.store, call.conversation) or []
        tasks = [task for task in tasks if time.time() - task.started < _LONGEST_TASK_S]
        is_anonymous = call.client in _ANONYMOUS_CLIENTS
        if event.moment == "before" and tasks and (event.agent or is_anonymous):
            _add_inputs(call)
        elif event.moment == "before" and any(map(_is_message, event.actions)):
            tasks = [task._replace(is_cacheable=False) for task in tasks]
        match event.moment, event.actions:
            case "before", [Delegation(agent, prompt, is_fresh)]:
                is_cacheable = is_fresh and agent in call.workspace.settings.hooks.cache_agents
                subagent = call.session.name if is_anonymous else ""
                tasks.append(_Task(agent, prompt, is_cacheable, time.time(), call.id, subagent))
            case "after", [Delegation()]:
                if event.delegate:
                    name = session_name(call.client, event.conversation, event.delegate)
                    tasks = [t._replace(subagent=name) if t.call == call.id else t for t in tasks]
                if event.output is not None or event.failed or is_anonymous:
                    finished = next((task for task in tasks if task.call == call.id), None)
            case "agent-start", _:
                tasks = _with_subagent(call, tasks)
            case "agent-stop", _:
                finished = next((t for t in tasks if t.subagent == call.session.name), None)
        if tasks or event.moment == "agent-start":
            _TASKS.put(call.store, [t for t in tasks if t is not finished], call.conversation)
    if finished and finished.is_cacheable and event.output and not event.failed:
        _finish(call, finished, event.output)


def _with_subagent(call: Call, tasks: list[_Task]) -> list[_Task]:
    """The start of a subagent does not name its task, so it is known only if one fits."""
    fitting = [t for t in tasks if not t.subagent and t.agent == call.event.agent_type]
    if len(fitting) == 1:
        return [t._replace(subagent=call.session.name) if t in fitting else t for t in tasks]
    # Codex never says more. One of these would be taken for the next task, if they were kept.
    return [task for task in tasks if task not in fitting or call.client != "codex"]


def _finish(call: Call, task: _Task, answer: str) -> None:
    from lsp_server.guard.answers import store_answer  # Only now is the cache needed.

    log = _INPUTS.get(call.store, task.subagent) or []
    inputs = [each for at, each in log if at >= task.started]
    if inputs and None not in inputs:
        try:
            store_answer(
                call, task.agent, task.prompt, [*filter(None, inputs)], answer, task.started
            )
        except HashlineError as error:
            call.remarks.append(f"A subagent's answer was not stored: {error.message}")


def _add_inputs(call: Call) -> None:
    name, now = call.session.name, time.time()
    log = _INPUTS.get(call.store, name) or []
    log += [(now, each) for action in call.event.actions for each in _inputs_of(call, action)]
    _INPUTS.put(call.store, log if len(log) <= _MAX_INPUTS else [(now, None)], name)


def _inputs_of(call: Call, action: Action) -> Iterator[Search | None]:
    """None stands for a write, or for an input that is not a file."""
    match action:
        case Read(path):
            yield Search(path)
        case Search():
            yield action
        case Command():
            effects = action.effects()
            # A client may have run it in a folder that it did not report.
            yield from (each if os.path.exists(each.path) else None for each in effects.searches)
            if effects.has_other_inputs:
                yield None
        case HashlineCall(tool, given) if tool in _READING_TOOLS:
            paths = given.get("paths") or given.get("path") or "."
            for path in [paths] if isinstance(paths, str) else paths:
                yield Search(os.path.join(call.workspace.root, path), skips_ignored=True)
        case _:
            yield None


def _is_message(action: Action) -> bool:
    """Whether the parent may be telling a running subagent more than its prompt did."""
    tool = getattr(action, "tool", "").lower()
    return any(word in tool for word in ("message", "followup", "send_input"))
