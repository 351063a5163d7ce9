"""Which built-in edits are denied, and that the way on is always open."""

import pytest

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


def test_the_same_call_passes_once_the_rows_were_shown(project, client):
    project.write("m.py", TWINS)
    client.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    client.edit("m.py", "    return 0", "    return 9")
    client.edit("m.py", "    return 0", "    return 9")
    assert project.text("m.py") == TWIN_CHANGED.replace("return 0", "return 9")


def test_an_earlier_denial_is_no_licence_when_the_same_thing_happens_again(project, claude):
    for _ in range(2):
        project.write("m.py", TWINS)
        claude.read("m.py")
        project.write("m.py", TWIN_CHANGED)
        claude.edit("m.py", "    return 0", "    return 9")
        assert claude.denied


def test_a_denial_ends_even_if_its_rows_cannot_all_be_shown(project, claude):
    old = "".join(f"line {number} {'x' * 200}\n" for number in range(100))
    project.write("m.txt", old)
    claude.read("m.txt")
    project.write("m.txt", old.replace("line 90", "line ninety"))
    assert len(claude.edit("m.txt", old, "short\n")) < 9_000
    claude.edit("m.txt", old, "short\n")
    assert not claude.denied


@pytest.mark.parametrize("way", ["edit", "shell", "read"])
def test_a_twin_is_no_longer_meant_once_the_session_knows_of_the_change(project, claude, way):
    project.write("m.py", TWINS + numbered(20))
    claude.read("m.py")
    if way == "edit":
        claude.edit("m.py", "a():\n    return 0", "a():\n    return 1")
    elif way == "shell":
        claude.shell("sed -i 2s/0/1/ m.py")
    else:
        project.write("m.py", TWIN_CHANGED + numbered(20))
        claude.read("m.py", count=4)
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
    assert "line 8" in claude.edit("m.py", "return 0", "return 9", everywhere=True)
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
    reason = client.write("a.py", "mine = 1\n")
    assert "\n-\tv5 = 5\n5\tfive = 5\n" in reason and "\n-\tv8 = 8\n" in reason
    client.write("a.py", "mine = 1\n")
    assert project.text("a.py") == "mine = 1\n"


def test_a_whole_write_that_keeps_the_others_change_passes(project, claude):
    project.write("a.py", numbered(9))
    claude.read("a.py")
    project.write("a.py", theirs := numbered(9).replace("v5", "five"))
    claude.write("a.py", theirs + "mine = 1\n")
    assert not claude.denied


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
