"""The settings in `hashline.toml`, and an editor's overrides of them."""

import codecs
import json
import os
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from lsp_server import __version__
from lsp_server.anchors.text import digest_of, split_lines
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_KEY_PARTS, MAX_SETTINGS_BYTES
from lsp_server.store import memos
from lsp_server.store.database import Store

SETTINGS_FILE = "hashline.toml"
_KEY_PART = r"""[ \t]*+(?:[\w-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")[ \t]*+"""

# The sections are NamedTuples, not dataclasses, for the command line's start-up time.


class Hints(NamedTuple):
    enabled: bool = True
    style: Literal["hash", "anchor", "end"] = "hash"
    lines: Literal["all", "cited"] = "all"


class Edit(NamedTuple):
    syntax_check: Literal["warn", "block", "off"] = "warn"


class Check(NamedTuple):
    exclude: list[str] = []
    links: bool = False


class Maps(NamedTuple):
    background_index: bool = True
    document_symbols: Literal["auto", "on", "off"] = "auto"


class Agent(NamedTuple):
    mismatch_table: Literal["once", "never"] = "once"


class StoreLimits(NamedTuple):
    max_size_mb: int = 200


class Settings(NamedTuple):
    encoding: dict[str, str] = {}
    hints: Hints = Hints()
    edit: Edit = Edit()
    check: Check = Check()
    maps: Maps = Maps()
    agent: Agent = Agent()
    store: StoreLimits = StoreLimits()
    # Checked by the tools that use them, so that a fault there stops nothing else.
    context: dict[str, Any] = {}
    cache: dict[str, Any] = {}


def settings_bytes(root: str) -> bytes:
    path = os.path.join(root, SETTINGS_FILE)
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise HashlineError("invalid-settings", f"{SETTINGS_FILE}: {error.strerror}") from None


def load_settings(data: bytes, overrides: Mapping[str, Any], store: Store) -> Settings:
    """The settings that the file's bytes and the overrides give."""
    if not data and not overrides:
        return Settings()
    # Importing the parser and the checker costs more than all the rest of a read.
    key = f"settings:{__version__}:{digest_of(data)}"
    values = memos.recall(store, key) if data else {}
    if values is None:
        values = _checked(parse_settings(data), SETTINGS_FILE)
        memos.keep(store, key, values)
    if overrides:
        for name, section in _checked(overrides, "editor settings").items():
            values[name] = {**values.get(name, {}), **section}
    defaults = Settings._field_defaults
    return Settings(**{name: type(defaults[name])(**section) for name, section in values.items()})


def check_codec(name: str, source: str, code: str) -> None:
    try:
        "".encode(codecs.lookup(name).name)
        b"".decode(name)
    except (LookupError, ValueError):
        raise HashlineError(code, f"{source}: {name!r} is not a known text encoding") from None


def parse_settings(data: bytes) -> dict[str, Any]:
    try:
        if len(data) > MAX_SETTINGS_BYTES:
            raise ValueError(f"it has more than {MAX_SETTINGS_BYTES:,} bytes")
        return parse_toml(data.decode("utf-8-sig"))
    except ValueError as error:
        raise HashlineError("invalid-settings", f"{SETTINGS_FILE}: {error}") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError with the cause."""
    import tomllib

    from lsp_server.validation import TOO_DEEP, is_too_deep

    # tomllib's time and memory grow with the square of a dotted key's length.
    if re.search(rf"(?:\.{_KEY_PART}){{{MAX_KEY_PARTS}}}", text):
        raise ValueError(f"a dotted key has more than {MAX_KEY_PARTS} parts")
    try:
        values = tomllib.loads("\n".join(split_lines(text)))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if is_too_deep(values):
        raise ValueError(TOO_DEEP)
    return values


def _checked(values: Mapping[str, Any], source: str) -> Any:
    from lsp_server.validation import structure

    settings = structure(values, Settings, source)
    for glob, codec in settings.encoding.items():
        check_codec(codec, f"{source}: encoding[{glob!r}]", "invalid-settings")
    if settings.store.max_size_mb < 1:
        raise HashlineError("invalid-settings", f"{source}: store.max_size_mb: expected 1 or more")
    return json.loads(json.dumps(values, default=str))
