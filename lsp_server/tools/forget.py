"""The `forget` command."""

from collections.abc import Sequence
from contextlib import suppress

from lsp_server.errors import HashlineError
from lsp_server.features.cache.erasure import erase_results
from lsp_server.features.forget.forget import Erasers, forget
from lsp_server.features.run.logs import erase_logs
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, STRINGS, Argument, usage_error
from lsp_server.tools.tool import Tool


def _forget(session: Session, paths: Sequence[str] = (), everything: bool = False) -> Result:
    if bool(paths) == everything or "" in paths:
        raise usage_error("Give either the files and folders to forget, or --all.")
    with suppress(HashlineError):  # A mistake in the settings must not keep a secret stored.
        session.workspace.refresh()
    return forget(session, paths, Erasers(erase_results, erase_logs))


TOOL = Tool(
    "forget",
    "Erase what Hashline keeps of some files, or of the whole workspace",
    [
        Argument("paths", STRINGS, "[PATH...]", "files and folders, which may be deleted ones"),
        Argument("all", BOOLEAN, "--all", "everything, logs included", keyword="everything"),
    ],
    _forget,
    details="The files themselves are not touched. Their edits can no longer be undone or\n"
    "rejected, and they must be read again before an edit, which stores them again.\n"
    "Run logs from before their last change are erased too, whatever they hold.\n"
    "A running server's memory is out of reach: restart it to clear that.",
    changes="state",
    needs_settings=False,
)
