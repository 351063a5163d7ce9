"""Hashline's own reads and searches keep to the `never` tier."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.tools import registry


@pytest.fixture
def call(project, phases):
    phases.policy('never = ["old/"]\ncached = ["old/kept.md"]', "old/a.md", "old/kept.md", "b.md")
    return lambda tool, **arguments: registry.load(tool).call(project.session(), arguments)


def test_read_refuses_and_names_the_way_to_force_it(project, phases, call):
    (project.root / "link.md").symlink_to("old/a.md")
    for path in ("old/a.md", "link.md"):
        with pytest.raises(HashlineError, match=r"context get old/a\.md --force") as refusal:
            call("read", path=path)
        assert refusal.value.code == "context-never"
    several = call("read", paths=["old/a.md", "old/kept.md"]).text
    assert "text of old/a.md" not in several
    assert "text of old/kept.md" in several
    assert "text of old/a.md" in project.run("read", "old/a.md", "--force").stdout
    assert "text of old/a.md" in phases.get("old/a.md", force=True).text


@pytest.mark.parametrize("options", [{}, {"summary": True}, {"paths": ["old/a.md", "b.md"]}])
def test_grep_names_the_files_whose_matches_it_leaves_out(call, options):
    found = call("grep", pattern="text of (old/a|b)", **options)
    assert [file["path"] for file in found.data["files"]] == ["b.md"]
    assert "`never` tier: old/a.md. If you do need one" in found.text
    assert "never" not in call("grep", pattern="text of b", **options).text
    assert call("grep", pattern="text of (old/a|b)", force=True, **options).data["total_files"] == 2


def test_ast_search_does_the_same(project, call):
    project.write("old/a.py", "run(1)\n")
    found = call("ast_search", pattern="run($X)")
    assert (found.data["files"], "`never` tier: old/a.py" in found.text) == ([], True)
