import pytest

from tests.support.reviewer import Reviewer, Writer, values


@pytest.fixture
def person(project):
    """With a.py, which has twenty lines, committed."""
    project.write("a.py", values(20))
    project.commit()
    return Reviewer(project)


@pytest.fixture
def one(person, project):
    return Writer(project, "one")


@pytest.fixture
def two(person, project):
    return Writer(project, "two")
