import argparse

from lsp_server.cli import output
from lsp_server.cli.main import add_common_options
from lsp_server.features.context.tool import DEFAULT_BUDGET, UNLIMITED, context
from lsp_server.features.index.show import map_tool
from lsp_server.session.session import Session

_ARGUMENTS = ("track", "phase", "service", "brief", "path", "force", "offset", "changes", "plain")
_ONLY_TRACK = "default: the only one"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The [context] table of hashline.toml sorts documents into tiers. A track is one agent's\n"
        "run of phases: a document is reused only within the track that loaded it."
    )
    actions = parser.add_subparsers(
        prog=parser.prog, dest="action", metavar="ACTION", title="actions", required=True
    )

    def add(name: str, summary: str, tracks: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=summary, description=f"{summary}.")
        action.add_argument("--track", metavar="NAME", required=name == "enter", help=tracks)
        add_common_options(action)
        return action

    enter = add("enter", "Print what a phase must load, and list what it can reuse", "whose phase")
    enter.add_argument("phase", metavar="PHASE")
    enter.add_argument("--service", metavar="NAME", help="the active service, from now on")
    enter.add_argument("--brief", metavar="FILE", help="the phase's brief, which always loads")
    _add_form(enter)
    get = add("get", "Print one document, unless the track holds it", "without one, it is printed")
    get.add_argument("path", metavar="PATH")
    get.add_argument("--force", action="store_true", help="even if it is held, or in `never`")
    get.add_argument("--offset", type=int, metavar="N", help="go on from this line")
    _add_form(get)
    add("complete", "Invalidate what the phase changed, and regenerate the snapshot", _ONLY_TRACK)
    invalidate = add("invalidate", "Make a document and its dependents load again", "default: all")
    invalidate.add_argument("path", metavar="PATH", help="a document, or a folder of them")
    add("reset", "Make everything load again, for an agent that lost its context", _ONLY_TRACK)
    add("status", "Show what each track holds, and what its next phase would load", "default: all")


def _add_form(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--changes", action="store_true", help="a changed document as a diff")
    parser.add_argument("--plain", action="store_true", help="no anchors")
    parser.add_argument(
        "--budget",
        type=int,
        metavar="BYTES",
        help=f"the most text to print (default: {DEFAULT_BUDGET:,}; with --json, no limit)",
    )


def run(args: argparse.Namespace, session: Session) -> int:
    arguments = {name: value for name, value in vars(args).items() if name in _ARGUMENTS}
    if "budget" in args:
        arguments["budget"] = UNLIMITED if args.json and args.budget is None else args.budget
    result = context(
        session,
        args.action,
        **arguments,
        map_tool=map_tool,
        deliver=lambda result: output.show(result, args.json),
    )
    return result.exit_code
