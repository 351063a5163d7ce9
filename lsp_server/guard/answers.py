"""A subagent's answer in the result cache."""

import os
import re
import time
from collections.abc import Sequence

from lsp_server.anchors.text import utf8
from lsp_server.features.cache.entries import FreshnessCheck
from lsp_server.features.cache.lookup import Hit, count_hit
from lsp_server.features.cache.outputs import STDOUT, text_of
from lsp_server.features.cache.request import make_request, normalized_prompt, topic_of_prompt
from lsp_server.features.cache.store import ResultStore
from lsp_server.guard.call import Call
from lsp_server.guard.events import Delegation, Search
from lsp_server.session.session import Session
from lsp_server.store import results
from lsp_server.workspace import git
from lsp_server.workspace.globs import escape, expand_braces, matcher
from lsp_server.workspace.listing import ignored_among
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import is_within

# The answer reaches the model as the reason for a denial, and clients cut a longer one.
MAX_ANSWER_CHARS = 9_000
_COMPARED_ENTRIES = 5


def cached_answer(call: Call, task: Delegation) -> str:
    """The text to give in place of running the subagent; empty for a miss."""
    cache, prompt = ResultStore(call.workspace), normalized_prompt(task.prompt)
    if not cache.settings.enabled or not task.is_fresh:
        return ""
    freshness = FreshnessCheck(cache)
    entries = [
        entry
        for entry in cache.entries(topic_of_prompt(prompt))
        if (entry.request.agent, entry.request.prompt) == (task.agent, prompt)
        and not entry.request.command
    ]
    for verdict in map(freshness.verdict, entries[:_COMPARED_ENTRIES]):
        if isinstance(verdict, Hit) and not verdict.overlooked:
            count_hit(cache, verdict)
            return (
                f"[Cached result. This is not an error: {task.agent} has answered this prompt "
                "before, and nothing that it read or searched has changed since, so Hashline did "
                f"not run it again. To run it anyway, reword the prompt. Its answer follows.]"
                f"\n{text_of(verdict.output)}"
            )
    results.count_miss(call.store)
    return ""


def store_answer(
    call: Call, agent: str, prompt: str, inputs: Sequence[Search], answer: str, started: float
) -> None:
    workspace = call.workspace
    cache = ResultStore(workspace)
    inputs = [
        each._replace(path=_within_root(call, each.path)) for each in map(_rooted, set(inputs))
    ]
    is_inside = all(workspace.contains(real_path(each.path)) for each in inputs)
    if not (cache.settings.enabled and is_inside and len(answer) <= MAX_ANSWER_CHARS):
        return
    at_root = Session(workspace, call.session.name)
    request = make_request(at_root, scope=_scope(call, inputs), prompt=prompt, agent=agent)
    state = cache.current_state(request)
    # A file that was removed while the subagent worked shows in its folder's time.
    paths = {os.path.join(workspace.root, name) for name in state.stamps}
    searched = [each.path for each in inputs if os.path.isdir(each.path)]
    folders = {os.path.dirname(path) for path in paths}
    paths |= {each for each in folders if any(is_within(each, top) for top in searched)}
    if not state.is_empty and all(os.lstat(path).st_ctime < started for path in paths):
        cache.save(state, [(STDOUT, utf8(answer))], time.time() - started)


def _rooted(search: Search) -> Search:
    """A search whose glob cannot lead out of its folder, as an absolute one or `../*.md` does."""
    glob = os.path.expanduser(search.glob).replace(os.sep, "/")
    plain, rest = re.split(r"(?=[*?[{]|$)", glob, maxsplit=1)
    if ".." in rest or re.search(r"[{, ](/|~|\.\.)", glob):
        return Search(os.path.abspath(os.sep))  # It may reach anywhere.
    if ".." not in plain and not os.path.isabs(plain):
        return search
    return Search(os.path.join(search.path, os.path.dirname(plain) if rest else plain))


def _within_root(call: Call, path: str) -> str:
    """A link in the workspace keeps its name, so that pointing it elsewhere is a change."""
    path = os.path.normpath(path)
    return path if is_within(path, call.workspace.root) else real_path(path)


def _scope(call: Call, inputs: Sequence[Search]) -> list[str]:
    names = {each: call.workspace.name_of(each.path) for each in inputs}
    folders = [each for each in inputs if os.path.isdir(each.path)]
    scope = [f"./{name}" for each, name in names.items() if each not in folders]
    for each in folders:
        is_plain = each.glob and each.glob[0] not in "!/." and not {" ", "\\"} & set(each.glob)
        is_list = "," in each.glob and "{" not in each.glob
        below = f"/**/{each.glob}" if is_plain and not is_list else ""
        scope.append(f"./{names[each]}{below}")
    if not folders or not all(each.skips_ignored for each in folders):
        return scope
    # Such a search cannot have seen what git ignores, and hashing that could take minutes.
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = os.fsdecode(git.run(call.workspace.root, "ls-files", *options) or b"").split("\0")
    for name in _unreached(call, ignored[:-1], [each.glob for each in folders if each.glob]):
        is_named = any(f"{each}/".startswith(name.rstrip("/") + "/") for each in names.values())
        if not is_named and escape(name) == name:
            scope.append(f"!./{name}")
    for each in folders:
        parts = names[each].split("/")
        scope += ["/".join([".", *parts[:depth], ".gitignore"]) for depth in range(len(parts) + 1)]
    return scope


def _unreached(call: Call, ignored: list[str], globs: list[str]) -> list[str]:
    """Those of the ignored files and folders that no search has entered.

    A glob overrides `.gitignore` for each file and folder that it matches.
    """
    if not globs:
        return ignored
    endings = [glob.rpartition("/")[2] for glob in globs]
    if not all(re.fullmatch(r"([\w.*?-]|{[\w.,]*})+", each) for each in endings):
        return []
    # Git also lists a folder that is not ignored itself, but holds only ignored files.
    folders = ignored_among(call.workspace.root, [name for name in ignored if name.endswith("/")])
    is_matched = matcher(tuple(each for glob in endings for each in expand_braces(glob)))
    return [name for name in sorted(folders) if not is_matched(name.rstrip("/"))]
