"""Checking the cache's two sources of settings, and laying one over the other. Slow to import."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.cache.settings import MEGABYTE, CacheSettings
from lsp_server.parse_errors import json_fault, odd_space_hint
from lsp_server.validation import structure
from lsp_server.workspace.settings import SETTINGS_FILE

_MAX_SIZE_MB = 2**20
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?)\s*([smhdw])\s*"
_TTL_KEYS = {
    "result": "agent_results",
    "pattern": "pattern_cache",
    "checkpoint": "iteration_checkpoints",
}
_DEFAULTS = CacheSettings()


class _Storage(NamedTuple):
    path: str = ""
    max_size_mb: float = _DEFAULTS.max_bytes / MEGABYTE
    cleanup_strategy: Literal["lru", "LRU"] = "lru"


class _Ttl(NamedTuple):
    default: str = ""
    agent_results: str = ""
    pattern_cache: str = ""
    iteration_checkpoints: str = ""


class _Invalidation(NamedTuple):
    on_file_change: bool = _DEFAULTS.on_file_change
    on_branch_switch: bool = _DEFAULTS.on_branch_switch
    track_dependencies: bool = _DEFAULTS.track_dependencies


class _Performance(NamedTuple):
    async_storage: bool = _DEFAULTS.async_storage
    compression: bool = _DEFAULTS.compression


class _Query(NamedTuple):
    prompt: str
    scope: list[str]
    command: list[str]
    agent: str = ""
    kind: Literal["result", "pattern"] = "result"
    env: list[str] = []


class _Table(NamedTuple):
    enabled: bool = _DEFAULTS.enabled
    ignore_case: bool = _DEFAULTS.ignore_case
    storage: _Storage = _Storage()
    ttl: _Ttl = _Ttl()
    invalidation: _Invalidation = _Invalidation()
    performance: _Performance = _Performance()
    warm: list[_Query] = []


_SECTIONS = {
    "storage": _Storage._fields,
    "ttl": _Ttl._fields,
    "invalidation": _Invalidation._fields,
    "performance": _Performance._fields,
}


def configured(table: Mapping[str, Any], config_file: str, data: bytes) -> CacheSettings:
    """`table` is `[cache]`, which wins key by key over the `data` of `config_file`."""
    below, ignored = _known(_parsed(data, config_file)) if config_file else ({}, [])
    _check(below, config_file, "")
    _check(table, SETTINGS_FILE, "cache.")
    sections = {name: {**below.get(name, {}), **table.get(name, {})} for name in _SECTIONS}
    whole = structure({**below, **table, **sections}, _Table, SETTINGS_FILE)
    spelled = {
        kind: getattr(whole.ttl, key) or whole.ttl.default for kind, key in _TTL_KEYS.items()
    }
    lifetimes = {kind: _seconds(text) for kind, text in spelled.items() if text}
    return CacheSettings(
        enabled=whole.enabled,
        ignore_case=whole.ignore_case,
        path=whole.storage.path,
        max_bytes=int(whole.storage.max_size_mb * MEGABYTE),
        lifetimes={**_DEFAULTS.lifetimes, **lifetimes},
        warm=[query._asdict() for query in whole.warm],
        config_file=config_file,
        ignored_keys=ignored,
        **whole.invalidation._asdict(),
        **whole.performance._asdict(),
    )


def _parsed(data: bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(data, object_hook=_without_nulls) if data.strip() else {}
    except json.JSONDecodeError as error:
        message = f"{name} is not JSON: {json_fault(error)}.{odd_space_hint(error.doc)}"
        raise HashlineError("invalid-settings", message) from None
    except (ValueError, RecursionError) as error:
        raise HashlineError("invalid-settings", f"{name} is not JSON: {error}") from None
    if isinstance(document, dict) and isinstance(document.get("cache"), dict):
        inner = document.pop("cache")
        return {**document, **inner}
    if isinstance(document, dict):
        return document
    raise HashlineError("invalid-settings", f"{name}: expected an object, got {document!r:.60}")


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    """Programs write null for a setting that was not given."""
    return {key: value for key, value in table.items() if value is not None}


def _known(document: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The file may serve other programs too, so their keys are set aside rather than refused."""
    known, ignored = {}, []
    for name, value in document.items():
        if name != "enabled" and name not in _SECTIONS:
            ignored.append(name)
        elif name in _SECTIONS and isinstance(value, dict):
            known[name] = {key: value[key] for key in value if key in _SECTIONS[name]}
            ignored += [f"{name}.{key}" for key in value if key not in _SECTIONS[name]]
        else:
            known[name] = value
    return known, sorted(ignored)


def _check(values: Mapping[str, Any], source: str, prefix: str) -> None:
    def fault(key: str, expected: str, value: object) -> HashlineError:
        message = f"{source}: {prefix}{key}: expected {expected}, got {value!r:.60}"
        return HashlineError("invalid-settings", message)

    table = structure(values, _Table, source, key=prefix.rstrip("."))
    if not 0 < table.storage.max_size_mb <= _MAX_SIZE_MB:
        expected = f"a number above 0, up to {_MAX_SIZE_MB:,}"
        raise fault("storage.max_size_mb", expected, values["storage"]["max_size_mb"])
    for key, text in values.get("ttl", {}).items():
        if not re.fullmatch(rf"\s*(?:{_AMOUNT})+", text):
            raise fault(f"ttl.{key}", 'a time such as "24h" or "1h30m" (s, m, h, d, w)', text)
    for index, query in enumerate(table.warm):
        for key, words in (("scope", query.scope), ("command", query.command)):
            if not words or not words[0] or "\0" in "".join(words):
                raise fault(f"warm[{index}].{key}", "one word or more", words)


def _seconds(text: str) -> float:
    return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in re.findall(_AMOUNT, text))
