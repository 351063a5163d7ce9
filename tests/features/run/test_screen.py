"""What is left of output that was meant for a terminal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_server.features.run.screen import HEIGHT, MAX_LINE_CHARS, Screen


def shown(*pieces):
    screen = Screen()
    return [line for piece in pieces for line in screen.feed(piece)] + screen.close()


@pytest.mark.parametrize(
    ("output", "lines"),
    [
        ("", []),
        ("a\n\nb", ["a", "", "b"]),
        ("a\r\nb\r\r\n", ["a", "b"]),
        ("\x1b[1;31merror\x1b[0m: \x1b(Bx\x1b[K\n", ["error: x"]),
        ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07\n", ["link"]),
        ("10%\r50%\r100%\ndone\n", ["100%", "done"]),
        ("working\r\x1b[2Kdone\n", ["done"]),
        ("\x1b[31m\x1b[Kmode=fast\r\x1b[m\x1b[K\nnext\r\x1b[0J\n", ["mode=fast", "next"]),
        ("kept\n50%\r\x1b[K", ["kept"]),
        ("50%\r\x1b[Kok\n", ["ok"]),
        ("bar\nend\n\x1b[2A\r\x1b[K\n", ["", "end"]),
        ("working\x1b[1Gdone\n", ["done"]),
        ("wait |\b/\b-\bok\n", ["wait ok"]),
        ("a 1%\nb 1%\n\x1b[2Aa done\nb done\n", ["a done", "b done"]),
        ("kept\nbar\nbar\n\x1b[2F\x1b[Jend\n", ["kept", "end"]),
        ("error\n\x1b[2J\x1b[Hagain\n", ["error", "again"]),
        ("\x1b]0;never ended\nerror\n", ["\x1b]0;never ended", "error"]),
    ],
)
def test_what_a_terminal_would_show(output, lines):
    assert shown(output) == lines


PARTS = ["a", "bc", "\n", "\n" * HEIGHT, "\r", "\b", "\x1b[31m", "\x1b[2A", "\x1b[999A", "\x1b[B"]
PARTS += ["\x1b[K", "\x1b[J", "\x1b]0;t\x07", "\x1b]8;;\x1b\\", "\x1b(B"]


@given(st.lists(st.sampled_from(PARTS), max_size=20).map("".join))
def test_where_the_output_is_cut_changes_nothing(output):
    assert shown(*output) == shown(output)


def test_an_endless_line_is_broken_and_loses_nothing():
    lines = shown("x" * (2 * MAX_LINE_CHARS + 1))
    assert list(map(len, lines)) == [MAX_LINE_CHARS, MAX_LINE_CHARS, 1]
