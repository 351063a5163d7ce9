import pytest

from tests.support.phases import Phases


@pytest.fixture
def phases(project):
    return Phases(project)
