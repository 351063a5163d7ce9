"""Each line's identity is tracked through random typing, reads, fixes, commits and lost stores."""

import random
import re

from lsp_server.errors import HashlineError
from tests.support.planner import Planner
from tests.support.project import Project

BLOCK_COUNT = 5


class World:
    """A file of blocks that all end in a brace; a plan and notes that point at some braces."""

    def __init__(self, planner, seed):
        self.planner, self.chance = planner, random.Random(seed)
        self.blocks = [f"f{n}" for n in range(BLOCK_COUNT)]
        self.meant = self.chance.sample(self.blocks, 3)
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
        others = [name for name in self.blocks if name not in self.meant]
        if others and self.chance.random() < 0.4:
            self.blocks.remove(self.chance.choice(others))
        else:
            self.blocks.insert(self.chance.randrange(2), f"g{self.chance.getrandbits(32)}")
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
        return not self.planner.findings("p.hashline", fix=True) and not reported

    def lands(self):
        try:
            self.planner.apply()
        except HashlineError as error:
            assert error.code == "hash-mismatch"
            return False
        for name in self.meant:
            assert f"{name}() {{\n}} // {name}\n" in self.planner.text("f.txt")
        return True


def test_no_fix_and_no_edit_takes_another_line(tmp_path):
    landed = []
    for seed in range(8):
        world = World(Planner(Project(tmp_path / str(seed))), seed)
        steps = [world.type] * 3 + [world.read, world.reword, world.fix, world.hand_over]
        for step in world.chance.choices(steps, k=10):
            step()
        world.fix()
        landed.append(world.lands())
    assert any(landed)  # Many cannot: beside a new or deleted block, either brace may be the one.
