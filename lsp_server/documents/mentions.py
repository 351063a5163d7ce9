"""A mention is a place where a document names lines: in a plan's edit, a citation or a link."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Citation, Extent, likeliest_path, masked
from lsp_server.anchors.occurrences import Occurrence
from lsp_server.anchors.text import Text, digest_of, utf8
from lsp_server.edits.document import Contents
from lsp_server.edits.operations import SymbolEdit
from lsp_server.edits.plan import PlanEdit

ANY_VERSION = ""


class Mention(NamedTuple):
    source: Citation | PlanEdit
    extent: Extent
    occurrence: Occurrence
    version: str | None
    lines: Range | Span | str
    """Anchors, a plain link's lines, or a symbol's name."""
    signature: str = ""
    """Identifies a plan's edit. Two edits with the same wording have different ones."""

    @property
    def label(self) -> str:
        return f"The link to {self.lines}" if isinstance(self.lines, Span) else str(self.lines)


def mentions_in(contents: Contents, text: Text) -> list[Mention]:
    """The plan's mentions, then the citations. Plain links are not included."""
    repeats: Counter[str] = Counter()
    mentions = []
    for each in contents.plan.edits:
        edit, section = each.edit, each.section
        verb = "" if isinstance(edit, SymbolEdit) else edit.verb
        named: Sequence[Range | str] = (
            [edit.symbol] if isinstance(edit, SymbolEdit) else edit.ranges
        )
        path = posixpath.normpath(section.path)
        whole = fingerprint(path, verb, " ".join(map(str, named)), *edit.body)
        repeats[whole] += 1
        signature = f"{whole}{repeats[whole]}"
        for index, (extent, target) in enumerate(zip(each.extents, named, strict=True)):
            context = fingerprint(verb, str(index), *edit.body)
            occurrence = Occurrence(path, _spelled(target, section.version), context)
            mentions.append(Mention(each, extent, occurrence, section.version, target, signature))
    return mentions + citation_mentions(contents.citations, text)


def citation_mentions(citations: Sequence[Citation], text: Text) -> list[Mention]:
    context = cache(lambda index: fingerprint(masked(text.lines[index])))
    mentions = []
    for each in citations:
        target = each.anchors or each.span
        path = likeliest_path(each.paths) or each.paths[-1]
        occurrence = Occurrence(path, _spelled(target, each.version), context(each.extent.line))
        mentions.append(Mention(each, each.extent, occurrence, each.version, target))
    return mentions


def fingerprint(*parts: str) -> str:
    return digest_of(utf8("\n".join(parts)))[:16]


def applied_key(digest: str, signature: str) -> str:
    """What a write records of a plan's edit, once for each version and once for `ANY_VERSION`."""
    return fingerprint(digest, signature)


def _spelled(target: object, version: str | None) -> str:
    return f"{target}@{version}" if version else str(target)
