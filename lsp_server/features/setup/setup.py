"""Adding Hashline to clients' settings, taking it out again, and checking what is there."""

import os
import sys
from typing import NamedTuple

from lsp_server.agent_clients import CLIENTS
from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.features.setup import files
from lsp_server.features.setup.clients import PROGRAM, TABLE, Plugin, parts_of, user_folder
from lsp_server.features.setup.entries import HookEntries, ServerEntry
from lsp_server.features.setup.files import SettingsFile
from lsp_server.features.setup.folders import tending_folders
from lsp_server.process.programs import path_folders, program_at, programs_in, trusted_program
from lsp_server.session.session import Result, Session
from lsp_server.shell.words import program_name
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import Workspace

_PLUGIN_MARK = "// Written by `hashline setup "
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed"}
_NOT_SET_UP = ("not set up", "")
_NOT_ON_PATH = (
    "`hashline` is not on your PATH, so the client will not find it. Add it there, or use --user, "
    "which writes its full path."
)


class _ClientChanges(NamedTuple):
    """What setting up or removing one client would do."""

    changed: list[SettingsFile]
    notes: list[str]
    had_hooks: bool


def set_up(
    session: Session,
    client: str | None = None,
    every: bool = False,
    user: bool = False,
    remove: bool = False,
    dry_run: bool = False,
) -> Result:
    workspace = session.workspace
    if not (client or every or user or remove or dry_run):
        return _overview(workspace)
    if bool(client) == every:
        raise HashlineError("invalid-usage", f"Give --all, or one of {', '.join(CLIENTS)}.")
    names = [client] if client else [name for name in CLIENTS if remove or _is_found(name)]
    if not names:
        raise HashlineError(
            "invalid-usage", f"No client was found. Name one: {', '.join(CLIENTS)}."
        )
    known: dict[str, SettingsFile] = {}
    try:  # Every file is read and checked before any is written.
        outcomes = {name: _outcome(workspace, name, user, remove, known) for name in names}
    except HashlineError as error:
        raise error.prefixed(NOTHING_WRITTEN) from None
    changed = list(known.values())
    if not dry_run:
        with tending_folders(workspace.root, changed):
            files.write_all(changed)
    lines = []
    for file in changed:
        what = f"{file.name} ({' and '.join(file.contents)})."
        done = f"{_DONE[file.action]} {what}"
        lines += [f"Would {file.action} {what}", file.diff()] if dry_run else [done]
    notes = [note for outcome in outcomes.values() for note in outcome.notes]
    unchanged = ", ".join(name for name, outcome in outcomes.items() if not outcome.changed)
    if unchanged and not (remove and (changed or notes)):
        state, where = "is not" if remove else "is already", "for this user" if user else "here"
        lines.append(f"Hashline {state} set up for {unchanged} {where}.")
    if not remove:
        notes += [f"Restart the client. {TABLE[name].asks}" for name in names]
        notes += [] if _is_installed(_program(workspace, user)) else [_NOT_ON_PATH]
    written = [{"path": file.name, "action": file.action} for file in changed]
    return Result("\n".join([*lines, *notes]), {"files": written, "notes": notes})


