import argparse
import os
from typing import Any

from lsp_server.anchors.rows import counted, escape_controls
from lsp_server.cli import output
from lsp_server.documents.check import check
from lsp_server.documents.findings import APPLIED, Finding
from lsp_server.session.session import Result, Session

_EPILOG = """\
Prints `path:line:col: code message`. Exits 1 for any warning; with --strict, for moved anchors too.

To exempt text that only quotes anchors, put in a comment `hashline: ignore` (that line),
`hashline: off` and `hashline: on` (the lines between) or `hashline: ignore-file`; open a block
with ```hashline ignore; or list globs under `exclude` in [check] of hashline.toml."""
_TRY_LINKS = " --links checks plain references such as path#L12 too."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files or folders (default: the workspace)"
    )
    parser.add_argument("--fix", action="store_true", help="rewrite the anchors that moved")
    parser.add_argument("--strict", action="store_true", help="fail on moved anchors too")
    parser.add_argument(
        "--links", action="store_true", help="also check path#L12, path#L12-L20 and path:12"
    )
    parser.add_argument(
        "--format",
        choices=["text", "github"],
        default="text",
        help="github: workflow annotations (default: text)",
    )


def run(args: argparse.Namespace, session: Session) -> int:
    results = list(check(session, args.paths, links=args.links, fix=args.fix))
    found = [_described(each.name, one) for each in results for one in each.findings]
    reported = [each for each in found if each["code"] != APPLIED]
    failing = ("warning", "information") if args.strict else ("warning",)
    data = {
        "findings": reported,
        "documents": len(results),
        "anchors": sum(each.anchors for each in results),
        "applied": len(found) - len(reported),
        "fixed": sum(each.fixed for each in results),
    }
    if args.format == "github":
        lines = [_annotation(each, each["severity"] in failing) for each in reported]
    else:
        lines = [_line(each, session) for each in reported]
    output.show(Result("\n".join(lines), data), args.json)
    if not args.json:
        is_blind = not (results or args.links or session.workspace.settings.check.links)
        output.warn(_summary(data) + _TRY_LINKS * is_blind)
    return int(any(each["severity"] in failing for each in reported))


def _described(name: str, finding: Finding) -> dict[str, Any]:
    line, start, stop = finding.extent
    place = {"path": name, "line": line + 1, "column": start + 1, "end_column": stop + 1}
    about = {"code": finding.code, "severity": finding.severity, "message": finding.message}
    if not (anchor := finding.anchor):
        return place | about
    span = anchor.span
    target = {"path": anchor.target.file.name, "line": span.start + 1, "end_line": span.stop}
    return place | about | {"target": target}


def _line(finding: dict[str, Any], session: Session) -> str:
    path = os.path.relpath(os.path.join(session.workspace.root, finding["path"]), session.cwd)
    line = f"{path}:{finding['line']}:{finding['column']}: {finding['code']} {finding['message']}"
    return escape_controls(line).replace("\n", " ")


def _annotation(finding: dict[str, Any], fails: bool) -> str:
    def escaped(text: str, special: str) -> str:
        return escape_controls("".join(f"%{ord(c):02X}" if c in special else c for c in text))

    where = f"line={finding['line']},col={finding['column']},endColumn={finding['end_column']}"
    path, message = escaped(finding["path"], "%\r\n:,"), escaped(finding["message"], "%\r\n")
    level = "error" if fails else "notice"
    return f"::{level} file={path},{where},title={finding['code']}::{message}"


def _summary(data: dict[str, Any]) -> str:
    scope = f"{counted(data['anchors'], 'anchor')} in {counted(data['documents'], 'file')}"
    fixed = f", {data['fixed']} fixed" if data["fixed"] else ""
    return f"{scope}: {counted(len(data['findings']), 'finding')}{fixed}."
