"""The `comment` tool. Its actions are subcommands on the command line, and an argument over MCP."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown, shown_name
from lsp_server.session.callers import agent_of
from lsp_server.session.session import Result, Session
from lsp_server.store.comments import PERSON
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, Argument, choice, usage_error
from lsp_server.tools.tool import Tool

if TYPE_CHECKING:
    from lsp_server.review.comments import Thread

_PLACE = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", re.DOTALL)
_SHOWN_LINES = 12
_NO_LINES = {"then": "", "now": ""}
_ARGUMENTS = {
    "id": Argument("id", INTEGER, "ID"),
    "place": Argument("place", STRING, "PATH:LINE[-LINE]", hint="path:line[-line]"),
    "path": Argument(
        "place", STRING, "--path PATH", "its file, if nested repositories share the id"
    ),
    "text": Argument("text", STRING, "TEXT"),
    "to": Argument("to", STRING, "--to SESSION", "who gets it (default: the lines' author)", None),
    "all": Argument("all", BOOLEAN, "--all", "resolved ones too", None),
}


def comment(
    session: Session,
    action: str,
    id: int | None = None,
    place: str = "",
    text: str = "",
    to: str = "",
    all: bool = False,
) -> Result:
    from lsp_server.review import comments  # So that the MCP server lists its tools sooner.
    from lsp_server.session.withheld import withheld

    session.tool = "comment"
    workspace, author = session.workspace, agent_of(session) or PERSON
    if action == "list":
        threads = comments.listed(workspace, with_resolved=all)
        hidden = withheld(session, [(t.file, [t.span]) for t in threads]) if author else {}
        lines = [line for t in threads for line in _described(t, t.file.name not in hidden)]
        data = [t.as_data() | (_NO_LINES if t.file.name in hidden else {}) for t in threads]
        total = f"{counted(len(threads), 'comment')}." if threads else "No comments are open."
        return Result("\n".join([*lines, total]), {"comments": data})
    if action == "add":
        if not (found := _PLACE.fullmatch(place)):
            raise usage_error(f"Give the place as PATH:LINE or PATH:LINE-LINE, not {place!r:.80}.")
        span = Span(int(found[2]) - 1, int(found[3] or found[2]))
        file = session.open(found[1])
        id = comments.add(workspace, file, span, author, text, to)
        return Result(f"Comment {id} is on {shown_name(file.name)} {span}.", {"id": id})
    if id is None:
        raise usage_error(f"To {action}, give the comment's id.")
    path = found[1] if (found := _PLACE.fullmatch(place)) else place
    home = workspace.home_of(session.locate(path)) if path else comments.home_of(workspace, id)
    if text or action == "reply":
        comments.reply(home, id, author, text)
    if action == "reply":
        return Result(f"Replied to comment {id}.", {"id": id})
    comments.resolve(home, id)
    return Result(f"Resolved comment {id}.", {"id": id})


def _described(thread: "Thread", with_lines: bool) -> Iterator[str]:
    """A comment's place, its lines then and now, and all that was said."""
    from lsp_server.review.comments import author_name

    yield f"{thread.comment.id}  {shown_name(thread.file.name)} {thread.span}  ({thread.state})"
    sides = [("-", thread.then), ("+", thread.now)] if thread.is_changed else [(" ", thread.now)]
    if with_lines:
        yield from (sign + shown(line) for sign, lines in sides for line in lines[:_SHOWN_LINES])
    for remark in thread.comment.remarks:
        text = "\n    ".join(remark.text.splitlines())
        yield f"  {shown_name(author_name(remark.author))}: {text}"
    yield ""


def _action(name: str, summary: str, *names: str) -> Tool:
    return Tool(name, summary, [_ARGUMENTS[each] for each in names], partial(comment, action=name))


_ACTIONS = [
    _action("add", "Attach a comment to some lines", "place", "text", "to"),
    _action("list", "Show the comments, with their lines then and now", "all"),
    _action("reply", "Answer a comment", "id", "text", "path"),
    _action("resolve", "Close a comment", "id", "path"),
]
TOOL = Tool(
    "comment",
    "Comment on lines, for the agent that wrote them",
    [
        Argument("action", choice(each.name for each in _ACTIONS), required=True),
        *(each for name, each in _ARGUMENTS.items() if name != "path"),
    ],
    comment,
    details="Nothing is written into the file. A comment follows its lines, and reaches their\n"
    "author with its next result or prompt.",
    description="Comments on lines: reply (id, text), resolve (id), list, add (place, text).",
    classification="command",
    changes="state",
    actions=_ACTIONS,
)
