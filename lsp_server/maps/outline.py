"""Turning the matches of a language's query into an outline.

What differs between languages is in their queries. docs/maps.md says what each capture means.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.maps.c_macros import EXPORTED_TYPE, repair
from lsp_server.maps.languages import Language
from lsp_server.maps.layout import MAX_LABEL_CHARS, SourceLayout, Spans
from lsp_server.maps.model import CODE_KINDS, KINDS, Import, Outline, Symbol
from lsp_server.maps.packing import Parsed
from lsp_server.maps.parsing import (
    Captures,
    Match,
    ParseFailure,
    error_rows,
    parse,
    query_of,
    run_query,
    source_of,
)

MAX_DEPTH = 32
MAX_SYMBOLS = 50_000

_TYPE_KINDS = frozenset({"class", "struct", "interface", "trait", "enum", "impl", "extension"})
_SPAN_CAPTURES = ("comment", "attribute", "prefix", "heredoc", "import", "ignore")
_WITH_DIRECTIVES = ("c", "cpp", "csharp", "swift")
_MEMBER_KIND = {"function": "method", "variable": "field"}
_QUALIFIED_NAME = re.compile(r"((?:(?!operator\b)\w*+(?:<.*?>)? ?:: ?)++)(.+)")
_TYPE_ARGUMENTS = re.compile(r"<.*?>(?= ?::)")


class _Pattern(NamedTuple):
    """What one pattern of a query finds: the kind of symbol, and its `#set!` settings."""

    kind: str
    level: int
    merges: bool
    qualified: bool
    outside_functions: bool
    unless_repeated: bool


_Definitions = list[tuple[_Pattern, Captures]]


class _Definition:
    """A definition and those inside it. `start` and `end` are byte offsets.

    It has slots because creating these takes most of the time that is not spent parsing.
    """

    __slots__ = (
        "children",
        "end",
        "is_tangled",
        "kind",
        "name",
        "name_start",
        "owner",
        "pattern",
        "shares_node",
        "signature",
        "start",
    )

    def __init__(self, layout: SourceLayout, pattern: _Pattern, captures: Captures) -> None:
        self.pattern = pattern
        self.kind = pattern.kind
        self.children: list[_Definition] = []
        # One statement can define several names, as `int a, b;` does.
        self.shares_node = False

        names = captures["name"]
        self.name_start = name_start = names[0].start_byte
        self.name = layout.source[name_start : names[-1].end_byte].decode("utf-8", "replace")
        self.owner = ""
        if "owner" in captures:
            self.owner = layout.one_line(*captures["owner"][0].byte_range)
        if not self.name.isidentifier() or len(self.name) > MAX_LABEL_CHARS:
            self.name = _unquote(layout.one_line(name_start, names[-1].end_byte))
            if pattern.qualified and (parts := _QUALIFIED_NAME.fullmatch(self.name)):
                self.owner = _TYPE_ARGUMENTS.sub("", parts[1]).strip(": ").replace("::", ".")
                self.name = parts[2]

        start, end = captures[pattern.kind][0].byte_range
        self.end = end = layout.code_end(end, start)
        self.start, head = layout.opening(start) if start < end else (start, start)
        self.start, self.end, self.is_tangled = layout.whole_extent(self.start, end)
        if "signature" in captures:
            self.signature = layout.one_line(head, captures["signature"][-1].end_byte)
            if self.signature.count("(") == self.signature.count(")") + 1:
                self.signature += ")"
        else:
            if "body" in captures:
                end = layout.code_end(captures["body"][0].start_byte, head)
            self.signature = layout.one_line(head, end).removesuffix("=>").rstrip(" :={;")

    def symbol(self, layout: SourceLayout) -> Symbol:
        line, count = layout.line_of(self.start), layout.source.count
        return Symbol(
            self.name,
            self.kind,
            self.signature or self.name,
            line,
            line + count(b"\n", self.start, self.end) + 1,
            line + count(b"\n", self.start, self.name_start),
            tuple([child.symbol(layout) for child in self.children]) if self.children else (),
            not (self.shares_node or self.is_tangled) and layout.owns_lines(self.start, self.end),
            self.owner,
        )


def parse_texts(texts: Sequence[tuple[Language, bytes]]) -> list[Parsed]:
    return [Parsed.of(outline_of(*text)) for text in texts]


def outline_of(language: Language, canonical: bytes) -> Outline:
    """The outline of a `Text.canonical`. Whatever goes wrong makes it partial."""
    source = source_of(canonical)
    try:
        definitions, spans, errors = _read(language, source)
    except ParseFailure as failure:
        return Outline.failed(language.name, str(failure))
    layout = SourceLayout(source, spans, has_directives=language.name in _WITH_DIRECTIVES)
    items = [_Definition(layout, pattern, found) for pattern, found in definitions[:MAX_SYMBOLS]]
    items.sort(key=lambda item: (item.start, -item.end))
    top, too_deep = _nest(_extend(layout, items))
    symbols = tuple([item.symbol(layout) for item in top])
    imports = tuple(
        Import(_unquote(layout.one_line(start, end)), layout.line_of(start))
        for start, end in sorted(dict(sorted(spans["import"])).items())
    )
    problem = ""
    if len(definitions) > MAX_SYMBOLS:
        problem = f"only the first {MAX_SYMBOLS:,} symbols are listed"
    elif too_deep:
        problem = f"symbols nested more than {MAX_DEPTH} deep are left out"
    elif errors:
        problem = "the grammar finds syntax errors"
    return Outline(
        language.name, symbols, imports, bool(problem), problem, tuple(sorted({*errors}))
    )


def _read(language: Language, source: bytes) -> tuple[_Definitions, Spans, list[int]]:
    """The definitions, the other captures, and the lines of syntax errors."""
    tree = parse(language, source)
    may_need_repair = language.name in ("c", "cpp") and (
        tree.root_node.has_error or EXPORTED_TYPE.search(source)
    )
    if not (may_need_repair and (repaired := repair(language, source))):
        return *_sort_matches(language, run_query(language, tree)), error_rows(tree.root_node)
    trees = [
        parse(language, bytes(text)) for text in (repaired.text.code, repaired.text.directives)
    ]
    definitions, spans = _sort_matches(language, [m for t in trees for m in run_query(language, t)])
    spans["comment"] += repaired.text.comments
    spans["prefix"] += repaired.prefixes
    unreadable = [source.count(b"\n", 0, start) for start in repaired.unreadable]
    return definitions, spans, unreadable + error_rows(trees[0].root_node)


def _pattern(language: Language, index: int, captures: Captures) -> _Pattern:
    (kind,) = KINDS.intersection(captures)
    settings = query_of(language).pattern_settings(index)
    return _Pattern(
        kind,
        int(settings.get("level") or 0),
        "merge" in settings,
        "qualified" in settings,
        "outside-functions" in settings or kind in ("variable", "constant"),
        "unless-repeated" in settings,
    )


def _sort_matches(language: Language, matches: list[Match]) -> tuple[_Definitions, Spans]:
    """The definitions, and the other captures. If two patterns find one name, the first wins."""
    spans: Spans = {capture: [] for capture in _SPAN_CAPTURES}
    best: dict[int, Match] = {}
    for match in matches:
        index, captures = match
        if "name" in captures:
            place = captures["name"][0].start_byte
            if place not in best or index < best[place][0]:
                best[place] = match
            continue
        for capture, nodes in captures.items():
            if capture in spans:
                spans[capture].append((nodes[0].start_byte, nodes[-1].end_byte))
    if spans["ignore"]:
        places = sorted(best)
        for start, end in spans["ignore"]:
            for place in places[bisect_left(places, start) : bisect_left(places, end)]:
                best.pop(place, None)
    examples = dict(best.values())
    patterns = {index: _pattern(language, index, found) for index, found in examples.items()}
    return [(patterns[index], captures) for index, captures in best.values()], spans


def _unquote(name: str) -> str:
    quote = name[:1]
    if len(name) > 2 and quote in "\"'`" and name.find(quote, 1) == len(name) - 1:
        return name[1:-1]
    return name


def _extend(layout: SourceLayout, items: list[_Definition]) -> list[_Definition]:
    """Apply the settings that make a symbol longer than its node."""
    extended = []
    sections: list[_Definition] = []
    clauses: dict[tuple[str, int], _Definition] = {}

    def close_sections(level: int, position: int) -> None:
        while sections and sections[-1].pattern.level >= level:
            section = sections.pop()
            section.end = layout.code_end(position, section.end)

    for item in items:
        if item.pattern.level:
            close_sections(item.pattern.level, item.start)
            sections.append(item)
        if item.pattern.merges:
            first = clauses.pop((item.name, item.start), item)
            clauses[item.name, layout.next_code(item.end)] = first
            if first is not item:
                first.end = item.end
                continue
        extended.append(item)
    close_sections(0, len(layout.source))
    return extended


def _nest(items: list[_Definition]) -> tuple[list[_Definition], bool]:
    """Nest sorted items by containment. Returns the outermost, and whether any lay too deep."""
    top = []
    stack: list[_Definition] = []
    too_deep = False
    for item in items:
        # Error recovery can leave a name that is empty, or outside its definition.
        if not (item.name and item.start <= item.name_start < item.end):
            continue
        while stack and item.end > stack[-1].end:
            stack.pop()
        if stack and item.start == stack[-1].start and item.end == stack[-1].end:
            item.shares_node = stack.pop().shares_node = True
        if not stack:
            top.append(item)
        elif len(stack) == MAX_DEPTH:
            too_deep = True
            continue
        else:
            parent = stack[-1]
            if item.pattern.unless_repeated and (item.name, item.end) == (parent.name, parent.end):
                continue
            if parent.kind in _TYPE_KINDS:
                item.kind = _MEMBER_KIND.get(item.kind, item.kind)
            elif item.pattern.outside_functions and parent.kind in CODE_KINDS:
                continue
            parent.children.append(item)
        stack.append(item)
    return top, too_deep
