"""Each line's identity is tracked through random typing, reads, fixes, commits and lost stores."""

import random
import re

import pytest

from lsp_server.errors import HashlineError
from tests.support.planner import Planner
from tests.support.project import Project

BLOCK_COUNT = 5


class World:
    """A file of blocks that all end in a brace; a plan and notes that point at some braces.

    Beside a new or deleted block, either brace may be the old one, so a refusal is right.
    With `spaced`, blocks come and go only above the first, which stays: then none is.
    """

    def __init__(self, planner, seed, spaced):
        self.planner, self.chance, self.spaced = planner, random.Random(seed), spaced
        self.blocks = [f"f{n}" for n in range(BLOCK_COUNT)]
        self.meant = self.chance.sample(self.blocks[spaced:], 3)
        self.save()
        self.read()
        ends = {name: self.end_of(name) for name in self.meant}
        edits = (f"replace {line}:[}}]\n+}} // {name}\n" for name, line in ends.items())
        planner.write("p.hashline", "file f.txt\n" + "".join(edits))
        cited = (f"{name} ends at f.txt:{n}:[}}] and f.txt#L{n}\n" for name, n in ends.items())
        planner.write("notes.md", "".join(cited))
        self.commit()

    def end_of(self, name):
        return 2 * self.blocks.index(name) + 2

    def save(self):
        self.planner.write("f.txt", "".join(f"{name}() {{\n}}\n" for name in self.blocks))

    def type(self):
        places = self.blocks.index("f0") + 1 if self.spaced else 2
        changing = self.blocks[: places - 1] if self.spaced else self.blocks
        others = [name for name in changing if name not in self.meant]
        if others and self.chance.random() < 0.4:
            self.blocks.remove(self.chance.choice(others))
        else:
            self.blocks.insert(self.chance.randrange(places), f"g{self.chance.getrandbits(32)}")
        self.save()

    def read(self):
        self.planner.read("f.txt")

    def reword(self):
        self.planner.write("notes.md", self.planner.text("notes.md").replace("\n", "!\n", 2))

    def commit(self):
        self.planner.git("add", "-A")
        self.planner.git("commit", "-qm", "step", "--allow-empty")

    def hand_over(self):
        if self.fix():  # As a pre-commit hook would have it.
            self.commit()
            self.planner.forget()

    def fix(self):
        """Every anchor is right now, or else is reported."""
        reported = self.planner.findings("notes.md", links=True, fix=True)
        for index, line in enumerate(self.planner.text("notes.md").splitlines()):
            if all(finding.extent.line != index for finding in reported):
                numbers = re.findall(r"txt(?::|#L)(\d+)", line)
                assert numbers == [str(self.end_of(line.split()[0]))] * 2, line
        reported += self.planner.findings("p.hashline", fix=True)
        assert not (self.spaced and reported)
        return not reported

    def lands(self):
        try:
            self.planner.apply()
        except HashlineError as error:
            assert error.code == "hash-mismatch"
            return False
        for name in self.meant:
            assert f"{name}() {{\n}} // {name}\n" in self.planner.text("f.txt")
        return True


@pytest.mark.parametrize("spaced", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_nothing_takes_another_line_and_only_doubt_refuses(tmp_path, seed, spaced):
    world = World(Planner(Project(tmp_path / "work")), seed, spaced)
    steps = [world.type] * 3 + [world.read, world.reword, world.fix, world.hand_over]
    for step in world.chance.choices(steps, k=10):
        step()
    is_clean = world.fix()
    assert world.lands() or not is_clean
