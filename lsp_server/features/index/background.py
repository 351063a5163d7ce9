"""Indexing in a process of low priority, so that a server's own work never waits for it."""

import os
import sys
from collections.abc import Callable

from lsp_server.errors import HashlineError
from lsp_server.features.index.index import IndexReport, Progress, index
from lsp_server.process.workers import WorkerError, Workers
from lsp_server.store.upkeep import trim_if_due
from lsp_server.workspace.settings import Settings
from lsp_server.workspace.workspace import Workspace

_NICENESS = 15


class _CancelledError(Exception):
    pass


def index_in_background(
    workspace: Workspace, progress: Progress, cancelled: Callable[[], bool]
) -> IndexReport | None:
    """Like `index`, or None once cancelled. It blocks, mostly asleep, so call it in a thread."""

    def listener(notice: str, done: int = 0, total: int = 0) -> None:
        if cancelled():
            raise _CancelledError
        if notice:
            workspace.notify(notice)
        else:
            progress(done, total)

    try:
        with Workers() as workers:
            return workers.call(None, _index, workspace.root, workspace.settings, listener=listener)
    except _CancelledError:
        return None
    except WorkerError as error:
        raise HashlineError("index-failed", f"The process that indexes {error}.") from None


def _index(root: str, settings: Settings, listener: Callable[..., None]) -> IndexReport:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    workspace = Workspace(root, listener)
    workspace.settings = settings
    report = index(workspace, progress=lambda done, total: listener("", done, total))
    trim_if_due(workspace.store, settings.store.max_size_mb << 20)
    workspace.close()
    return report
