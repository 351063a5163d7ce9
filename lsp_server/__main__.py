"""The entry point of `hashline` and of `python -m lsp_server`."""

import sys

from lsp_server.cli.main import main


def start() -> int:
    return main()


if __name__ == "__main__":
    sys.exit(start())
