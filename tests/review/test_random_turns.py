"""Sessions, turns, a person and a formatter at random; then turns are rejected or staged.

The game keeps its own record of who added and removed each line, so it knows every right answer.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pytest

from lsp_server.errors import HashlineError
from lsp_server.review import index
from lsp_server.review.listing import Selection
from lsp_server.store.operations import begin_turn
from tests.support.reviewer import Writer

PERSON, BASE = "person", "base"


@dataclass
class Line:
    text: str
    added: object
    """The turn that added it, or who else did."""
    removed: object = None
    formats: list = field(default_factory=list)

    @property
    def shown(self):
        return self.text.replace("=", " = ").replace("'", '"') if self.formats else self.text


class Game:
    def __init__(self, project, name, seed, *, touches, formats):
        self.project, self.name, self.random = project, name, random.Random(seed)
        self.touches, self.formats, self.numbers = touches, formats, count()
        self.writers = {who: Writer(project, f"{who}-{name}") for who in ("one", "two")}
        self.lines = [Line(f"base_{n} = {n}", BASE) for n in range(40)]
        self.turns = {}
        project.write(name, self.text())

    def visible(self, without=()):
        return [
            line
            for line in self.lines
            if line.added not in without and (line.removed is None or line.removed in without)
        ]

    def text(self, without=()):
        return "".join(f"{line.shown}\n" for line in self.visible(without))

    def play(self):
        for _ in range(6):
            writer = self.random.choice([*self.writers.values()])
            session = writer.session
            turn = begin_turn(session.workspace.log, session.name, "Do it", is_prompt=True)
            self.turns[turn] = session.name
            for _ in range(self.random.randint(1, 3)):
                self.edit(turn, writer)
                if self.random.random() < 0.4:
                    self.edit(PERSON, None)
                if self.formats and self.random.random() < 0.3:
                    self.format()
        for writer in self.writers.values():
            writer.session.workspace.close()

    def edit(self, who, writer):
        shown = self.visible()
        start = self.random.randrange(len(shown))
        old = shown[start : start + self.random.choice([0, 1, 1, 2])]
        is_inside = start and shown[start - 1].added == shown[start].added != BASE
        near = self.lines[max(self.lines.index(shown[start]) - 1, 0) :][: len(old) + 2]
        is_plain = all(line.added == BASE and line.removed is None for line in near)
        if who == PERSON and not self.touches and (is_inside or not is_plain):
            return
        size = self.random.choice([0, 1, 1, 2] if old else [1, 2])
        words = (f"{self.random.getrandbits(40):x}_{next(self.numbers)}" for _ in range(size))
        new = [Line(f"v{word}='{word[::-1]}'", who) for word in words]
        at = self.lines.index(shown[start]) if old or start else 0
        self.lines[at:at] = new
        for line in old:
            line.removed = who
        body = "\n".join(line.shown for line in new)
        if not writer:
            self.project.write(self.name, self.text())
        elif old:
            writer.put(self.name, start + 1, body, last=start + len(old))
        else:
            writer.insert(self.name, start, body)

    def format(self):
        for line in self.visible():
            line.formats += ["formatter"] * ("'" in line.text)
        self.project.write(self.name, self.text())


def words(text):
    """A text's lines without their formatting, in any order."""
    return sorted(text.replace(" ", "").replace('"', "'").split())


def games(project, seed, rounds, **options):
    for number in range(rounds):
        game = Game(project, f"f{number}.py", f"{seed}:{number}", **options)
        game.committed = game.text()
        project.git("add", game.name)
        project.git("commit", "-qm", "base", game.name)
        game.play()
        yield game


@pytest.mark.parametrize("seed", range(3))
def test_exactly_one_turn_goes_or_nothing_is_written(project, person, seed):
    outcomes = Counter()
    for game in games(project, seed, 3, touches=True, formats=True):
        for turn in game.turns:
            try:
                person.reject(turn=turn)
            except HashlineError as error:
                outcomes[error.code] += 1
                assert project.text(game.name) == game.text()
                continue
            outcomes["rejected"] += 1
            now = project.text(game.name)
            assert words(now) == words(game.text({turn}))
            others = [line.shown for line in game.visible() if line.added != turn]
            assert [line for line in now.splitlines() if line in others] == others
            person.undo()
            assert project.text(game.name) == game.text()
        person.keep()
    assert outcomes["rejected"] >= 6
    assert outcomes.keys() <= {"rejected", "hash-mismatch", "change-not-found"}


@pytest.mark.parametrize("seed", range(3))
def test_all_turns_newest_first_leave_only_the_persons_work(project, person, seed):
    for game in games(project, seed, 3, touches=False, formats=seed > 0):
        for turn in reversed(game.turns):
            person.reject(turn=turn)
        assert project.text(game.name) == game.text(game.turns)
        assert person.changes() == []


@pytest.mark.parametrize("seed", range(3))
def test_staging_a_session_adds_its_lines_and_nothing_else(project, person, seed):
    staged = 0
    for game in games(project, seed, 4, touches=True, formats=seed > 0):
        session = next(iter(game.turns.values()))
        others = {PERSON, *(turn for turn, name in game.turns.items() if name != session)}
        try:
            index.stage(person.session.workspace, Selection(session=session))
        except HashlineError as error:
            assert error.code == "hash-mismatch"
            assert project.git("show", f":{game.name}") == game.committed
        else:
            # An insertion that the person deleted again counts as undone.
            undone = {*words(" \n".join(e.text for e in game.lines if e.removed == PERSON))}
            undone -= {*words(game.committed)}
            texts = project.git("show", f":{game.name}"), game.text(others)
            assert {*words(texts[0])} - undone == {*words(texts[1])} - undone
            staged += 1
        assert project.text(game.name) == game.text()
        person.keep()
    assert staged
