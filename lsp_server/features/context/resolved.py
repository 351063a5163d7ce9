"""A policy applied to the files for one service: its documents, their tiers and dependencies."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import UNRESOLVED, PolicyFiles, natural_order
from lsp_server.features.context.policy import (
    ALWAYS,
    CACHED,
    NEVER,
    ON_REFERENCE,
    TIERS,
    PathSource,
    Policy,
    PolicyEntry,
)
from lsp_server.limits import MAX_CONTEXT_DEPENDENCIES, MAX_CONTEXT_DOCUMENTS
from lsp_server.validation import dotted
from lsp_server.workspace.files import File, read_bytes

_ABSENT = (UNRESOLVED, "file-not-found")
# A file that a glob matches is left out, with a warning, after one of these errors.
_NOT_DOCUMENTS = ("binary-file", "outside-workspace")
_TOO_MANY = "context-too-large"
_BY_NAME, _BY_NEVER, _BY_GLOB, _BY_LINK = range(4)


class ContextDocument(NamedTuple):
    file: File
    tier: str
    service: str | None
    basis: dict[str, str]
    """The digest of everything that it depends on, directly or not."""

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def fingerprint(self) -> str:
        """A digest that differs whenever the document would have to be loaded again."""
        return digest_of(ascii((self.file.text.digest, self.basis)).encode())


class _EntryFiles(NamedTuple):
    """The files that one entry takes in."""

    entry: PolicyEntry
    named: list[str]
    globs: list[str]


class _TierClaim(NamedTuple):
    """The tier that one entry gives to a file."""

    rank: int
    depth: int
    entry: PolicyEntry

    def precedence(self) -> tuple[int, int, int]:
        """A sort key: the lowest claim decides."""
        return self.rank, -self.depth, TIERS.index(self.entry.tier)


class ResolvedPolicy:
    """A policy's documents for one service. Errors are collected, and `check` raises them."""

    def __init__(self, finder: PolicyFiles, policy: Policy, service: str | None) -> None:
        self.finder = finder
        self.service = service
        self._errors: list[HashlineError] = []
        self.warnings: list[str] = []
        self._claimed: dict[str, list[_TierClaim]] = {}
        self._needed: dict[PathSource, set[str]] = {}
        self._dependencies = 0
        self._entry_files: list[_EntryFiles] = []
        for entry in policy.entries:
            if entry.applies_to(service):
                try:
                    self._entry_files.append(self._files_of(entry))
                except HashlineError as error:
                    self._report(entry, error)
        scoped = [entry for entry in policy.entries if entry.is_scoped]
        if scoped and not any(entry.applies_to(service) for entry in scoped):
            self.warnings.append(
                f"No entry of the policy is for the service {service}."
                if service
                else "No service is active, so the entries that need one are left out."
            )

    def causes(self) -> list[str]:
        return list(dict.fromkeys(error.message for error in self._errors))

    def check(self, consequence: str) -> None:
        """Refuse, with every cause that has been met so far."""
        if causes := self.causes():
            message = "\n  ".join([f"{consequence}:", *causes])
            raise HashlineError(self._errors[0].code, message, causes=causes)

    def documents(self) -> list[ContextDocument]:
        """What every phase needs, in policy order."""
        found: dict[str, ContextDocument] = {}
        for files in self._entry_files:
            if files.entry.tier not in (ALWAYS, CACHED):
                continue
            for path in self._paths(files):
                try:
                    name = self.finder.name_of(path)
                    if name not in found and self._tier(name, files)[0] == files.entry.tier:
                        _check_limit(len(found) + 1, MAX_CONTEXT_DOCUMENTS, "documents")
                        found[name] = self.document(self.finder.file(name), files)
                except HashlineError as error:
                    if path not in files.named and error.code in _NOT_DOCUMENTS:
                        self.warnings.append(f"{path} is left out ({error.code}).")
                        continue
                    self._report(files.entry, error)
                    if error.code == _TOO_MANY:
                        return []
        return list(found.values())

    def document(self, file: File, found_by: _EntryFiles | None = None) -> ContextDocument:
        """A file with its tier and dependencies. One that no entry takes in is `on-reference`."""
        tier, shared = self._tier(file.name, found_by)
        return ContextDocument(file, tier, None if shared else self.service, self._basis(file.name))

    def tier_of(self, name: str) -> str:
        return self._tier(name, None)[0]

    def _files_of(self, entry: PolicyEntry) -> _EntryFiles:
        named, globs = self._names_and_globs(entry.source)
        if entry.latest:
            matches = [name for glob in globs for name in self.finder.matches(glob)]
            if not named + matches:
                raise HashlineError(UNRESOLVED, f"{', '.join(globs)} matches no file.")
            return _EntryFiles(
                entry, [self.finder.name_of(max(named + matches, key=natural_order))], []
            )
        return _EntryFiles(entry, named, globs)

    def _names_and_globs(self, source: PathSource) -> tuple[list[str], list[str]]:
        named, globs = [], []
        for pattern in self.finder.values(source, self.service):
            if self.finder.is_single(pattern):
                named.append(self.finder.name_of(pattern))
            else:
                self.finder.covers(pattern, "")  # A bad glob is reported for its own entry.
                globs.append(pattern)
        return named, globs

    def _paths(self, files: _EntryFiles) -> Iterator[str]:
        yield from files.named
        for glob in files.globs:
            matches = self.finder.matches(glob)
            if not matches and not files.entry.optional:
                self.warnings.append(f"{glob} matches no file.")
            yield from matches

    def _claims(self, name: str) -> list[_TierClaim]:
        if name not in self._claimed:
            claims = self._claimed[name] = []
            for entry, named, globs in self._entry_files:
                if name in named:
                    claims.append(_TierClaim(_BY_NAME, 0, entry))
                for glob in (glob for glob in globs if self.finder.covers(glob, name)):
                    rank = _BY_NEVER if entry.tier == NEVER else _BY_GLOB
                    claims.append(_TierClaim(rank, self.finder.depth(glob), entry))
        return self._claimed[name]

    def _tier(self, name: str, found_by: _EntryFiles | None) -> tuple[str, bool]:
        """A file's tier, and whether all services share it."""
        claims = list(self._claims(name))
        if found_by:  # It may have been found through a link, under another name.
            claims.append(_TierClaim(_BY_LINK, 0, found_by.entry))
        if not claims:
            return ON_REFERENCE, True
        tier = min(claims, key=_TierClaim.precedence).entry.tier
        return tier, any(each.entry.tier == tier and not each.entry.is_scoped for each in claims)

    def _basis(self, name: str) -> dict[str, str]:
        reached, waiting = {name}, [name]
        followed: set[PathSource] = set()
        while waiting:
            claims = self._claims(waiting.pop())
            for source in {each for claim in claims for each in claim.entry.depends_on} - followed:
                followed.add(source)
                if source not in self._needed:
                    self._needed[source] = set(self._names(source))
                waiting += self._needed[source] - reached
                reached |= self._needed[source]
        self._dependencies += len(reached) - 1
        _check_limit(self._dependencies, MAX_CONTEXT_DEPENDENCIES, "dependencies")
        digests = ((each, self._digest(each)) for each in sorted(reached - {name}))
        return {each: digest for each, digest in digests if digest}

    def _names(self, source: PathSource) -> list[str]:
        if source.needs_service and self.service is None:
            return []
        try:
            named, globs = self._names_and_globs(source)
        except HashlineError as error:
            if error.code in _ABSENT:
                return []
            raise
        for path in (path for glob in globs for path in self.finder.matches(glob)):
            with suppress(HashlineError):  # A link that leads outside is never followed.
                named.append(self.finder.name_of(path))
        return named

    def _digest(self, name: str) -> str | None:
        try:
            return self.finder.file(name).text.digest
        except HashlineError as error:
            if error.code == "file-not-found":
                return None
            if error.code == "binary-file":
                return digest_of(read_bytes(self.finder.locate(name), name))
            raise

    def _report(self, entry: PolicyEntry, error: HashlineError) -> None:
        is_required = entry.tier in (ALWAYS, CACHED) and not entry.optional
        if is_required or error.code not in _ABSENT:
            self._errors.append(error.prefixed(f"{dotted(entry.source.place)}: "))


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise HashlineError(_TOO_MANY, f"A phase has at most {limit:,} {what}. Narrow the globs.")
