"""A mapping that is kept while someone types vouches for no more than is true."""

import gc
import random
import weakref

import pytest
from lsprotocol import types

from lsp_server.align import kept
from lsp_server.align.kept import Aligner
from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import as_pairs
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.lsp.line_buffer import LineBuffer
from lsp_server.lsp.positions import Positions
from tests.support.planner import Planner

BODY = ["x = load()", "check(x)", "y = x + 1", "save(y)", "log(y)", "return y"]
VALUES = [f"value_{n} = compute({n})" for n in range(1_000)]


class Typist:
    """A buffer in which each line has an identity. One that is typed again gets a new one."""

    def __init__(self, lines):
        self.buffer = LineBuffer("\n".join([*lines, ""]), Positions("utf-16"), lf_only=False)
        self.identities = [object() for _ in lines]

    @property
    def lines(self):
        return self.buffer.text().lines

    def replace(self, start, stop, lines):
        where = types.Range(types.Position(start, 0), types.Position(stop, 0))
        self.buffer.replace(where, "".join(f"{line}\n" for line in lines))
        self.identities[start:stop] = [object() for _ in lines]

    def edit_near(self, cursor, rng):
        lines = self.lines
        at = min(max(cursor + rng.randint(-5, 5), 0), len(lines) - 1)
        stop = min(at + rng.choice([1, 1, 2, 7, 30]), len(lines))
        match rng.randrange(6):
            case 0:
                self.replace(at, at + 1, [f"{lines[at]}k"])
            case 1:
                self.replace(at, at, [rng.choice(["", f"    {rng.choice(BODY)}", "    other()"])])
            case 2:
                self.replace(at, at, lines[at:stop])
            case 3:
                self.replace(at, stop, [])
            case 4:
                self.replace(at, at, lines[rng.randrange(len(lines)) :][:7])
            case 5:
                self.replace(stop, stop, lines[at:stop])
                self.replace(at, stop, [])


def source(rng):
    lines = []
    for number in range(15):
        body = BODY[: rng.randint(2, 6)] + [f"note_{number}(x, 'seen')"] * rng.randint(0, 1)
        lines += [f"def step_{number}():", *(f"    {line}" for line in body), ""]
    return lines


@pytest.mark.parametrize("seed", [*range(12), 477])
def test_it_vouches_only_for_the_true_line_or_one_that_a_fresh_mapping_took_for_it(seed):
    rng = random.Random(seed)
    typist = Typist(source(rng))
    old, same = typist.lines, set(enumerate(typist.identities))
    aligner, cursor, vouched, by_fresh = Aligner(old), rng.randrange(len(old)), 0, 0
    for _ in range(6):
        typist.edit_near(cursor, rng)
        now = typist.identities
        fresh = list(as_pairs(align(old, typist.lines).certain_runs()))
        same |= {(then, now[place]) for then, place in fresh}
        mapping = aligner.mapping_to(typist.lines)
        pairs = list(as_pairs(mapping.certain_runs()))
        vouched, by_fresh = vouched + len(pairs), by_fresh + len(fresh)
        for line in rng.sample(range(len(old)), 5):
            if (placement := mapping.place(Span(line, line + 1))).intact:
                pairs.append((line, placement.span.start))
        assert [(then, place) for then, place in pairs if (then, now[place]) not in same] == []
    assert vouched > 0.9 * by_fresh


def test_a_reload_that_the_editor_pins_on_the_wrong_twin_is_not_believed():
    twins = ["def a():", "    return 0", "def b():", "    return 0"]
    typist = Typist([*VALUES[:30], *twins, *VALUES[30:60]])
    aligner = Aligner(typist.lines)
    typist.replace(31, 33, ["    check()"])  # On disk, `a` gained a line and `b` was removed.
    assert not aligner.mapping_to(typist.lines).place(Span(33, 34)).intact


def test_typing_in_a_drifted_text_compares_only_the_lines_around_the_cursor(monkeypatch):
    typist = Typist(["# top", *VALUES[:700], "changed = True", *VALUES[701:], "# bottom"])
    aligner, sizes = Aligner(VALUES), []
    changed = aligner.mapping_to(typist.lines).place(Span(700, 701))
    monkeypatch.setattr(kept, "align", lambda old, new: sizes.append(len(old)) or align(old, new))
    for shift in range(2, 5):
        typist.replace(300, 300, ["typed()"])
        mapping = aligner.mapping_to(typist.lines)
        assert mapping.place(Span(900, 902)).span == Span(900 + shift, 902 + shift)
        assert mapping.place(Span(700, 701)) == changed._replace(
            span=Span(700 + shift, 701 + shift)
        )
        assert sum(size for _, _, size in mapping.certain_runs()) == 999
    assert max(sizes) < 40


@pytest.mark.parametrize("line", ["", VALUES[500]])
def test_a_line_that_is_typed_again_is_intact_again(line):
    old = [*VALUES[:500], line, *VALUES[501:]]
    for ask in (lambda m: m.place(Span(500, 501)).intact, lambda m: len(m.certain_runs()) == 1):
        aligner, typist = Aligner(old), Typist(["# top", *old[:500], *old[501:]])
        assert not ask(aligner.mapping_to(typist.lines))
        typist.replace(501, 501, [line])
        assert ask(aligner.mapping_to(typist.lines))


@pytest.mark.parametrize("name", ["p.hashline", "docs/notes.md"])
def test_an_analysis_frees_its_texts_without_a_collection(project, name):
    planner = Planner(project)
    planner.read("a.py", "def f():\n    return 1\n\n\nx = 2\n")
    edits = "replace-symbol f\n+def f(): ...\ndelete 5:[x = 2]\n"
    planner.write("p.hashline", f"file a.py\n{edits}file gone.py\n{edits}")
    planner.write("docs/notes.md", "See a.py:5:[x = 2] and gone.py:1:[x].\n")
    planner.findings()
    planner.write("a.py", "# top\ndef f():\n    return 1\n\n\nx = 3\n")
    workspace = project.session().workspace
    gc.disable()
    try:
        analysis = DocumentAnalyzer(workspace).analyze(workspace.open(name))
        text = weakref.ref(analysis.anchors[0].file.text)
        del analysis
        assert text() is None
    finally:
        gc.enable()


def test_diagnostics_follow_typing_a_cut_and_its_undo(start, shop):
    shop.write("values.py", "\n".join([*VALUES[:60], ""]))
    Planner(shop).write("p.hashline", f"file values.py\ndelete 41:[{VALUES[40]}]\n")
    editor = start("values.py", "p.hashline")
    editor.diagnostics("p.hashline", [])
    editor.type("values.py", "# top\n", (0, 0))
    editor.diagnostics("p.hashline", ["anchor-moved"])
    editor.type("values.py", "", (41, 0), (42, 0))
    editor.diagnostics("p.hashline", ["anchor-gone"])
    editor.type("values.py", f"{VALUES[40]}\n", (41, 0))
    editor.diagnostics("p.hashline", ["anchor-moved"])
    editor.run(editor.actions("p.hashline", (1, 0))["Apply the plan (1 edit)"])
    assert editor.text("values.py").splitlines() == ["# top", *VALUES[:40], *VALUES[41:60]]
