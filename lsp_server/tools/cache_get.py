"""The `cache_get` tool, whose arguments the `cache` command shares."""

from typing import Any

from lsp_server.features.cache.settings import KINDS
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import INTEGER, STRING, STRINGS, Argument, choice, usage_error
from lsp_server.tools.tool import Tool, lazy

_SCOPE = "All it depends on: GLOB, !GLOB, FILE::SYMBOL, FILE:ANCHOR"
_get = lazy("lsp_server.features.cache.tickets:cache_get")


def _get_in_parts(session: Session, offset: int = 0, **request: Any) -> Result:
    """The part of a result from `offset` characters on, as much as the client passes on."""
    if offset < 0:
        raise usage_error(f"offset must be 0 or more, not {offset}.")
    result = _get(session, **request)
    rest = result.text[offset:] if result.data["hit"] else result.text
    if session.budget.holds(rest):
        return result._replace(text=rest)
    part = session.budget.cut(rest)
    onward = offset + len(part) + rest.startswith("\n", len(part))
    return result._replace(text=f"{part}\n[Cached result, in part; continue with offset {onward}]")


TOOL = Tool(
    "cache_get",
    "Print a stored result; or print a ticket for `put`, and exit 1",
    [
        Argument("prompt", STRING, "--prompt TEXT", "the question"),
        Argument("scope", STRINGS, "--scope SCOPE...", "what the answer depends on", _SCOPE),
        Argument("agent", STRING, "--agent NAME", "the agent's name, or the path of its template"),
        Argument("kind", choice(KINDS), "--kind", "which lifetime applies (default: result)"),
        Argument("run", STRING, "--run NAME", "with --step: a checkpoint of this run"),
        Argument("step", INTEGER, "--step N"),
        Argument("env", STRINGS, "--env NAME", "a variable that the answer depends on", None),
        Argument("offset", INTEGER),
    ],
    _get_in_parts,
    description="Before a slow analysis, pass prompt and scope: returns the stored result if "
    "nothing in scope changed, else a ticket for cache_put. run and step name a checkpoint; run "
    "alone resumes.",
    classification="command",
)
