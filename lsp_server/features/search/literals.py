"""Text that every match of a regular expression holds.

Looking for `_cache` first rules out most lines several times sooner than running `\\w+_cache`
over them does.
"""

import re

_TOKEN = re.compile(
    r"""
    \\Q.*?(?:\\E|$)
    | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.
    | \[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]
    | \{[0-9]+(?:,[0-9]*)?\}
    | \(\?[a-zA-Z-]*[:)] | \(\?P?<\w+>
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_LITERAL = re.compile(r"[^\\.^$|?*+()\[\]{}]|\\[^0-9a-zA-Z]")
_MAX_BRANCHES = 4
_MIN_CHARS = 2


def tokens(pattern: str) -> list[str]:
    return _TOKEN.findall(pattern)


def required_literals(pattern: str) -> list[str]:
    """Patterns of plain text, one of which any match holds. Empty where that would not help."""
    parts = tokens(pattern)
    flags = parts.pop(0) if parts and _sets_flags(parts[0]) else ""
    if any(map(_sets_flags, parts)):
        return []
    return [flags + "".join(run) for run in _best_runs(parts) or []]


def _sets_flags(token: str) -> bool:
    return token.startswith("(?") and token.endswith(")")


def _best_runs(parts: list[str], depth: int = 0) -> list[list[str]] | None:
    """For each branch, the longest literal that it cannot match without."""
    runs: list[list[str]] = []
    for branch in _branches(parts):
        choices: list[list[list[str]]] = []
        run: list[str] = []
        for item, following in zip(branch, [*branch[1:], ["|"]], strict=False):
            is_needed = following[0][0] not in "?*{+"
            if is_needed and _LITERAL.fullmatch(item[0]):
                run.append(item[0])
                continue
            choices.append([run])
            run = []
            is_group = item[0] in ("(", "(?:")
            if (
                is_needed
                and is_group
                and depth < 3
                and (inner := _best_runs(item[1:-1], depth + 1))
            ):
                choices.append(inner)
        best = max([*choices, [run]], key=lambda choice: min(map(len, choice)) / len(choice) ** 0.5)
        runs += best
    is_worthwhile = len(runs) <= _MAX_BRANCHES and min(map(len, runs)) >= _MIN_CHARS
    return runs if is_worthwhile else None


def _branches(parts: list[str]) -> list[list[list[str]]]:
    """The alternatives, each a list of items. An item is one token, or all those of a group."""
    branches: list[list[list[str]]] = [[]]
    depth = 0
    for token in parts:
        if depth:
            branches[-1][-1].append(token)
        elif token == "|":
            branches.append([])
        else:
            branches[-1].append([token])
        depth += token.startswith("(") - (token == ")")
    return branches
