"""Indexing in a process of low priority, so that a server's own work never waits for it."""

import os
import sys

from lsp_server.errors import HashlineError
from lsp_server.features.index.index import Cancelled, IndexReport, Progress, index
from lsp_server.process.children import Child, receive, send
from lsp_server.store.upkeep import trim_if_due
from lsp_server.workspace.workspace import Workspace

_NICENESS = 15


def index_in_background(
    workspace: Workspace, progress: Progress, cancelled: Cancelled
) -> IndexReport | None:
    """Like `index`, or None once cancelled. It blocks, mostly asleep, so call it in a thread.

    The child also ends by itself when this process does.
    """
    child = Child("lsp_server.features.index.background")
    try:
        child.send((workspace.root, workspace.settings))
        while (message := child.receive()) is not None:
            if isinstance(message, IndexReport):
                return message
            if cancelled():
                return None
            if isinstance(message, str):
                workspace.notify(message)
            else:
                progress(*message)
    finally:
        child.kill()
        status = child.close()
    raise HashlineError("index-failed", f"Indexing stopped with status {status}.")


def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    root, settings = receive(sys.stdin.buffer)
    workspace = Workspace(root, lambda notice: send(sys.stdout.buffer, notice))
    workspace.settings = settings
    report = index(workspace, progress=lambda *counts: send(sys.stdout.buffer, counts))
    trim_if_due(workspace.store, settings.store.max_size_mb << 20)
    workspace.store.close()
    send(sys.stdout.buffer, report)


if __name__ == "__main__":
    main()
