"""Running the `console` blocks of a page, in which `...` stands for any text."""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]
_END = "<end of step>"


def check_examples(page, folder, programs=None):
    """One shell runs them all in order, so a step may use an earlier one's variables."""
    blocks = re.findall(r"```console\n(.*?)```", page, re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)
    assert steps
    programs = programs or sysconfig.get_path("scripts")
    done = subprocess.run(
        ["sh", "-c", "".join(f"{command}\necho '{_END}'\n" for command, _ in steps)],
        cwd=folder,
        env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=True,
    )
    for (command, shown), printed in zip(steps, done.stdout.split(f"{_END}\n")[:-1], strict=True):
        is_alike = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert is_alike, f"$ {command}\n{printed}"


def check_tutorial(folder, programs=None):
    """It starts in a clone, of which it needs only the example."""
    shutil.copytree(ROOT / "examples" / "shop", folder / "examples" / "shop")
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    # Its scratch folder then goes when the test's does.
    check_examples(page.replace("mktemp -d", 'mktemp -d "$PWD/shop.XXXXXX"'), folder, programs)
