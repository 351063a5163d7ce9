"""Waiting for a file that another program has open.

Windows does not let such a file be replaced, renamed or removed. Virus scanners, indexers and
Hashline's own readers hold a file only for a moment, so it is worth trying again.
"""

import errno
import sys
import time
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_WAIT_S = 2.0
_PAUSE_S = 0.02


def when_closed(operation: Callable[..., Value], *arguments: object) -> Value:
    """Call `operation`, and repeat it for a while if Windows denies it."""
    give_up_at = time.monotonic() + _WAIT_S
    while True:
        try:
            return operation(*arguments)
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > give_up_at:
                # Windows gives the same error for both causes.
                why = "Another program has it open, or you are not allowed to change it"
                raise OSError(errno.EBUSY, why, error.filename2 or error.filename) from None
        time.sleep(_PAUSE_S)
