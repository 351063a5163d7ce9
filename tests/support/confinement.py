"""Options for `Project.run` that take rights or resources away from the child. POSIX only."""

import ctypes
import os
import sys

import pytest

if sys.platform != "win32":
    import resource

_PR_SET_SECUREBITS = 28
_SECBIT_NOROOT = 1


def unprivileged():
    """Make file modes bind the child, also where the tests run as root."""
    if os.geteuid():
        return {}
    if sys.platform != "linux":
        pytest.skip("root ignores file modes")
    prctl = ctypes.CDLL(None, use_errno=True).prctl

    def drop():  # Root stays the files' owner, but gains no capabilities from `exec`.
        if prctl(_PR_SET_SECUREBITS, _SECBIT_NOROOT, 0, 0, 0):
            raise OSError(ctypes.get_errno(), "prctl")

    return {"preexec_fn": drop}


def limited(**limits):
    """Such as `limited(FSIZE=4096)` for RLIMIT_FSIZE."""

    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return {"preexec_fn": apply}
