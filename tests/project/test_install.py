"""What a user installs runs the tutorial, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.manual import check_tutorial
from tests.support.project import Project

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT, cwd=tmp_path)
    return next((tmp_path / "dist").glob("*.whl"))


def git_url(tmp_path):
    """Of what a commit would hold now."""
    copy = Project(tmp_path / "repository")
    listing = ["git", "-c", f"safe.directory={ROOT}", "ls-files", "-coz", "--exclude-standard"]
    for name in filter(None, run(*listing, cwd=ROOT).split("\0")):
        if (ROOT / name).is_file():
            copy.write(name, (ROOT / name).read_bytes())
    copy.commit()
    return f"git+{copy.root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installation_runs_the_tutorial(source, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    python, hashline = shutil.which("python", path=programs), programs / "hashline"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    run(*pip, "--constraint", ROOT / "requirements.lock", source(tmp_path), cwd=tmp_path)

    check_tutorial(tmp_path, programs)
    # The tutorial starts no language server, and the demo does.
    shown = run(sys.executable, "-m", "scripts.demo", hashline, cwd=ROOT)
    assert shown.endswith("Total: 1.25 EUR\n")
    assert "23 languages" in run(hashline, "doctor", cwd=tmp_path)
