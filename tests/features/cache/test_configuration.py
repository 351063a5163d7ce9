"""`[cache]` and `cache-config.json`."""

import json

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.cache.settings import (
    CONFIG_FILES,
    CacheSettings,
    cache_settings,
    config_file,
)

CONFIG = {
    "enabled": True,
    "storage": {"path": ".claude/cache", "max_size_mb": 5, "cleanup_strategy": "lru"},
    "ttl": {"default": "1h30m", "agent_results": "2d", "pattern_cache": "0.5h"},
    "invalidation": {"on_file_change": True, "on_branch_switch": False},
    "performance": {"async_storage": False, "compression": False},
}


def settings(project):
    return cache_settings(project.session().workspace)


@pytest.mark.parametrize("name", CONFIG_FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_is_honoured_however_it_was_saved(project, name, encoding):
    project.write(name, json.dumps(CONFIG, indent=2).replace("\n", "\r\n").encode(encoding))
    found = settings(project)
    assert (found.storage.path, found.max_bytes) == (".claude/cache", 5 * 2**20)
    assert found.lifetimes == {"result": 172_800, "pattern": 1800, "checkpoint": 5400}
    assert (found.invalidation, found.performance) == ((True, False, True), (False, False))


@pytest.mark.parametrize(
    "text", ["", "\n", '{"ttl": null, "storage": {"path": null, "cleanup_strategy": "LRU"}}']
)
def test_what_a_config_file_leaves_unsaid_is_the_default(project, text):
    project.write("cache-config.json", text)
    assert settings(project).lifetimes == CacheSettings().lifetimes
    assert settings(project).storage.path == ""


def test_the_table_wins_key_by_key_and_other_programs_keys_are_set_aside(project, cache):
    config = {"$schema": "x", "cache": {**CONFIG, "warm": [1], "performance": {"threads": 2}}}
    project.write("cache-config.json", json.dumps(config))
    cache.configure("storage.max_size_mb = 0.5")
    found = settings(project)
    assert (found.max_bytes, found.storage.path, found.warm) == (2**19, ".claude/cache", [])
    name, _, ignored = config_file(project.session().workspace)
    assert (name, ignored) == ("cache-config.json", ["$schema", "performance.threads", "warm"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("enable = true", "hashline.toml: cache.enable: unknown key"),
        ("enabled = 'no'", "cache.enabled: expected true or false, got 'no'"),
        ("ttl.default = 24", "cache.ttl.default: expected a string, got 24"),
        ("ttl.default = 1979-05-27", "cache.ttl.default: expected a string"),
        ("ttl.pattern_cache = '24'", "cache.ttl.pattern_cache: expected a time such as"),
        ("ttl.default = '5ms'", "got '5ms'"),
        ("storage.max_size_mb = 0", "cache.storage.max_size_mb: expected a number above 0"),
        ("storage.max_size_mb = nan", "got nan"),
        ("storage.cleanup_strategy = 'fifo'", "expected one of 'lru', 'LRU', got 'fifo'"),
        ("warm = [{prompt = 'p', scope = ['a']}]", "cache.warm[0].command: is required"),
        ("warm = [{prompt = 'p', scope = ['a'], command = []}]", "command: expected one word"),
        ('{"ttl": {"default": "soon"}}', "cache-config.json: ttl.default: expected a time"),
        ('{"storage": []}', "cache-config.json: storage: expected a table, got []"),
        ('{"enabled": true,\r}', "cache-config.json is not JSON: line 2, '}': "),
        ('{\n// Mine\n"enabled": true}', "line 2, '// Mine': JSON has no comments"),
        ("[]", "cache-config.json: expected an object"),
    ],
)
def test_a_mistake_is_named(project, cache, text, words):
    if text[0] in "{[":
        project.write("cache-config.json", text)
    else:
        cache.configure(text)
    with pytest.raises(HashlineError) as refusal:
        cache.get()
    assert refusal.value.code == "invalid-settings"
    assert words in refusal.value.message


def test_a_disabled_cache_neither_replays_nor_stores(cache):
    cache.store()
    cache.run()
    cache.configure("enabled = false")
    assert not cache.put(cache.get()["ticket"], "newer")["stored"]
    outcome = cache.run()
    assert (outcome["hit"], outcome["stored"], outcome["stdout"]) == (False, False, "findings\n")
    cache.configure("")
    assert cache.get()["result"] == "findings"


def test_file_changes_can_be_overlooked_but_never_silently(project, cache, wait):
    cache.configure("invalidation.on_file_change = false")
    cache.store()
    project.write("auth/login.js", "a = 2\n")
    assert cache.get()["overlooked"] == ["auth/login.js changed"]
    assert project.notices[0].startswith("This result may be stale")
    wait(25)
    assert cache.why() == "it expired after 24 h"
    cache.configure("")
    assert cache.why() == "auth/login.js changed; it expired after 24 h"


def test_branches_can_share_entries_for_the_same_content(project, cache):
    cache.configure("invalidation.on_branch_switch = false")
    cache.store()
    project.git("switch", "-qc", "other")
    assert cache.why() is None
    project.write("auth/login.js", "a = 2\n")
    assert cache.why() == "auth/login.js changed"


def test_dependencies_beyond_the_scope_can_go_untracked(project, cache):
    cache.configure("invalidation.track_dependencies = false")
    project.write(".claude/agents/security.md", "Be strict.\n")
    cache.store(agent="security")
    project.write(".claude/agents/security.md", "Be lenient.\n")
    assert cache.why(agent="security") is None


def test_compression_can_be_turned_off_and_old_entries_still_hit(cache):
    cache.store("x" * 50_000, prompt="packed")
    cache.configure("performance.compression = false")
    cache.store("x" * 50_000, prompt="plain")
    plain, packed = cache.entries()
    assert packed.bytes < 2_000 < 50_000 < plain.bytes
    assert cache.get(prompt="packed")["result"] == "x" * 50_000
