import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


def checks(project, **options):
    return {each["name"]: each for each in project.json("doctor", **options)["checks"]}


def test_all_is_well(project):
    project.write("a.txt", "a\n")
    project.commit()
    done = project.run("doctor")
    assert done.returncode == 0
    assert {line.split()[0] for line in done.stdout.splitlines()} == {"ok"}


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("hashline.toml", '[hints]\nstyle = "bold"\n', "hints.style"),
        ("hashline.toml", '[context]\nalways = ["gone.md"]\n', "gone.md"),
        ("cache-config.json", '{"ttl": {"default": "soon"}}', "ttl.default"),
    ],
)
def test_a_faulty_setting_is_named(project, name, text, named):
    project.write(name, text)
    assert project.run("doctor").returncode == 1
    assert named in checks(project)["settings"]["message"]


@pytest.mark.parametrize(("check", "file"), [("store", "cache"), ("history", "history")])
def test_a_database_from_a_newer_release(project, check, file):
    project.run("doctor")
    [store] = Path(os.environ["HASHLINE_CACHE_DIR"]).glob(f"*/{file}.sqlite3")
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 999")
    found = checks(project)[check]
    assert (found["state"], "newer release" in found["message"]) == ("fault", True)


def test_without_git(project):
    found = checks(project, env={"PATH": ""})["git"]
    assert (found["state"], "not installed" in found["message"]) == ("note", True)
