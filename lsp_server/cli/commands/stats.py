import argparse

from lsp_server.session.session import Result, Session
from lsp_server.tools.stats import stats


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "One row for each session, the most recently used first; --session shows just one.\n"
        "Landed, moved and refused count edits. A moved edit landed too."
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    return stats(session.store, args.session)
