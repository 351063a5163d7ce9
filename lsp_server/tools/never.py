"""Keeping the context policy's `never` documents out of reads and searches."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.session.withheld import name_in, roots_around
from lsp_server.tools.arguments import BOOLEAN, Argument
from lsp_server.workspace.settings import load_settings, settings_bytes
from lsp_server.workspace.workspace import Workspace, is_within

FORCE = Argument("force", BOOLEAN, "--force", "also documents in the `never` tier", None)


def never_test(session: Session, force: bool) -> Callable[[str], bool] | None:
    """A test of whether a file's name is in the `never` tier of any workspace around it."""
    workspace = session.workspace

    @cache
    def tier_at(root: str) -> Callable[[str], bool] | None:
        home = workspace
        if root != workspace.root:
            home = Workspace(root, workspace.notify, editors=workspace.editors)
            with suppress(HashlineError):  # They must not stop a call from another workspace.
                home.settings = load_settings(settings_bytes(root), {})
        if "never" not in home.settings.context:
            return None
        from lsp_server.features.context.never import NeverTier  # Most workspaces have no policy.

        return NeverTier(session, home).holds

    @cache
    def tiers_in(folder: str) -> list[tuple[str, Callable[[str], bool]]]:
        roots = roots_around(workspace, folder)
        return [(root, tier) for root in roots if (tier := tier_at(root))]

    def is_never(name: str) -> bool:
        path = workspace.path_of(name)
        tiers = tiers_in(workspace.home_of(path).root)
        return any(holds(name_in(root, path)) for root, holds in tiers if is_within(path, root))

    return None if force else is_never


def refuse_never(session: Session, name: str, force: bool) -> None:
    is_never = never_test(session, force)
    if is_never and is_never(name):
        from lsp_server.features.context.never import refusal_text

        raise HashlineError("context-never", refusal_text(name))
