"""Changes through formatting, and through moves within and between files."""

import pytest

from tests.support.author import copy_lines, move_lines, move_to
from tests.support.reviewer import values

CODE = """\
def first(items):
    total = sum(items)
    return total


def second(name):
    greeting = "Hello, " + name
    print(greeting)
    return greeting


def third():
    return None
"""


@pytest.mark.parametrize("whose", ["one", None])
def test_it_follows_them_into_another_file(project, person, one, two, whose):
    project.write("b.py", "b = 1\n")
    one.put("a.py", 3, "three")
    seen = two.anchors("a.py")
    lines = {"start_anchor": seen[2], "end_anchor": seen[4], "to_path": "b.py"}
    two.apply({"a.py": [{"move_lines": lines}]})
    assert ("one", "b.py", 3, "pending") in person.changes("session", "path", "line", "state")
    person.reject(by=whose)
    assert project.text("b.py") == "b = 1\n" + ("v2 = 2\nv3 = 3\nv4 = 4\n" if whose else "")
    assert whose or project.text("a.py") == values(20)


def test_a_reformatted_change_stays_pending(project, person, one):
    project.write("b.py", CODE)
    one.put("b.py", 8, "    print( greeting,'!' )")
    person.types("b.py", "print( greeting,'!' )", 'print(\n        greeting,\n        "!",\n    )')
    [(state, after, current)] = person.changes("state", "after", "current")
    assert (state, after) == ("pending", current)
    assert current == '    print(\n        greeting,\n        "!",\n    )\n'
    person.reject()
    assert project.text("b.py") == CODE


def test_a_touched_change_spans_an_end_that_was_rewritten_past_recognition(person, one):
    one.put("a.py", 3, "first\nsecond\nthird")
    person.types("a.py", "first", "0123456789")
    assert person.changes("state", "current") == [("touched", "0123456789\nsecond\nthird\n")]


def test_a_function_that_the_person_moved(project, person, one):
    project.write("b.py", CODE)
    one.put("b.py", 2, "    total = sum(items) + 1")
    head, rest = project.text("b.py").split("\n\n\n", 1)
    project.write("b.py", f"{rest}\n\n{head}\n")
    assert person.changes() == [("one", 12, "pending")]
    person.reject()
    assert project.text("b.py").endswith(CODE.split("\n\n\n")[0] + "\n")


def test_a_function_that_the_person_moved_to_another_file(project, person, one):
    project.write("b.py", CODE)
    project.commit()
    one.put("b.py", 7, '    greeting = "Good morning, " + name')
    head, middle, tail = project.text("b.py").split("\n\n\n")
    project.write("b.py", f"{head}\n\n\n{tail}")
    project.write("c.py", f"{middle}\n")
    assert person.changes("path", "line", "state") == [("c.py", 2, "pending")]
    person.reject()
    assert project.text("c.py") == CODE.split("\n\n\n")[1] + "\n"


def test_a_file_that_the_person_renamed(project, person, one):
    one.put("a.py", 3, "three")
    project.git("mv", "a.py", "b.py")
    assert person.changes("path", "line", "state") == [("b.py", 3, "pending")]
    person.reject()
    assert project.text("b.py") == values(20)


def test_an_undone_change_is_not_taken_for_its_like_in_another_file(project, person, one):
    project.write("b.py", CODE)
    project.commit()
    for name in ("a.py", "b.py"):
        one.insert(name, 0, "from collections import Counter, defaultdict\nimport itertools")
    project.git("checkout", "a.py")
    assert person.changes("path") == ["b.py"]


@pytest.mark.parametrize("to", ["m.py", "a.py"])
@pytest.mark.parametrize("how", ["undo", "reject", "stash"])
def test_moved_lines_that_went_back_are_no_change(project, person, one, to, how):
    """Else rejecting them would delete the originals."""
    at = one.given("m.py", CODE)
    project.commit()
    one.edit(
        "m.py", move_to(at[6], at[11], to) if to == "a.py" else move_lines(at[1], at[5], at[11])
    )
    assert len(person.changes()) == 2
    project.git("stash") if how == "stash" else getattr(person, how)()
    assert (project.text("m.py"), person.changes()) == (CODE, [])
    if how != "undo":
        project.git("stash", "pop") if how == "stash" else person.undo()
        assert person.changes("state") == ["pending", "pending"]


def test_an_undone_line_is_not_found_again_in_its_twin(project, person, one):
    at = one.given("c.txt", "a\nb\n\n}\n\n}\n}\n")
    one.edit("c.txt", copy_lines(at[4], at[4], at[6]))
    one.write("c.txt", "}\nx")
    person.undo()
    person.undo()
    assert person.changes() == []
