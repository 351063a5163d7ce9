import argparse

from lsp_server.cli.output import read_input
from lsp_server.edits.json_edits import parse_request
from lsp_server.session.session import Result, Session
from lsp_server.write.commit import refusals
from lsp_server.write.edit import edit

_EPILOG = """\
Standard input: {"edits": [...], "version": "5d41402a", "literal": false}
`version` is the one printed with the rows that the anchors came from. Each edit is one of:
  {"set_line":       {"anchor", "new_text"}}
  {"replace_lines":  {"start_anchor", "end_anchor", "new_text"}}
  {"insert_after":   {"anchor", "new_text"}}, and "insert_before"
  {"move_lines":     {"start_anchor", "end_anchor", "after_anchor"}}, and "copy_lines"
  {"replace_symbol": {"symbol", "new_body"}}
  {"replace":        {"old_text", "new_text", "all"}}

Example:
  echo '{"edits": [{"set_line": {"anchor": "1:3c8", "new_text": "beta"}}]}' | hashline edit a.txt"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("path", metavar="FILE")


def run(args: argparse.Namespace, session: Session) -> Result:
    with refusals():
        request = parse_request(read_input())
    return edit(session, args.path, request.edits, version=request.version, literal=request.literal)
