"""The options that `grep` and `ast-search` share."""

import argparse
from typing import Any

from lsp_server.features.search.report import DEFAULT_LIMIT, SCOPES


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Rows are PATH:>>LINE:HASH|match and PATH:  LINE:HASH|context, then the file's version.\n"
        "They can be edited without a read. The last line gives the totals and what was left out."
    )
    add = parser.add_argument
    # With nargs="?", argparse before Python 3.12 rejects a path that follows an option.
    add("path", metavar="[PATH]", help="a file or a folder (default: .)").required = False
    add("-g", "--glob", action="append", help="only files that match; !GLOB leaves files out")
    add("-C", "--context", type=int, metavar="N", help="lines to show around each match")
    add("--limit", type=int, metavar="N", help=f"matches to show (default: {DEFAULT_LIMIT})")
    add("--summary", action="store_true", help="a count for each file, and no rows")
    add("--scope", choices=SCOPES, help="symbol: show the whole symbol around each match")


def search_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("path", "glob", "context", "limit", "summary", "scope")
    return {name: getattr(args, name) for name in names}
