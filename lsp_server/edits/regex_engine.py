"""RE2, or None where it is not installed. It has no wheel for musl, so `re` stands in there."""

import re
import warnings

from lsp_server.errors import HashlineError

try:
    import re2  # type: ignore[import-untyped]
except ImportError:
    re2 = None

__all__ = ["compile_without_re2", "re2"]


def compile_without_re2(pattern: str, flags: int) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="error"):  # `[[:alpha:]]` only gets a warning.
            return re.compile(pattern, flags)
    except (re.error, FutureWarning, RecursionError, OverflowError) as error:
        why = f"{error}. google-re2 is not installed, so the syntax is Python's."
        raise HashlineError("invalid-pattern", f"The pattern is not valid: {why}") from None
