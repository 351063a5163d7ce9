import argparse

from lsp_server.session.session import Result, Session
from lsp_server.tools.doctor import doctor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "One line for each check: ok, note or fault. Exit status 1 for a fault."


def run(args: argparse.Namespace, session: Session) -> Result:
    return doctor(session.workspace)
