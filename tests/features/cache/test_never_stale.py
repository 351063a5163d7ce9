"""A model of the cache: it hits exactly when the same question was answered over the same state."""

import re
import time
from collections import Counter
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from lsp_server.errors import HashlineError
from lsp_server.features.cache.tickets import cache_get, cache_put
from tests.support.cache import Cache, rewrite_unseen
from tests.support.project import Project

NAMES = st.sampled_from(["auth/a.py", "auth/b.js", "auth/deep/c.py", "db/d.py"])
TEXTS = st.sampled_from(["x = 1\n", "x = 2\n", "x = 33\n"])
# Each scope, with the names that it stands for and the hours that its kind lasts.
QUESTIONS = {
    ("auth/**", "result"): (r"auth/.*", 24),
    ("*.py !auth/deep", "pattern"): (r"(?!auth/deep/).*\.py", 48),
}


def test_no_hit_is_stale_and_no_due_hit_is_missed(tmp_path, monkeypatch):
    seen = Counter()
    serial = count()
    clock = {"hours": 0}
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() + 3600 * clock["hours"])

    class Workday(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = Project(tmp_path.resolve() / f"project{next(serial)}")
            self.cache = Cache(self.project)
            self.project.write("auth/fixed.py", "")
            self.project.write("auth/a.py", "x = 1\n")
            self.project.commit()
            self.project.git("branch", "other")
            self.session = self.cache.session()
            self.branch = "main"
            self.answers = {}
            self.tickets = {}

        def teardown(self):
            self.session.store.close()

        def state(self, question):
            root, covers = self.project.root, re.compile(QUESTIONS[question][0]).fullmatch
            files = [path for top in ("auth", "db") for path in (root / top).rglob("*.*")]
            texts = [("disk", path, path.read_text()) for path in files]
            texts += [("buffer", root / path, text) for path, text in self.cache.buffers.items()]
            within = frozenset(each for each in texts if covers(str(each[1].relative_to(root))))
            has_folder = bool(covers("auth/deep")) and (root / "auth/deep").exists()
            return question, self.branch, within, has_folder

        @rule(name=NAMES, text=TEXTS)
        def write(self, name, text):
            self.project.write(name, text)

        @rule(name=NAMES)
        def edit_keeping_size_and_mtime(self, name):
            if (path := self.project.root / name).exists():
                rewrite_unseen(path, path.read_bytes().translate(bytes.maketrans(b"123", b"214")))
                seen["hidden edit"] += 1

        @rule(name=NAMES, to=NAMES)
        def rename(self, name, to):
            if (path := self.project.root / name).exists():
                (self.project.root / to).parent.mkdir(exist_ok=True)
                path.replace(self.project.root / to)

        @rule(name=NAMES)
        def delete(self, name):
            (self.project.root / name).unlink(missing_ok=True)

        @rule(name=NAMES, text=TEXTS)
        def type_or_revert(self, name, text):
            if self.cache.buffers:
                self.cache.buffers.clear()
            else:
                self.cache.type_into(name, text)

        @rule()
        def switch_branch(self):
            self.project.git("add", "-A")
            self.project.git("commit", "-qm", "step", "--allow-empty")
            self.branch = "other" if self.branch == "main" else "main"
            self.project.git("switch", "-q", self.branch)

        @rule(hours=st.sampled_from([5, 23, 30]))
        def wait(self, hours):
            clock["hours"] += hours

        @invariant()
        def ask(self):
            """Every third miss is answered only after the next change."""
            for question, (_, hours) in QUESTIONS.items():
                state = self.state(question)
                if late := self.tickets.pop(question, None):
                    self.answer(*late, now=state)
                scope, kind = question
                reply = cache_get(self.session, prompt="p", scope=scope.split(), kind=kind).data
                answer, given = self.answers.get(state, (None, 0))
                due = answer if clock["hours"] - given < hours else None
                assert reply.get("result") == due, reply
                seen["hit" if due else "expired" if answer else "miss"] += 1
                if not due and next(serial) % 3:
                    assert self.answer(reply["ticket"], state, now=state)
                elif not due:
                    self.tickets[question] = (reply["ticket"], state)

        def answer(self, ticket, state, now):
            result = f"answer {next(serial)}"
            try:
                cache_put(self.session, ticket, result)
            except HashlineError:
                seen["refused"] += 1
                return False
            assert state == now
            self.answers[state] = (result, clock["hours"])
            return True

    run_state_machine_as_test(Workday, settings=settings(max_examples=15, stateful_step_count=30))
    assert min(seen[each] for each in ("hit", "miss", "expired", "refused", "hidden edit")) >= 3
    assert seen["hit"] >= 100, seen
