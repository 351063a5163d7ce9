"""Deciding which version of its file each anchor of a document means, and storing that as a pin."""

import time
from collections.abc import Mapping, Sequence

from lsp_server.anchors.occurrences import MatchKind, Occurrence, match
from lsp_server.anchors.text import Text, version_of
from lsp_server.documents import evidence
from lsp_server.documents.blame import Blame, Parser
from lsp_server.documents.evidence import Evidence
from lsp_server.documents.mentions import Mention, applied_key
from lsp_server.documents.targets import Target
from lsp_server.errors import HashlineError
from lsp_server.resolve.committed import texts_at
from lsp_server.store import pins, texts
from lsp_server.store.pins import Pin
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.repository import Repository
from lsp_server.workspace.workspace import Workspace

_MAX_DORMANT = 500


class PinResolver:
    """The pins of one document, stored under `key`. `parse` finds the anchors in its old texts."""

    def __init__(
        self,
        workspace: Workspace,
        repository: Repository,
        document: File,
        key: str,
        parse: Parser,
    ) -> None:
        self._workspace = workspace
        self._repository = repository
        self._blame = Blame(workspace, repository, document, parse)
        self._document = document
        self._key = key
        self._stored = pins.load(workspace.store, key)
        self._others: dict[Target, dict[tuple[Occurrence, str], list[Pin]]] = {}

    def resolve(
        self,
        mentions: Sequence[Mention],
        targets: Mapping[int, Target],
        given: Mapping[int, Evidence],
    ) -> list[Evidence]:
        """The evidence for each mention, by index. `given` is that of anchors just rewritten."""
        inherited, left_over = self._inherit(mentions, targets)
        undecided = {
            index: target
            for index, target in targets.items()
            if not (mentions[index].version or index in given)
            and not (index in inherited and inherited[index].verified)
        }
        from_git = self._ask_git(mentions, undecided) if undecided else {}
        updated, results = [], []
        for index, mention in enumerate(mentions):
            pin = inherited.get(index) or Pin(mention.occurrence, "", (), False, time.time())
            found = Evidence(pin.digests, pin.verified)
            if target := targets.get(index):
                found = given.get(index) or self._decide(target, mention, pin, from_git.get(index))
                if found.git_error:
                    self._repository.note(found.git_error)
                if target.current_text.digest in found.digests and not target.is_missing:
                    target.remember()
                digests = () if found.git_error else found.digests
                pin = pin._replace(
                    target=target.file.name, digests=digests, verified=found.verified
                )
            updated.append(pin._replace(occurrence=mention.occurrence, signature=mention.signature))
            results.append(found)
        self._save(updated, left_over)
        return results

    def _ask_git(
        self, mentions: Sequence[Mention], targets: Mapping[int, Target]
    ) -> dict[int, Evidence | None]:
        try:
            origins = self._blame.introductions([mention.occurrence for mention in mentions])
        except git.GitError as error:
            return {
                n: evidence.without_git(each, mentions[n], error) for n, each in targets.items()
            }
        wanted = {n: origins[n].commits for n in targets if n in origins}
        files = {(c, targets[n].file.path): targets[n].file for n in wanted for c in wanted[n]}
        committed = texts_at(
            self._workspace, self._repository, ((c, f) for (c, _), f in files.items())
        )
        for (_, path), text in committed.items():
            if isinstance(text, Text):
                texts.save(self._workspace.home_of(path).store, text)
        found: dict[int, Evidence | None] = {}
        for index, commits in wanted.items():
            target, mention = targets[index], mentions[index]
            answers = [committed.get((commit, target.file.path)) for commit in commits]
            digests = [each.digest for each in answers if isinstance(each, Text)]
            if errors := [each for each in answers if isinstance(each, git.GitError)]:
                found[index] = evidence.without_git(target, mention, errors[0])
            else:
                origin = origins[index]
                found[index] = evidence.from_git(target, mention, origin, digests, self._repository)
        return found

    def _decide(
        self, target: Target, mention: Mention, pin: Pin, from_git: Evidence | None
    ) -> Evidence:
        if mention.version:
            stated = target.digests_of(mention.version)
            fitting = tuple(each for each in stated if target.span_in(each, mention.lines))
            return Evidence(fitting, True, None if stated else target.git_error(mention.version))
        if pin.digests:
            return _from_pin(target, mention, pin, from_git)
        found = from_git or evidence.from_views(target, mention)
        if pin.target and not from_git:  # It fitted no version before, so this may be chance.
            found = found._replace(verified=False)
        for other in self._same_edit_elsewhere(target, mention):
            verified = found.verified or (other.verified and not found.digests)
            found = found.including(other.digests)._replace(verified=verified)
        return found

    def _same_edit_elsewhere(self, target: Target, mention: Mention) -> list[Pin]:
        """Other documents' pins for this edit, since its plan may have been renamed or copied."""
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
        """The stored pins that still apply, by index in `mentions`, and those that do not."""
        live = [pin for pin in self._stored if not pin.dormant]
        matches = match([pin.occurrence for pin in live], [each.occurrence for each in mentions])
        paired = {n: (live[m.old], m.match_kind) for n, m in matches.items()}
        dormant = {pin.occurrence[:2]: pin for pin in self._stored if pin.dormant}
        inherited = {}
        for index, mention in enumerate(mentions):
            pin, match_kind = paired.get(index, (None, None))
            if not pin or match_kind is MatchKind.REWRITTEN:
                pin = dormant.pop(mention.occurrence[:2], None)
                returned = pin and not match_kind and pin.occurrence == mention.occurrence
                match_kind = MatchKind.SAME if returned else MatchKind.DOUBTFUL
            target = targets.get(index)
            if pin and (adapted := _adapted(pin, match_kind, target, mention) if target else pin):
                inherited[index] = adapted._replace(dormant=False)
        kept = {m.old for m in matches.values() if m.match_kind is not MatchKind.REWRITTEN}
        return inherited, [*dormant.values(), *(p for n, p in enumerate(live) if n not in kept)]

    def _save(self, updated: list[Pin], left_over: list[Pin]) -> None:
        if self._document.unsaved:
            dormant = [pin._replace(dormant=True) for pin in left_over if pin.digests]
            updated = updated + dormant[-_MAX_DORMANT:]
        if updated != self._stored:
            pins.save(self._workspace.store, self._key, updated)


