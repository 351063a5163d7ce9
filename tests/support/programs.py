"""Editors and Node.js for the tests, from conda-forge into the ignored `.editors` folder."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

EDITORS = Path(__file__).parents[2] / ".editors"
# The VS Code tests depend on its page, which changes between releases.
VERSIONS = {"nvim": "0.12", "code-server": "4.114", "nodejs": "22"}


def unavailable(reason):
    """Skip the test. Under CI, fail it: a skip there would pass for a result."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def conda_program(package, binary):
    program = EDITORS / package / "bin" / binary
    EDITORS.mkdir(exist_ok=True)
    with FileLock(EDITORS / f"{package}.lock"):
        if not program.exists():
            _install(package)
    return program


def _install(package):
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not installer:
        unavailable(f"{package} comes from conda-forge, which needs micromamba, mamba or conda")
    channel = ["--override-channels", "-c", "conda-forge"]
    command = [installer, "create", "-y", "-q", "-p", EDITORS / package, *channel]
    command.append(f"{package}={VERSIONS[package]}")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        shutil.rmtree(EDITORS / package, ignore_errors=True)
        unavailable(f"could not install {package} from conda-forge: {done.stderr[-500:]}")
