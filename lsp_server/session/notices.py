"""The notices that are added to a result."""

from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.session.budget import Budget

MISMATCH = "Nothing was written. Lines are not as you saw them: read again, and pass that version."
LOOP = (
    "[Loop: these calls keep giving the same results. Use what you have, change the arguments, "
    "or tell the user what blocks you.]"
)
# An edit's own version is newer than the change, so `since` with that one would show nothing.
_STALE = (
    "[Stale: {} changed since you last looked. Read with `since` set to your last read's version.]"
)
_SUPERSEDED = "[Superseded: {} changed since you last looked. Trust these rows over older ones.]"
_STALE_FOR_HOOKS = "[Stale: {} changed since you last looked. Read it again before you rely on it.]"
CUT = "[The rest is cut to fit the client, and none of this counts as read. Ask for less at once.]"
_MAX_NAMES = 5
_MAX_NAMES_BYTES = 400
LONGEST = (LOOP, *(words.format("x" * (_MAX_NAMES_BYTES + 20)) for words in (_STALE, _SUPERSEDED)))
"""What the notices of `about` take at most."""
LATE = ("x" * 99 + "\n") * 70
"""The room for comments, which are added to a result once its tool has run."""


def about(stale: list[str], superseded: list[str], looping: bool) -> list[str]:
    """No notice names a version, so the last version in a result is that of its rows."""
    groups = ((_SUPERSEDED, superseded), (_STALE, stale))
    changes = [words.format(_listed(names)) for words, names in groups if names]
    return [*changes, LOOP] if looping else changes


def stale_outside(names: list[str]) -> str:
    """For an agent that reads with its client's tools, which have no `since`."""
    return _STALE_FOR_HOOKS.format(_listed(names))


def with_notices(text: str, notices: list[str], *, has_footer: bool) -> str:
    """Put notices above the footer and below the rows, which stay a cacheable prefix."""
    lines = text.split("\n")
    at = len(lines) - has_footer
    return "\n".join([*lines[:at], *notices, *lines[at:]])


def _listed(names: list[str]) -> str:
    names = list(map(shown_name, names))
    fitting = len(Budget(_MAX_NAMES_BYTES, _MAX_NAMES).fitting(names))
    return some_of(names, fitting) if fitting else counted(len(names), "file")
