"""Keeping the context policy's `never` documents out of reads and searches."""

from collections.abc import Callable

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.tools.arguments import BOOLEAN, Argument

FORCE = Argument("force", BOOLEAN, "--force", "also documents in the `never` tier", None)


def never_test(session: Session, force: bool) -> Callable[[str], bool] | None:
    """A test of whether a file's name is in the `never` tier. None where that is empty."""
    if force or "never" not in session.workspace.settings.context:
        return None
    from lsp_server.features.context.never import NeverTier  # Most workspaces have no policy.

    return NeverTier(session).holds


def refuse_never(session: Session, name: str, force: bool) -> None:
    is_never = never_test(session, force)
    if is_never and is_never(name):
        from lsp_server.features.context.never import refusal_text

        raise HashlineError("context-never", refusal_text(name))
