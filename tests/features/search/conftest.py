import pytest


@pytest.fixture
def session(project):
    return project.session()
