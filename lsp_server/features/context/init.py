"""A starting policy, from the names of a repository's documents."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from lsp_server.anchors.text import Text
from lsp_server.edits.splices import rewritten
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import ALWAYS, CACHED, NEVER, ON_REFERENCE, TIERS
from lsp_server.session.session import Result, Session
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.settings import SETTINGS_FILE, parse_toml
from lsp_server.write.changes import Change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry

_PROSE = re.compile(r".*\.(mdx?|markdown|rst|adoc|txt)|(.*/)?README", re.IGNORECASE)
_DATA = re.compile(r".*\.(ya?ml|json|toml)")
# Each of these is matched against a whole name in lower case, without its extension.
_DOC_FOLDER = re.compile(r"docs?|documentation|notes|wiki|adrs?|decisions|rfcs?|specs?|handovers?")
_ARCHIVE = re.compile(r"_?(archives?|archived|old|deprecated|obsolete|superseded|attic)")
_HANDOVERS = re.compile(r"hand-?(over|off)s?")
_STATUS = re.compile(r"(.*[-_])?(status|progress)")
_INDEX = re.compile(r"(.*[-_])?index")
_CURRENT = re.compile(r"(.*[-_])?(roadmap|next[-_]steps|todo|plan|hand-?(over|off))")
_STABLE = re.compile(
    r"(.*[-_])?(readme|contributing|architecture|design|overview|glossary|conventions|guidelines"
    r"|rules|standards|style([-_]?guide)?)"
)
# Agent clients load the first three by themselves. The others are not documents to work from.
_PASSED_OVER = re.compile(
    r"agents|claude|gemini|licen[cs]e.*|copying|notice|requirements.*|cmakelists"
)
_OTHER_PROJECTS = re.compile(
    r"(^|/)(examples?|samples?|tests?|fixtures|testdata|vendor|third[-_]party|node_modules)/"
)
_NEW_STATUS = "status.yaml"
_SERVICE_KEYS = ("active_service", "current_service", "service")
_COMMENTS = {
    ALWAYS: "Loaded at every phase.",
    CACHED: "Loaded once, and again when changed.",
    ON_REFERENCE: "Loaded when asked for.",
    NEVER: "Reads and searches refuse these unless forced.",
}


def init(session: Session, dry_run: bool = False) -> Result:
    workspace = session.workspace
    real = workspace.locate(SETTINGS_FILE)

    def attempt() -> Result:
        file = workspace.load_or_absent(real)
        old = "" if file.text.is_empty else "\n".join(file.text.lines) + "\n"
        try:
            has_policy = "context" in parse_toml(old)
        except ValueError as error:
            raise HashlineError("invalid-settings", f"{SETTINGS_FILE}: {error}") from None
        if has_policy:
            text = f"{SETTINGS_FILE} has a [context] table already, and was left as it is."
            return Result(text, {"written": False, "policy": None})
        policy = _proposal(PolicyFiles(workspace))
        table = _as_toml(policy)
        if not dry_run:
            gap = "\n" if old and not old.endswith("\n\n") else ""
            new = Text(old + gap + table)
            commit(session, [Change(file, rewritten(file.text, new))])
        done = "This would be added to" if dry_run else "This was added to"
        message = f"{done} {SETTINGS_FILE}. The tiers are guessed from names, so check them."
        return Result(table.rstrip(), {"written": not dry_run, "policy": policy}, message=message)

    with refusals():
        return with_lock_and_retry(session, [real], attempt)


def _proposal(finder: PolicyFiles) -> dict[str, Any]:
    root = finder.workspace.root
    files = sorted(list_files(root, root), key=lambda name: (name.count("/"), name))
    files = [name for name in files if _is_plain_file(os.path.join(root, name))]
    files = [name for name in files if not _OTHER_PROJECTS.search(name)]
    prose = [n for n in files if _PROSE.fullmatch(n) and not _PASSED_OVER.fullmatch(_stem(n))]
    archives = _document_folders(_ARCHIVE, files)
    folders = _document_folders(_DOC_FOLDER, files)

    def is_current(name: str) -> bool:
        return not name.startswith(tuple(archives))

    def near_the_top(test: Callable[[str], object], names: list[str]) -> list[str]:
        """The names that pass a test, at the root or right in one of its folders of documents."""
        places = ["", *(folder for folder in folders if folder.count("/") == 1)]
        return [n for n in names if n[: n.rfind("/") + 1] in places and test(_stem(n))]

    data = list(filter(_DATA.fullmatch, files))
    markdown = [name for name in prose if name.lower().endswith((".md", ".markdown"))]
    policy: dict[str, Any] = {}
    for role, pattern, names in (("status", _STATUS, data + markdown), ("index", _INDEX, data)):
        if found := near_the_top(pattern.fullmatch, names):
            policy[role] = found[0]
    with suppress(HashlineError, KeyError):
        status = finder.keyed(policy["status"])
        if keys := [key for key in _SERVICE_KEYS if status.strings([key])]:
            policy["service_key"] = keys[0]
    prose = [name for name in prose if name != policy.get("status")]
    always: list[Any] = near_the_top(
        lambda stem: _CURRENT.fullmatch(stem) or _STATUS.fullmatch(stem), prose
    )
    cached = [name for name in near_the_top(_STABLE.fullmatch, prose) if name not in always]
    rest = [name for name in prose if "/" not in name and name not in always + cached]
    handovers = filter(is_current, _document_folders(_HANDOVERS, files))
    always += [{"path": f"{folder}*.*", "latest": True, "optional": True} for folder in handovers]
    tiers = (always, cached, [*filter(is_current, folders), *rest], archives)
    if not (policy or any(tiers)):
        raise HashlineError("no-context-policy", "No documents were found to make a policy from.")
    if "status" not in policy:  # `context complete --done` creates it.
        policy["status"] = _NEW_STATUS
        always.insert(0, {"path": _NEW_STATUS, "optional": True})
    return policy | {tier: entries for tier, entries in zip(TIERS, tiers, strict=True) if entries}


def _document_folders(pattern: re.Pattern[str], files: list[str]) -> list[str]:
    """The outermost folders with such a name, if they hold documents rather than code."""
    contents: dict[str, list[str]] = {}
    for name in files:
        parts = name.split("/")[:-1]
        depth = next((n for n, part in enumerate(parts, 1) if pattern.fullmatch(part.lower())), 0)
        if depth and not any(part.startswith(".") for part in parts):
            contents.setdefault("/".join(parts[:depth]) + "/", []).append(name)
    # Reads refuse what is in `never`, so an archive must be mostly documents.
    share = 0.5 if pattern is _ARCHIVE else 0
    return [
        folder
        for folder, names in sorted(contents.items())
        if sum(bool(_PROSE.fullmatch(name)) for name in names) > share * len(names)
    ]


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path) and path.isprintable()


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0].lower()


def _entry(value: str | dict[str, Any]) -> Any:
    if isinstance(value, str):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _as_toml(policy: dict[str, Any]) -> str:
    table = tomlkit.table()
    for key, value in policy.items():
        if key in _COMMENTS:
            table.add(tomlkit.comment(_COMMENTS[key]))
            entries = tomlkit.array()
            entries.extend(map(_entry, value))
            table.add(key, entries.multiline(len(value) > 1))
        else:
            table.add(key, value)
    return tomlkit.dumps({"context": table})
