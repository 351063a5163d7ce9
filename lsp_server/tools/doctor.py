"""Checking what Hashline depends on, and saying what to do about whatever is wrong."""

import os
import platform
import sys
from collections.abc import Callable
from contextlib import closing
from typing import Literal, NamedTuple

from lsp_server import __version__
from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.features.cache.settings import cache_settings
from lsp_server.features.context.problems import policy_problems
from lsp_server.features.setup import setup
from lsp_server.history import checkpoints
from lsp_server.maps.languages import EXTRA_PACKAGE, LANGUAGES, package_folder
from lsp_server.maps.parsing import ParseFailure, query_of
from lsp_server.session.session import Result, Session
from lsp_server.store import hook_problems, operations, steps
from lsp_server.store.database import Store
from lsp_server.store.database_files import files_set_aside
from lsp_server.store.location import old_store_path
from lsp_server.tools.tool import Tool
from lsp_server.workspace import git
from lsp_server.workspace.editors import RunningEditors
from lsp_server.workspace.settings import SETTINGS_FILE
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.recovery import recover_interrupted_writes


class CheckResult(NamedTuple):
    state: Literal["ok", "note", "fault"]
    message: str


def doctor(session: Session) -> Result:
    verdicts = {name: _verdict(check, session.workspace) for name, check in _CHECKS.items()}
    lines = [f"{each.state:<6}{name:<11}{each.message}" for name, each in verdicts.items()]
    checks = [{"name": name, **each._asdict()} for name, each in verdicts.items()]
    failed = any(each.state == "fault" for each in verdicts.values())
    return Result("\n".join(lines), {"checks": checks}, exit_code=int(failed))


def _verdict(check: Callable[[Workspace], CheckResult], workspace: Workspace) -> CheckResult:
    try:
        return check(workspace)
    except HashlineError as error:
        return CheckResult("fault", error.message)


def _program(workspace: Workspace) -> CheckResult:
    return CheckResult(
        "ok", f"{__version__}, on Python {platform.python_version()} ({sys.executable})"
    )


def _workspace(workspace: Workspace) -> CheckResult:
    recover_interrupted_writes(workspace)
    if any(os.path.exists(os.path.join(workspace.root, n)) for n in (SETTINGS_FILE, ".git")):
        return CheckResult("ok", workspace.root)
    return CheckResult("note", f"{workspace.root}, as no folder above has {SETTINGS_FILE} or .git")


def _settings(workspace: Workspace) -> CheckResult:
    workspace.refresh()
    cache_settings(workspace)
    path = os.path.join(workspace.root, SETTINGS_FILE)
    if not os.path.isfile(path):
        return CheckResult("ok", f"the defaults, as there is no {SETTINGS_FILE}")
    for first in policy_problems(workspace, workspace.load_from_disk(path).text):
        return CheckResult("fault", f"{SETTINGS_FILE}:{first.line + 1}: {first.message}")
    return CheckResult("ok", SETTINGS_FILE)


def _git(workspace: Workspace) -> CheckResult:
    loss = "so anchors with no version are traced through the store alone"
    if not (version := git.run(workspace.root, "--version")):
        return CheckResult("note", f"not installed, {loss}")
    if not git.head(workspace.root):
        return CheckResult("note", f"no commits here, {loss}")
    if git.is_shallow(workspace.root):
        return CheckResult(
            "note", "a shallow clone: `git fetch --unshallow` lets anchors be traced"
        )
    return CheckResult("ok", version.decode().strip())


def _store(workspace: Workspace) -> CheckResult:
    store = workspace.store
    if problem := _problem_of(store, "DELETE FROM memos WHERE key = 'upkeep'"):
        advice = "Deleting it loses no user data; HASHLINE_CACHE_DIR chooses another folder."
        return CheckResult("fault", f"{store.path}: {problem}. {advice}")
    if os.path.exists(old := old_store_path(store.folder)):
        from lsp_server.upgrade.old_store import is_in_use

        if not is_in_use(old):
            return CheckResult("fault", f"{old}, from an earlier release, could not be taken over.")
        advice = "Restart your editors and agents: its changes are listed once it has stopped."
        return CheckResult("fault", f"An earlier release is still running here. {advice}")
    return CheckResult("ok", _summary(store))


