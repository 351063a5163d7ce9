"""The `never` tier, as the tools that know nothing else of the policy enforce it."""

import shlex
from contextlib import suppress
from functools import cache

from lsp_server.anchors.rows import shown_name
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import NEVER, parse_policy
from lsp_server.features.context.resolved import ResolvedPolicy
from lsp_server.features.context.roles import service_for
from lsp_server.session.session import Session
from lsp_server.store import context as stored
from lsp_server.workspace.workspace import Workspace


class NeverTier:
    """Tells which files are in the tier, for one call, by the valid part of the policy."""

    def __init__(self, session: Session, workspace: Workspace) -> None:
        self._session = session
        self._finder = PolicyFiles(workspace)
        self._policy, _ = parse_policy(workspace.settings.context)
        self._resolved = cache(self._resolve)

    def holds(self, name: str) -> bool:
        # The other tiers may overrule `never`, but they cost more to resolve and rarely matter.
        return all(self._resolved(is_whole).tier_of(name) == NEVER for is_whole in (False, True))

    def _resolve(self, is_whole: bool) -> ResolvedPolicy:
        entries = [entry for entry in self._policy.entries if is_whole or entry.tier == NEVER]
        service = None
        if any(entry.is_scoped for entry in entries):
            track = stored.track(self._session.store, self._session.name)
            with suppress(HashlineError):
                service = service_for(self._finder, self._policy, track)
        return ResolvedPolicy(self._finder, self._policy._replace(entries=entries), service)


def refusal_text(name: str) -> str:
    name = shown_name(name)
    return (
        f"{name} is in the `never` tier of this project's context policy, so it was not read. "
        "If you do need it, call Hashline's `context` tool with action `get` and `force`, or run "
        f"`hashline context get {shlex.quote(name)} --force`."
    )
