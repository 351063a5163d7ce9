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
from lsp_server.edits.operations import FileVerb, SymbolEdit
from lsp_server.edits.plan import PlanEdit, PlanFileEdit, Section

ANY_VERSION = ""
# Anchors, a plain link's lines, a symbol's name, or None for the whole of a file to remove.
Named = Range | Span | str | None


class Mention(NamedTuple):
    source: Citation | PlanEdit | PlanFileEdit
    extent: Extent
    occurrence: Occurrence
    version: str | None
    lines: Named
    signature: str = ""
    """Identifies a plan's edit. Two edits with the same wording have different ones."""
    section: Section | None = None
    """In a plan, the path that it is under."""

    @property
    def label(self) -> str:
        if self.lines is None:
            return "The text"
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
        operands = list(map(str, named))
        if not isinstance(edit, SymbolEdit) and (edit.to_path or edit.by):
            operands.append(posixpath.normpath(edit.to_path) if edit.to_path else str(edit.by))
        whole = fingerprint(path, verb, " ".join(operands), *edit.body)
        repeats[whole] += 1
        signature = f"{whole}{repeats[whole]}"
        for index, (extent, lines) in enumerate(zip(each.extents, named, strict=True)):
            under = each.destination if index and each.destination else section
            context = fingerprint(verb, str(index), *edit.body)
            spelled = _spelled(lines, under.version)
            occurrence = Occurrence(posixpath.normpath(under.path), spelled, context)
            mentions.append(
                Mention(each, extent, occurrence, under.version, lines, signature, under)
            )
    removals = [each for each in contents.plan.file_edits if each.edit.verb is FileVerb.REMOVE]
    return [*mentions, *map(_removal, removals), *citation_mentions(contents.citations, text)]


def _removal(source: PlanFileEdit) -> Mention:
    section, verb = source.section, source.edit.verb
    occurrence = Occurrence(posixpath.normpath(section.path), _spelled(verb, section.version), "")
    signature = signature_of(source)
    return Mention(source, section.extent, occurrence, section.version, None, signature, section)


def signature_of(source: PlanFileEdit) -> str:
    edit = source.edit
    paths = map(posixpath.normpath, (source.section.path, edit.to_path))
    return fingerprint(edit.verb, *paths, edit.content)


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
