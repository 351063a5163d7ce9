"""The cache's settings, from `[cache]` in `hashline.toml` and from a `cache-config.json`."""

import json
import os
from typing import Any, NamedTuple

from lsp_server import __version__
from lsp_server.anchors.text import digest_of
from lsp_server.store import memos
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace

CONFIG_FILES = (
    "cache-config.json",
    ".claude/cache-config.json",
    ".claude/config/cache-config.json",
)
KINDS = ("result", "pattern", "checkpoint")
MEGABYTE = 2**20
_HOUR_S = 3600


class CacheSettings(NamedTuple):
    enabled: bool = True
    ignore_case: bool = False
    path: str = ""
    max_bytes: int = 50 * MEGABYTE
    lifetimes: dict[str, float] = {
        "result": 24 * _HOUR_S,
        "pattern": 48 * _HOUR_S,
        "checkpoint": 12 * _HOUR_S,
    }
    on_file_change: bool = True
    on_branch_switch: bool = True
    track_dependencies: bool = True
    async_storage: bool = True
    compression: bool = True
    warm: list[dict[str, Any]] = []
    config_file: str = ""
    ignored_keys: list[str] = []
    """Those of `config_file` that mean nothing to Hashline."""


def cache_settings(workspace: Workspace) -> CacheSettings:
    table = workspace.settings.cache
    found = (name for name in CONFIG_FILES if os.path.exists(os.path.join(workspace.root, name)))
    name = next(found, "")
    if not table and not name:
        return CacheSettings()
    data = read_bytes(os.path.join(workspace.root, name), name) if name else b""
    # Importing the checker costs more than all the rest of a hit.
    key = f"cache-settings:{__version__}:{_digest([table, name, digest_of(data)])}"
    match memos.recall(workspace.store, key):
        case [seal, values] if seal == _digest(values):
            return CacheSettings(*values)
    from lsp_server.features.cache.configuration import configured

    settings = configured(table, name, data)
    memos.keep(workspace.store, key, [_digest(settings), settings])
    if settings.ignored_keys:
        workspace.notify(f"{name}: ignoring unknown keys: {', '.join(settings.ignored_keys)}.")
    return settings


def _digest(value: object) -> str:
    return digest_of(json.dumps(value, default=str).encode())
