import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from lsp_server.tools.cache import AGENT_VARIABLES
from tests.support.author import Author
from tests.support.planner import Planner
from tests.support.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# What `--fast` runs: the core's tests that start few processes.
FAST = (
    "anchors/",
    "edits/",
    "maps/test_languages.py",
    "maps/test_lookup.py",
    "maps/test_outline.py",
    "workspace/test_globs.py",
    "workspace/test_homes.py",
    "resolve/test_drift.py",
    "resolve/test_other_files.py",
    "resolve/test_quoted_anchors.py",
    "resolve/test_refactoring.py",
    "resolve/test_replace.py",
    "resolve/test_seen.py",
    "resolve/test_symbols.py",
    "write/test_edit.py",
    "write/test_file_operations.py",
    "write/test_replace_across_files.py",
    "write/test_undo.py",
    "write/test_write.py",
    "documents/test_applied_once.py",
    "documents/test_apply.py",
    "documents/test_file_edits.py",
    "documents/test_fix.py",
    "documents/test_following.py",
    "documents/test_links.py",
    "documents/test_pins.py",
    "review/test_listing.py",
    "review/test_real_life.py",
    "review/test_rejecting.py",
    "features/search/test_regex.py",
    "hooks/test_guard.py",
    "tools/test_read.py",
    "mcp/test_tools.py",
    "lsp/test_navigation.py",
)
# Here `project.run` calls the command line's `main`. All other tests start a real process.
IN_PROCESS = (
    "documents/",
    "features/cache/",
    "features/context/",
    "features/index/",
    "features/search/",
    "review/test_review_commands.py",
)


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="only the core's quick tests")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("fast") and collection_path.name.startswith("test_"):
        name = collection_path.relative_to(Path(__file__).parent).as_posix()
        return not name.startswith(FAST) or None
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs a POSIX system")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keep every test away from the user's store, agent clients and git configuration."""
    for name in [name for name in os.environ if name.startswith(("GIT_", "HASHLINE_"))]:
        monkeypatch.delenv(name)
    for name in ("GITHUB_ACTIONS", *AGENT_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "store"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path, isolated, request):
    name = request.path.relative_to(Path(__file__).parent).as_posix()
    return Project(tmp_path.resolve() / "my project", in_process=name.startswith(IN_PROCESS))


@pytest.fixture
def author(project):
    author = Author(project)
    yield author
    author.session.workspace.close()


@pytest.fixture
def planner(project):
    return Planner(project)
