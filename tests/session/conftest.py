import pytest

from tests.support.agent import connect


@pytest.fixture
def agent(project):
    with connect(project) as connected:
        yield connected