def _history(workspace: Workspace) -> CheckResult:
    log = workspace.log
    if problem := _problem_of(log, "DELETE FROM counters WHERE name = 'upkeep'"):
        advice = "Do not delete it: it may hold the only copy of lines that agents replaced."
        return CheckResult("fault", f"{log.path}: {problem}. {advice}")
    damage: list[str] = []
    with closing(Store(log.folder, damage.append, schema=log.schema)) as reader:
        count = len(operations.select(reader, ""))
        steps.effects(reader, "true")
        lost = [
            c.path
            for c in checkpoints.select(reader, "true")
            if not checkpoints.load(reader, c.file)
        ]
    if lost:
        advice = "`hashline forget PATH` clears a file's record."
        names = some_of(list(map(shown_name, lost)), 5)
        return CheckResult("fault", f"{log.path}: the changes to {names} are damaged. {advice}")
    if damage:
        return CheckResult("note", f"{log.path}: {counted(len(damage), 'damaged row')} passed over")
    found = f"{_summary(log)}, {counted(count, 'operation')}"
    if aside := sorted({*files_set_aside(log.folder), *files_set_aside(workspace.store.folder)}):
        return CheckResult("note", f"{found}. Damaged and set aside: {', '.join(aside)}")
    return CheckResult("ok", found)


def _problem_of(store: Store, harmless_write: str) -> str | None:
    integrity = store.value("PRAGMA quick_check")
    store.rows(harmless_write)
    return store.problem or ("it is damaged" if integrity != "ok" else None)


def _summary(store: Store) -> str:
    size = store.value("PRAGMA page_count") * store.value("PRAGMA page_size")
    return f"{store.path}, schema {len(store.schema.migrations)}, {size / 1e6:.1f} MB"


def _grammars(workspace: Workspace) -> CheckResult:
    has_extra = package_folder(EXTRA_PACKAGE)
    languages = [each for each in LANGUAGES.values() if has_extra or each.package != EXTRA_PACKAGE]
    failures = []
    for language in languages:
        try:
            query_of(language)
        except ParseFailure as failure:
            failures.append(f"{language.name}: {failure}")
    if failures:
        return CheckResult("fault", f"{'; '.join(failures)}. Install Hashline again.")
    return CheckResult("ok", f"{len(languages)} languages")


def _editors(workspace: Workspace) -> CheckResult:
    editors, unsaved = RunningEditors(), []
    for path in sorted(editors.unsaved_paths()):
        name = workspace.name_of(path)
        if not os.path.isabs(name) and editors.unsaved_text(path, name):
            unsaved.append(name)
    return CheckResult("ok", f"unsaved: {', '.join(unsaved)}" if unsaved else "nothing unsaved")


def _clients(workspace: Workspace) -> CheckResult:
    clients, problems = setup.check(workspace)
    if problems:
        return CheckResult("fault", " ".join(problems))
    found = f"hooks for {', '.join(clients)}" if clients else "no hooks; `hashline setup` adds them"
    if last := hook_problems.recent():
        return CheckResult("note", f"{found}. A hook last had a problem at {last}")
    return CheckResult("ok", found)


_CHECKS = {
    "hashline": _program,
    "workspace": _workspace,
    "settings": _settings,
    "git": _git,
    "store": _store,
    "history": _history,
    "grammars": _grammars,
    "editors": _editors,
    "clients": _clients,
}

TOOL = Tool(
    "doctor",
    "Check the installation, the settings, the store and the history",
    run=doctor,
    details="One line for each check: ok, note or fault. Exit status 1 for a fault.",
    needs_settings=False,
)
