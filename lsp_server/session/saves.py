"""What a person saves in an editor while an agent's tool runs. It is not the agent's change."""

import time
from collections.abc import Callable

from lsp_server.anchors.text import Text
from lsp_server.session.session import remember
from lsp_server.store import memos
from lsp_server.workspace.workspace import History


def record(history: History, saved_text: Callable[[], Text]) -> None:
    if memos.any_under(history.store, "hook:call:"):  # Otherwise no hook will ask.
        text = saved_text()
        remember(history.workspace, history.name, text)
        memos.keep(history.store, f"saved:{history.name}", [time.time(), text.digest])


def latest(history: History) -> tuple[float, str] | None:
    """When the file was last saved, and the digest of what was saved."""
    found = memos.recall(history.store, f"saved:{history.name}")
    return (found[0], found[1]) if found else None
