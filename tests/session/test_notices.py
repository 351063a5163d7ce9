"""What is said once, and what is said for as long as it lasts."""

from lsp_server.session.notices import LOOP, MISMATCH
from tests.support.agent import connect
from tests.support.project import anchors_in, set_line, version_in

BODY = "".join(f"value_{n} = {n}\n" for n in range(1, 21))
FIXED_LINE = f"{MISMATCH} [hash-mismatch]"


def test_the_mismatch_table_is_shown_once_for_each_mismatch(project, agent):
    project.write("a.py", BODY)
    anchors = anchors_in(agent.call("read", path="a.py"))
    project.write("a.py", BODY.replace("= 7", "= 0").replace("= 15", "= 0"))

    def attempt(line):
        return agent.refusal("edit", path="a.py", edits=[set_line(anchors[line], "x")])

    assert "\n>>> 7:" in attempt(7)
    assert "\n>>> 15:" in attempt(15)
    assert attempt(7) == FIXED_LINE
    project.write("a.py", BODY.replace("= 7", "= 1"))
    assert "|value_7 = 1" in attempt(7)
    assert "Superseded" not in agent.call("read", path="a.py")


def test_a_setting_makes_it_always_the_fixed_line(project, agent):
    project.write("hashline.toml", '[agent]\nmismatch_table = "never"\n')
    project.write("a.txt", "alpha\n")
    agent.call("read", path="a.txt")
    project.write("a.txt", "changed\n")
    assert agent.refusal("edit", path="a.txt", edits=[set_line("1:3c8", "x")]) == FIXED_LINE
    # Rows that were never printed must not count as seen.
    assert agent.refusal("write", path="a.txt", content="x\n") == FIXED_LINE
    assert project.text("a.txt") == "changed\n"


def test_a_no_op_shows_the_current_line(project, agent):
    agent.call("write", path="a.txt", content="alpha\n")
    refusal = agent.refusal("edit", path="a.txt", edits=[set_line("1:3c8", "alpha")])
    assert "[no-op]" in refusal and "1:3c8|alpha" in refusal


def test_a_stale_result_is_announced_once_between_the_rows_and_the_footer(project, agent):
    project.write("a.txt", "alpha\n")
    project.write("b.py", BODY)
    agent.call("read", path="a.txt")
    *rows, footer = agent.call("read", path="b.py").split("\n")
    project.write("a.txt", "gamma\n")
    notice = (
        "[Stale: a.txt changed since you last looked. "
        "Read with `since` set to your last read's version.]"
    )
    assert agent.call("read", path="b.py").split("\n") == [*rows, notice, footer]
    project.write("a.txt", "delta\n")
    assert agent.meta("read", path="b.py", limit=1)["notices"] == []
    assert agent.meta("read", path="a.txt")["notices"] == []
    (project.root / "a.txt").unlink()
    assert agent.meta("read", path="b.py")["stale"] == ["a.txt"]


def test_a_superseded_result_is_announced_once_unless_the_caller_knows(project, agent):
    project.write("a.py", BODY)
    agent.call("read", path="a.py")
    project.write("a.py", BODY + "one = 1\n")
    first, second = (agent.call("read", path="a.py").split("\n") for _ in range(2))
    assert first.pop(-2).startswith("[Superseded: a.py changed")
    assert first == second
    project.write("a.py", BODY + "two = 2\n")
    assert agent.meta("read", path="a.py", since=version_in(second[-1]))["notices"] == []


def test_only_someone_elses_change_is_news(project, agent):
    project.write("a.py", BODY)
    anchors = anchors_in(agent.call("read", path="a.py"))
    assert agent.meta("edit", path="a.py", edits=[set_line(anchors[1], "x")])["notices"] == []
    project.write("a.py", project.text("a.py").replace("\n", "\r\n"))
    assert agent.meta("read", path="a.py")["notices"] == []
    project.write("a.py", "import os\r\n" + project.text("a.py"))
    assert agent.meta("edit", path="a.py", edits=[set_line(anchors[9], "y")])["stale"] == ["a.py"]


def test_news_waits_out_a_refusal_and_reaches_every_session(project, agent):
    project.write("a.txt", "zero\nalpha\n")
    project.write("b.txt", "")
    with connect(project) as other:
        for each in (agent, other):
            each.call("read", path="a.txt")
        project.write("a.txt", "one\nalpha\n")
        assert "Stale" not in agent.refusal(
            "edit", path="a.txt", edits=[set_line("2:3c8", "alpha")]
        )
        for each in (agent, other):
            assert each.meta("read", path="b.txt")["stale"] == ["a.txt"]


def test_many_stale_files_take_one_line(project, agent):
    names = [f"{letter}.txt" for letter in "abcdefgh"]
    for name in names:
        agent.call("write", path=name, content="old\n")
    for name in names:
        project.write(name, "new\n")
    meta = agent.meta("write", path="z.txt", content="")
    [notice] = meta["notices"]
    assert "a.txt, b.txt, c.txt, d.txt, e.txt and 3 more changed" in notice
    assert meta["stale"] == names


def test_a_loop_is_warned_of_while_it_lasts_and_never_blocked(project, agent):
    project.write("a.py", BODY)
    reads = [agent.call("read", path="a.py") for _ in range(5)]
    assert [LOOP in text for text in reads] == [False, False, True, True, True]
    assert {text.replace(f"{LOOP}\n", "") for text in reads} == {reads[0]}
    assert LOOP not in agent.call("read", path="a.py", limit=1)
    assert LOOP not in agent.call("read", path="a.py")


def test_alternating_calls_and_refusals_are_loops_too(project, agent):
    project.write("a.txt", "alpha\n")
    warned = []
    for _ in range(4):
        warned.append(LOOP in agent.call("read", path="a.txt"))
        warned.append(
            LOOP in agent.refusal("edit", path="a.txt", edits=[set_line("1:3c8", "alpha")])
        )
    assert warned == [False] * 5 + [True] * 3


def test_the_same_call_with_new_results_is_no_loop(project, agent):
    for number in range(4):
        project.write("log.txt", f"{number}\n")
        assert LOOP not in agent.call("read", path="log.txt")
