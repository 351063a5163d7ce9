"""Comments: where they are, and who hears them."""

import re
import shutil

import pytest

from lsp_server.errors import HashlineError
from lsp_server.store.location import store_folder
from lsp_server.tools.comment import comment
from tests.support.agent import connect
from tests.support.hooked import TWINS, Claude
from tests.support.reviewer import Reviewer, values


@pytest.fixture
def claude(person, project):
    claude = Claude(project)
    claude.edit("a.py", "v3 = 3", "three = 3")
    project.write("b.py", "b = 1\n")
    return claude


def say(person, place, text="Why?", **more):
    return comment(person.session, "add", place=place, text=text, **more).data["id"]


def threads(person, *fields):
    found = comment(person.session, "list").data["comments"]
    return [tuple(each[name] for name in fields or ("path", "line", "state")) for each in found]


def test_the_author_hears_once_with_the_current_rows(project, person, claude):
    other = Claude(project, "other-one")
    other.read("b.py")
    say(person, "a.py:3", "Make it\n[a float].")
    person.types("a.py", "v1 = 1\n", "# mine\nv1 = 1\n")
    assert "Comment" not in other.read("b.py")
    assert "[Comment 1 on a.py line 4: Make it [a float].]\n4\tthree = 3\n" in claude.read("b.py")
    assert "Comment" not in claude.read("a.py")
    assert "Comment" not in other.read("a.py", 10, 3)
    assert "[Comment 1" in other.read("a.py", 3, 3)


def test_one_that_nobody_has_had_goes_to_the_next_session(project, person):
    say(person, "a.py:5-6")
    first, second = (Claude(project, name).fire("SessionStart") for name in ("first", "second"))
    assert "[Comment 1 on a.py lines 5-6: Why?]" in first["additionalContext"]
    assert not second


def test_an_agent_goes_on_once_for_a_comment_or_a_reason(person, claude):
    assert not claude.fire("Stop")
    number = say(person, "a.py:3")
    assert "Why?" in claude.fire("Stop")["reason"]
    assert not claude.fire("Stop", stop_hook_active=True)
    comment(person.session, "reply", id=number, text="And now?")
    assert claude.fire("Stop")["reason"].startswith("[Reply to comment 1 on a.py line 3: And now?]")
    person.reject(reason="No.")
    assert "[Rejected: a.py line 3. No.]" in claude.fire("Stop")["reason"]


def test_a_rejection_without_a_reason_waits_for_the_next_prompt(person, claude):
    person.reject()
    assert not claude.fire("Stop")
    assert "Rejected" in claude.fire("UserPromptSubmit", prompt="Go.")["additionalContext"]


def test_rewritten_lines_are_shown_then_and_now(person, claude):
    say(person, "a.py:3")
    claude.edit("a.py", "three = 3", "three = 3.0")
    assert threads(person, "state", "then", "now") == [("changed", "three = 3\n", "three = 3.0\n")]


@pytest.mark.parametrize("text", [TWINS.replace("    return 0\n", "", 1), TWINS * 2])
def test_it_is_never_moved_to_a_twin(project, person, text):
    project.write("m.py", TWINS)
    say(person, "m.py:2")
    project.write("m.py", text)
    assert threads(person, "state", "now") == [("changed", "")]


def test_it_survives_a_stash_a_branch_a_rename_and_a_deleted_cache(project, person, claude):
    say(person, "a.py:3")
    project.git("stash", "-u")
    project.git("switch", "-qc", "other")
    assert threads(person, "state") == [("changed",)]
    claude.edit("a.py", "v9 = 9", "nine = 9")
    project.commit()
    project.git("switch", "-q", "main")
    project.git("stash", "pop")
    person.session.workspace.close()
    for path in (project.root / store_folder(str(project.root))).glob("cache.*"):
        path.unlink()
    assert threads(Reviewer(project)) == [("a.py", 3, "open")]
    shutil.move(project.root / "a.py", project.root / "c.py")
    assert threads(Reviewer(project)) == [("c.py", 3, "open")]


def test_an_agent_replies_and_resolves_over_mcp_and_in_its_own_name(project, person):
    number = say(person, "a.py:3")
    with connect(project, "--session", "one") as agent:
        assert "[Comment 1 on a.py line 3: Why?]" in agent.call("read", path="a.py")
        agent.call("comment", action="reply", id=number, text="Because.")
        agent.call("comment", action="add", place="a.py:9", text="Mine.")
        [(first, [reply]), (second, _)] = threads(person, "author", "replies")
        assert (first, reply["author"], reply["text"], second) == (
            "person",
            "one",
            "Because.",
            "one",
        )
        agent.call("comment", action="resolve", id=number)
    assert threads(person, "id") == [(2,)]
    assert "[Comment 2 by the agent one on" in Claude(project).read("a.py")


def test_what_an_agent_says_in_its_shell_is_not_the_persons(person, claude):
    def run():
        say(person, "a.py:1")
        return {"stdout": ""}

    claude.use("Bash", {"command": "hashline comment add a.py:1 'Why?'"}, run)
    assert threads(person, "author") == [("claude-5f0c2d1e",)]


def test_the_rows_of_an_ignored_file_are_not_sent_along(project, person, claude):
    project.write(".gitignore", ".env\n")
    project.write(".env", "KEY=fake-1234\n")
    say(person, ".env:1", to="claude-5f0c2d1e")
    said = claude.read("b.py")
    assert "Why?" in said and "fake" not in said
    assert "fake" not in project.run("comment", "list", "--json", "--session", "one").stdout


