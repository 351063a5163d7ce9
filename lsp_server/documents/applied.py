"""Telling whether a plan's edits have been applied already, here or on another machine.

An edit is applied if its effect stands in the text, or stood there and was edited further.
The text is asked first, then git's history, and the store's record of writes only settles doubt:
a record outlives a switch of branch, a revert and a restore.
"""

import os
from collections.abc import Mapping, Sequence
from enum import Enum

from lsp_server.align.placement import Placement, State
from lsp_server.documents.parts import EditPart, Splitter
from lsp_server.documents.resolved import AnyEdit, Resolved, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target
from lsp_server.history.presence import Presence


class _Standing(Enum):
    APPLIED = "applied"
    PENDING = "pending"
    WITH_THE_REST = "applied if all the other edits are"
    UNLESS_TAKEN_BACK = "applied, unless another edit of the plan was taken back"
    MAY_BE_IN_PLACE = "applied if all the other edits are, and else doubtful"
    DOUBTFUL = "doubtful"


_DOUBTS = {
    _Standing.DOUBTFUL: (
        "is of an edit that was applied before, and may not have been taken back whole"
    ),
    _Standing.MAY_BE_IN_PLACE: "is of an edit whose new lines may be in place already",
}


def with_applied_marked(
    edits: Sequence[ResolvedEdit],
    file_edits: Sequence[ResolvedFileEdit],
    renamed: Mapping[Target, Target],
) -> tuple[list[ResolvedEdit], list[ResolvedFileEdit]]:
    """The edits, marked if applied or in doubt. `renamed` has the new file of each old name."""
    splitter = Splitter(edits, renamed)
    every: list[AnyEdit] = [*file_edits, *edits]
    parts = [splitter.parts(each) for each in every]
    records = [_is_recorded(each, renamed) for each in every]
    verdicts = list(map(_verdict, every, parts, records))
    taken_back = any(r and v is _Standing.PENDING for r, v in zip(records, verdicts, strict=True))
    doubt = _Standing.DOUBTFUL if taken_back else _Standing.APPLIED
    verdicts = [doubt if each is _Standing.UNLESS_TAKEN_BACK else each for each in verdicts]
    dependent = {_Standing.MAY_BE_IN_PLACE, _Standing.WITH_THE_REST}
    is_whole = set(verdicts) - dependent == {_Standing.APPLIED}
    if is_whole or _is_exact_result(every, parts, verdicts, any(records)):
        verdicts = [_Standing.APPLIED] * len(verdicts)
    count = len(file_edits)
    return (
        list(map(_marked, edits, verdicts[count:], records[count:], parts[count:])),
        [e._replace(applied=verdicts[n] is _Standing.APPLIED) for n, e in enumerate(file_edits)],
    )


def _is_exact_result(
    every: Sequence[AnyEdit],
    parts: Sequence[Sequence[EditPart]],
    verdicts: Sequence[_Standing],
    is_recorded: bool,
) -> bool:
    """Whether the files are just as the whole plan leaves them.

    Edits that lie close together, or among repeated lines, cannot always be told one by one.
    """
    removed = set()
    for each, own_parts, verdict in zip(every, parts, verdicts, strict=True):
        if not own_parts:
            if isinstance(each, ResolvedEdit) or verdict is _Standing.PENDING:
                return False
            removed |= set() if each.new_path else {each.target}
    versions = {part.version for own_parts in parts for part in own_parts}
    # Anyone might delete the same lines, so deletions alone prove nothing.
    has_evidence = is_recorded or any(each.has_gained_lines for each in versions)
    return has_evidence and all(v.is_exact_result for v in versions if v.target not in removed)


def _is_recorded(each: AnyEdit, renamed: Mapping[Target, Target]) -> bool:
    to = each.to if isinstance(each, ResolvedEdit) else None
    targets = [each.target, *(renamed.get(t, t) for t in (each.target, to) if t)]
    return bool(each.keys) and any(all(map(t.was_applied, each.keys)) for t in targets if t)


