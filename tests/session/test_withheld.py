"""Rows that come unasked show no unseen line of an ignored file or a `never` document."""

import json
import sys

import pytest


@pytest.fixture(autouse=True, params=["ignored", "never"])
def secrets(request, project):
    project.write(".env", "KEY=secret\nA=1\nB=2\nC=3\nTOKEN=secret\n")
    if request.param == "ignored":
        project.write(".gitignore", ".env\n")
    else:
        project.write("hashline.toml", '[context]\nnever = [".env"]\n')


@pytest.mark.parametrize("style", ["hashed", "numbered"])
def test_an_edits_reply_shows_only_the_neighbours_that_were_read(project, style):
    project.run("read", ".env", "--force", "--offset", "2", "--limit", "3")
    edits = [{"set_line": {"anchor": anchor, "new_text": ""}} for anchor in ("2~A=1", "4~C=3")]
    done = project.run("edit", ".env", "--rows", style, stdin=json.dumps({"edits": edits}))
    assert project.text(".env") == "KEY=secret\nB=2\nTOKEN=secret\n"
    assert "B=2" in done.stdout and "secret" not in done.stdout


def test_run_adds_no_row_of_such_a_file(project):
    project.write("a.py", "x = 1\n")
    done = project.run("run", "--", sys.executable, "-c", "print('.env:1: bad', 'a.py:1: bad')")
    assert "x = 1" in done.stdout and "secret" not in done.stdout


def test_a_short_quote_is_not_completed_from_a_line_that_was_not_read(project):
    project.write(".env", "A=1\nKEY secret one\nKEY secret two\n")
    version = project.json("read", ".env", "--force", "--limit", "1")["version"]
    edits = [{"set_line": {"anchor": "2~K", "new_text": ""}}]
    done = project.run("edit", ".env", stdin=json.dumps({"version": version, "edits": edits}))
    assert "fits line 3 too" in done.stderr and "secret" not in done.stderr
