"""A result that exceeds the client's limit."""

import pytest

from lsp_server.anchors.anchor import Span
from lsp_server.errors import HashlineError
from lsp_server.session.budget import Budget
from lsp_server.session.calls import ToolCall
from lsp_server.session.notices import CUT
from lsp_server.session.session import Result
from lsp_server.session.transcript import transcribe
from lsp_server.write.overwrite import write

LIMIT = Budget(3_000, 50)


@pytest.mark.parametrize("text", ["x\n" * 100, "é" * 3_000, "\n" * 100, "\udce9" * 3_000], ids=len)
def test_nothing_in_a_cut_result_counts_as_seen(project, text):
    project.write("a.txt", "alpha\n")
    session = project.session()
    session.limit = LIMIT

    def show(caller):
        caller.record_view(caller.open("a.txt"), [Span(0, 1)])
        return Result(text, {})

    result = transcribe(session, ToolCall("read", "read", {}), show, ["[A notice.]"])
    assert result.text.endswith(CUT)
    assert LIMIT.holds(result.text, *result.data["meta"]["notices"])
    with pytest.raises(HashlineError, match="has not read"):
        write(session, "a.txt", "beta\n")
