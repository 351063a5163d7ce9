"""Reading a client's settings files, editing their text, and writing all of them or none."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from difflib import unified_diff
from types import ModuleType
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from lsp_server.anchors.rows import escape_controls
from lsp_server.anchors.text import BOM, utf8
from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.features.setup import json_settings, toml_settings
from lsp_server.features.setup.entries import Drop, Put, Table, WrongShape
from lsp_server.parse_errors import error_at
from lsp_server.workspace.files import decode, os_error, read_bytes
from lsp_server.workspace.open_files import when_closed
from lsp_server.write import staging


class SettingsFile(NamedTuple):
    path: str
    name: str
    before: str | None
    after: str | None
    contents: tuple[str, ...] = ()
    """What has changed in it, in words."""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> str:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        lines = unified_diff(before, after, self.name, self.name, n=0, lineterm="")
        return escape_controls("\n".join(lines))

    def settings(self) -> Table:
        text = self.after and self.after.removeprefix(BOM)
        with self._explained(text or ""):
            settings: Table = self._format().parse(text)
        return settings

    def edited(self, edits: Callable[[Table], Iterator[Put | Drop]]) -> str | None:
        """The text once `edits` asks for no more. None is no file."""
        bom = BOM if (self.after or "").startswith(BOM) else ""
        text, kind = self.after and self.after.removeprefix(bom), self._format()
        with self._explained(text or ""):
            while edit := next(edits(kind.parse(text)), None):
                text = (kind.put if isinstance(edit, Put) else kind.drop)(text, *edit)
        if text is None and self.after is not None and os.path.islink(self.path):
            return "" if kind is toml_settings else "{}\n"
        return None if text is None else bom + text

    def _format(self) -> ModuleType:
        return toml_settings if self.name.endswith(".toml") else json_settings

    @contextmanager
    def _explained(self, text: str) -> Iterator[None]:
        try:
            yield
            return
        except json.JSONDecodeError as error:
            why = error_at(text, error.pos, error.msg)
        except (TOMLKitError, ValueError, RecursionError) as error:
            why = str(error)
        except WrongShape as error:
            key, kind = error.args
            why = error_at(text, max(text.find(key), 0), f"{key} must be {kind}")
        message = f"{self.name} cannot be used: {why}."
        raise HashlineError("invalid-settings", message, names_hashline="hashline" in text)


def read(path: str, name: str) -> SettingsFile:
    text = decode(read_bytes(path, name), name, None).raw if os.path.exists(path) else None
    return SettingsFile(path, name, text, text)


def write_all(files: Sequence[SettingsFile]) -> None:
    """Write every file, through a link if it is one. After a failure, all are as they were."""
    paths = [each.path if each.after is None else os.path.realpath(each.path) for each in files]
    with ExitStack() as undo:
        undo.callback(staging.remove_if_empty, staging.missing_folders(paths))
        try:
            for file, path in zip(files, paths, strict=True):
                if file.before is not None:
                    open(path, "r+b").close()  # A rename would replace a read-only file.
                undo.callback(staging.discard, path)
                staging.stage(path, _bytes(file.after))
            for file, path in zip(files, paths, strict=True):
                if staging.current_bytes(path) != _bytes(file.before):
                    message = f"{file.name} changed meanwhile. Run the command again."
                    raise HashlineError("invalid-settings", message).prefixed(NOTHING_WRITTEN)
                mode = staging.mode_of(path)
                when_closed(staging.put_in_place, path, _bytes(file.after))
                undo.callback(_restore, path, _bytes(file.before), mode)
        except OSError as error:
            raise os_error(file.name, error).prefixed(NOTHING_WRITTEN) from None
        undo.pop_all()


def _restore(path: str, data: bytes | None, mode: int | None) -> None:
    staging.stage(path, data, mode)
    when_closed(staging.put_in_place, path, data)


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else utf8(text)
