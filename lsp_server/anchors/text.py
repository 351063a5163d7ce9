"""A file's text as lines, with the hashes and the version that name them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import xxhash

Lines = Sequence[str]

BOM = "\ufeff"
VERSION_DIGITS = 8


def utf8(text: str) -> bytes:
    """The bytes that `text` was decoded from."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # Half a surrogate pair, which an editor's buffer can hold.
        return text.encode("utf-8", "surrogatepass")


def line_hash(line: str) -> str:
    """The three hex digits of a line's anchor. `line` has no line ending."""
    return xxhash.xxh32_hexdigest(utf8(line))[-3:]  # Modulo 4096.


def line_hashes(lines: Lines) -> list[str]:
    """`line_hash` of each, with no Python call per line where they are ASCII."""
    encode = str.encode if all(map(str.isascii, lines)) else utf8
    return [digits[-3:] for digits in map(xxhash.xxh32_hexdigest, map(encode, lines))]


def digest_of(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def version_of(digest: str) -> str:
    return digest[:VERSION_DIGITS]


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR alone. A final line ending leaves an empty last item."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def split_rows(text: str) -> list[str]:
    """Like `split_lines`, with no phantom row after a final line ending."""
    lines = split_lines(text)
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    return lines


def line_endings(text: str) -> list[str]:
    return re.findall(r"\r\n?|\n", text)


class Text:
    """An immutable snapshot of a file or a buffer. Each derived form is computed on first use."""

    def __init__(self, raw: str) -> None:
        self.raw = raw

    @property
    def bom(self) -> str:
        return BOM if self.raw.startswith(BOM) else ""

    @property
    def is_empty(self) -> bool:
        return self.raw == self.bom

    @cached_property
    def lines(self) -> Lines:
        return split_rows(self.raw.removeprefix(BOM))

    @cached_property
    def endings(self) -> Lines:
        """One per line; the last is empty where the text has no final newline."""
        endings = line_endings(self.raw)
        return endings if len(endings) == len(self.lines) else [*endings, ""]

    @cached_property
    def with_lf(self) -> str:
        """Every line, each ended by LF."""
        return "\n".join(self.lines) + "\n"

    @cached_property
    def canonical(self) -> bytes:
        """The lines joined by LF: the same for every way of saving them."""
        if "\r" not in self.raw:  # Spares the split where only the digest is wanted.
            return utf8(self.raw.removeprefix(BOM).removesuffix("\n"))
        return utf8("\n".join(self.lines))

    def blocks(self) -> Iterator[str]:
        """The text in parts of whole lines, for a search that must not hold up other threads."""
        yield self.raw

    @cached_property
    def digest(self) -> str:
        return digest_of(self.canonical)

    @property
    def version(self) -> str:
        return version_of(self.digest)

    @classmethod
    def from_canonical(cls, data: bytes) -> "Text":
        lines = data.decode("utf-8", "surrogateescape") + "\n"
        # A first line that itself starts with U+FEFF must not lose it as a BOM.
        return cls(BOM + lines if lines.startswith(BOM) else lines)
