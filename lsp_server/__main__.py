"""The entry point of `hashline` and of `python -m lsp_server`."""

import gc
import sys


def start() -> int:
    # A hook runs around every tool call and must never exit with 2, so it skips the usual parser.
    if sys.argv[1:2] == ["hook"]:
        from lsp_server.hooks.main import main as hook

        hook(sys.argv[2:])
    from lsp_server.cli.loading import loading

    with loading():
        from lsp_server.cli.main import main

    status = main()
    gc.freeze()  # Spares the collections at exit, which free nothing that matters.
    return status


if __name__ == "__main__":
    sys.exit(start())
