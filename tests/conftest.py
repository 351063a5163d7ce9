import os

import pytest
from hypothesis import HealthCheck, settings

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


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs a POSIX system")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keep every test away from the user's store, agent clients and git configuration."""
    for name in [name for name in os.environ if name.startswith(("GIT_", "HASHLINE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "store"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path, isolated):
    return Project(tmp_path.resolve() / "my project")


@pytest.fixture
def author(project):
    author = Author(project)
    yield author
    author.session.store.close()


@pytest.fixture
def planner(project):
    return Planner(project)
