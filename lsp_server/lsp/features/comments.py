"""Comments for an editor: the threads, a hover, and commands to add, answer and resolve."""

from collections.abc import Callable, Iterator

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, encodable, escape_controls, shortened
from lsp_server.errors import HashlineError
from lsp_server.lsp.comment_index import current_comments, marked_lines, open_threads, speaker
from lsp_server.lsp.features.review import require_version, with_worktrees
from lsp_server.lsp.features.review_questions import in_plain_words
from lsp_server.lsp.folders import path_of, uri_of
from lsp_server.lsp.markup import Markup
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review import comments
from lsp_server.review.comments import Thread
from lsp_server.store.comments import PERSON
from lsp_server.workspace.workspace import Workspace

_POLL_S = 0.5
_SHOWN_LINES = 20
_TITLE_CHARS = 50


@attrs.define
class Threads:
    text_document: types.TextDocumentIdentifier | None = None


@attrs.define
class NewComment:
    uri: str
    range: types.Range
    text: str
    version: int | None = None
    """Of the document that `range` is in."""
    session: str = ""


@attrs.define
class Response:
    uri: str
    """Of the comment's workspace, or of any document in it."""
    id: int
    text: str = ""


@server.feature("hashline/comments")
async def threads(params: Threads) -> Json:
    uri = params.text_document.uri if params.text_document else None
    homes = [server.workspace_of(uri)] if uri else (await with_worktrees())[0]

    def listed(snapshot: ServerSnapshot) -> Json:
        found = (
            _as_json(snapshot, home, each)
            for home in homes
            for each in current_comments(snapshot, home).threads
            if not uri or each.file.path == path_of(uri)
        )
        return {"comments": list(found)}

    return await server.query(listed)


@server.command("hashline.comment")
async def add(params: NewComment) -> Json:
    def added(snapshot: ServerSnapshot) -> int:
        require_version(snapshot, params.uri, params.version)
        workspace, file, _ = snapshot.document(params.uri)
        if not file.path:
            raise HashlineError("invalid-request", "Give the document a name first, by saving it.")
        if min(params.range.start, params.range.end).line > len(file.text.lines):
            raise HashlineError("invalid-request", "Those lines are past the end of the file.")
        span = selected_lines(file.text, params.range)
        return comments.add(workspace, file, span, PERSON, params.text, params.session)

    return await _said(added)


@server.command("hashline.reply")
async def reply(params: Response) -> Json:
    home = server.workspace_of(params.uri)

    def replied(_: ServerSnapshot) -> int:
        comments.reply(home, params.id, PERSON, params.text)
        return params.id

    return await _said(replied)


@server.command("hashline.resolve")
async def resolve(params: Response) -> Json:
    home = server.workspace_of(params.uri)

    def resolved(_: ServerSnapshot) -> int:
        comments.resolve(home, params.id)
        return params.id

    return await _said(resolved)


async def _said(work: Callable[[ServerSnapshot], int]) -> Json:
    """Editors drop a command's error, so a refusal is shown as well."""
    try:
        return {"id": await server.query(work)}
    except HashlineError as error:
        server.client.warn(in_plain_words(error))
        return {"error": {"code": error.code, "message": error.message}}
    finally:
        server.publisher.publish_now()


def actions(
    snapshot: ServerSnapshot, uri: str, selection: types.Range
) -> Iterator[types.CodeAction]:
    lines = selected_lines(snapshot.buffers[uri].text, selection)
    for thread in _on(snapshot, uri, lines):
        start = shortened(" ".join(thread.comment.remarks[0].text.split()), _TITLE_CHARS)
        title = f"Resolve the comment “{escape_controls(start)}”"
        argument = {"uri": uri, "id": thread.comment.id}
        run = types.Command(title=title, command="hashline.resolve", arguments=[argument])
        yield types.CodeAction(title=title, kind=types.CodeActionKind.QuickFix, command=run)


def hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> list[str]:
    markup = Markup(snapshot.client)
    here = _on(snapshot, uri, Span(at.line, at.line + 1))
    return [part for thread in here for part in _described(thread, markup)]


def _on(snapshot: ServerSnapshot, uri: str, lines: Span) -> Iterator[Thread]:
    for thread in open_threads(snapshot, uri):
        if (span := marked_lines(thread)).start < lines.stop and lines.start < span.stop:
            yield thread


def _described(thread: Thread, markup: Markup) -> Iterator[str]:
    for remark in thread.comment.remarks:
        text = markup.block(remark.text.splitlines(), "text")
        yield f"{markup.words(speaker(remark))}:\n{text}"
    if thread.is_changed:
        yield f"The lines then and now:\n{markup.block(_then_and_now(thread), 'diff')}"


def _then_and_now(thread: Thread) -> Iterator[str]:
    for sign, lines in (("-", thread.then), ("+", thread.now)):
        yield from (sign + line for line in lines[:_SHOWN_LINES])
        if lines[_SHOWN_LINES:]:
            yield f"\\ {counted(len(lines) - _SHOWN_LINES, 'more line')}"


def _as_json(snapshot: ServerSnapshot, home: Workspace, thread: Thread) -> Json:
    start, end = ({"line": line, "character": 0} for line in marked_lines(thread))
    buffer = snapshot.buffer_at(thread.file.path)
    remarks = [
        {
            "author": speaker(each),
            "text": "\n".join(map(escape_controls, each.text.splitlines())),
            "time": int(each.at),
        }
        for each in thread.comment.remarks
    ]
    return {
        "id": thread.comment.id,
        "workspace": uri_of(home.root),
        "uri": snapshot.uri_of(thread.file),
        "version": buffer.version if buffer else None,
        "range": {"start": start, "end": end},
        "state": thread.state,
        "remarks": remarks,
        "diff": [encodable(escape_controls(line)) for line in _then_and_now(thread)]
        * thread.is_changed,
    }


class _CommentWatcher:
    """Tells a client that draws the threads itself when to ask for them again."""

    def __init__(self) -> None:
        self._serials: list[int] = []

    async def poll(self) -> None:
        if not server.client.has_extension("comments") or server.publisher.is_busy:
            return
        homes, _ = await with_worktrees()
        serials = await server.query(
            lambda snapshot: [n for home in homes for n in current_comments(snapshot, home).serials]
        )
        if serials != self._serials:
            self._serials = serials
            server.client.notify("hashline/commentsChanged", {})


server.every(_POLL_S, _CommentWatcher().poll)
server.action_providers.append(actions)
server.hover_providers.append(hover)
