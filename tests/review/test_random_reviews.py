"""Two sessions and a person edit at random, and then sessions are rejected.

Every line carries a hidden tag, so the test knows whose it is even where it has twins.
"""

import random
from collections import Counter
from itertools import count

import pytest

from lsp_server.errors import HashlineError

TWINS = ["", "}", "    return x"]
ROUNDS = 12


class Game:
    """`lines` are pairs of an owner and a text. Only twins' texts are not unique."""

    def __init__(self, project, writers, name, seed):
        self.project, self.writers, self.name = project, writers, name
        self.random, self.numbers = random.Random(seed), count()
        self.lines = self.new_lines("base", 30)
        self.original = self.text
        self.deleted_by = {}
        project.write(name, self.text)

    @property
    def text(self):
        return "".join(f"{text}\n" for _, text in self.lines)

    def new_lines(self, owner, size):
        twin = lambda: self.random.random() < 0.25  # noqa: E731
        return [
            (owner, self.random.choice(TWINS) if twin() else f"{owner}_{next(self.numbers)} = 0")
            for _ in range(size)
        ]

    def play(self, players, steps):
        for _ in range(steps):
            who = self.random.choice(players)
            start = self.random.randrange(len(self.lines))
            stop = min(start + self.random.choice([0, 1, 1, 2, 3]), len(self.lines))
            new = self.new_lines(who, self.random.choice([0, 1, 1, 2, 3]))
            old, self.lines[start:stop] = self.lines[start:stop], new
            self.deleted_by |= {text: who for _, text in old}
            if [text for _, text in old] != [text for _, text in new]:
                self.carry_out(who, start, stop, "".join(f"{text}\n" for _, text in new))
            assert self.project.text(self.name) == self.text

    def carry_out(self, who, start, stop, body):
        if who == "person":
            self.project.write(self.name, self.text)
        elif self.random.random() < 0.2 or body.endswith("\n\n") or body == "\n":
            self.writers[who].rewrite(self.name, self.text)
        elif not body:
            self.writers[who].delete(self.name, start + 1, stop)
        elif start == stop:
            self.writers[who].insert(self.name, start, body[:-1])
        else:
            self.writers[who].put(self.name, start + 1, body[:-1], last=stop)


def unique(lines):
    return [line for line in lines if line not in TWINS]


@pytest.mark.parametrize("seed", range(5))
def test_rejecting_one_session_loses_nothing_of_anyone_elses(project, person, one, two, seed):
    outcomes = Counter()
    for number in range(ROUNDS):
        game = Game(project, {"one": one, "two": two}, f"f{number}.txt", f"{seed}:{number}")
        game.play(["one", "two", "person"], 8)
        by_one = [
            each for each in person.changes("session", "before", "current") if each[0] == "one"
        ]
        try:
            person.reject(by="one")
        except HashlineError as error:
            outcomes[error.code] += 1
            assert project.text(game.name) == game.text
        else:
            outcomes["rejected"] += 1
            now = project.text(game.name).splitlines()
            others = unique(text for owner, text in game.lines if owner != "one")
            assert [line for line in unique(now) if line in others] == others
            returned = [line for line in unique(now) if line not in others]
            assert len(returned) == len(set(returned))
            assert all(game.deleted_by.get(line) == "one" for line in returned)
            assert not any(line.startswith("one_") for line in now)
            # Twins cannot be told apart, but no more may go than the session's changes showed.
            lost = Counter(game.text.splitlines()) - Counter(now)
            assert not lost - Counter("".join(each[2] for each in by_one).splitlines())
        person.keep()
    assert outcomes["rejected"] >= ROUNDS // 4
    assert outcomes.keys() <= {"rejected", "hash-mismatch", "change-not-found"}


@pytest.mark.parametrize("seed", range(3))
def test_rejecting_every_session_restores_the_file_or_nothing(project, person, one, two, seed):
    restored = 0
    for number in range(ROUNDS):
        game = Game(project, {"one": one, "two": two}, f"f{number}.txt", f"{seed}:{number}")
        game.play(["one", "two"], 8)
        try:
            person.reject()
        except HashlineError:
            assert project.text(game.name) == game.text
        else:
            assert project.text(game.name) == game.original
            restored += 1
        person.keep()
    assert restored >= ROUNDS - 1
