"""Run Hashline's command line, and make one step of its writing go wrong.

    python saboteur.py kill|full|interrupt STEP ARGUMENT...

A step is a call that changes the disk, from the moment that the write begins.
"""

import errno
import io
import os
import signal
import sys

from lsp_server.cli.main import main

NOT_REACHED = 99
_FILE_STEPS = ("write", "truncate", "fsync", "replace", "rename", "remove", "mkdir")


def _is_step(function, fault):
    owner = getattr(function, "__self__", None)
    if function.__name__ == "commit":  # SQLite reports a full disk in a way of its own.
        return fault != "full"
    is_file = isinstance(owner, io.BufferedIOBase) and owner is not sys.stdout.buffer
    return function.__name__ in _FILE_STEPS and (is_file or owner is sys.modules[os.name])


def _strike(fault):
    if fault == "full":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if fault == "interrupt":
        raise KeyboardInterrupt
    os.kill(os.getpid(), signal.SIGKILL)


def run(fault, step):
    from lsp_server.write import commit

    def watch(_frame, event, function):
        nonlocal step
        if event == "c_call" and _is_step(function, fault):
            step -= 1
            if step == -1:
                _strike(fault)

    def watched(*arguments, write_files=commit.write_files):
        sys.setprofile(watch)
        write_files(*arguments)

    commit.write_files = watched
    status = main()
    return status if step < 0 else NOT_REACHED


if __name__ == "__main__":
    sys.exit(run(sys.argv.pop(1), int(sys.argv.pop(1))))
