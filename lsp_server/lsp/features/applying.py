"""The commands that change texts: applying a plan, and repairing anchors."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.apply import summary
from lsp_server.documents.planned import Planned, plan_changes
from lsp_server.documents.repairs import Repair, accept, choices, update_moved
from lsp_server.errors import HashlineError
from lsp_server.lsp.editing import Rewrite, prepare
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import EDITOR_SESSION, ServerSnapshot
from lsp_server.lsp.server import Server
from lsp_server.session.session import Session, remember
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.commit import recorded, refusals

T = TypeVar("T")
_ATTEMPTS = 3


@attrs.define
class Apply:
    uri: str
    line: int | None = None
    edit: str | None = None
    """Which edit stood at `line` when the action was offered."""
    # Not coerced to booleans, which would make "false" true.
    trust: Any = False
    literal: Any = False


@attrs.define
class Update:
    uri: str
    line: int | None = None


@attrs.define
class Accept:
    uri: str
    line: int
    character: int
    lines: tuple[int, int] | None = None
    version: str | None = None
    """Of the cited file, when the choice was offered."""


class _Ready(NamedTuple):
    planned: Planned
    rewrites: list[Rewrite]
    record: ExitStack


def prepared(scene: ServerSnapshot, changes: Sequence[Change]) -> list[Rewrite]:
    return [prepare(scene, change.file, change.after) for change in changes]


def fresh_analysis(scene: ServerSnapshot, uri: str, home: Workspace) -> DocumentAnalysis:
    """Never from the cache, and whatever `check.exclude` says."""
    workspace, file, kind = scene.document(uri, home)
    return DocumentAnalyzer(workspace, links=workspace.settings.check.links).analyze(file, kind)


async def apply(server: Server, params: Apply) -> Json:
    home = server.workspace_of(params.uri)

    def get_ready(scene: ServerSnapshot) -> _Ready:
        analysis = fresh_analysis(scene, params.uri, home)
        edit = analysis.edit_at(params.line) if params.line is not None else None
        if params.edit and (not edit or edit.anchors[0].mention.signature != params.edit):
            raise HashlineError("plan-changed", "The plan changed after this edit was offered.")
        options = {"trust": params.trust is True, "literal": params.literal is True}
        planned = plan_changes(analysis, params.line, **options)
        ready = _Ready(planned, prepared(scene, planned.changes), ExitStack())
        ready.record.enter_context(recorded(Session(home, EDITOR_SESSION), planned.changes))
        return ready

    async def attempt() -> Json:
        planned, rewrites, record = await server.query(get_ready)
        failure: HashlineError | None = None
        try:
            unseen = await server.editing.apply("Apply the plan", rewrites)
        except HashlineError as error:
            failure = error

        def settle(scene: ServerSnapshot) -> None:
            server.analyses.clear()
            with record:
                if failure:
                    raise failure
                for change in planned.changes:
                    remember(home, change.file.name, change.after)

        await server.query(settle)
        names = [change.file.name for change in planned.changes]
        _tell_applied(server, planned, names, unseen)
        return {"applied": len(planned.edits), "files": names}

    return await _answered(server, attempt, {"applied": 0})


async def update_anchors(server: Server, params: Update) -> Json:
    return await _repair(
        server, params.uri, lambda _, analysis: update_moved(analysis, params.line)
    )


async def accept_change(server: Server, params: Accept) -> Json:
    def repair(scene: ServerSnapshot, analysis: DocumentAnalysis) -> Repair | None:
        position = types.Position(line=max(params.line, 0), character=max(params.character, 0))
        anchor = analysis.anchor_at(*scene.positions.place(analysis.document.text, position))
        offered = choices(anchor) if anchor else []
        chosen = Span(*params.lines) if params.lines else offered[0] if len(offered) == 1 else None
        if not anchor or not chosen or chosen not in offered:
            raise HashlineError("no-op", "There is no such change to accept here.")
        if params.version not in (None, anchor.target.current_text.version):
            why = f"{anchor.target.file.name} has changed again. Look at it once more."
            raise HashlineError("hash-mismatch", why)
        return accept(analysis, anchor, chosen)

    return await _repair(server, params.uri, repair)


async def _repair(
    server: Server, uri: str, repair_of: Callable[[ServerSnapshot, DocumentAnalysis], Repair | None]
) -> Json:
    home = server.workspace_of(uri)

    async def attempt() -> Json:
        def get_ready(
            scene: ServerSnapshot,
        ) -> tuple[ServerSnapshot, DocumentAnalysis, Repair, Rewrite] | None:
            analysis = fresh_analysis(scene, uri, home)
            if not (repair := repair_of(scene, analysis)):
                return None
            return scene, analysis, repair, prepare(scene, analysis.document, repair.spliced.text)

        if not (ready := await server.query(get_ready)):
            server.client.tell("No anchor here can be updated.")
            return {"updated": 0}
        then, analysis, repair, rewrite = ready
        await server.editing.apply("Update anchors", [rewrite])

        def pin(scene: ServerSnapshot) -> None:
            document = analysis.document._replace(text=rewrite.after, unsaved=True)
            analyzer = DocumentAnalyzer(then.overlaid(home), links=home.settings.check.links)
            analyzer.analyze(document, analysis.kind, repair.given)
            server.analyses.clear()

        await server.query(pin)
        return {"updated": repair.anchors}

    return await _answered(server, attempt, {"updated": 0})


async def _answered(server: Server, attempt: Callable[[], Awaitable[Json]], nothing: Json) -> Json:
    """Try again if someone typed meanwhile. A refusal is shown, as editors drop command errors."""

    async def persist() -> Json:
        try:
            with refusals():
                for _ in range(_ATTEMPTS - 1):
                    try:
                        return await attempt()
                    except HashlineError as error:
                        if error.code != "file-changed":
                            raise
                return await attempt()
        except HashlineError as error:
            server.client.tell(error.describe(), types.MessageType.Error)
            return {**nothing, "error": {"code": error.code, "message": error.message}}
        finally:
            server.publisher.publish_now()

    # Cancelling the request must not leave an edit half recorded.
    return await asyncio.shield(server.spawn(persist()))


def _tell_applied(server: Server, planned: Planned, names: list[str], unseen: list[str]) -> None:
    warnings = [f"{each.file.name}: {why}" for each in planned.changes for why in each.warnings]
    if unseen:
        warnings.append(f"The editor has not shown {', '.join(unseen)} since, so check the result.")
    unsaved = "It is" if len(names) == 1 else f"The {counted(len(names), 'file')} are"
    listed = f": {', '.join(names)}" if len(names) > 5 else ""
    message = " ".join([f"Applied {summary(planned)}. {unsaved} unsaved{listed}.", *warnings])
    server.client.tell(message, types.MessageType.Warning if warnings else types.MessageType.Info)
