"""The commands that change texts: applying a plan, and repairing anchors."""

import math
import time
from collections.abc import Callable, Collection
from typing import Any

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.apply import summary
from lsp_server.documents.planned import Planned, plan_changes
from lsp_server.documents.repairer import Repair
from lsp_server.documents.repairs import accept, choices, update_moved
from lsp_server.errors import HashlineError
from lsp_server.lsp.editing import EditOutcome
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.writing import WritableSnapshot
from lsp_server.write.changes import Change

_DOUBLE_CLICK_S = 2
_being_applied: set[str] = set()
_applied_at: dict[str, float] = {}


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


@server.command("hashline.apply")
async def apply(params: Apply) -> Json:
    home = server.workspace_of(params.uri)

    def applied(snapshot: WritableSnapshot) -> Json:
        analysis = snapshot.fresh_analysis(params.uri, home)
        edit = analysis.edit_at(params.line) if params.line is not None else None
        if params.edit and (not edit or edit.anchors[0].mention.signature != params.edit):
            raise HashlineError("plan-changed", "The plan changed after this edit was offered.")
        options = {"trust": params.trust is True, "literal": params.literal is True}
        planned = plan_changes(analysis, params.line, **options)
        snapshot.commit(home, "Apply the plan", planned.changes)
        server.client.loop.call_soon_threadsafe(_tell_applied, planned, snapshot.outcome)
        return {"applied": len(planned.edits), "files": [c.result.name for c in planned.changes]}

    # The second click of a double click gets no message of its own, whenever it arrives.
    if params.uri in _being_applied:
        return {"applied": 0}
    is_repeat = time.monotonic() < _applied_at.get(params.uri, -math.inf) + _DOUBLE_CLICK_S
    _being_applied.add(params.uri)
    try:
        result = await answered(applied, {"applied": 0}, unspoken=["no-op"] if is_repeat else [])
    finally:
        _being_applied.remove(params.uri)
    if result["applied"]:
        _applied_at[params.uri] = time.monotonic()
    return result


@server.command("hashline.updateAnchors")
async def update_anchors(params: Update) -> Json:
    return await _repair(params.uri, lambda _, analysis: update_moved(analysis, params.line))


@server.command("hashline.acceptChange")
async def accept_change(params: Accept) -> Json:
    def repair(snapshot: ServerSnapshot, analysis: DocumentAnalysis) -> Repair | None:
        position = types.Position(line=max(params.line, 0), character=max(params.character, 0))
        anchor = analysis.anchor_at(*snapshot.positions.place(analysis.document.text, position))
        offered = choices(anchor) if anchor else []
        chosen = Span(*params.lines) if params.lines else offered[0] if len(offered) == 1 else None
        if not anchor or not chosen or chosen not in offered:
            raise HashlineError("no-op", "There is no such change to accept here.")
        if params.version not in (None, anchor.file.text.version):
            why = f"{anchor.file.name} has changed again. Look at it once more."
            raise HashlineError("hash-mismatch", why)
        return accept(analysis, anchor, chosen)

    return await _repair(params.uri, repair)


async def _repair(
    uri: str, repair_of: Callable[[ServerSnapshot, DocumentAnalysis], Repair | None]
) -> Json:
    home = server.workspace_of(uri)

    def repaired(snapshot: WritableSnapshot) -> Json:
        analysis = snapshot.fresh_analysis(uri, home)
        if not (repair := repair_of(snapshot, analysis)):
            server.client.tell("No anchor here can be updated.")
            return {"updated": 0}
        document = analysis.document._replace(unsaved=True)  # Its text is the buffer's.
        snapshot.commit(home, "Update anchors", [Change(document, repair.spliced)])
        repair.record(snapshot.analyzer(snapshot.overlaid(home)), document, analysis.kind)
        return {"updated": repair.anchors}

    return await answered(repaired, {"updated": 0})


async def answered(
    work: Callable[[WritableSnapshot], Json],
    nothing: Json,
    *,
    save: bool = False,
    unspoken: Collection[str] = (),
) -> Json:
    """Run a command that writes. Editors drop a command's error, so a refusal is shown as well."""
    try:
        return await server.write(work, save=save)
    except HashlineError as error:
        if error.code not in unspoken:
            kind = types.MessageType.Info if error.code == "no-op" else types.MessageType.Error
            server.client.tell(error.describe(), kind)
        return {**nothing, "error": {"code": error.code, "message": error.message}}


def _tell_applied(planned: Planned, outcome: EditOutcome) -> None:
    changes, message = planned.changes, f"Applied {summary(planned)}."
    unsaved = [each.result.name for each in changes if each.result.path in outcome.unsaved]
    if len(unsaved) == len(changes) <= 5:
        files = "It is" if len(unsaved) == 1 else f"The {counted(len(unsaved), 'file')} are"
        message += f" {files} unsaved."
    elif unsaved:
        message += f" Unsaved: {', '.join(unsaved)}."
    warnings = planned.warnings

    def tell() -> None:
        kind = types.MessageType.Warning if warnings else types.MessageType.Info
        server.client.tell(" ".join([message, *warnings]), kind)

    async def tell_once_shown() -> None:
        if missing := await server.editing.still_unconfirmed(outcome.unconfirmed):
            warnings.append(f"The editor has not shown {', '.join(missing)} since, so check it.")
        tell()

    if outcome.unconfirmed:
        server.spawn(tell_once_shown())
    else:
        tell()
