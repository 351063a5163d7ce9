"""The commands that decide on changes: keep, reject and stage, and undo."""

import os
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import attrs
from lsprotocol import types

from lsp_server.errors import HashlineError
from lsp_server.lsp.features import review_questions as questions
from lsp_server.lsp.features.review import announce, index_of, open_workspaces, require_version
from lsp_server.lsp.features.review_questions import Question, Way
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review import decisions, index
from lsp_server.review.changes import Decided, FileChanges
from lsp_server.review.listing import Selection, examine
from lsp_server.review.undo import undo
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.store import operations
from lsp_server.workspace.workspace import Workspace

T = TypeVar("T")
# Refusals whose cause may be gone a moment later.
_PASSING_CODES = ("git-failed", "file-changed", "file-locked")
_DECLINED = "declined"


@attrs.define
class Decision:
    workspace: str | None = None
    uri: str | None = None
    ids: list[int] | None = None
    parts: list[int] | None = None
    session: str | None = None
    turn: int | None = None
    range: types.Range | None = None
    version: int | None = None
    """Of the document that `range` is in."""
    reason: str | None = None
    # Not coerced to booleans, which would make "false" true.
    all: Any = False
    force: Any = False
    confirm: Any = False


@attrs.define
class Undo:
    uri: str = ""
    """Of any document or folder in the workspace."""


@server.command("hashline.keep")
async def keep(params: Decision) -> Json:
    async def keep_in(home: Workspace, selection: Selection) -> Decided:
        return await _as_the_person(home, lambda session: decisions.keep(session, selection))

    return await _decide(params, "kept", keep_in)


@server.command("hashline.reject")
async def reject(params: Decision) -> Json:
    async def reject_in(home: Workspace, selection: Selection) -> Decided:
        force, reason = params.force is True, params.reason or ""
        if server.client.can_ask and not force:
            selection, force = await _agreed(home, selection, confirm=params.confirm is True)
        return await _as_the_person(
            home, lambda session: decisions.reject(session, selection, reason, force=force)
        )

    return await _decide(params, "rejected", reject_in)


@server.command("hashline.stage")
async def stage(params: Decision) -> Json:
    async def stage_in(home: Workspace, selection: Selection) -> Decided:
        try:
            return await _as_the_person(home, lambda own: index.stage(own.workspace, selection))
        except HashlineError as error:
            if error.code != "hash-mismatch":
                raise
            name = str(error.details["path"])
        question = await _of_files(
            home, lambda files: questions.after_staging_failed(files, selection, name)
        )
        return await stage_in(home, (await _answer(question)).selection)

    return await _decide(params, "staged", stage_in)


@server.command("hashline.undo")
async def undo_last(params: Undo) -> Json:
    """In the workspace, or in whichever of its worktrees the person acted last."""
    own = server.workspace_of(params.uri)
    roots = await server.query(lambda _: index_of(own).worktree_roots())
    homes = [own, *map(server.folders.of, roots)]
    home = await server.query(lambda _: max(homes, key=_last_acted_at))
    try:
        result = await _as_the_person(home, undo)
    except HashlineError as error:
        message, ways = questions.in_plain_words(error), []
        if "`skip`" in error.message:
            message = "The last action cannot be undone, as its files were changed since."
            ways = ["Leave It, and Undo the One Before"]
        if await server.client.ask(message, ways):
            await _as_the_person(home, partial(undo, skip=True))
            return await undo_last(params)
        return {"undone": False, "error": {"code": error.code, "message": error.message}}
    finally:
        await announce()
    server.client.tell(questions.undone(result.data))
    return {"undone": True}


def _last_acted_at(home: Workspace) -> float:
    last = os.path.exists(home.log.path) and operations.last_undoable(home.log, EDITOR_SESSION)
    return last.at if last else 0


async def _decide(
    params: Decision, verb: str, decide: Callable[[Workspace, Selection], Awaitable[Decided]]
) -> Json:
    """Editors drop a command's error, so a refusal is shown as well."""
    place, count = params.workspace or params.uri, 0
    homes = [server.workspace_of(place)] if place else open_workspaces()
    try:
        selection = await server.query(lambda snapshot: _selection(snapshot, params, len(homes)))
        concerned = [h for h in homes if homes[1:] and len(await _of_files(h, selection.of))]
        for home in concerned or homes[:1]:
            decided = await decide(home, selection)
            count += len(decided.changes)
            if decided.left:
                server.client.warn(questions.left_out(decided.left))
        return {verb: count}
    except HashlineError as error:
        ways = ["Try Again"] * (error.code in _PASSING_CODES)
        if error.code != _DECLINED and await server.client.ask(
            questions.in_plain_words(error), ways
        ):
            return await _decide(params, verb, decide)
        return {verb: count, "error": {"code": error.code, "message": error.message}}
    finally:
        await announce()


async def _agreed(home: Workspace, selection: Selection, *, confirm: bool) -> Way:
    """What to reject. The person is asked again if more came to be at stake while they thought."""
    way, known = Way(selection), None
    while True:
        look = partial(questions.before_rejecting, selection=way.selection, confirm=confirm)
        question = await _of_files(home, look)
        if not question or (known is not None and question.later <= known):
            return way
        way, known = await _answer(question), question.later
        if not way.force:
            return way


async def _answer(question: Question) -> Way:
    if title := await server.client.ask(question.message, [*question.ways]):
        return question.ways[title]
    raise HashlineError(_DECLINED, question.message)


async def _as_the_person(home: Workspace, work: Callable[[Session], T]) -> T:
    return await server.write(
        lambda snapshot: work(Session(snapshot.overlaid(home), EDITOR_SESSION)), save=True
    )


async def _of_files(home: Workspace, work: Callable[[Sequence[FileChanges]], T]) -> T:
    return await server.query(lambda snapshot: work(examine(snapshot.overlaid(home))))


def _selection(snapshot: ServerSnapshot, params: Decision, workspaces: int) -> Selection:
    numbers = params.ids or params.parts or params.turn
    is_named = numbers or params.session or params.uri or params.all is True
    if not is_named or [] in (params.ids, params.parts) or params.turn == 0:
        why = "Name the changes: give ids, parts, turn, uri, session or all."
        raise HashlineError("invalid-usage", why)
    if numbers and workspaces > 1:
        raise HashlineError("invalid-usage", "Ids need a workspace or a uri: several are open.")
    if params.uri and not path_of(params.uri):
        raise HashlineError("change-not-found", "A document that has no path has no changes.")
    lines = None
    if params.range:
        require_version(snapshot, params.uri or "", params.version)
        lines = selected_lines(snapshot.document(params.uri or "").file.text, params.range)
    return Selection(
        tuple(params.ids or ()),
        params.session or None,
        path_of(params.uri) if params.uri else None,
        params.turn,
        lines,
        frozenset(params.parts) if params.parts else None,
    )
