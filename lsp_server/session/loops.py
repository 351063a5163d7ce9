"""Noticing that a session goes round in circles."""

_ROUNDS = 3
_LONGEST_CYCLE = 3
MEMORY = _ROUNDS * _LONGEST_CYCLE
PAUSE_S = 600
"""A pause this long ends a loop. Without it, the default session would loop across days."""


def is_looping(recent: list[str]) -> bool:
    """Whether the last calls, results included, are one short cycle made three times."""
    return any(
        recent[-size * _ROUNDS :] == recent[-size:] * _ROUNDS
        for size in range(1, _LONGEST_CYCLE + 1)
    )
