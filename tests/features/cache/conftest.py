import time

import pytest

from tests.support.cache import Cache


@pytest.fixture
def cache(project):
    project.write("auth/login.js", "a = 1\n")
    return Cache(project)


@pytest.fixture
def wait(monkeypatch):
    """Move this process's clock on by some hours."""

    def wait(hours):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + hours * 3600)

    return wait
