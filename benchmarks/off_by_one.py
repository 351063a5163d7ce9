"""How often an anchor whose number is off by one line is caught, for hashes and for quotes.

Each line's anchor is given the number of the line above it, and of the line below. It is caught
if it does not fit the line that it then names, or is a quote that fits a line beside that too.
"""

import sys
from collections.abc import Iterator

from benchmarks.drift import RELEASES
from benchmarks.drift_cases import changed_files
from benchmarks.harness import Figure, report
from lsp_server.anchors.anchor import Anchor, QuotedAnchor, parse_range_or_quote
from lsp_server.anchors.rows import anchor_for
from lsp_server.anchors.text import Lines

FORMS = {
    "a hash": lambda lines, index: anchor_for(lines, index, "hashed"),
    "the shortest quote that is taken": lambda lines, index: anchor_for(lines, index, "numbered"),
    "the first word": lambda lines, index: f"{index + 1}~{''.join(lines[index].split()[:1])}",
}


def slips(lines: Lines) -> Iterator[tuple[int, int]]:
    """Pairs of the line that was meant and the neighbour that was named."""
    for upper in range(len(lines) - 1):
        yield from ((upper, upper + 1), (upper + 1, upper))


def is_taken(anchor: Anchor | QuotedAnchor, lines: Lines) -> bool:
    return anchor.matches(lines) and (isinstance(anchor, Anchor) or not anchor.rivals(lines))


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    files = [before for spec in releases for _, before, _ in changed_files(spec)]
    for form, spell in FORMS.items():
        total = missed = identical = 0
        for lines in files:
            for meant, named in slips(lines):
                anchor = parse_range_or_quote(spell(lines, meant)).first
                assert anchor.matches(lines)
                total += 1
                missed += is_taken(anchor._replace(line=named + 1), lines)
                identical += lines[meant] == lines[named]
        differing = (total - missed) / (total - identical)
        measured = f"{1 - missed / total:.1%} caught; {differing:.2%} where the two lines differ"
        yield Figure(f"{total:,} anchors off by one line, with {form}", "", "none", measured, None)


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
