"""Locks by real path, shared by every process and workspace of one user."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.store.location import make_private, shared_root, state_root

_WAIT_S = 60


def lock_name(path: str) -> str:
    """Paths share 256 locks, because a lock file cannot safely be deleted."""
    # A file that does not exist yet has no spelling on disk, so all spellings share a lock.
    folded = unicodedata.normalize("NFC", os.path.normcase(path).lower())
    return digest_of(os.fsencode(folded))[:2]


@contextmanager
def holding(names: Iterable[str], wait: float = _WAIT_S) -> Iterator[None]:
    """Take locks, always in one order. A thread may take a lock that it holds."""
    from filelock import FileLock, Timeout  # Loads asyncio, which a read does without.

    with ExitStack() as stack:
        try:
            folder = make_private(os.path.join(shared_root(), "locks"))
            for name in sorted(set(names)):
                lock = FileLock(os.path.join(folder, name), mode=0o600, is_singleton=True)
                stack.enter_context(lock.acquire(timeout=wait, poll_interval=0.005))
        except Timeout:
            raise HashlineError(
                "file-locked", f"Another Hashline process has held the file for over {wait} s."
            ) from None
        except OSError as error:
            raise store_unavailable(error) from None
        yield


def store_unavailable(error: OSError) -> HashlineError:
    folders = " and ".join(dict.fromkeys([shared_root(), state_root()]))
    return HashlineError(
        "store-unavailable",
        f"A safe write needs a lock and a journal in Hashline's folders ({error.strerror}). "
        "Mend that, or set HASHLINE_CACHE_DIR to a folder that can be written to. In a sandbox, "
        f"use Hashline's MCP tools, which run outside it, or allow writes to {folders} "
        "(in Codex: `--add-dir`, or `writable_roots` under [sandbox_workspace_write]).",
    )
