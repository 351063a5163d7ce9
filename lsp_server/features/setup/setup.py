"""Adding Hashline to a client's settings, taking it out again, and checking what is there."""

import json
import os
import sys
from collections.abc import Iterator
from difflib import unified_diff
from importlib.resources import files as package_files
from pathlib import PurePosixPath
from typing import NamedTuple

from lsp_server.anchors.rows import escape_controls
from lsp_server.errors import HashlineError
from lsp_server.features.setup import files
from lsp_server.features.setup.clients import CLIENTS, PROGRAM, TRUST_NOTES, installation
from lsp_server.process.programs import (
    path_folders,
    program_at,
    programs_in,
    trusted_program,
)
from lsp_server.session.session import Result, Session
from lsp_server.shell.words import program_name
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.staging import remove_if_empty

_PLUGIN_MARK = "// Written by `hashline setup opencode`"
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed"}
_NOT_ON_PATH = (
    "`hashline` is not on your PATH, so the client will not find it. Add it there, or use --user, "
    "which writes its full path."
)


class FileChange(NamedTuple):
    path: str
    name: str
    contents: str
    """What Hashline has in the file, in words."""
    before: str | None
    after: str | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> str:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        lines = unified_diff(before, after, self.name, self.name, n=0, lineterm="")
        return escape_controls("\n".join(lines))


def set_up(
    session: Session, client: str, user: bool = False, remove: bool = False, dry_run: bool = False
) -> Result:
    # Every file is read and checked before any is written.
    changes = list(_changes(session.workspace, client, user, remove))
    lines = []
    for change in changes:
        if dry_run:
            lines += [f"Would {change.action} {change.name} ({change.contents}).", change.diff()]
        else:
            files.write(change.path, change.name, change.after)
            lines.append(f"{_DONE[change.action]} {change.name} ({change.contents}).")
            if change.after is None and not user:
                folders = PurePosixPath(change.name).parents[:-1]
                remove_if_empty(session.workspace.path_of(str(folder)) for folder in folders)
    if not changes:
        state = "is not" if remove else "is already"
        lines.append(f"Hashline {state} set up for {client} {'for this user' if user else 'here'}.")
    notes = [] if remove else [f"Restart the client. {TRUST_NOTES[client]}"]
    if not remove and not _is_installed(_program(session.workspace, user)):
        notes.append(_NOT_ON_PATH)
    written = [{"path": change.name, "action": change.action} for change in changes]
    return Result("\n".join([*lines, *notes]), {"files": written, "notes": notes})


def check(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The clients that have Hashline's hooks, and what is wrong with their settings."""
    found, problems = [], []
    for client, user in ((client, user) for client in CLIENTS for user in (False, True)):
        label = f"{client} --user" if user else client
        try:
            if not any(
                "hooks" in each.contents for each in _changes(workspace, client, user, True)
            ):
                continue
            outdated = [each.name for each in _changes(workspace, client, user, False)]
        except HashlineError as error:
            if error.details.get("names_hashline"):
                problems.append(error.message.removeprefix("Nothing was written. "))
            continue
        found.append(label)
        if outdated:
            problems.append(f"{', '.join(outdated)}: out of date. Run `hashline setup {label}`.")
        if not _is_installed(_program(workspace, user)):
            problems.append(_NOT_ON_PATH)
    return found, list(dict.fromkeys(problems))


def _changes(workspace: Workspace, client: str, user: bool, remove: bool) -> Iterator[FileChange]:
    program = _program(workspace, user)
    parts, plugin = installation(client, None if user else workspace.root, program)
    for path in dict.fromkeys(part.path for part in parts):
        name = _name(workspace, path, user)
        before = after = files.read(path, name)
        changed = []
        for part in (part for part in parts if part.path == path):
            text = files.edited(after, name, part.remove if remove else part.add)
            if text != after:
                changed.append(part.name)
            after = text
        if changed:
            yield FileChange(path, name, " and ".join(changed), before, after)
    if plugin:
        name = _name(workspace, plugin, user)
        before, after = files.read(plugin, name), None if remove else _plugin_text(program)
        if before is not None and _PLUGIN_MARK not in before:
            if not remove:
                message = f"Nothing was written. {name} exists, and Hashline did not write it."
                raise HashlineError("invalid-settings", message)
        elif (before and before.replace("\r\n", "\n")) != after:
            yield FileChange(plugin, name, "hooks", before, after)


def _name(workspace: Workspace, path: str, user: bool) -> str:
    if user:
        return path
    name = workspace.name_of(path)
    workspace.locate(name)  # A repository's link must not redirect the write.
    return name


def _program(workspace: Workspace, user: bool) -> str:
    """A project's files are shared, so only the user's may hold a path of this machine."""
    if not user:
        return PROGRAM
    on_path = trusted_program(PROGRAM, workspace.root)
    running = program_at(sys.argv[0]) if program_name(sys.argv[0]) == PROGRAM else None
    found = os.environ.get("HASHLINE_PROGRAM") or on_path or running
    return os.path.abspath(found) if found else PROGRAM


def _is_installed(program: str) -> bool:
    return any(programs_in(path_folders(), program))


def _plugin_text(program: str) -> str:
    template = package_files(__package__).joinpath("opencode_plugin.js").read_text("utf-8")
    return template.replace(f'PROGRAM = "{PROGRAM}"', f"PROGRAM = {json.dumps(program)}")
