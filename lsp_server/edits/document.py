"""The plan and the citations that a document holds, less what it marks as only quoted."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import islice
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import (
    OWN_DOCUMENT,
    Citation,
    Extent,
    citations_in,
    links_in,
    may_cite,
)
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.plan import Plan, PlanError, parse_plan
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_CITATIONS, MAX_EDITS

# One in backticks or quotes is being talked about.
_MARKER = re.compile(r"(?<![`\"'\w])hashline: ?(ignore-file|ignore|off|on)(?![\w-])")
_FENCE = re.compile(r"\s*+(?:(?:[-*+]|[0-9]{1,9}[.)])\s++)?(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")


class Kind(Enum):
    PLAN = "plan"
    MARKDOWN = "markdown"
    OTHER = "other"


class Contents(NamedTuple):
    plan: Plan
    citations: list[Citation]
    links: list[Citation]
    blocks: list[Span]
    """The lines that are in the plan language."""


def kind_of(name: str) -> Kind:
    ending = name.rpartition(".")[2].lower()
    if ending == "hashline":
        return Kind.PLAN
    return Kind.MARKDOWN if ending in ("md", "markdown", "mdx") else Kind.OTHER


def may_hold_anchors(text: Text, kind: Kind, *, links: bool = False) -> bool:
    """A quick test, which most files fail."""
    return _may_hold_plan(text, kind) or _may_cite(text, links)


def parse_document(text: Text, kind: Kind, *, links: bool = False) -> Contents:
    has_plan = _may_hold_plan(text, kind)
    cites = _may_cite(text, links)
    nothing = Contents(Plan([], [], [], []), [], [], [])
    if not has_plan and not cites:
        return nothing
    lines = text.lines
    exempt = _exempt_lines(lines, has_plan) if "hashline:" in text.raw else set()
    if exempt is None:
        return nothing
    blocks = [Span(0, len(lines))] if kind is Kind.PLAN else []
    if kind is Kind.MARKDOWN and has_plan:
        for block, words in _fences(lines):
            if words[:1] != ["hashline"]:
                continue
            if "ignore" in words or block.start - 1 in exempt:
                exempt.update(range(*block))
            else:
                blocks.append(block)
    plan = _plan_in(lines, blocks)
    if kind is Kind.MARKDOWN and blocks and blocks[-1].stop == len(lines):
        extent = Extent(blocks[-1].start - 1, 0, len(lines[blocks[-1].start - 1]))
        plan.errors.append(PlanError(extent, "This block is never closed: is the plan cut short?"))
    statements = [edit.lines for edit in plan.edits] + [edit.lines for edit in plan.file_edits]
    exempt.update(index for span in statements for index in range(*span))
    cited = [(line, n) for n, line in enumerate(lines if cites else ()) if n not in exempt]
    found = (each for place in cited for each in links_in(*place)) if links else ()
    return Contents(
        plan,
        _limited(each for place in cited if ":" in place[0] for each in citations_in(*place)),
        _limited(each for each in found if not _goes_to_an_id(each, text)),
        blocks,
    )


def _goes_to_an_id(link: Citation, text: Text) -> bool:
    """Whether `#L3` names an element of the document, as `<a id="L3">` does, and not a line."""
    element = rf"""(?:\b(?:id|name)=["']?|\{{#)L{link.span.start + 1}\b"""
    return link.paths == OWN_DOCUMENT and bool(re.search(element, text.raw))


def _may_cite(text: Text, links: bool) -> bool:
    return any(may_cite(block, links=links) for block in text.blocks())


def _may_hold_plan(text: Text, kind: Kind) -> bool:
    return kind is Kind.PLAN or (kind is Kind.MARKDOWN and "hashline" in text.raw.lower())


def _plan_in(lines: Lines, blocks: list[Span]) -> Plan:
    too_large = HashlineError("too-large", f"The plan has more than {MAX_EDITS:,} edits.")
    starts = (line.lstrip()[:1] for block in blocks for line in block.of(lines))
    # Counted first, so that a huge plan is not parsed. Each edit may have a `file` line.
    if sum(start not in "+#" for start in starts) > 2 * MAX_EDITS:
        raise too_large
    plan = parse_plan(lines, blocks)
    if len(plan.edits) + len(plan.file_edits) > MAX_EDITS:
        raise too_large
    return plan


def _limited(citations: Iterator[Citation]) -> list[Citation]:
    taken = list(islice(citations, MAX_CITATIONS + 1))
    if len(taken) > MAX_CITATIONS:
        raise HashlineError("too-large", f"There are more than {MAX_CITATIONS:,} citations.")
    return taken


def _exempt_lines(lines: Lines, has_plan: bool) -> set[int] | None:
    """None where the whole file is exempt."""
    exempt = set()
    off = False
    for index, line in enumerate(lines):
        found = _MARKER.search(line) if "hashline:" in line else None
        marker = found[1] if found and not (has_plan and line.lstrip()[0] == "+") else ""
        if marker == "ignore-file":
            return None
        off = marker == "off" or (off and marker != "on")
        if off or marker == "ignore":
            exempt.add(index)
    return exempt


def _fences(lines: Lines) -> Iterator[tuple[Span, list[str]]]:
    """The inside of each fenced block that is not commented out, and its opening words."""
    opening: re.Match[str] | None = None
    start, commented = 0, False
    for index, line in enumerate(lines):
        if opening:
            if _closes(line, opening):
                yield Span(start, index), opening[2].lower().split()
                opening = None
        elif commented or line.lstrip().startswith("<!--"):
            commented = "-->" not in line
        else:
            opening, start = _FENCE.match(line), index + 1
    if opening:
        yield Span(start, len(lines)), opening[2].lower().split()


def _closes(line: str, opening: re.Match[str]) -> bool:
    fence, marks = opening[1], line.strip()
    is_fence = marks.startswith(fence) and not marks.strip(fence[0])
    return is_fence and line.index(fence) < opening.start(1) + 4
