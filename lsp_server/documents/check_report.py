"""What `check` prints: its findings as lines, as GitHub annotations and as data."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from lsp_server.align.placement import State
from lsp_server.anchors.rows import counted, escape_controls, shown
from lsp_server.documents.check import check
from lsp_server.documents.findings import APPLIED, Finding
from lsp_server.session.session import Result, Session

_MAX_LINES = 200
_SHOWN_LINES = 3
_TRY_LINKS = " --links checks plain references such as path#L12 too."


def check_and_report(
    session: Session,
    path: Sequence[str] = (),
    fix: bool = False,
    accept: Sequence[str] = (),
    strict: bool = False,
    links: bool = False,
    format: str = "text",
) -> Result:
    results = list(check(session, path, links=links, fix=fix, accept=accept))
    found = [_described(each.name, one) for each in results for one in each.findings]
    reported = [each for each in found if each["code"] != APPLIED]
    failing = ("warning", "information") if strict else ("warning",)
    data = {
        "findings": reported,
        "documents": len(results),
        "anchors": sum(each.anchors for each in results),
        "applied": len(found) - len(reported),
        "fixed": sum(each.fixed for each in results),
        "skipped": sum(each.skipped for each in results),
    }
    if format == "github":
        lines = [_annotation(each, each["severity"] in failing) for each in reported]
    else:
        lines = [line for each in reported for line in _lines(each, session)]
    found_nothing = not (results or links or session.workspace.settings.check.links)
    fails = any(each["severity"] in failing for each in reported)
    return Result("\n".join(lines), data, int(fails), _summary(data) + _TRY_LINKS * found_nothing)


def _described(name: str, finding: Finding) -> dict[str, Any]:
    line, start, stop = finding.extent
    place = {"path": name, "line": line + 1, "column": start + 1, "end_column": stop + 1}
    about: dict[str, Any] = {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
    }
    if not (anchor := finding.anchor):
        return place | about
    span = anchor.span
    target = {"path": anchor.file.name, "line": span.start + 1, "end_line": span.stop}
    if anchor.placement.state is State.CHANGED and anchor.mention.lines is not None:
        then, now = anchor.then, span.of(anchor.file.text.lines)
        about |= {"then": list(then[:_MAX_LINES]), "now": list(now[:_MAX_LINES])}
    return place | about | {"target": target}


def _lines(finding: dict[str, Any], session: Session) -> Iterator[str]:
    path = os.path.relpath(os.path.join(session.workspace.root, finding["path"]), session.cwd)
    line = f"{path}:{finding['line']}:{finding['column']}: {finding['code']} {finding['message']}"
    yield escape_controls(line).replace("\n", " ")
    then, now = finding.get("then", []), finding.get("now", [])
    for title, own, other in (("then:", then, now), ("now:", now, then)):
        different = [text for text in own if text not in other]  # A range may be long.
        for text in different[:_SHOWN_LINES]:
            yield f"    {title:5} {escape_controls(shown(text))}"
        if len(different) > _SHOWN_LINES:
            yield f"    {title:5} [{len(different) - _SHOWN_LINES} more]"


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
    summary = f"{scope}: {counted(len(data['findings']), 'finding')}{fixed}."
    skipped = f" Skipped {counted(data['skipped'], 'link')} whose path fits no file, or several."
    return summary + skipped if data["skipped"] else summary
