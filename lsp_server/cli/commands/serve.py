import argparse
import gc

from lsp_server.session.session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An editor starts this. It exits when its standard input closes."
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(args: argparse.Namespace, session: Session) -> int:
    gc.disable()  # As in `start`, for imports many times the size.
    from lsp_server.lsp.main import serve

    gc.freeze()
    gc.enable()
    serve(encoding=args.encoding, allow_outside=args.allow_outside)
    return 0
