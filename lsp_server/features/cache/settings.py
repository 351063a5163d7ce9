"""The cache's settings: `[cache]` in `hashline.toml`, laid over a `cache-config.json`."""

import json
import os
import re
from typing import Annotated, Any, Literal, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.parse_errors import json_error, odd_space_hint
from lsp_server.validation import Place, Rule, dotted, structure
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.settings import SETTINGS_FILE
from lsp_server.workspace.workspace import Workspace

CONFIG_FILES = (
    "cache-config.json",
    ".claude/cache-config.json",
    ".claude/config/cache-config.json",
)
KINDS = ("result", "pattern", "checkpoint")
MEGABYTE = 2**20
_TOML_ONLY = ("ignore_case", "warm")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?)\s*([smhdw])\s*"
_TIME = re.compile(rf"\s*(?:{_AMOUNT})+")

_Time = Annotated[str, Rule('a time such as "24h" or "1h30m" (s, m, h, d, w)', _TIME.fullmatch)]
_Size = Annotated[float, Rule("a number above 0, up to 1,048,576", lambda mb: 0 < mb <= 2**20)]
_Words = Annotated[
    list[str],
    Rule("one word or more", lambda words: any(words[:1]) and "\0" not in "".join(map(str, words))),
]


class _Storage(NamedTuple):
    path: str = ""
    max_size_mb: _Size = 50
    cleanup_strategy: Literal["lru", "LRU"] = "lru"


class _Ttl(NamedTuple):
    default: _Time = ""
    agent_results: _Time = ""
    pattern_cache: _Time = ""
    iteration_checkpoints: _Time = ""


class _Invalidation(NamedTuple):
    on_file_change: bool = True
    on_branch_switch: bool = True
    track_dependencies: bool = True


class _Performance(NamedTuple):
    async_storage: bool = True
    compression: bool = True


class WarmQuery(NamedTuple):
    scope: _Words
    command: _Words
    prompt: str = ""
    agent: str = ""
    kind: Literal["result", "pattern"] = "result"
    env: list[str] = []


class CacheSettings(NamedTuple):
    enabled: bool = True
    ignore_case: bool = False
    storage: _Storage = _Storage()
    ttl: _Ttl = _Ttl()
    invalidation: _Invalidation = _Invalidation()
    performance: _Performance = _Performance()
    warm: list[WarmQuery] = []

    @property
    def max_bytes(self) -> int:
        return int(self.storage.max_size_mb * MEGABYTE)

    @property
    def lifetimes(self) -> dict[str, float]:
        """How many seconds each kind of entry lasts."""
        ttl = self.ttl
        return {
            "result": _seconds(ttl.agent_results or ttl.default or "24h"),
            "pattern": _seconds(ttl.pattern_cache or ttl.default or "48h"),
            "checkpoint": _seconds(ttl.iteration_checkpoints or ttl.default or "12h"),
        }


def cache_settings(workspace: Workspace) -> CacheSettings:
    _, base, _ = config_file(workspace)
    return structure(workspace.settings.cache, CacheSettings, SETTINGS_FILE, key="cache", base=base)


def config_file(workspace: Workspace) -> tuple[str, CacheSettings, list[str]]:
    """The JSON file's name, its settings, and its ignored keys: other programs may share it."""
    found = (name for name in CONFIG_FILES if os.path.exists(os.path.join(workspace.root, name)))
    name = next(found, "")
    values = _parse(read_bytes(os.path.join(workspace.root, name), name), name) if name else {}
    ignored: list[Place] = [(key,) for key in _TOML_ONLY if values.pop(key, None) is not None]
    settings = structure(values, CacheSettings, name, unknown=ignored)
    return name, settings, sorted(map(dotted, ignored))


def _parse(data: bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(data, object_hook=_without_nulls) if data.strip() else {}
    except json.JSONDecodeError as error:
        message = f"{name} is not JSON: {json_error(error)}.{odd_space_hint(error.doc)}"
        raise HashlineError("invalid-settings", message) from None
    except (ValueError, RecursionError) as error:
        raise HashlineError("invalid-settings", f"{name} is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise HashlineError("invalid-settings", f"{name}: expected an object, got {document!r:.60}")
    inner = document.pop("cache") if isinstance(document.get("cache"), dict) else {}
    return {**document, **inner}


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    """The table without nulls, which programs write for a setting that was not given."""
    return {key: value for key, value in table.items() if value is not None}


def _seconds(text: str) -> float:
    return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in re.findall(_AMOUNT, text))
