"""Code actions. Each is a command that resolves again, since an editor may apply a stale edit."""

from collections.abc import Iterator

import attrs
from lsprotocol import types

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, escape_controls
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import finding_for
from lsp_server.documents.planned import plan_changes
from lsp_server.documents.repairs import choices, moved_anchors, update_moved
from lsp_server.documents.resolved import Resolved
from lsp_server.edits.literal import LITERAL_CODES
from lsp_server.errors import HashlineError
from lsp_server.lsp.diagnostics import as_diagnostic
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.writing import check_applicable

_QUICK_FIX = "quickfix"
_FIX_ALL = "source.fixAll.hashline"
_UPDATE = "hashline.updateAnchors"
_MAX_ANCHORS = 5
_OPTIONS = types.CodeActionOptions(code_action_kinds=[_QUICK_FIX, "refactor", _FIX_ALL])


@attrs.define
class ActionContext:
    """LSP's context without its diagnostics, which other servers may fill with anything."""

    only: list[str] | None = None


@attrs.define
class Params:
    text_document: types.TextDocumentIdentifier
    range: types.Range
    context: ActionContext


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, _OPTIONS)
async def code_actions(params: Params) -> list[types.CodeAction | types.Command]:
    uri, only = params.text_document.uri, params.context.only
    if uri not in server.buffers:
        return []

    def is_wanted(kind: str) -> bool:
        if not only:
            return kind != _FIX_ALL
        return any(kind == each or kind.startswith(f"{each}.") for each in only)

    def offered(snapshot: ServerSnapshot) -> list[types.CodeAction]:
        providers = [_actions, *server.action_providers]
        return [action for each in providers for action in each(snapshot, uri, params.range)]

    actions = [each for each in await server.query(offered) if is_wanted(each.kind or "")]
    if server.client.capability("textDocument.codeAction.codeActionLiteralSupport"):
        return [*actions]
    return [action.command for action in actions if action.command]


def _actions(
    snapshot: ServerSnapshot, uri: str, selection: types.Range
) -> Iterator[types.CodeAction]:
    buffer, analysis = snapshot.buffers[uri], snapshot.analyze(uri)
    in_plan = False
    if analysis:
        lines = selected_lines(buffer.text, selection)
        # A block's fences count as part of it.
        blocks = analysis.contents.blocks
        in_plan = any(b.start - 1 < lines.stop and lines.start <= b.stop for b in blocks)
        yield from _repairs(snapshot, uri, analysis, lines)
        if in_plan:
            yield from _applications(snapshot, uri, analysis, lines.start)
    if buffer.path and selection.start != selection.end and not in_plan:
        title = "Start a plan from the selection"
        yield _action(title, "hashline.startPlan", "refactor", uri=uri, range=selection)


def _applications(
    snapshot: ServerSnapshot, uri: str, analysis: DocumentAnalysis, line: int
) -> Iterator[types.CodeAction]:
    edit = analysis.edit_at(line)
    if edit and len(analysis.contents.plan.edits) + len(analysis.contents.plan.file_edits) > 1:
        signature = edit.anchors[0].mention.signature
        yield from _application(
            snapshot, uri, analysis, "Apply this edit", line=line, edit=signature
        )
    yield from _application(snapshot, uri, analysis, "Apply the plan")


def _application(
    snapshot: ServerSnapshot,
    uri: str,
    analysis: DocumentAnalysis,
    title: str,
    line: int | None = None,
    edit: str = "",
) -> Iterator[types.CodeAction]:
    for literal in (False, True):
        try:
            planned = plan_changes(analysis, line, trust=True, literal=literal, warns=False)
            check_applicable(snapshot, planned.changes)
        except HashlineError as error:
            if error.code in LITERAL_CODES:
                continue
            return
        notes = [] if edit else [counted(len(planned.edits), "edit")]
        if planned.unverified:
            notes.append("unverified")
        if literal:
            notes.append("literally")
        options = {"trust": bool(planned.unverified), "literal": literal}
        which = {"line": line, "edit": edit} if edit else {}
        title += f" ({', '.join(notes)})" if notes else ""
        yield _action(title, "hashline.apply", uri=uri, **which, **options)
        return


def _repairs(
    snapshot: ServerSnapshot, uri: str, analysis: DocumentAnalysis, lines: Span
) -> Iterator[types.CodeAction]:
    here = [
        each for each in analysis.pending_anchors if lines.start <= each.whole.line < lines.stop
    ]
    updated = set()
    for anchor in here[:_MAX_ANCHORS]:
        line = anchor.whole.line
        if not (finding := finding_for(anchor)):
            continue
        diagnostic = as_diagnostic(snapshot, analysis.document.text, finding)
        fixes = list(_acceptances(uri, anchor, diagnostic.range.start))
        if anchor.is_outdated and line not in updated:
            updated.add(line)
            if update_moved(analysis, line):
                fixes.insert(0, _action(_update_title(anchor), _UPDATE, uri=uri, line=line))
                fixes[0].is_preferred = True
        for fix in fixes:
            fix.diagnostics = [diagnostic]
            yield fix
    if moved := moved_anchors(analysis):
        if updated and len(moved) > 1:
            yield _action(f"Update all {len(moved)} moved anchors", _UPDATE, uri=uri)
        yield _action("Update all moved anchors", _UPDATE, _FIX_ALL, uri=uri)


def _update_title(anchor: Resolved) -> str:
    how = "reformatted" if anchor.placement.state is State.REFORMATTED else "moved"
    where = f" to {escape_controls(anchor.file.name)}" if anchor.placement.path else ""
    return f"Update the {how} anchor{where}"


def _acceptances(uri: str, anchor: Resolved, at: types.Position) -> Iterator[types.CodeAction]:
    placement = anchor.placement
    of_file = f" of {escape_controls(anchor.file.name)}" if placement.path else ""
    for span in choices(anchor):
        title = f"Point at {span}{of_file} instead"
        if anchor.mention.lines is None:
            title = "Accept the file as it is now"
        elif span == placement.span and placement.state in (State.CHANGED, State.REFORMATTED):
            how = "changed" if placement.state is State.CHANGED else "reformatted"
            title = f"Accept the {how} line{'s' * (span.size > 1)}{of_file}"
        elif placement.intact or placement.state is State.UNKNOWN:
            title = f"Confirm that it means the current {span}"
        place = {"line": at.line, "character": at.character}
        choice = {"lines": list(span), "version": anchor.file.text.version}
        yield _action(title, "hashline.acceptChange", uri=uri, **place, **choice)


def _action(
    title: str, command: str, kind: str = _QUICK_FIX, /, **argument: object
) -> types.CodeAction:
    run = types.Command(title=title, command=command, arguments=[argument])
    return types.CodeAction(title=title, kind=kind, command=run)
