"""Moving an edit past what was typed after it was made."""

from hypothesis import given
from hypothesis import strategies as st

from lsp_server.lsp.text_edits import rebased

LINES = [f"line {n}\n" for n in range(8)]
SPANS = st.tuples(st.integers(0, 8), st.integers(0, 8)).map(sorted)


@given(SPANS, st.integers(0, 2), SPANS, st.integers(1, 2))
def test_both_changes_stand_unless_they_overlap(edit, added, typing, typed):
    def changed(*changes):
        lines = list(LINES)
        for (start, stop), new in sorted(changes, reverse=True):
            lines[start:stop] = new
        return "".join(lines)

    ours, theirs = (edit, ["edited\n"] * added), (typing, ["typed\n"] * typed)
    result = rebased(changed(), changed(ours), changed(theirs))
    if changed(ours) == changed():
        assert result == changed(theirs)
    elif edit[1] <= typing[0] or typing[1] <= edit[0]:
        assert result == changed(ours, theirs)
    else:
        assert result is None


def test_a_line_that_was_duplicated_meanwhile_is_not_guessed_at():
    assert rebased("a\nb\nc\n", "a\nB\nc\n", "a\nb\nb\nc\n") is None


def test_nor_is_which_of_two_twins_was_deleted():
    assert rebased("a\nb\na\n", "A\nb\na\n", "a\n") is None
