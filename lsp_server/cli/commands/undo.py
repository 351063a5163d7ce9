import argparse

from lsp_server.session.session import Result, Session
from lsp_server.write.undo import undo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Changes made since are kept; if they touch what was written, nothing is undone.\n"
        "Run it again to go further back. With --session, only that session's writes count."
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    return undo(session)
