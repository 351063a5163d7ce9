"""Which built-in edits are denied, and that the way on is always open."""

import math

import pytest

from lsp_server.guard.call import Call
from lsp_server.guard.events import Event
from lsp_server.guard.moments import respond
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude, Gemini, Opencode, numbered

CONNECT = "def connect(host):\n    client = Client(host, timeout=30)\n    return client.open()"


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()]
)
def test_a_twin_is_denied_and_the_corrected_edit_lands(project, client, saved):
    project.write("m.py", saved(TWINS))
    client.read("m.py")
    project.write("m.py", saved(TWIN_CHANGED))
    reason = client.edit("m.py", "    return 0", "    return 9")
    assert client.denied
    assert "at line 2. The edit would go to line 6 instead" in reason
    assert "\n2\t    return 1\n" in reason
    client.edit("m.py", "    return 1", "    return 9")
    assert project.text("m.py") == saved(TWINS.replace("return 0", "return 9", 1))


def test_a_twin_is_denied_when_the_meant_line_was_removed(project, client):
    project.write("m.py", TWINS)
    client.read("m.py")
    project.write("m.py", "def a():\n\n\ndef b():\n    return 0\n")
    client.edit("m.py", "def b():", "def c():")
    assert not client.denied
    client.edit("m.py", "    return 0", "    return 9")
    assert client.denied


@pytest.mark.parametrize(
    "old", [CONNECT, CONNECT.replace("    ", "  "), CONNECT.replace("host", "h", 1)]
)
def test_a_loose_match_on_lines_that_changed_is_denied(project, client, old):
    project.write("m.py", f"import net\n{CONNECT}\n")
    client.read("m.py")
    project.write("m.py", f"import net\n{CONNECT.replace('30', '60')}\n")
    assert "timeout=60" in client.edit("m.py", old, "pass")
    assert client.denied


def test_a_loose_match_on_lines_as_they_were_read_passes(project, client):
    project.write("m.py", f"{CONNECT}\n")
    client.read("m.py")
    project.write("m.py", f"import net\n{CONNECT}\n")
    client.edit("m.py", CONNECT.replace("    ", "  "), "pass")
    assert not client.denied


def test_the_same_call_is_denied_until_the_file_is_read_again(project, client):
    project.write("m.py", TWINS)
    client.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    said = {client.edit("m.py", "    return 0", "    return 9") for _ in range(4)}
    assert len(said) == 1 and project.text("m.py") == TWIN_CHANGED
    client.read("m.py")
    client.edit("m.py", "    return 0", "    return 9")
    assert project.text("m.py") == TWIN_CHANGED.replace("return 0", "return 9")


def test_more_context_lifts_a_denial(project, client):
    project.write("m.py", TWINS)
    client.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    assert "enough context" in client.edit("m.py", "    return 0", "    return 9")
    client.edit("m.py", "def b():\n    return 0", "def b():\n    return 9")
    assert not client.denied


def test_no_edit_of_one_message_is_helped_by_the_denials_before_it(project, client):
    body = "    x = 1\n    return 0\n"
    project.write("m.py", f"def a():\n{body}def b():\n{body}")
    client.read("m.py")
    project.write("m.py", f"def a():\n    x = 2\n    return 1\ndef b():\n{body}")
    verdicts = []
    for old in ("    x = 1", "    return 0", "def b():", "    return 0"):
        client.edit("m.py", old, old + "  # Mine.")
        verdicts.append(client.denied)
    assert verdicts == [True, True, False, True]


def test_lines_that_a_denial_showed_are_guarded_too(project, claude):
    project.write("m.py", TWINS + numbered(9))
    claude.read("m.py", count=6)
    project.write("m.py", TWIN_CHANGED + numbered(9))
    claude.edit("m.py", "    return 0", "    return 9")
    project.write("m.py", TWINS.replace("0", "2", 1) + numbered(9) + "    return 1\n")
    claude.edit("m.py", "    return 1", "    return 9")
    assert claude.denied


@pytest.mark.parametrize("command", ["pytest", "sed -i 2s/0/1/ m.py"])
def test_what_changes_during_a_command_is_not_seen(project, claude, command):
    project.write("m.py", TWINS)
    project.commit()
    claude.read("m.py")
    claude.use("Bash", {"command": command}, lambda: project.write("m.py", TWIN_CHANGED) and {})
    for _ in range(2):
        claude.edit("m.py", "    return 0", "    return 9")
        assert claude.denied
    claude.write("m.py", TWINS + "more = 1\n")
    assert claude.denied


