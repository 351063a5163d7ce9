"""Starting another process of Hashline's own."""

import os
import subprocess
import sys


def start_python(*arguments: str, stdout: int) -> "subprocess.Popen[bytes]":
    """Start Python. It imports from where this process does, never from the current folder."""
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the parent to handle.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
