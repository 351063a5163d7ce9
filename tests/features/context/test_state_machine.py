"""Whatever happens to a workspace, an agent that does as it is told holds today's documents.

The agent knows only what the results gave it. What it must hold is worked out from the disk,
without the code under test.
"""

import os
import re
import time
from contextlib import suppress
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.support.phases import Phases
from tests.support.project import Project

POLICY = """
status = "status.yaml"
service_key = "active"
cached = ["docs/*.md", {path = "arch/*.md", depends_on = "adr/"}, "{service}/*.md"]
"""
NAMES = ["docs/1.md", "docs/2.md", "arch/1.md", "adr/1.md", "adr/2.md", "a/1.md", "b/1.md"]

names = st.sampled_from(NAMES)
# Few texts, all of one size, so that edits often bring an earlier one back.
texts = st.tuples(st.sampled_from("xy"), st.sampled_from("xy")).map(
    lambda marks: "\n".join(
        [marks[0], *(f"line {n} of this document" for n in range(30)), marks[1]]
    )
)
tracks = st.sampled_from(["t", "t", "t", "u"])
forms = st.fixed_dictionaries(
    {"changes": st.booleans(), "budget": st.sampled_from([None, None, 800, 2500])}
)


class Changes(RuleBasedStateMachine):
    def __init__(self, project, clock):
        super().__init__()
        self.project, self.clock, self.phases = project, clock, Phases(project)
        self.root = project.root
        # For each track: what the agent holds of each document, and what it need not load again.
        self.memory = {"t": {}, "u": {}}
        self.settled = {"t": {}, "u": {}}
        self.services = {}
        self.phases.policy(POLICY)
        self.switch_service("a")
        for name in NAMES[::2]:
            project.write(name, "first\n")
        project.commit()
        project.git("branch", "other")
        self.enter("t", {})

    @rule(name=names, text=texts, keep_time=st.booleans())
    def write(self, name, text, keep_time):
        before = (self.root / name).stat() if (self.root / name).exists() else None
        path = self.project.write(name, text)
        if before and keep_time:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    @rule(name=names, text=texts, form=forms)
    def edit_in_place_between_phases(self, name, text, form):
        """Two phases around an edit that leaves the size and the time as they were."""
        self.write(name, text, keep_time=False)
        self.enter("t", form)
        self.write(name, text[:-1] + ("x" if text[-1] == "y" else "y"), keep_time=True)
        self.enter("t", form)

    @rule(name=names)
    def delete(self, name):
        (self.root / name).unlink(missing_ok=True)

    @rule(old=names, new=names)
    def rename(self, old, new):
        (self.root / new).parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            (self.root / old).replace(self.root / new)

    @rule(branch=st.sampled_from(["main", "other"]))
    def switch_branch(self, branch):
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", "step", "--allow-empty")
        self.project.git("switch", "-q", branch)

    @rule(service=st.sampled_from("ab"))
    def switch_service(self, service):
        self.project.write("status.yaml", f"active: {service}\n")

    @rule(days=st.sampled_from([-1, 1, 400]))
    def pass_time(self, days):
        self.clock.append(days * 86_400)

    @rule(track=tracks)
    def lose_context(self, track):
        if track in self.services:
            self.phases.call("reset", track)
            self.memory[track], self.settled[track] = {}, {}

    @rule(track=tracks)
    def complete(self, track):
        if track in self.services:
            self.phases.call("complete", track)
            self.unsettle_changed(track)

    @rule(track=tracks)
    def enter_and_miss_the_output(self, track):
        def fail(result):
            self.services[track] = result.data["service"]
            self.keep_listed(track, result.data["documents"])
            raise BrokenPipeError

        with suppress(BrokenPipeError):
            self.phases.enter(track=track, deliver=fail)

    @rule(track=tracks, form=forms)
    def enter(self, track, form):
        documents = self.phases.enter(track=track, plain=True, **form).data["documents"]
        service = self.services[track] = self.project.text("status.yaml").split()[1]
        required = ["status.yaml", *self.files("docs"), *self.files("arch"), *self.files(service)]
        listed = [document["path"] for document in documents]
        assert listed[: len(required)] == required
        assert documents[0]["action"] == "load"
        asked_for = [name for name in self.files("adr") if name in self.settled[track]]
        assert set(asked_for) <= set(listed)
        self.keep_listed(track, documents)
        for document in documents:
            self.take(track, document, form)

    @rule(track=tracks, name=st.sampled_from(NAMES[:5]), form=forms)
    def get(self, track, name, form):
        if track in self.services and (self.root / name).exists():
            self.take(track, self.phases.get(name, track=track, plain=True, **form).data, form)

    def take(self, track, reply, form):
        name = reply["path"]
        if name != "status.yaml" and self.settled[track].get(name) == self.truth(name):
            assert reply["action"] == "reuse", f"{name} was loaded for nothing"
        if reply["action"] == "load":
            while "rows" not in reply:
                reply = self.phases.get(name, track=track, plain=True, **form).data
            lines, basis = reply["rows"], self.truth(name)[1]
            if reply["since"]:
                held, basis = self.memory[track][name]
                lines = patched(held, lines)
            while offset := reply.get("next_offset"):
                reply = self.phases.get(name, track=track, plain=True, offset=offset, **form).data
                lines = lines + reply["rows"]
            self.memory[track][name] = (lines, basis)
        assert self.memory[track].get(name) == self.truth(name), f"{name} was skipped"
        self.settled[track][name] = self.truth(name)

    def keep_listed(self, track, documents):
        """The agent may forget whatever a phase does not list."""
        listed = {document["path"] for document in documents}
        self.memory[track] = {n: each for n, each in self.memory[track].items() if n in listed}
        self.settled[track] = {n: each for n, each in self.settled[track].items() if n in listed}
        self.unsettle_changed(track)

    def unsettle_changed(self, track):
        self.settled[track] = {
            name: then
            for name, then in self.settled[track].items()
            if (self.root / name).exists() and then == self.truth(name)
        }

    def truth(self, name):
        """A document's lines, and the texts that it must have been read beside."""
        basis = self.files("adr") if name.startswith("arch/") else []
        return self.project.text(name).splitlines(), {n: self.project.text(n) for n in basis}

    def files(self, folder):
        return sorted(f"{folder}/{path.name}" for path in (self.root / folder).glob("*.md"))


def patched(old, diff):
    new, at = [], 0
    for row in diff:
        if hunk := re.match(r"@@ -(\d+)", row):
            start = int(hunk[1]) - 1
            new, at = new + old[at:start], start
            continue
        if row[0] != "+":
            assert old[at] == row[1:], "the changes build on a text that the agent lacks"
            at += 1
        if row[0] != "-":
            new.append(row[1:])
    return new + old[at:]


def test_no_changed_document_is_skipped_and_no_unchanged_one_is_loaded(tmp_path, monkeypatch):
    clock, now, numbers = [], time.time, count()
    monkeypatch.setattr(time, "time", lambda: now() + sum(clock))

    def machine():
        clock.clear()
        return Changes(Project(tmp_path.resolve() / str(next(numbers))), clock)

    run_state_machine_as_test(machine, settings=settings(max_examples=25, stateful_step_count=30))
