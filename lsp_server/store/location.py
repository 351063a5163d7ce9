"""Where the stores live."""

import os
import sys

from platformdirs import user_cache_dir, user_state_dir

from lsp_server.anchors.text import digest_of


def cache_root() -> str:
    """The folder of all of this user's stores."""
    # On macOS the stores ignore XDG_CACHE_HOME, although recent versions of platformdirs obey it.
    if os.environ.get("HASHLINE_CACHE_DIR") or sys.platform == "darwin":
        return shared_root()
    return user_cache_dir("hashline", appauthor=False, opinion=False)


def shared_root() -> str:
    """The folder for locks and the list of editors, where all of a user's processes must meet.

    It ignores XDG_CACHE_HOME, which some clients leave out of their servers' environment.
    """
    if chosen := os.environ.get("HASHLINE_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Caches/hashline")
    home, usual = os.path.expanduser("~"), os.path.expanduser("~/.cache")
    is_writable = os.access(usual if os.path.exists(usual) else home, os.W_OK)
    return os.path.join(usual, "hashline") if is_writable and os.name == "posix" else cache_root()


def state_root() -> str:
    """The folder of all of this user's histories, which no cleaner of caches empties."""
    if os.environ.get("HASHLINE_CACHE_DIR"):
        return shared_root()
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support/hashline")
    return user_state_dir("hashline", appauthor=False)


def store_folder(workspace_root: str) -> str:
    return os.path.join(cache_root(), _folder_name(workspace_root))


def history_folder(workspace_root: str) -> str:
    return os.path.join(state_root(), _folder_name(workspace_root))


def checkouts_folder(git_folder: str) -> str:
    """Has an empty file for the history of each of a repository's worktrees, named as that is."""
    return os.path.join(state_root(), f"checkouts-{_folder_name(git_folder)}")


def old_store_path(folder: str) -> str:
    """Where releases up to 0.2.0 kept everything, in a workspace's cache folder."""
    return os.path.join(folder, "store.sqlite3")


def _folder_name(workspace_root: str) -> str:
    return digest_of(os.fsencode(workspace_root))[:16]


def make_private(folder: str) -> str:
    """Create `folder`, a child of the cache root or the root itself, for its owner alone."""
    if not os.path.isdir(folder):
        os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder
