"""An agent and a person take turns at a file full of twins."""

import random

import pytest

from tests.support.hooked import Claude

BODIES = ("    x = {}", "    return {}")


def text_of(values):
    return "".join(
        f"def f{number}():\n{BODIES[0].format(x)}\n{BODIES[1].format(result)}\n\n"
        for number, (x, result) in enumerate(values)
    )


@pytest.mark.parametrize("seed", range(6))
def test_an_edit_reaches_the_line_that_was_meant_or_a_read_lifts_its_denial(project, seed):
    chance, claude = random.Random(seed), Claude(project)
    values = [[chance.randrange(3) for _ in BODIES] for _ in range(3)]
    project.write("m.py", text_of(values))
    claude.read("m.py")
    believed = [list(each) for each in values]
    for step in range(10, 40):
        number, part = chance.randrange(3), chance.randrange(2)
        if chance.random() < 0.4:
            values[number][part] = chance.randrange(3)
            project.write("m.py", text_of(values))
            continue
        old, new = (BODIES[part].format(n) + "\n" for n in (believed[number][part], step))
        if project.text("m.py").count(old) != 1:
            continue  # The client refuses it.
        is_meant = values[number][part] == believed[number][part]
        if any(claude.edit("m.py", old, new) is not None and not claude.denied for _ in range(2)):
            assert is_meant
            values[number][part] = believed[number][part] = step
        elif chance.random() < 0.5:
            claude.read("m.py")
            believed = [list(each) for each in values]
            claude.use("Edit", {"file_path": "m.py", "old_string": old, "new_string": old}, dict)
            assert not claude.denied
        assert project.text("m.py") == text_of(values)