def _adapted(
    pin: Pin, match_kind: MatchKind | None, target: Target, mention: Mention
) -> Pin | None:
    """A stored pin, with more versions if the anchor may have been rewritten since."""
    if pin.target != target.file.name:  # Its path leads to another file now, so it may be stale.
        return pin._replace(digests=(), verified=False)
    if not pin.digests:
        return pin
    others = []
    doubtful = match_kind is MatchKind.DOUBTFUL
    if pin.signature != mention.signature:
        # The anchor now has another edit: its body was changed, or a new plan took its place.
        if any(target.was_applied(applied_key(each, pin.signature)) for each in pin.digests):
            if isinstance(mention.lines, str):
                return None
            doubtful = True
        others += target.shown_at(mention.lines, since=pin.at)
    if doubtful:
        others += evidence.from_views(target, mention).digests
    return pin._replace(digests=tuple(dict.fromkeys([*pin.digests, *others])))


def _from_pin(target: Target, mention: Mention, pin: Pin, from_git: Evidence | None) -> Evidence:
    """A pin's evidence. An unverified one is verified once git gives the same lines."""
    for digest in pin.digests:
        if not target.text_at(digest):  # Evicted from the store, but perhaps still in git.
            target.recover(version_of(digest))
    if pin.verified or not (from_git and from_git.verified):
        return Evidence(pin.digests, pin.verified)
    both = from_git.including(pin.digests).digests
    try:
        return Evidence(pin.digests, target.place(both, mention.lines).intact)
    except HashlineError:  # The symbol is gone, which the analysis reports.
        return Evidence(pin.digests)