@pytest.mark.parametrize(
    ("prompt", "is_read"),
    [
        ("Mend @m.py", True),
        ("See (@m.py), then mend a().", True),
        ('@"m.py" and @missing.py', True),
        ("@m.py#L1-2", True),
        ("@m.py#L4-5", False),
        ("Write to dev@m.py about m.py", False),
    ],
)
def test_a_file_that_the_prompt_mentions_is_read(project, claude, prompt, is_read):
    project.write("m.py", TWINS)
    claude.fire("UserPromptSubmit", prompt=prompt)
    project.write("m.py", TWIN_CHANGED)
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied == is_read


def test_an_earlier_denial_is_no_licence_when_the_same_thing_happens_again(project, claude):
    for _ in range(2):
        project.write("m.py", TWINS)
        claude.read("m.py")
        project.write("m.py", TWIN_CHANGED)
        claude.edit("m.py", "    return 0", "    return 9")
        assert claude.denied


def test_a_denial_whose_rows_do_not_fit_asks_for_a_read(project, claude):
    old = "".join(f"line {number} {'x' * 200}\n" for number in range(100))
    project.write("m.txt", old)
    claude.read("m.txt")
    project.write("m.txt", old.replace("line 90", "line ninety"))
    reason = claude.edit("m.txt", old, "short\n")
    assert len(reason) < 9_000 and "Read those lines again first." in reason
    claude.read("m.txt")
    claude.edit("m.txt", old, "short\n")
    assert not claude.denied


@pytest.mark.parametrize("way", ["edit", "read"])
def test_a_twin_is_no_longer_meant_once_the_session_knows_of_the_change(project, claude, way):
    project.write("m.py", TWINS + numbered(20))
    claude.read("m.py")
    if way == "edit":
        claude.edit("m.py", "a():\n    return 0", "a():\n    return 1")
    else:
        project.write("m.py", TWIN_CHANGED + numbered(20))
        claude.read("m.py", start=2, count=1)
    project.write("m.py", project.text("m.py").replace("v20", "w20"))
    claude.edit("m.py", "    return 0", "    return 9")
    assert not claude.denied


def test_reading_another_part_of_the_file_does_not_show_the_change(project, claude):
    project.write("m.py", TWINS + numbered(20))
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED + numbered(20))
    claude.read("m.py", start=15)
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied


