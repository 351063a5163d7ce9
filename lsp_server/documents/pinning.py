"""Settling which version each of a document's anchors means, and keeping it so."""

import time
from collections.abc import Mapping, Sequence

from lsp_server.anchors.occurrences import MatchKind, Occurrence, match
from lsp_server.anchors.text import version_of
from lsp_server.documents import evidence
from lsp_server.documents.blame import Reader
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.introductions import History
from lsp_server.documents.mentions import Mention, applied_key
from lsp_server.documents.targets import Target
from lsp_server.errors import HashlineError
from lsp_server.session.session import remember
from lsp_server.store import pins
from lsp_server.store.pins import Pin
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_MAX_DORMANT = 500


class PinResolver:
    """The pins of one document. Plain links have a board of their own, under another `key`."""

    def __init__(self, workspace: Workspace, document: File, key: str) -> None:
        self._workspace = workspace
        self._document = document
        self._key = key
        self._stored = pins.load(workspace.store, key)
        self._others: dict[Target, dict[tuple[Occurrence, str], list[Pin]]] = {}

    def settle(
        self,
        mentions: Sequence[Mention],
        targets: Mapping[int, Target],
        history: History,
        read: Reader,
        given: Mapping[int, Evidence],
    ) -> list[Evidence]:
        """`given` is what is known for certain: that of anchors that Hashline has just written."""
        inherited, left_over = self._inherit(mentions, targets)
        open_cases = {
            index: target
            for index, target in targets.items()
            if not (mentions[index].version or index in given)
            and not (index in inherited and inherited[index].verified)
        }
        from_git = self._ask_git(mentions, open_cases, history, read) if open_cases else {}
        board, results = [], []
        pinned_today = set()
        for index, mention in enumerate(mentions):
            pin = inherited.get(index) or Pin(mention.occurrence, "", (), False, time.time())
            found = Evidence(pin.digests, pin.verified)
            if target := targets.get(index):
                found = given.get(index) or self._weigh(target, mention, pin, from_git.get(index))
                if target.current_text.digest in found.digests:
                    pinned_today.add(target)
                digests = () if found.provisional else found.digests
                pin = pin._replace(
                    target=target.file.name, digests=digests, verified=found.verified
                )
            board.append(pin._replace(occurrence=mention.occurrence, signature=mention.signature))
            results.append(found)
        for target in pinned_today:
            remember(self._workspace, target.file.name, target.current_text)
        self._save(board, left_over)
        return results

    def _ask_git(
        self,
        mentions: Sequence[Mention],
        targets: Mapping[int, Target],
        history: History,
        read: Reader,
    ) -> dict[int, Evidence | None]:
        occurrences = [mention.occurrence for mention in mentions]
        origins = history.introductions(self._document, occurrences, read)
        wanted = [index for index in targets if index in origins]
        committed = evidence.committed_targets((targets[n], origins[n]) for n in wanted)
        return {
            n: evidence.from_git(targets[n], mentions[n], origins[n], committed, history)
            for n in wanted
        }

    def _weigh(
        self, target: Target, mention: Mention, pin: Pin, from_git: Evidence | None
    ) -> Evidence:
        if mention.version:
            stated = target.digests_of(mention.version)
            return Evidence(tuple(d for d in stated if target.span_in(d, mention.lines)), True)
        if pin.digests:
            return _upheld(target, mention, pin, from_git)
        found = from_git or evidence.from_sight(target, mention)
        if pin.target and not from_git:  # It matched nothing at first, and may now by chance.
            found = found._replace(verified=False)
        for twin in self._same_edit_elsewhere(target, mention):
            verified = found.verified or (twin.verified and not found.digests)
            found = found.including(twin.digests)._replace(verified=verified)
        return found

    def _same_edit_elsewhere(self, target: Target, mention: Mention) -> list[Pin]:
        """The plan may have been renamed or copied since it was pinned."""
        if not mention.signature:
            return []
        if target not in self._others:
            edits = self._others.setdefault(target, {})
            for pin in pins.on_target(self._workspace.store, target.file.name, self._key):
                edits.setdefault((pin.occurrence, pin.signature), []).append(pin)
        return self._others[target].get((mention.occurrence, mention.signature), [])

    def _inherit(
        self, mentions: Sequence[Mention], targets: Mapping[int, Target]
    ) -> tuple[dict[int, Pin], list[Pin]]:
        """The pins that carry over, by index in `mentions`; and those that do not."""
        live = [pin for pin in self._stored if not pin.dormant]
        matches = match([pin.occurrence for pin in live], [each.occurrence for each in mentions])
        heirs = {n: (live[m.old], m.match_kind) for n, m in matches.items()}
        dormant = {pin.occurrence[:2]: pin for pin in self._stored if pin.dormant}
        inherited = {}
        for index, mention in enumerate(mentions):
            pin, match_kind = heirs.get(index, (None, None))
            if not pin or match_kind is MatchKind.REWRITTEN:
                pin = dormant.pop(mention.occurrence[:2], None)
                returned = pin and not match_kind and pin.occurrence == mention.occurrence
                match_kind = MatchKind.SAME if returned else MatchKind.DOUBTFUL
            target = targets.get(index)
            if pin and (heir := _carried(pin, match_kind, target, mention) if target else pin):
                inherited[index] = heir._replace(dormant=False)
        kept = {m.old for m in matches.values() if m.match_kind is not MatchKind.REWRITTEN}
        return inherited, [*dormant.values(), *(p for n, p in enumerate(live) if n not in kept)]

    def _save(self, board: list[Pin], left_over: list[Pin]) -> None:
        if self._document.unsaved:
            resting = [pin._replace(dormant=True) for pin in left_over if pin.digests]
            board = board + resting[-_MAX_DORMANT:]
        if board != self._stored:
            pins.save(self._workspace.store, self._key, board)


def _carried(
    pin: Pin, match_kind: MatchKind | None, target: Target, mention: Mention
) -> Pin | None:
    if pin.target != target.file.name:
        return None
    if not pin.digests:
        return pin
    others = []
    doubtful = match_kind is MatchKind.DOUBTFUL
    if pin.signature != mention.signature:
        # Another edit at the same anchor: a new plan in an old one's place, or a mended body.
        if any(target.was_applied(applied_key(each, pin.signature)) for each in pin.digests):
            if isinstance(mention.lines, str):
                return None
            doubtful = True
        others += evidence.shown_at(target, mention, since=pin.at)
    if doubtful:
        others += evidence.from_sight(target, mention).digests
    return pin._replace(digests=tuple(dict.fromkeys([*pin.digests, *others])))


def _upheld(target: Target, mention: Mention, pin: Pin, from_git: Evidence | None) -> Evidence:
    """A pin stays. One that was a guess is verified once git leads to the same lines."""
    for digest in pin.digests:
        if not target.text_at(digest):  # Evicted from the store, but perhaps still in git.
            target.recover(version_of(digest))
    if pin.verified or not (from_git and from_git.verified):
        return Evidence(pin.digests, pin.verified)
    both = from_git.including(pin.digests).digests
    try:
        return Evidence(pin.digests, target.place(both, mention.lines).intact)
    except HashlineError:  # The symbol is gone, which the review reports.
        return Evidence(pin.digests)
