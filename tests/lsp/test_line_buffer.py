"""A buffer's text is the text that its editor has, however it came about."""

import random

import pytest
from lsprotocol import types

from lsp_server.anchors.text import BOM, Text
from lsp_server.lsp import line_buffer
from lsp_server.lsp.line_buffer import LineBuffer, split_keeping_ends
from lsp_server.lsp.positions import Positions

PARTS = ["a", "é", "\udc80", "\f", "\n", "\n", "\r\n", "\r", BOM]


@pytest.mark.parametrize("lf_only", [False, True])
def test_it_has_the_lines_and_the_digest_of_the_same_text_in_a_file(lf_only, monkeypatch):
    monkeypatch.setattr(line_buffer, "_BLOCK_LINES", 2)
    rng = random.Random(0)
    for _ in range(300):
        raw = "".join(rng.choices(PARTS, k=rng.randrange(8)))
        buffer = LineBuffer(raw, Positions("utf-32"), lf_only=lf_only)
        for _ in range(4):
            ours, file = buffer.text(), Text(raw)
            for name in ("raw", "lines", "endings", "digest", "bom", "is_empty", "canonical"):
                assert getattr(ours, name) == getattr(file, name), (raw, name)
            lines = split_keeping_ends(raw, lf_only=buffer.lf_only)
            first, last = sorted(rng.choices(range(len(lines)), k=2))
            text = "".join(rng.choices(PARTS, k=rng.randrange(3)))
            buffer.replace(types.Range(types.Position(first, 0), types.Position(last, 0)), text)
            raw = "".join([*lines[:first], text, *lines[last:]])
