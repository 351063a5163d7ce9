import os
import subprocess
import sys

import pytest

from lsp_server.features.index.background import index_in_background
from lsp_server.features.index.index import index
from lsp_server.features.index.show import map_tool
from lsp_server.maps import languages
from lsp_server.maps import version as keys
from lsp_server.process.workers import Workers
from lsp_server.store import maps
from lsp_server.store.upkeep import trim_if_due
from lsp_server.workspace import stamps
from lsp_server.workspace.outlines import clear_maps, map_for
from tests.support.project import HASHLINE


def write_modules(project, count):
    for number in range(count):
        project.write(f"m{number}.py", f"def f{number}(): ...\n")


def parsed(project, *arguments, **options):
    return project.json("index", *arguments, **options)["parsed"]


def test_nothing_seen_before_is_parsed_again(project):
    write_modules(project, 3)
    project.commit()
    assert project.run("index").stdout == "Indexed 3 files: 3 parsed, 0 already cached.\n"
    project.git("switch", "-qc", "other")
    project.write("m0.py", "def other(): ...\n")
    project.commit()
    assert parsed(project) == 1
    project.git("switch", "-q", "main")
    assert parsed(project) == 0
    project.git("mv", "m1.py", "renamed.py")
    project.write("m2.py", "\ufeffdef f2(): ...\r\n")
    assert parsed(project) == 0
    assert project.json("map", "renamed.py")["cached"]


def test_one_folder(project):
    write_modules(project, 2)
    project.write("src/a.py", "a = 1")
    project.write("src/copy.py", "a = 1")
    project.write("src/a.rb", "a = 1")
    project.write("src/binary.py", b"\0")
    assert project.json("index", "src") == {
        "files": 4,
        "parsed": 2,
        "cached": 1,
        "skipped": 1,
        "failed": {},
    }


@pytest.mark.parametrize("tick", [0, stamps.SETTLING_NS], ids=["old", "recent"])
def test_a_change_that_keeps_size_and_mtime_is_noticed(project, monkeypatch, tick):
    monkeypatch.setattr(stamps, "SETTLING_NS", tick)
    path = project.write("a.py", "def one(): ...\n")
    workspace = project.session().workspace
    index(workspace)
    before = path.stat()
    path.write_text("def two(): ...\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index(workspace).parsed == 1
    assert "def two" in project.run("map", "a.py").stdout


def test_a_hit_parses_nothing(project, monkeypatch):
    write_modules(project, 1)
    project.run("map", "m0.py")
    monkeypatch.setattr(Workers, "call", None)
    assert "def f0" in map_tool(project.session(), "m0.py").text
    assert "def f0" in map_tool(project.session()).text


def test_the_key_follows_the_query_and_the_grammars_version(tmp_path, monkeypatch):
    def key_with(query, version):
        site = tmp_path / f"site-{query}-{version}"
        (site / f"tree_sitter_lua-{version}.dist-info").mkdir(parents=True)
        (site / "tree_sitter_lua").mkdir()
        (site / "lua.scm").write_text(query)
        monkeypatch.setattr(languages, "QUERY_FOLDER", str(site))
        monkeypatch.setattr(keys, "package_folder", lambda _: str(site / "tree_sitter_lua"))
        return keys.mapper_version.__wrapped__(languages.LANGUAGES["lua"])

    assert len({key_with("a", "1.0"), key_with("b", "1.0"), key_with("a", "1.1")}) == 3


@pytest.mark.parametrize("damage", ["x'00'", "substr(outline, 1, 20)", "7"])
def test_a_damaged_entry_is_a_miss(project, damage):
    write_modules(project, 1)
    session = project.session()
    file = session.open("m0.py")
    sound = map_for(session.workspace, file).outline
    session.store.rows(f"UPDATE maps SET outline = {damage}")
    assert map_for(session.workspace, file) == (sound, False)
    assert map_for(session.workspace, file) == (sound, True)


def test_eviction_and_clearing(project, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_NS", 0)
    write_modules(project, 40)
    workspace = project.session().workspace
    index(workspace)
    trim_if_due(workspace.store, 8000)
    assert 0 < workspace.store.value("SELECT sum(size) FROM maps") <= 8000 / 4
    kept = len(maps.indexed(workspace.store))
    assert index(workspace).parsed == 40 - kept
    assert clear_maps(workspace) == 40
    assert index(workspace).parsed == 40


def with_lua_grammar(tmp_path, source):
    package = tmp_path / "site" / "tree_sitter_lua"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(source)
    return {"PYTHONPATH": str(package.parent)}


@pytest.mark.skipif(sys.platform == "win32", reason="abort() is an ordinary exit there")
def test_a_crashing_grammar_costs_its_file_only_and_only_once(project, tmp_path):
    env = with_lua_grammar(tmp_path, "from os import abort as language")
    project.write("a.lua", "x = 1")
    write_modules(project, 6)
    report = project.json("index", env=env)
    assert (report["parsed"], report["failed"]) == (7, {"a.lua": "the lua grammar crashed"})
    assert "crashed" in project.run("map", "a.lua", env=env).stdout
    assert project.json("map", "m5.py")["cached"]


def test_a_grammar_that_does_not_load_is_tried_again(project, tmp_path):
    env = with_lua_grammar(tmp_path, "raise ImportError('half installed')")
    project.write("a.lua", "x = 1")
    for _ in range(2):
        assert "a.lua: the grammar did not load" in project.run("index", env=env).stdout


def test_workers_import_nothing_from_the_workspace(project, monkeypatch):
    project.write("pickle.py", "raise SystemExit(3)")
    monkeypatch.chdir(project.root)
    assert index(project.session().workspace)[:5] == (1, 1, 0, 0, {})


def test_an_interruption_keeps_what_was_done(project, monkeypatch):
    def progress(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr("lsp_server.features.index.index._SAVE_INTERVAL_S", 0)
    write_modules(project, 100)
    with pytest.raises(KeyboardInterrupt):
        index(project.session().workspace, progress=progress)
    assert 0 < parsed(project) < 100


def test_in_the_background(project):
    write_modules(project, 5)
    workspace = project.session().workspace
    seen = []
    assert index_in_background(workspace, lambda *counts: seen.append(counts), lambda: True) is None
    report = index_in_background(workspace, lambda *counts: seen.append(counts), lambda: False)
    assert (report.files, report.failed) == (5, {})
    assert (seen[0], seen[-1]) == ((0, 5), (5, 5))
    assert parsed(project) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_progress_bar_is_for_terminals(project):
    write_modules(project, 2)
    assert project.run("index").stderr == ""
    screen, terminal = os.openpty()
    subprocess.run([*HASHLINE, "index"], cwd=project.root, stderr=terminal, check=True)
    drawn = b""
    while not drawn.endswith(b"\r\x1b[K"):
        drawn += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"#] 2/2" in drawn
