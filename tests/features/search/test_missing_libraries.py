"""ast-grep and RE2 have no wheels for some platforms, and an installation can be broken."""

import json

import pytest


def broken(tmp_path, **sources):
    for module, source in sources.items():
        (tmp_path / f"{module}.py").write_text(source)
    return {"PYTHONPATH": str(tmp_path)}


@pytest.mark.parametrize(
    ("source", "cause"),
    [("raise ImportError('no DLL')", "no DLL"), ("import os; os.abort()", "loading it")],
)
def test_ast_grep_is_named_as_the_cause(project, tmp_path, source, cause):
    project.write("a.py", "f(1)\n")
    done = project.run("ast-search", "f($A)", env=broken(tmp_path, ast_grep_py=source))
    assert done.returncode and cause in done.stderr and "[ast-grep-unavailable]" in done.stderr


def test_all_else_works_without_either(project, tmp_path):
    absent = "raise ModuleNotFoundError('absent')"
    env = broken(tmp_path, ast_grep_py=absent, re2=absent)
    project.write("a.py", "def café():\n    pass\n\nCAFÉ = a.b\n")

    def total(*arguments):
        done = project.run("grep", "--json", "-g", "*.{py,md}", *arguments, env=env)
        return json.loads(done.stdout)["total_matches"]

    assert (total("-i", "café"), total(r"^\s*$"), total(r":\s+pass")) == (2, 1, 0)
    assert total("-F", "é()") == total(r"\Qa.b\E$") == 1
    for pattern in (r"\pL", "[[:alpha:]]"):
        assert "the syntax is Python's" in project.run("grep", pattern, env=env).stderr
    assert "def café" in project.run("map", "a.py", env=env).stdout
    assert project.run("doctor", env=env).returncode == 0
