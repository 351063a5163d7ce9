"""A question put to the cache: everything in an entry's key but the branch and the content."""

import json
import os
import re
import shlex
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.text import digest_of, utf8
from lsp_server.errors import HashlineError
from lsp_server.features.cache.scope import Scope, parse_scope
from lsp_server.session.session import Session
from lsp_server.store import results
from lsp_server.workspace.paths import real_path

MAX_PROMPT_CHARS = 100_000
MAX_STEP = 1_000_000

_PLAIN_WORDS = re.compile(r"[\w\s.,?!'-]*")
_SPACING = re.compile(r"""("[^"]*"|(?<!\w)'[^']*'|`[^`]*`)|(?<=\S)\s+""")


class CacheRequest(NamedTuple):
    kind: str
    prompt: str
    agent: str
    run: str
    step: int | None
    command: tuple[str, ...]
    folder: str
    """Where the command runs."""
    piped: str
    """A digest of the command's standard input."""
    env: dict[str, str | None]
    """A digest of each named variable; None for one that is not set."""
    scope: Scope
    earlier_scopes: tuple[Scope, ...]
    """The scopes of a checkpoint's earlier steps, whose work it builds on."""

    @property
    def topic(self) -> str:
        """A key that all requests share which are worth comparing, to explain a miss."""
        return topic_of_run(self.run) if self.run else topic_of_prompt(self.title)

    @property
    def title(self) -> str:
        checkpoint = self.run and f"{self.run}, step {self.step}"
        return on_one_line(self.prompt) or checkpoint or shlex.join(self.command)

    def with_input(self, piped: bytes) -> "CacheRequest":
        return self._replace(piped=digest_of(piped) if piped else "")


class Receipt(NamedTuple):
    """What the store records of a finished piece of work, besides its inputs."""

    request: CacheRequest
    branch: str
    created: float
    seconds: float
    """How long the work took."""
    folder: str
    length: int
    seal: str
    """The checksum of the output's file."""


def fingerprint(*values: object) -> str:
    return digest_of(json.dumps(values, sort_keys=True).encode())


def topic_of_run(run: str) -> str:
    return fingerprint("run", run)


def topic_of_prompt(prompt: str) -> str:
    return fingerprint(on_one_line(prompt).casefold())


def on_one_line(prompt: str) -> str:
    return " ".join(prompt.split())


def normalized_prompt(prompt: str) -> str:
    """The prompt without idle whitespace. In code, line breaks, indentation and strings count."""
    text = textwrap.dedent(prompt.replace("\r\n", "\n"))
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    has_blocks = len(lines) > 2 and any(line[0].isspace() for line in lines)
    if _PLAIN_WORDS.fullmatch(prompt) and not has_blocks:
        return on_one_line(prompt)
    return "\n".join(_SPACING.sub(lambda found: found[1] or " ", line) for line in lines)


def make_request(
    session: Session,
    *,
    scope: Sequence[str] = (),
    prompt: str = "",
    agent: str = "",
    kind: str = "",
    run: str = "",
    step: int | None = None,
    command: Sequence[str] = (),
    env: Sequence[str] = (),
) -> CacheRequest:
    _check(on_one_line(prompt), kind, run, step, env)
    if not (prompt.strip() or run or command):
        raise HashlineError("invalid-usage", "Give a prompt, or a run and a step.")
    own_scope = parse_scope(session, scope)
    return CacheRequest(
        kind="checkpoint" if run else kind or "result",
        prompt=normalized_prompt(prompt),
        agent=agent_name(session, agent),
        run=run,
        step=step,
        command=tuple(command),
        folder=session.workspace.name_of(real_path(session.cwd)) if command else "",
        piped="",
        env={
            name: digest_of(utf8(os.environ[name])) if name in os.environ else None for name in env
        },
        scope=own_scope,
        earlier_scopes=tuple(sorted(_scopes_before(session, run, step or 0) - {own_scope})),
    )


def agent_name(session: Session, agent: str) -> str:
    """An agent's name as it is stored: a template's path is made relative to the workspace."""
    path = os.path.normpath(os.path.join(real_path(session.cwd), agent))
    return session.workspace.name_of(path) if os.path.isfile(path) else agent


def _check(prompt: str, kind: str, run: str, step: int | None, env: Sequence[str]) -> None:
    if len(prompt) > MAX_PROMPT_CHARS:
        raise HashlineError("too-large", f"The prompt has over {MAX_PROMPT_CHARS:,} characters.")
    if (run or step is not None or kind == "checkpoint") and (not run or step is None):
        problem = "A checkpoint needs both the name of its run and its step."
    elif run and kind not in ("", "checkpoint"):
        problem = f"A step of a run is a checkpoint, not a {kind}."
    elif step is not None and not 0 <= step <= MAX_STEP:
        problem = f"The step must be from 0 to {MAX_STEP:,}, not {step}."
    elif any(not name or "=" in name for name in env):
        problem = "Give an environment variable's name alone: its value comes from the environment."
    else:
        return
    raise HashlineError("invalid-usage", problem)


def _scopes_before(session: Session, run: str, step: int) -> set[Scope]:
    """The scopes of the latest entry before `step`: its own, and those that it built on."""
    stored = results.rows(session.store, Receipt, topic_of_run(run)) if run else []
    requests = (row.record.request for row in stored)
    earlier = [request for request in requests if (request.step or 0) < step]
    latest = max(earlier, key=lambda request: request.step or 0, default=None)
    return {latest.scope, *latest.earlier_scopes} if latest else set()