def _verdict(each: AnyEdit, parts: Sequence[EditPart], is_recorded: bool) -> _Standing:
    if isinstance(each, ResolvedFileEdit) and not parts:
        return _verdict_on_file(each)
    if not parts:
        return _Standing.UNLESS_TAKEN_BACK if is_recorded else _Standing.PENDING
    found = [version.presence(splice) for version, splice in parts]
    made = (Presence.STANDS, None)
    standing = [part for part, each in zip(parts, found, strict=True) if each is Presence.STANDS]
    is_in_place = parts[-1].version.may_have_been_so and all(each in made for each in found[:-1])
    if is_in_place and not is_recorded:
        return _Standing.MAY_BE_IN_PLACE
    if all(each in made for each in found):
        is_certain = is_recorded or standing[1:] or any(v.proves(splice) for v, splice in standing)
        return _Standing.APPLIED if is_certain else _Standing.WITH_THE_REST
    if Presence.ABSENT in found:
        if is_recorded and standing:
            return _Standing.DOUBTFUL
        # A tool that sorts imports takes a new line away from its anchor.
        version, splice = parts[-1]
        is_insert = len(parts) == 1 and not splice.span.size
        has_moved = is_recorded and is_insert and version.has_moved(splice)
        return _Standing.APPLIED if has_moved else _Standing.PENDING
    unclear = [part for part, each in zip(parts, found, strict=True) if each not in made]
    if all(v.stood_on_this_branch(splice, is_recorded=is_recorded) for v, splice in unclear):
        return _Standing.APPLIED
    if not is_recorded:
        return _Standing.PENDING
    is_similar = all(version.resembles(splice) for version, splice in unclear)
    if all(version.stands_on_another_branch(splice) for version, splice in unclear):
        return _Standing.DOUBTFUL if is_similar else _Standing.PENDING
    return _Standing.APPLIED if is_similar else _Standing.UNLESS_TAKEN_BACK


def _verdict_on_file(each: ResolvedFileEdit) -> _Standing:
    """The verdict on a removal or a rename."""
    target, new_path = each.target, each.new_path
    if not target or not target.is_missing:
        return _Standing.PENDING
    if target.new_name == (target.workspace.name_of(new_path) if new_path else None):
        return _Standing.APPLIED
    is_somewhere = target.new_name or os.path.lexists(new_path)
    return _Standing.WITH_THE_REST if is_somewhere else _Standing.PENDING


def _marked(
    edit: ResolvedEdit, verdict: _Standing, is_recorded: bool, parts: Sequence[EditPart]
) -> ResolvedEdit:
    if verdict is _Standing.APPLIED:
        return edit._replace(applied=True)
    anchors = list(map(_placed_directly, edit.anchors)) if is_recorded else edit.anchors
    if doubt := _DOUBTS.get(verdict):
        doubtful = [each._replace(verified=False, doubt=doubt) for each in anchors]
        return edit._replace(anchors=doubtful)
    anchor = anchors[-1]
    if is_recorded or anchor.mention.version:
        return edit._replace(anchors=anchors)
    # With no version stated, the anchor may have been resolved after the edit was applied.
    same_wording = edit.target.was_applied(edit.wording_key)
    was_there = bool(parts) and parts[-1].version.already_has(parts[-1].splice)
    if same_wording and was_there:
        return edit._replace(applied=True)
    is_worded = was_there and any(map(str.strip, parts[-1].splice.lines))
    is_guess = is_worded and not parts[-1].splice.span.size
    if same_wording or (is_guess and not anchor.target.shown_at(anchor.mention.lines)):
        anchors = [each._replace(verified=False) for each in anchors]
    return edit._replace(anchors=anchors)


def _placed_directly(anchor: Resolved) -> Resolved:
    """The anchor, placed by the two texts alone, since the write between them was taken back."""
    target, lines = anchor.target, anchor.mention.lines
    spans = {digest: target.span_in(digest, lines) for digest in anchor.digests}
    found = {span and target.follow_directly(digest, span) for digest, span in spans.items()}
    if anchor.placement.intact or len(found) != 1 or not (direct := found.pop()):
        return anchor
    if direct.intact and isinstance(lines, str):  # A name does not go stale by moving.
        direct = Placement(State.FRESH, direct.span)
    return anchor._replace(placement=direct, file=target.file) if direct.intact else anchor
