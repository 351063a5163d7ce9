"""Hovers, in Markdown or as plain text. Whatever a user or an agent wrote stays text."""

import re
from collections.abc import Iterable

from lsprotocol import types

from lsp_server.anchors.rows import escape_controls, shown
from lsp_server.lsp.client import Client


class Markup:
    """Writes in the format that a client takes."""

    def __init__(self, client: Client) -> None:
        formats = client.capability("textDocument.hover.contentFormat") or ()
        self._is_markdown = "markdown" in formats

    def words(self, text: str) -> str:
        text = escape_controls(text)
        return re.sub(r"[\\`*_\[\]<>&~$|:@]", r"\\\g<0>", text) if self._is_markdown else text

    def block(self, lines: Iterable[str], language: str) -> str:
        text = "\n".join(escape_controls(shown(line)) for line in lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}{language}\n{text}\n{fence}" if self._is_markdown else text

    def hover(self, paragraphs: Iterable[str]) -> types.Hover | None:
        kind = types.MarkupKind.Markdown if self._is_markdown else types.MarkupKind.PlainText
        value = "\n\n".join(paragraphs)
        return types.Hover(contents=types.MarkupContent(kind=kind, value=value)) if value else None
