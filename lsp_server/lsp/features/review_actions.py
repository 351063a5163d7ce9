"""Review for any LSP client: code actions to keep and reject, and a hover with the old text."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import escape_controls, shown, shown_name
from lsp_server.lsp.features.review import changes_in
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review import report
from lsp_server.review.changes import ChangeKind, Listed

_HOVER_LINES = 40
_HOVERED_CHANGES = 3


def actions(
    snapshot: ServerSnapshot, uri: str, selection: types.Range
) -> Iterator[types.CodeAction]:
    listed = changes_in(snapshot, snapshot.home(uri), uri)
    if not listed or not (here := _at(listed, selected_lines(listed[0].file.text, selection))):
        return
    name = f"the {len(here)} changes here" if here[1:] else f"this {_noun(here[0])}"
    yield from _decisions(uri, here, f"{name} by {_authors(here)}")
    if len(listed) > len(here):
        yield from _decisions(uri, listed, f"all {len(listed)} changes in this file")


def hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> types.Hover | None:
    listed = changes_in(snapshot, snapshot.home(uri), uri)
    here = _at(listed, Span(at.line, at.line + 1))
    # A new file would otherwise put a hover on every one of its lines.
    if not (here := [each for each in here if each.kind is ChangeKind.EDIT or at.line == 0]):
        return None
    markdown = "markdown" in (snapshot.client.capability("textDocument.hover.contentFormat") or ())
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    value = "\n\n".join(_describe(each, markdown) for each in here[:_HOVERED_CHANGES])
    return types.Hover(contents=types.MarkupContent(kind=kind, value=value))


def _at(listed: Sequence[Listed], lines: Span) -> list[Listed]:
    """The changes on these lines. Failing those, the deletions just above and below them."""
    on = [c for c in listed if c.span.start < lines.stop and lines.start < c.span.stop]
    beside = [c for c in listed if not c.span.size and c.span.start in lines]
    edits = [each for each in on if each.kind is ChangeKind.EDIT]
    return edits or [each for each in beside if each.kind is ChangeKind.EDIT] or on or beside


def _decisions(uri: str, changes: Sequence[Listed], name: str) -> Iterator[types.CodeAction]:
    # By id, so that what an agent writes after the offer is not decided unseen.
    argument = {"uri": uri, "ids": [each.id for each in changes]}
    can_reject = any(not each.is_touched for each in changes)
    for verb in ("Keep", "Reject") if can_reject else ("Keep",):
        title, command = f"{verb} {name}", f"hashline.{verb.lower()}"
        run = types.Command(title=title, command=command, arguments=[argument])
        yield types.CodeAction(title=title, kind=types.CodeActionKind.QuickFix, command=run)


def _noun(change: Listed) -> str:
    nouns = {ChangeKind.EDIT: "change", ChangeKind.CREATE: "new file", ChangeKind.REMOVE: "removal"}
    is_deletion = change.kind is ChangeKind.EDIT and not change.after
    return "deletion" if is_deletion else nouns.get(change.kind, "rename")


def _authors(changes: Sequence[Listed]) -> str:
    names = dict.fromkeys(shown_name(each.session) for each in changes)
    return next(iter(names)) if len(names) == 1 else f"{len(names)} sessions"


def _describe(change: Listed, markdown: bool) -> str:
    what = "changed" if change.kind is ChangeKind.EDIT else report.summary(change)
    title = f"{what[0].upper()}{what[1:]} by {shown_name(change.session)} (change {change.id})"
    if change.is_touched:
        title += (
            ", and by someone else since"
            if change.kind is ChangeKind.EDIT
            else ", and changed since"
        )
    if markdown:
        title = re.sub(r"[\\`*_\[\]<>&~$|:@]", r"\\\g<0>", title)
    if change.kind is not ChangeKind.EDIT:
        return f"{title}."
    lines = report.diff_lines(change, _HOVER_LINES // 2)
    diff = "\n".join(escape_controls(shown(line)) for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", diff))])
    return f"{title}:\n{fence}diff\n{diff}\n{fence}" if markdown else f"{title}:\n{diff}"


server.action_providers.append(actions)
server.hover_providers.append(hover)
