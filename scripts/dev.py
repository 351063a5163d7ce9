"""Set up `.venv`, then run the demo or the tests, or build the VS Code extension.

python3 scripts/dev.py demo
python3 scripts/dev.py test [--fast] [PYTEST OPTIONS]
python3 scripts/dev.py windows [PYTEST OPTIONS]
python3 scripts/dev.py vsix [--target PLATFORM]
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
# What each task installs, and what it runs.
TASKS = {
    "demo": (".", ["-m", "scripts.demo"]),
    "test": (".[dev,languages]", ["-m", "pytest", "--numprocesses=auto", "--dist=loadgroup"]),
    "windows": (".", ["scripts/windows.py"]),
    "vsix": (".[dev]", ["scripts/build_vsix.py"]),
}


def run(*arguments: str) -> int:
    return subprocess.run([PYTHON, *arguments], cwd=ROOT, check=False).returncode


def set_up(task: str, requirement: str) -> None:
    recipe = b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock")
    )
    wanted, stamp = hashlib.sha256(recipe).hexdigest(), VENV / f"ready-for-{task}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv ...", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if run(*install, "--constraint", "requirements.lock", "--editable", requirement):
        sys.exit("The installation failed, for the reason above.")
    stamp.write_text(wanted)


def main(task: str = "", *options: str) -> int:
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Hashline needs Python {}.{} or newer.".format(*OLDEST_PYTHON))
    requirement, arguments = TASKS[task]
    set_up(task, requirement)
    # pip compiles no editable package, and each of the tests' many processes would do it again.
    compileall.compile_dir(ROOT / "lsp_server", quiet=1)
    return run(*arguments, *options)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
