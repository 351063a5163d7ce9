"""What the status and index files say, apart from the documents that they name."""

from contextlib import suppress

from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import UNRESOLVED, PolicyFiles
from lsp_server.features.context.policy import SERVICE, Policy
from lsp_server.limits import MAX_CONTEXT_NAME_CHARS
from lsp_server.store.context import Track

_MAX_SERVICES = 100


def is_name(text: str) -> bool:
    """Whether a track, a phase or a service can be called so."""
    return text.isprintable() and len(text) <= MAX_CONTEXT_NAME_CHARS


def service_for(finder: PolicyFiles, policy: Policy, track: Track | None) -> str | None:
    """A track's service: the one that its caller once named, or else the status file's."""
    return track.service if track and track.service_named else active_service(finder, policy)


def active_service(finder: PolicyFiles, policy: Policy) -> str | None:
    """The service that the status file names, if the policy says where.

    An empty value means none. An absent key is an error: it may be a typo or a truncated file.
    """
    if (source := policy.active_service) is None:
        return None
    try:
        name, *others = finder.values(source, None)
    except HashlineError as error:
        if error.code == UNRESOLVED and finder.keyed(source.file).has(source.key.split(".")):
            return None
        raise
    if others or not is_name(name):
        raise HashlineError("invalid-lookup", f"{source} is not one service's name.")
    return name


def role_digests(finder: PolicyFiles, policy: Policy, service: str | None) -> dict[str, str]:
    """The digests of the status and index files, by their names."""
    digests = {}
    for path in policy.roles.values():
        with suppress(HashlineError):
            file = finder.file(path.replace(SERVICE, service or ""))
            digests[file.name] = file.text.digest
    return digests


def known_services(finder: PolicyFiles, policy: Policy) -> list[str]:
    """The active one, those that entries are scoped to, and those that the keys range over."""
    names = [name for entry in policy.entries for name in entry.services]
    with suppress(HashlineError):
        names += filter(None, [active_service(finder, policy)])
    for entry in policy.entries:
        source, steps = entry.source, entry.source.key.split(".")
        if SERVICE in steps and SERVICE not in source.file:
            with suppress(HashlineError):
                names += finder.keyed(source.file).names(steps[: steps.index(SERVICE)])
    return list(dict.fromkeys(names))[:_MAX_SERVICES]
