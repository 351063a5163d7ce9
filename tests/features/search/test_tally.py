"""A server's search on two cores says just what one on a single core does."""

import pytest

from lsp_server.features.search import tally
from lsp_server.features.search.grep import grep
from lsp_server.features.search.reading import Shelf


@pytest.fixture
def many(project, monkeypatch):
    monkeypatch.setattr(tally, "MIN_FILES", 10)
    monkeypatch.setattr(tally, "core_count", lambda: 2)
    project.write("hashline.toml", '[encoding]\n"*.wide" = "utf-16"\n')
    for number in range(40):
        project.write(f"{number:02}.txt", "alpha\nbeta\n" * (number % 3))
        project.write(f"{number:02}.wide", "alpha\n".encode("utf-16"))
        project.write(f"{number:02}.bin", b"alpha\0")
        (project.root / f"{number:02}.link").symlink_to("01.txt")
    return project


@pytest.mark.parametrize("options", [{}, {"limit": 3}, {"summary": True}])
def test_the_result_is_the_same_and_follows_changes(many, options):
    shelf = Shelf()
    for total in (79, 80):
        shared = grep(many.session(), "alpha", shelf=shelf, **options)
        assert shared == grep(many.session(), "alpha", **options)
        assert f"[{total} matching lines" in shared.text
        many.write("39.txt", "alpha\n")


def test_the_second_process_does_count_and_may_die(many):
    files = [(path.name, str(path), None) for path in many.root.glob("*.txt")]

    def counted():
        return tally.tally(tally.LinePattern("alpha", False, False), files, Shelf(), 30)

    assert len(counted()) == 40
    tally._PARTNER._child.kill()
    assert "[79 matching lines" in grep(many.session(), "alpha", shelf=Shelf()).text
    assert len(counted()) == 40
