"""Choosing among a folder's files by a search's globs."""

import os
import re
from collections.abc import Callable, Sequence

from lsp_server.workspace.globs import expand_braces, matcher

NO_FILE_FITS = "No file fits the globs. Write them as *.py, *.{ts,tsx}, src/**/*.py or !tests."


def glob_test(globs: Sequence[str], root: str, folder: str) -> Callable[[str], bool] | None:
    """A test of names in the workspace; None for no globs.

    Callers start a glob at the workspace as often as at the searched `folder`, so either counts.
    """
    start = re.compile(rf"^(!?)(?:\.|{re.escape(root.replace(os.sep, '/'))})/")
    lines = [start.sub(r"\1/", glob) for each in globs if each for glob in expand_braces(each)]
    if not lines:
        return None

    def fitting(some: list[str]) -> Callable[[str], bool]:
        fits = matcher(tuple(some))
        return lambda name: fits(name) or fits(name.removeprefix(f"{folder}/"))

    is_chosen = fitting([line for line in lines if not line.startswith("!")] or ["*"])
    is_excluded = fitting([line[1:] for line in lines if line.startswith("!")])
    return lambda name: is_chosen(name) and not is_excluded(name)