def check(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The clients that have Hashline's hooks, and what is wrong with their settings."""
    found, problems = [], []
    for client, user in ((client, user) for client in CLIENTS for user in (False, True)):
        state, problem = _state(workspace, client, user)
        problems += [problem] if problem else []
        if state in ("set up", "out of date"):
            found.append(client + " --user" * user)
            problems += [] if _is_installed(_program(workspace, user)) else [_NOT_ON_PATH]
    return found, list(dict.fromkeys(problems))


def _overview(workspace: Workspace) -> Result:
    clients, problems = list[dict[str, object]](), list[str]()
    for name, title in CLIENTS.items():
        project, user = (_state(workspace, name, user) for user in (False, True))
        problems += filter(None, [project[1], user[1]])
        states = {"project": project[0], "user": user[0]}
        clients.append({"name": name, "title": title, "found": _is_found(name), **states})
    shown = [c for c in clients if c["found"] or {c["project"], c["user"]} != {"not set up"}]
    head: dict[str, object] = {
        "name": "Client",
        "title": "",
        "project": "This project",
        "user": "Your settings",
    }
    lines = ["{name:10}{title:20}{project:14}{user}".format(**each) for each in [head, *shown]]
    lines = lines if shown else []
    if missing := [name for name in CLIENTS if not _is_found(name)]:
        lines.append(f"Not found on this machine: {', '.join(missing)}.")
    advice = "`hashline setup CLIENT` sets up one, and `--all` those that were found."
    return Result("\n".join([*lines, *problems, advice]), {"clients": clients})


def _state(workspace: Workspace, client: str, user: bool) -> tuple[str, str]:
    """The state of one setup in a few words, and what is wrong with it."""
    if not user and workspace.root == real_path(os.path.expanduser("~")):
        return _NOT_SET_UP  # The files here are the user's.
    try:
        outcome = _outcome(workspace, client, user, remove=False, known={})
    except HashlineError as error:
        return ("unreadable", error.message) if error.details.get("names_hashline") else _NOT_SET_UP
    if not outcome.had_hooks:
        return _NOT_SET_UP
    if names := ", ".join(file.name for file in outcome.changed):
        command = f"hashline setup {client}{' --user' * user}"
        return "out of date", f"{names}: out of date. Run `{command}`."
    return "set up", ""


def _outcome(
    workspace: Workspace, client: str, user: bool, remove: bool, known: dict[str, SettingsFile]
) -> _ClientChanges:
    """`known` has the files changed so far, by their real paths: two clients may share one."""
    changed: dict[str, SettingsFile] = {}
    notes, had_hooks = [], False
    root = None if user else workspace.root
    for paths, content in parts_of(client, root, _program(workspace, user)):
        read = [
            known.get(real_path(path)) or files.read(path, _name(workspace, path, user))
            for path in paths
        ]
        holding = [file for file in read if _holds(file, content)]
        had_hooks |= bool(holding) and not isinstance(content, ServerEntry)
        first = next((file for file in read if file.before is not None), read[-1])
        for file in holding if holding or remove else [first]:
            what = "MCP server" if isinstance(content, ServerEntry) else "hooks"
            if (after := _edited(file, content, remove)) != file.after:
                file = file._replace(after=after, contents=(*file.contents, what))
                changed[file.path] = known[real_path(file.path)] = file
            if remove and _holds(file, content):
                notes.append(f"Kept the {what} in {file.name} that you wrote or added to.")
            elif isinstance(content, ServerEntry) and (lacking := content.lacks(file.settings())):
                notes.append(f"Kept your own MCP server in {file.name}. Give it {lacking}.")
    return _ClientChanges(list(changed.values()), notes, had_hooks)


def _holds(file: SettingsFile, content: ServerEntry | HookEntries | Plugin) -> bool:
    if isinstance(content, Plugin):
        return _PLUGIN_MARK in (file.after or "")
    return content.is_in(file.settings())


def _edited(
    file: SettingsFile, content: ServerEntry | HookEntries | Plugin, remove: bool
) -> str | None:
    if not isinstance(content, Plugin):
        return file.edited(content.removals if remove else content.additions)
    if file.after is not None and not _holds(file, content):
        message = f"{file.name} exists, and Hashline did not write it."
        raise HashlineError("invalid-settings", message)
    is_current = (file.after or "").replace("\r\n", "\n") == content.text
    return None if remove else file.after if is_current else content.text


def _name(workspace: Workspace, path: str, user: bool) -> str:
    if user:
        return path
    name = workspace.name_of(path)
    workspace.locate(name)  # A repository's link must not redirect the write.
    return name


def _program(workspace: Workspace, user: bool) -> str:
    """The command that a client will run. Only a user's files may hold a path of this machine."""
    if not user:
        return PROGRAM
    on_path = trusted_program(PROGRAM, workspace.root)
    running = program_at(sys.argv[0]) if program_name(sys.argv[0]) == PROGRAM else None
    found = os.environ.get("HASHLINE_PROGRAM") or on_path or running
    return os.path.abspath(found) if found else PROGRAM


def _is_found(client: str) -> bool:
    """Whether a client is on the PATH, or has settings, as one that an editor brings has."""
    return _is_installed(client) or os.path.isdir(user_folder(client))


def _is_installed(program: str) -> bool:
    return any(programs_in(path_folders(), program))
