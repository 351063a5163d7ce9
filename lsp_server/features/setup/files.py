"""Reading and writing a client's settings files. Comments, order, BOM and line endings stay."""

import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable
from contextlib import suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_server.anchors.text import Text, utf8
from lsp_server.edits import jsonc
from lsp_server.errors import HashlineError
from lsp_server.features.setup.clients import Table, WrongShape
from lsp_server.parse_errors import error_at
from lsp_server.workspace.files import decode, os_error, read_bytes
from lsp_server.workspace.open_files import when_closed

_EMPTY_JSON = "{}\n"


def read(path: str, name: str) -> str | None:
    return decode(read_bytes(path, name), name, None).raw if os.path.exists(path) else None


def edited(before: str | None, name: str, edit: Callable[[Table], None]) -> str | None:
    """The file's text after `edit`; None where that leaves nothing in it."""
    bom = Text(before or "").bom
    text = (before or "").removeprefix(bom)
    try:
        after = (_edited_toml if name.endswith(".toml") else _edited_json)(text, edit)
    except json.JSONDecodeError as error:
        raise _unusable(name, text, error_at(text, error.pos, error.msg)) from None
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise _unusable(name, text, str(error)) from None
    except WrongShape as error:
        key, kind = error.args
        raise _unusable(
            name, text, error_at(text, max(text.find(key), 0), f"{key} must be {kind}")
        ) from None
    if after == text:
        return before
    return None if "".join(after.split()) in ("", "{}") else bom + after


def write(path: str, name: str, text: str | None) -> None:
    """Replace a file at once, through a link if it is one. None removes it."""
    real = os.path.realpath(path)
    try:
        if text is None and not os.path.islink(path):
            when_closed(os.remove, path)
            return
        data = utf8(text or ("" if path.endswith(".toml") else _EMPTY_JSON))
        os.makedirs(os.path.dirname(real), exist_ok=True)
        open(real, "ab").close()  # Refuses a read-only file, and gives a new one the usual mode.
        with tempfile.TemporaryDirectory(dir=os.path.dirname(real)) as folder:
            with open(draft := os.path.join(folder, "draft"), "wb") as file:
                file.write(data)
            shutil.copymode(real, draft)
            when_closed(os.replace, draft, real)
    except OSError as error:
        raise os_error(name, error) from None


def _edited_json(text: str, edit: Callable[[Table], None]) -> str:
    source = text
    if not jsonc.has_value(text):  # It may hold comments.
        source += f"\n{_EMPTY_JSON}" if text.strip() else _EMPTY_JSON
    settings = jsonc.parse(source)
    if not isinstance(settings, dict):
        raise json.JSONDecodeError("expected an object", text, len(text) - len(text.lstrip()))
    edit(settings)
    after = jsonc.updated(source, settings)
    return text if after == source else after


def _edited_toml(text: str, edit: Callable[[Table], None]) -> str:
    document = tomlkit.parse(text)
    before = document.unwrap()
    edit(document)
    wanted, after = document.unwrap(), tomlkit.dumps(document)
    if wanted == before:
        return text
    # tomlkit would put a new table between another one and the comment above that.
    appended = f"{text.rstrip()}\n\n{tomlkit.dumps(_additions(before, wanted))}".lstrip()
    with suppress(tomllib.TOMLDecodeError):
        after = appended if tomllib.loads(appended) == wanted else after
    after = after.replace("\r\n", "\n").rstrip("\n") + "\n"
    # tomlkit drops the comments that follow a table along with it.
    lost = [line for line in Text(text).lines if line.lstrip()[:1] == "#" and line not in after]
    after += "".join(f"{line}\n" for line in lost)
    return after.replace("\n", Text(text).endings[0] or "\n")


def _additions(before: Table, after: Table) -> Table:
    return {
        key: _additions(before[key], value) if isinstance(before.get(key), dict) else value
        for key, value in after.items()
        if value != before.get(key)
    }


def _unusable(name: str, text: str, why: str) -> HashlineError:
    message = f"Nothing was written. {name} cannot be used: {why}."
    return HashlineError("invalid-settings", message, names_hashline="hashline" in text)