def test_what_a_subagent_reads_is_not_known_to_its_parent(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    Claude(project, agent_id="a1").read("m.py")
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied


def test_text_that_was_never_shown_is_not_held_against_the_agent(project, claude):
    project.write("a.py", numbered(30))
    claude.edit("a.py", "v29 = 29", "x = 1")
    assert not claude.denied
    claude.read("a.py", count=5)
    project.write("a.py", project.text("a.py").replace("v2 = 2\n", "v2 = 22\n") + "added = 1\n")
    for old in ("v20 = 20", "added = 1", "v2 = 22"):
        claude.edit("a.py", old, "y = 2")
        assert not claude.denied


def test_a_change_between_the_read_and_its_hook_is_not_taken_for_seen(project, claude):
    project.write("m.py", TWIN_CHANGED)
    file = {"content": TWINS, "startLine": 1, "numLines": 7, "totalLines": 7}
    claude.use("Read", {"file_path": claude.path("m.py")}, lambda: {"file": file})
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied


def test_replacing_everywhere_is_denied_for_a_match_that_is_new(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWINS + "def c():\n    return 0\n")
    for _ in range(2):
        assert "line 8" in claude.edit("m.py", "return 0", "return 9", everywhere=True)
    claude.read("m.py", start=8)
    claude.edit("m.py", "return 0", "return 9", everywhere=True)
    assert project.text("m.py").count("return 9") == 3


def test_only_a_client_that_guesses_is_denied_text_that_now_occurs_twice(project):
    for client, is_denied in ((Gemini(project), False), (Opencode(project), True)):
        project.write("m.py", "def b():\n    return 0\n")
        client.read("m.py")
        project.write("m.py", "if a:\n  return 0\nx = 1\ndef b():\n    return 0\n")
        client.edit("m.py", "return 0", "return 9")
        assert client.denied == is_denied


@pytest.mark.parametrize(
    "command",
    [
        "sed -n '5,6p' m.py",
        "tail -n 2 m.py",
        "nl -ba m.py | sed -n 5,9p",
        "cd . && tail -n +5 m.py",
    ],
)
def test_a_patch_is_denied_when_its_first_match_is_not_the_one_that_was_shown(
    project, codex, command
):
    project.write("m.py", TWINS)
    codex.shell(command)
    for _ in range(2):
        assert "would go to line 2" in codex.edit("m.py", "    return 0", "    return 9")
    codex.edit("m.py", "    return 0", "    return 9", header="def b():")
    assert not codex.denied


def test_a_patch_that_names_its_place_is_not_denied_for_a_twin_below(project, codex):
    project.write("m.py", TWINS)
    codex.read("m.py")
    project.write("m.py", TWINS.removesuffix("0\n") + "1\n")
    codex.edit("m.py", "    return 0", "    return 9", header="def a():")
    assert not codex.denied


def test_a_whole_write_over_anothers_change_is_denied_showing_it(project, client):
    project.write("a.py", numbered(9))
    client.read("a.py")
    client.edit("a.py", "v1 = 1", "one = 1")
    client.write("a.py", numbered(9))
    assert not client.denied
    project.write("a.py", numbered(9).replace("v5 = 5", "five = 5").replace("v8 = 8\n", ""))
    reason = client.write("a.py", numbered(10))
    assert "\n-\tv5 = 5\n5\tfive = 5\n" in reason and "\n-\tv8 = 8\n" in reason
    assert client.write("a.py", numbered(10)) == reason
    client.read("a.py")
    client.write("a.py", "mine = 1\n")
    assert project.text("a.py") == "mine = 1\n"


@pytest.mark.parametrize(
    ("theirs", "content", "is_denied"),
    [
        ("a b X d e", "a b X d e mine", False),
        ("a b X d e", "a mine X mine e", False),
        ("a b X d e", "a b c d e X", True),
        ("a b d e", "a mine d e", False),
        ("a b d e", "mine b c d e", True),
        ("b c d e", "a b c d mine", True),
        ("a b b c d e", "a b c d mine", True),
        ("c d a b e", "a b c d mine", True),
        ("a b c d e X", "a b c d e X mine", False),
    ],
)
def test_a_whole_write_passes_if_it_keeps_the_others_change(
    project, claude, theirs, content, is_denied
):
    project.write("a.txt", "a\nb\nc\nd\ne\n")
    claude.read("a.txt")
    project.write("a.txt", theirs.replace(" ", "\n") + "\n")
    claude.write("a.txt", content.replace(" ", "\n") + "\n")
    assert claude.denied == is_denied


@pytest.mark.parametrize("kept", ["", "debug = False\n"])
def test_a_whole_write_does_not_bring_back_a_removed_line_in_new_words(project, claude, kept):
    project.write("a.py", "host = 'a'\ndebug = True\nport = 80\n")
    claude.read("a.py")
    project.write("a.py", "host = 'a'\nport = 80\n")
    claude.write("a.py", f"host = 'b'\n{kept}port = 81\nlimit = 5\n")
    assert claude.denied == bool(kept)


def test_a_file_that_was_seen_to_be_missing_is_not_written_over(project, claude):
    for name in ("theirs.py", "own.py", "made.py"):
        claude.fire(claude.before, tool_name="Read", tool_input={"file_path": claude.path(name)})
    claude.write("own.py", "x = 1\n")
    assert not claude.denied
    claude.shell("echo 'x = 1' > made.py")
    claude.edit("made.py", "x = 1", "x = 2")
    assert not claude.denied
    project.write("theirs.py", "mine = 1\n")
    claude.write("theirs.py", "x = 1\n")
    assert claude.denied
    claude.read("theirs.py")
    claude.write("theirs.py", "x = 1\n")
    assert not claude.denied


def test_a_whole_write_is_denied_when_the_others_change_has_a_twin(project, claude):
    text = "def a():\n  try:\n    pass\n\ndef b():\n  try:\n    raise\n\nx = 1\n"
    project.write("a.py", text)
    claude.read("a.py")
    project.write("a.py", text.replace("pass", "raise"))
    claude.write("a.py", text.replace("x = 1", "x = 2"))
    assert claude.denied


def test_a_whole_write_does_not_put_rejected_text_back(project, client):
    project.write("a.py", numbered(9))
    client.read("a.py")
    client.edit("a.py", "v2 = 2", "two = 2")
    client.write("new.py", "n = 1\n")
    assert project.run("reject", "--all", "--reason", "No.").returncode == 0
    said = [client.write("a.py", numbered(9).replace("v2", "two") + "more\n") for _ in range(2)]
    client.write("new.py", "n = 2\n")
    assert "[Rejected: " in said[0] and "[Rejected: " not in said[1]
    assert project.text("a.py") == numbered(9) and not (project.root / "new.py").exists()


def test_a_write_does_not_bring_back_a_renamed_file_until_it_is_known_to_be_gone(project, claude):
    project.write("a.py", numbered(9))
    project.commit()
    claude.read("a.py")
    project.git("mv", "a.py", "b.py")
    for _ in range(2):
        assert "a.py was renamed to b.py" in claude.write("a.py", numbered(8))
    claude.use("Read", {"file_path": claude.path("a.py")}, dict)
    claude.write("a.py", "from b import *\n")
    assert not claude.denied


@pytest.mark.posix
@pytest.mark.parametrize(
    ("command", "is_denied"), [("rm a.py", False), ("git mv a.py b.py", False), ("sh clean", True)]
)
def test_a_session_may_create_anew_what_it_surely_removed(project, claude, command, is_denied):
    project.write("clean", "rm a.py")
    project.write("a.py", numbered(9))
    project.commit()
    claude.read("a.py")
    claude.shell(command)
    claude.write("a.py", "new = 1\n")
    assert claude.denied == is_denied


def test_what_a_failed_command_printed_is_read(project, claude):
    project.write("m.py", TWINS)
    call = {"tool_name": "Bash", "tool_input": {"command": "cat m.py missing"}}
    claude.fire(
        "PostToolUseFailure", **call, error=f"Exit code 1\n{TWINS}cat: missing: No such file"
    )
    project.write("m.py", TWIN_CHANGED)
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied


def test_a_move_onto_a_file_that_has_changed_is_denied(project, codex):
    for name in ("a.py", "b.py"):
        project.write(name, f"{name} = 1\n")
        codex.read(name)
    project.write("b.py", "b.py = 1\nmine = 1\n")
    patch = "*** Update File: a.py\n*** Move to: b.py\n@@\n-a.py = 1\n+one = 1"
    assert "2\tmine = 1" in codex.patch(patch, dict)


def test_a_header_is_sought_exactly_before_its_spaces_are_ignored(project, codex):
    text = "class A:\n    def f():\n        x\n{}\ndef f():\n        x\n{}\ndef g():\n"
    project.write("m.py", text.format("end", "end"))
    codex.read("m.py")
    project.write("m.py", text.format("end", "changed") + "end\n")
    assert "The edit would go to line 9" in codex.edit("m.py", "end", "stop", header="def f():")


@pytest.mark.parametrize(
    ("name", "settings"), [(".gitignore", ".env"), ("hashline.toml", 'context.never = [".env"]')]
)
def test_a_denial_shows_no_line_of_an_ignored_or_never_file(project, claude, name, settings):
    project.write(".env", "PORT=1\nKEY=old-secret\n")
    claude.read(".env", count=1)
    project.write(name, settings)
    project.write(".env", "PORT=2\nKEY=new-secret\nPORT=1\n")
    for said in (claude.edit(".env", "PORT=1", "PORT=3"), claude.write(".env", "PORT=3\n")):
        assert "no rows are shown" in said and "secret" not in said


def test_a_fork_starts_with_what_its_parent_had_seen(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    claude.edit("m.py", "    return 0", "    return 9")
    start = Event("start", "fork", str(project.root), parent="5f0c2d1e")
    call = Call("claude", start, pytest.fail, math.inf, lambda: True)
    assert respond(call).note.startswith("[Stale: m.py")
    call.workspace.close()
    fork = Claude(project, "fork")
    fork.edit("m.py", "    return 0", "    return 9")
    assert fork.denied


def test_stats_count_a_hooked_sessions_calls_and_edits(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", "import os\n" + TWIN_CHANGED)
    said = claude.edit("m.py", "    return 0", "    return 9")
    said += claude.edit("m.py", "def b():", "def c():")
    [row] = project.json("stats")["sessions"]
    figures = ("calls", "bytes_served", "edits_landed", "edits_moved", "edits_refused")
    assert [row[each] for each in figures] == [3, len(said), 1, 1, 1]


def test_removing_a_file_that_has_changed_is_denied(project, codex):
    path = project.write("a.py", numbered(3))
    codex.read("a.py")
    project.write("a.py", numbered(4))
    assert "v4 = 4" in codex.patch("*** Delete File: a.py", path.unlink)
    assert path.exists()


def test_a_stale_file_is_announced_once_and_own_edits_never(project, client):
    for name in ("a.py", "b.py"):
        project.write(name, numbered(3))
        client.read(name)
    assert client.edit("a.py", "v1 = 1", "one = 1") == ""
    project.write("b.py", numbered(4))
    assert client.read("a.py").startswith("[Stale: b.py changed")
    assert client.read("a.py") == ""
    project.write("a.py", project.text("a.py") + "more = 1\n")
    assert client.read("a.py") == ""


def test_a_file_in_another_repository_is_guarded_too(project, claude):
    (project.root.parent / "other" / ".git").mkdir(parents=True)
    project.write("../other/m.py", TWINS)
    claude.read("../other/m.py")
    project.write("../other/m.py", TWIN_CHANGED)
    claude.edit("../other/m.py", "    return 0", "    return 9")
    assert claude.denied
