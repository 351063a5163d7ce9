import pytest

from tests.support.hooked import CLIENTS, Claude, Codex


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def client(request, project):
    return request.param(project)


@pytest.fixture
def claude(project):
    return Claude(project)


@pytest.fixture
def codex(project):
    return Codex(project)
