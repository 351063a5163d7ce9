"""Making C or C++ that uses macros readable for the grammar, which knows no preprocessor.

Brackets and semicolons divide the code into declarations. Each is parsed alone, and if that fails,
again with as few of its words blanked as it takes:

    class SHOP_API Till { void open() SHOP_NOEXCEPT; };
    class          Till { void open()              ; };

Byte offsets stay the same, so names and signatures are read from the real text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from lsp_server.maps.c_directives import Separated, blank, separate
from lsp_server.maps.languages import Language
from lsp_server.maps.layout import Span
from lsp_server.maps.parsing import parse

_MAX_BYTES = 3_000_000  # A megabyte takes about two seconds.
_MAX_ATTEMPTS = 200
_MAX_SUBSETS = 32
_MAX_SCOPE_DEPTH = 32

EXPORTED_TYPE = re.compile(rb"\b(?:class|struct|union)\s+[A-Z_][A-Z0-9_]+\s+(?!final\b)\w+\s*[:{]")
"""This parses without an error, but as a function or a variable."""

_BRACKET = re.compile(rb"[(){}]")
_DELIMITER = re.compile(rb"[;({]")
_WORD = re.compile(rb"\b[A-Za-z_]\w*+\s*+|[({]")
_MACRO_NAME = re.compile(rb"__\w+|_[A-Z]\w+_|\w*[A-Z]{2}\w*_\w*|\w*_[A-Z]{2}\w*|[A-Z_][A-Z0-9_]+")
_LABEL = re.compile(rb"(?:public|private|protected|signals|Q_SIGNALS)\b[ \t\w]*:(?!:)")
_NOT_SPACE = re.compile(rb"[^\s;]")
_SCOPE = re.compile(rb'\b(namespace|extern\s*""\s*$|enum|class|struct|union)(?!\w)')
_POINTER_NAME = re.compile(rb"\(([\s\w:]*)[*&]\s*\w+\s*\)\s*[(\[]")
_TEMPLATE_ARGUMENTS = re.compile(rb"<[^<>]*>")
# `int f(a, b) int a; char *b; {`, from before 1989.
_OLD_STYLE = re.compile(rb"\(\s*\w[\w\s,]*\)\s*((?:[A-Za-z_][^;{}=]*+;\s*){1,20}+)(?=\{)")
_KEYWORDS = re.compile(
    rb"operator|typedef|template|using|namespace|class|struct|union|enum|extern|static|const"
    rb"|void|char|short|int|long|float|double|unsigned|signed|bool|auto"
)


class Repaired(NamedTuple):
    text: Separated
    prefixes: list[Span]
    """Blanked words that belong to the declaration that follows them."""
    unreadable: list[int]
    """Where each declaration starts that was blanked whole."""


def repair(language: Language, source: bytes) -> Repaired | None:
    """The source with its macros blanked. None if it is huge, or its brackets do not pair up."""
    if len(source) > _MAX_BYTES:
        return None
    repaired = Repaired(separate(source), [], [])
    if (closers := _closers(repaired.text.code)) is None:
        return None
    _MacroBlanker(language, source, repaired, closers).scope(0, len(source), False, 0)
    return repaired


def _closers(code: bytearray) -> dict[int, int] | None:
    """For the position of each opening bracket, the position after its closing one."""
    closers, stack = {}, []
    for bracket in _BRACKET.finditer(code):
        if bracket[0] in b"({":
            stack.append(bracket.start())
        elif stack and code[stack[-1]] == (b"(" if bracket[0] == b")" else b"{")[0]:
            closers[stack.pop()] = bracket.end()
        else:
            return None
    return None if stack else closers


class _MacroBlanker:
    def __init__(
        self, language: Language, source: bytes, repaired: Repaired, closers: dict[int, int]
    ) -> None:
        self._language = language
        self._source = source
        self._repaired = repaired
        self._code = repaired.text.code
        self._closers = closers

    def scope(self, at: int, stop: int, in_class: bool, depth: int) -> None:
        """Repair each declaration of a file, a namespace or a class."""
        while (at := self._next_start(at, stop)) < stop:
            end, body, kind = self._extent(at, stop)
            # The words around the braces come first, without what is between them.
            extent, inside = (at, end), [body] if body else []
            if not self._blank_until_it_parses(extent, inside, self._attempts(at, end), in_class):
                self._repaired.unreadable.append(at)
                blank(self._code, at, end)
            elif body and kind not in (b"", b"enum") and depth < _MAX_SCOPE_DEPTH:
                self.scope(*body, kind in (b"class", b"struct", b"union"), depth + 1)
            elif body:
                attempts = [[], *self._in_enum(body, kind), inside]
                self._blank_until_it_parses(extent, [], attempts, in_class)
            at = end

    def _next_start(self, at: int, stop: int) -> int:
        """Blank what stands between declarations: `public:`, and macros that stand alone."""
        while True:
            start = self._after_space(at, stop)
            blank(self._code, at, start)
            if label := _LABEL.match(self._code, start, stop):
                at = label.end()
            elif (end := self._macro_end(start)) and self._stands_alone(end, stop):
                at = end
            else:
                return start
            blank(self._code, start, at)

    def _after_space(self, at: int, stop: int) -> int:
        found = _NOT_SPACE.search(self._code, at, stop)
        return found.start() if found else stop

    def _stands_alone(self, end: int, stop: int) -> bool:
        """Whether the macro that ends here is no part of the next declaration."""
        code, after = self._code, self._after_space(end, stop)
        if b";" in code[end:after] or code.startswith(b"{", after):
            return False
        if after == stop or _LABEL.match(code, after) or code.count(b"\n", end, after) > 1:
            return True
        both_are_calls = all(code.endswith(b")", 0, at) for at in (end, self._macro_end(after)))
        return both_are_calls and b"\n" in code[end:after]

    def _extent(self, start: int, stop: int) -> tuple[int, Span | None, bytes]:
        """Where a declaration ends, the inside of its braces, and their keyword, if any."""
        code, at, body, kind = self._code, start, None, b""
        while found := _DELIMITER.search(code, at, stop):
            if found[0] == b";":
                return found.end(), body, kind
            at = self._closers[found.start()]
            if found[0] == b"(":
                if old_style := _OLD_STYLE.match(code, found.start(), stop):
                    at = old_style.end()
            elif not body:
                head = self._outermost(start, found.start())
                following = bytes(code[at : at + 200]).lstrip()[:1]
                if b")" in head and following in (b",", b"{") and b"=" not in head:
                    continue  # A constructor's `member{1}`.
                body, kind = (found.end(), at - 1), _scope_keyword(head)
                is_function = not kind and b"=" not in re.sub(rb"operator\W+", b"", head)
                if is_function or kind.startswith((b"namespace", b"extern")):
                    return at, body, kind
        return stop, body, kind

    def _outermost(self, start: int, end: int) -> bytes:
        """Code without what is in its brackets."""
        pieces = []
        while (found := _DELIMITER.search(self._code, start, end)) and found[0] != b";":
            pieces.append(self._code[start : found.start()] + b"()")
            start = self._closers[found.start()]
        head, count = b"".join([*pieces, self._code[start:end]]), 1
        while count:
            head, count = _TEMPLATE_ARGUMENTS.subn(b" ", head)
        return head

    def _attempts(self, start: int, end: int) -> Iterator[list[Span]]:
        """What to blank in a declaration, the least first."""
        yield []
        code, macros = self._code, self._macros(start, end)
        # A macro may stand for a type, as in `API(int) f();`.
        calls = [
            (code.index(b"(", left), right) for left, right in macros if code[right - 1] == ord(")")
        ]
        yield from ([call] for call in calls)
        # A library's own functions start with `__` too, so words with capitals are tried first.
        macros.sort(key=lambda span: not code[span[0] : span[1]].split(b"(")[0].islower())
        yield from _subsets(macros, 1)
        # Macros may be among the parameters too.
        parameters = list(self._parameters(start, end))
        for some in _subsets(macros, 0):
            yield [*some, *parameters]
            yield from ([*some, *parameters, call] for call in calls)
        # They need not look like macros either, as in `local int f();`.
        words = [
            (left, right)
            for left, name_end, right in self._words(start, end)
            if name_end == right and not _KEYWORDS.fullmatch(code[left:right])
        ]
        for chosen in (*combinations(words, 1), *pairwise(words)):
            yield [*chosen, *parameters]
            yield [*chosen, *parameters, *macros]

    def _in_enum(self, body: Span, kind: bytes) -> Iterator[list[Span]]:
        """All but the name of each of an enum's members."""
        if kind == b"enum":
            words = list(self._words(*body))
            gaps = (self._code[left[2] : right[0]] for left, right in pairwise(words))
            names = words[:1] + [
                word for word, gap in zip(words[1:], gaps, strict=True) if b"," in gap
            ]
            ends = [self._code.rindex(b",", 0, name[0]) for name in names[1:]] + [body[1]]
            yield [(name[1], end) for name, end in zip(names, ends, strict=False)]

    def _parameters(self, at: int, stop: int) -> Iterator[Span]:
        """What is in each pair of parentheses, except the `*name` of `int (API *name)()`."""
        while found := _BRACKET.search(self._code, at, stop):
            at = self._closers[found.start()]
            if pointer := _POINTER_NAME.match(self._code, found.start()):
                yield pointer.span(1)
            elif found[0] == b"(":
                yield found.end(), at - 1
            if old_style := _OLD_STYLE.match(self._code, found.start(), stop):
                yield old_style.span(1)

    def _blank_until_it_parses(
        self, extent: Span, ignored: list[Span], attempts: Iterable[list[Span]], in_class: bool
    ) -> bool:
        for spans in islice(attempts, _MAX_ATTEMPTS):
            text = bytes(self._without(*extent, spans + ignored))
            source = b"struct S { %b };\n" % text if in_class else b"%b\n" % text
            root = parse(self._language, source).root_node
            if root.has_error or root.named_child_count > 1 or EXPORTED_TYPE.search(text):
                continue
            for left, right in spans:
                # A macro on a line above a declaration may be no part of it, like `Q_OBJECT`.
                if left > extent[0] or not self._source.startswith(b"\n", right):
                    self._repaired.prefixes.append((left, right))
                blank(self._code, left, right)
            return True
        return False

    def _without(self, start: int, end: int, spans: list[Span]) -> bytearray:
        text = self._code[start:end]
        for left, right in spans:
            blank(text, left - start, right - start)
        return text

    def _words(self, at: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each word outside brackets: its start, its end, and the end of its arguments."""
        while found := _WORD.search(self._code, at, stop):
            if found[0] in (b"(", b"{"):
                at = self._closers[found.start()]
                continue
            at = name_end = found.start() + len(found[0].rstrip())
            if self._code[found.end() : found.end() + 1] == b"(":
                at = self._closers[found.end()]
                name_end = found.end()
            yield found.start(), name_end, at

    def _macros(self, start: int, stop: int) -> list[Span]:
        return [
            (left, right)
            for left, name_end, right in self._words(start, stop)
            if _MACRO_NAME.fullmatch(self._code[left:name_end].rstrip())
        ]

    def _macro_end(self, start: int) -> int:
        """The end of the macro that starts here, with its arguments, or 0."""
        macros = self._macros(start, word.end()) if (word := _WORD.match(self._code, start)) else []
        return macros[0][1] if macros and macros[0][0] == start else 0


def _scope_keyword(head: bytes) -> bytes:
    """The keyword of a scope: `class` for `class A : B`, but nothing for `struct a *f()`."""
    keywords = list(_SCOPE.finditer(head))
    if not keywords or b"=" in head[keywords[0].start() :]:
        return b""
    keyword, rest = keywords[0][1], head[keywords[0].start() :].partition(b" : ")[0]
    calls = re.findall(rb"(\w*)\s*\(\)", rest)
    is_function = any(not _MACRO_NAME.fullmatch(name) and name != b"alignas" for name in calls)
    is_function |= rest.rstrip().endswith(b")") and bool(re.search(rb"\w[\s*]+\w+[\s*]+\w", rest))
    return b"" if is_function and keyword != b"namespace" else keyword


def _subsets(spans: list[Span], least: int) -> Iterator[list[Span]]:
    """Subsets, the smallest first. Later words come first, as a type's name tends to be early."""
    sizes = range(least, len(spans))
    subsets = (list(each) for size in sizes for each in combinations(spans[::-1], size))
    yield from islice(subsets, _MAX_SUBSETS)
    yield spans
