"""The notices that are added to a result."""

from lsp_server.anchors.rows import shown_name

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
_MAX_NAMES = 5


def about(stale: list[str], superseded: list[str], looping: bool) -> list[str]:
    """No notice names a version, so the last version in a result is that of its rows."""
    groups = ((_SUPERSEDED, superseded), (_STALE, stale))
    changes = [words.format(_listed(names)) for words, names in groups if names]
    return [*changes, LOOP] if looping else changes


def with_notices(text: str, notices: list[str], *, has_footer: bool) -> str:
    """Put notices above the footer and below the rows, which stay a cacheable prefix."""
    lines = text.split("\n")
    at = len(lines) - has_footer
    return "\n".join([*lines[:at], *notices, *lines[at:]])


def _listed(names: list[str]) -> str:
    rest = len(names) - _MAX_NAMES
    return ", ".join(map(shown_name, names[:_MAX_NAMES])) + (
        f" and {rest} more" if rest > 0 else ""
    )
