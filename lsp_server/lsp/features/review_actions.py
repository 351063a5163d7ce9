"""Review for any LSP client: code actions to keep and reject, and a hover with the old text."""

from collections.abc import Iterator, Mapping, Sequence

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, escape_controls
from lsp_server.lsp.features.review import changes_in, index_of
from lsp_server.lsp.features.review_questions import parts_of
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.markup import Markup
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review import report
from lsp_server.review.changes import ChangeKind, Listed
from lsp_server.review.listing import Selection
from lsp_server.review.turns import turns_of
from lsp_server.store import operations
from lsp_server.store.operations import Turn

_HOVER_LINES = 40
_HOVERED_CHANGES = 3
_OFFERED_TURNS = 3


def actions(
    snapshot: ServerSnapshot, uri: str, selection: types.Range
) -> Iterator[types.CodeAction]:
    home = snapshot.home(uri)
    listed = changes_in(snapshot, home, uri)
    if not listed or not (here := _at(listed, selected_lines(listed[0].file.text, selection))):
        return
    name = f"the {len(here)} changes here" if here[1:] else f"this {_noun(here[0])}"
    yield from _decisions(snapshot, uri, here, f"{name} by {_authors(here)}")
    if selection.start != selection.end and [each.kind for each in here] == [ChangeKind.CREATE]:
        lines = {"range": selection, "version": snapshot.buffers[uri].version}
        yield _action("Reject the selected lines", "reject", here, uri=uri, **lines)
    if len(listed) > len(here):
        yield from _decisions(snapshot, uri, listed, f"all {len(listed)} changes in this file")
    made = operations.turns(home.log, {delta.turn for each in here for delta in each.deltas})
    for turn in sorted(made.values(), reverse=True)[:_OFFERED_TURNS]:
        if parts := Selection(turn=turn.id).of(index_of(home).files):
            files = counted(len({each.file.name for each in parts}), "file")
            about = f"{escape_controls(turn.title)} ({counted(len(parts), 'change')} in {files})"
            title = f"Reject this turn: {about.lstrip()}"
            yield _action(title, "reject", parts, workspace=uri_of(home.root), turn=turn.id)


def hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> list[str]:
    listed = changes_in(snapshot, snapshot.home(uri), uri)
    here = _at(listed, Span(at.line, at.line + 1))
    # A new file would otherwise put a hover on every one of its lines.
    if not (here := [each for each in here if each.kind is ChangeKind.EDIT or at.line == 0]):
        return []
    markup, turns = Markup(snapshot.client), turns_of(snapshot.home(uri).log, here)
    return [_describe(each, turns, markup) for each in here[:_HOVERED_CHANGES]]


def _at(listed: Sequence[Listed], lines: Span) -> list[Listed]:
    """The changes on these lines. Failing those, the deletions just above and below them."""
    on = [c for c in listed if c.span.start < lines.stop and lines.start < c.span.stop]
    beside = [c for c in listed if not c.span.size and c.span.start in lines]
    edits = [each for each in on if each.kind is ChangeKind.EDIT]
    return edits or [each for each in beside if each.kind is ChangeKind.EDIT] or on or beside


def _decisions(
    snapshot: ServerSnapshot, uri: str, changes: Sequence[Listed], name: str
) -> Iterator[types.CodeAction]:
    yield _action(f"Keep {name}", "keep", changes, uri=uri)
    if snapshot.client.can_ask or any(not each.is_touched for each in changes):
        yield _action(f"Reject {name}", "reject", changes, uri=uri)


def _action(title: str, verb: str, changes: Sequence[Listed], **scope: object) -> types.CodeAction:
    # By their parts, so that what an agent writes after the offer is not decided unseen.
    argument = {**scope, "parts": sorted(parts_of(changes))}
    run = types.Command(title=title, command=f"hashline.{verb}", arguments=[argument])
    return types.CodeAction(title=title, kind=types.CodeActionKind.QuickFix, command=run)


def _noun(change: Listed) -> str:
    nouns = {ChangeKind.EDIT: "change", ChangeKind.CREATE: "new file", ChangeKind.REMOVE: "removal"}
    is_deletion = change.kind is ChangeKind.EDIT and not change.after
    return "deletion" if is_deletion else nouns.get(change.kind, "rename")


def _authors(changes: Sequence[Listed]) -> str:
    count = len({each.session for each in changes})
    return report.client_of(changes[0].session) if count == 1 else f"{count} sessions"


def _describe(change: Listed, turns: Mapping[int, Turn], markup: Markup) -> str:
    what = "changed" if change.kind is ChangeKind.EDIT else report.summary(change)
    title = f"{what[0].upper()}{what[1:]} by {report.client_of(change.session)}"
    if (turn := turns.get(change.turn)) and turn.title:
        title += f" for “{turn.title}”"
    title += f" (change {change.id})"
    if change.is_touched:
        title += (
            ", and by someone else since"
            if change.kind is ChangeKind.EDIT
            else ", and changed since"
        )
    if change.kind is not ChangeKind.EDIT:
        return f"{markup.words(title)}."
    diff = markup.block(report.diff_lines(change, _HOVER_LINES // 2), "diff")
    return f"{markup.words(title)}:\n{diff}"


server.action_providers.append(actions)
server.hover_providers.append(hover)
