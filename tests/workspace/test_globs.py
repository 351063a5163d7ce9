import pytest

from lsp_server.workspace.globs import Glob, escape, matcher


def test_braces_work_in_settings(project):
    project.write("hashline.toml", 'check.exclude = ["*.{md,txt}"]\nencoding."*.{a,b}" = "utf-16"')
    for name in ("notes.md", "docs/notes.txt"):
        project.write(name, "See gone.py:1:3c8.\n")
    project.write("wide.b", "alpha\n".encode("utf-16"))
    assert project.json("check")["findings"] == []
    assert "|alpha" in project.run("read", "wide.b").stdout
    project.write("hashline.toml", "")
    assert len(project.json("check")["findings"]) == 2


@pytest.mark.parametrize("glob", ["src/**/*.{py,ts}", "*/[a-c].py", "src/[^a]*", "**/deep", "s?c"])
def test_a_walk_and_a_filter_agree(glob):
    names = ["a.py", "src/a.py", "src/b.md", "src/deep/c.ts", "lib/deep/d.py", "lib/b.py"]
    covered = list(filter(Glob(glob).covers, names))
    assert covered and covered == list(filter(matcher((f"/{glob}",)), names))


def test_an_escaped_name_matches_only_itself():
    fits = matcher((escape("[id]{a,b}*"),))
    assert fits("[id]{a,b}*") and not fits("ia")
