"""Loading `hashline.toml`, with an editor's overrides laid over it."""

import codecs
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from lsp_server.anchors.text import split_lines
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_KEY_PARTS, MAX_SETTINGS_BYTES
from lsp_server.validation import TOO_DEEP, Rule, is_too_deep, structure

SETTINGS_FILE = "hashline.toml"
_KEY_PART = r"""[ \t]*+(?:[\w-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")[ \t]*+"""


class Hints(NamedTuple):
    enabled: bool = True
    style: Literal["auto", "hash", "anchor", "end"] = "auto"
    lines: Literal["auto", "all", "cited"] = "auto"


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
    rows: Literal["hashed", "numbered"] = "hashed"


class Hooks(NamedTuple):
    unsaved: Literal["deny", "save"] = "deny"
    cache_agents: list[str] = []
    compact_output: bool = False


class Review(NamedTuple):
    titles: bool = True


class StoreLimits(NamedTuple):
    max_size_mb: Annotated[int, Rule("1 or more", lambda size: size >= 1)] = 200


class Settings(NamedTuple):
    encoding: dict[str, str] = {}
    hints: Hints = Hints()
    edit: Edit = Edit()
    check: Check = Check()
    maps: Maps = Maps()
    agent: Agent = Agent()
    hooks: Hooks = Hooks()
    review: Review = Review()
    store: StoreLimits = StoreLimits()
    # Each feature checks its table when it runs, so that a mistake there stops nothing else.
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


def load_settings(data: bytes, overrides: Mapping[str, Any]) -> Settings:
    """The settings that the file's bytes and the overrides give."""
    settings = Settings()
    for source, values in ((SETTINGS_FILE, parse_settings(data)), ("editor settings", overrides)):
        settings = structure(dict(values), Settings, source, base=settings)
        for glob, codec in settings.encoding.items():
            check_codec(codec, f"{source}: encoding[{glob!r}]", "invalid-settings")
    return settings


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
    import tomllib  # Most workspaces have no settings.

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
