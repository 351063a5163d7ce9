"""Two hooked sessions and a person edit, format and use git at random; then a session is rejected.

Each line names its author, so the test knows whose it is wherever git has taken it.
"""

import random
import re
import subprocess
from itertools import count

import pytest

from lsp_server.errors import HashlineError
from tests.support.hooked import Claude
from tests.support.project import Project
from tests.support.reviewer import Reviewer

pytestmark = pytest.mark.posix
FILES = ("a.py", "b.py")
GIT = {
    "commit": "git commit -qam work",
    "stash and pop": "git stash -q && touch -c built && git stash pop -q",
    "stash": "git stash -q",
    "pull": "git pull -q --rebase --autostash . upstream && touch -c built",
    "merge": "git stash -q; git merge -q --no-edit upstream; git stash pop -q",
    "rebase": "git rebase -q --autostash upstream",
    "soft reset": "git reset -q --soft HEAD~1",
    "reset": "git reset -q HEAD~1",
    "switch": "git switch -qC side && git switch -qC main",
    "away and back": "git stash -q; git switch -q upstream; git switch -q main; git stash pop -q",
}
FORMAT = "ls *.py | xargs sed -i -E 's/([^ ])=([^ ])/\\1 = \\2/'"


class Game:
    """Everyone writes in slots of their own, so that git has no conflicts."""

    def __init__(self, project, seed):
        self.project, self.random, self.numbers = project, random.Random(seed), count()
        self.agents = {name: Claude(project, name) for name in ("one1", "two2")}
        self.free = [(name, n) for name in FILES for n in range(2, 90, 4)]
        self.random.shuffle(self.free)
        self.written, self.story, self.commits = {}, [], 0
        for name in FILES:
            project.write(name, "".join(f"{self.base(name, n)}\n" for n in range(90)))
        for key, value in (("name", "dev"), ("email", "dev@example.com")):
            project.git("config", f"user.{key}", value)
        project.commit()
        project.git("switch", "-qc", "upstream")
        for name, slot in (self.free.pop() for _ in range(4)):
            self.type(name, self.base(name, slot), self.new_line("upstream").replace("=", " = "))
        project.commit()
        project.git("switch", "-q", "main")

    def base(self, name, slot):
        return f"base_{name[0]}{slot} = {slot}"

    def new_line(self, who):
        return f"{who}_{next(self.numbers)}_{self.random.getrandbits(32):x}=1"

    def type(self, name, old, new):
        self.project.write(name, self.project.text(name).replace(f"{old}\n", f"{new}\n"))

    def run(self, who, command):
        self.story.append((who, command))
        if who in self.agents:
            self.agents[who].shell(command)
        else:
            subprocess.run(command, shell=True, cwd=self.project.root, capture_output=True)

    def play(self, steps):
        for _ in range(steps):
            who, chance = self.random.choice([*self.agents, "person"]), self.random.random()
            if chance < 0.55:
                self.edit(who)
            elif chance < 0.65:
                self.run(who, FORMAT)
            else:
                self.use_git(who)
        while self.project.git("stash", "list") and not self.has_conflicts:
            self.run("person", "git add -A && git stash pop -q || touch conflict")

    @property
    def has_conflicts(self):
        return (self.project.root / "conflict").exists() or self.project.git("ls-files", "-u")

    def edit(self, who):
        name, slot = self.free.pop()
        old = self.base(name, slot)
        new = self.random.choice([f"{old}\n", ""]) + self.new_line(who)
        self.written[new.split("\n")[-1].split("=")[0]] = who
        if who in self.agents and self.random.random() < 0.5:
            self.run(who, f"sed -i 's/^{old}$/{new}/' {name}".replace("\n", "\\n"))
        elif who in self.agents:
            self.story.append((who, name, old, new))
            self.agents[who].read(name)
            self.agents[who].edit(name, f"{old}\n", f"{new}\n")
        else:
            self.story.append((who, name, old, new))
            self.type(name, old, new)

    def use_git(self, who):
        verb = self.random.choice([*GIT])
        is_stashed = bool(self.project.git("stash", "list"))
        if is_stashed:
            self.run(who, "git add -A && git stash pop -q || touch conflict")
        elif "reset" not in verb or self.project.git("log", "-1", "--format=%s") == "work\n":
            self.run(who, GIT[verb])

    def names(self):
        """Each line's name, in order."""
        return [n for name in FILES for n in re.findall(r"(?m)^\w+", self.project.text(name))]


def outcome(root, seed):
    """Whether the session could be rejected. None if that was not tried."""
    game = Game(project := Project(root), seed)
    game.play(10)
    person = Reviewer(project)
    listed = person.changes("session", "after", "sure")
    if game.has_conflicts or not any(each[0] == "claude-one1" for each in listed):
        return None
    before = game.names()
    try:
        person.reject(by="claude-one1")
    except HashlineError:
        assert game.names() == before, game.story
        return False
    after = game.names()
    others = [name for name in before if not name.startswith("one1")]
    assert [name for name in after if name in others] == others, game.story
    assert all(name in others or name.startswith(("base", "one1")) for name in after), game.story
    assert len(after) == len(set(after)), game.story
    # Only a person's commit ends a change.
    if not any(each[0] == "person" and "commit" in each[1] for each in game.story):
        assert not [name for name in after if name.startswith("one1")], game.story
    assert not any(agent.problems for agent in game.agents.values())
    return True


@pytest.mark.parametrize("seed", range(8))
def test_rejecting_a_session_takes_its_lines_and_nobody_elses(tmp_path, seed):
    outcomes = [outcome(tmp_path.resolve() / str(n), f"{seed}:{n}") for n in range(2)]
    assert False not in outcomes