@pytest.mark.parametrize(
    ("action", "given", "code"),
    [
        ("add", {"place": "a.py:1", "text": " \n"}, "invalid-request"),
        ("add", {"place": "a.py:1", "text": "x" * 2001}, "too-large"),
        ("add", {"place": "a.py:20-21", "text": "x"}, "invalid-request"),
        ("add", {"place": "a.py:0", "text": "x"}, "invalid-request"),
        ("add", {"place": "a.py:5-3", "text": "x"}, "invalid-request"),
        ("add", {"place": "a.py", "text": "x"}, "invalid-usage"),
        ("add", {"place": "no.py:1", "text": "x"}, "file-not-found"),
        ("add", {"place": "a.py:1", "text": "x", "to": "nobody"}, "session-not-found"),
        ("reply", {"id": 7, "text": "x"}, "comment-not-found"),
        ("resolve", {"id": 10**30}, "comment-not-found"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, person, action, given, code):
    with pytest.raises(HashlineError) as caught:
        comment(person.session, action, **given)
    assert (caught.value.code, threads(person), project.text("a.py")) == (code, [], values(20))


def test_the_command_line_adds_answers_and_resolves(project, person):
    number = project.json("comment", "add", "a.py:3-4", "Why two?")["id"]
    assert project.run("comment", "reply", number, "One each.", "--session", "one").returncode == 0
    assert "  person: Why two?\n  one: One each.\n" in project.run("comment", "list").stdout
    assert project.run("comment", "resolve", "first").returncode == 2
    assert project.run("comment", "resolve", number).returncode == 0
    assert project.run("comment", "list").stdout == "No comments are open.\n"


def test_the_author_of_the_line_above_is_not_addressed(project, person, claude):
    neighbour = Claude(project, "neighbour")
    neighbour.edit("a.py", "v2 = 2", "two = 2")
    say(person, "a.py:3")
    assert not neighbour.fire("Stop") and "Why?" in str(claude.fire("Stop"))


BLOCK = "def total(items):\n    amount = sum(each.price for each in items)\n    return amount\n"


def test_it_is_back_after_a_stash_during_which_an_agent_wrote(project, person, claude):
    say(person, "a.py:3")
    claude.edit("a.py", "v19 = 19\n", "v19 = 19\n" + BLOCK)
    say(person, "a.py:21")
    project.git("stash")
    claude.read("a.py")
    claude.edit("a.py", "v9 = 9", "nine = 9\nten = 10")
    project.commit()
    project.git("stash", "pop")
    assert threads(person) == [("a.py", 3, "open"), ("a.py", 22, "open")]


def test_it_follows_lines_that_an_agent_cuts_and_pastes(person, claude):
    claude.edit("a.py", "v19 = 19\n", "v19 = 19\n" + BLOCK)
    say(person, "a.py:21")
    claude.edit("a.py", BLOCK, "")
    claude.edit("a.py", "v2 = 2\n", "v2 = 2\n" + BLOCK)
    assert threads(person) == [("a.py", 4, "open")]


def test_it_stays_off_a_twin_that_takes_the_place_of_its_deleted_lines(project, person, claude):
    project.write("m.py", TWINS)
    say(person, "m.py:2")
    claude.edit("m.py", "def a():\n    return 0\n\n\n", "")
    claude.edit("m.py", "def b", "def a")
    assert threads(person, "state", "now") == [("changed", "")]


def test_the_author_hears_of_lines_that_a_person_moved_to_another_file(project, person, claude):
    claude.edit("a.py", "v19 = 19\n", "v19 = 19\n" + BLOCK)
    person.types("a.py", BLOCK, "")
    project.write("c.py", BLOCK)
    say(person, "c.py:2")
    assert "[Comment 1 on c.py line 2: Why?]" in claude.fire("Stop")["reason"]


def test_replies_that_do_not_fit_come_with_the_next_result(person, claude):
    number = say(person, "a.py:3", "x" * 1990 + " end0")
    for count in range(1, 6):
        comment(person.session, "reply", id=number, text="x" * 1990 + f" end{count}")
    told = "".join(claude.read("b.py") for _ in range(3))
    assert re.findall(r"end(\d)]", told) == [*"012345"]


def test_a_subagent_takes_only_the_comments_on_files_that_it_wrote(project, person, claude):
    subagent = Claude(project, agent_id="one")
    subagent.write("c.py", "c = 1\n")
    say(person, "a.py:3", "For the parent.")
    say(person, "c.py:1", "For the subagent.")
    assert re.findall(r"For the \w+", subagent.read("a.py")) == ["For the subagent"]
    assert re.findall(r"For the \w+", claude.fire("Stop")["reason"]) == ["For the parent"]


def test_an_id_never_stands_for_the_comment_of_another_repository(project, person):
    project.git("worktree", "add", "-q", "nested")
    assert say(person, "nested/a.py:1") == say(person, "a.py:2") == 1
    assert threads(person, "path") == [("a.py",), ("nested/a.py",)]
    assert "on a.py and on nested/a.py" in project.run("comment", "resolve", 1).stderr
    project.run("comment", "resolve", 1, "--path", "a.py")
    assert threads(person, "path") == [("nested/a.py",)]
    project.run("comment", "resolve", 1)
    assert threads(person) == []
