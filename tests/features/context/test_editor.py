"""What the language server shows: the policy's problems, and each track."""

from types import SimpleNamespace

import pytest

from lsp_server.anchors.text import Text
from lsp_server.features.context.problems import policy_problems
from lsp_server.features.context.status import track_summaries
from lsp_server.features.context.tool import context
from lsp_server.features.index.show import map_tool


def problems(project, toml):
    """(the text that is marked, the message) for each problem."""
    text = Text(toml)
    found = policy_problems(project.session().workspace, text)
    return [(text.lines[each.line][each.start : each.end], each.message) for each in found]


@pytest.mark.parametrize(
    "toml",
    [
        '[context]\nalways = ["a.md", "gone.md"]',
        '\ufeffcontext.always = ["é😀.md", "gone.md"]\r\n',
        '[context]\rnever = [\r  # "gone.md"\r  "a.md", # why\r  "gone.md",\r]',
        '"context" = { \'on-reference\' = ["a.md", "gone.md"] }',
        '[context]\ncached = [{ path = "a.md", depends_on = ["a.md", "gone.md"] }]',
        '[[context.cached]]\npath = "a.md"\n[[context.cached]]\npath = "a.md"\n'
        'depends_on = ["gone.md"]',
    ],
)
def test_the_very_entry_is_marked_however_the_table_is_written(project, toml):
    project.write("a.md", "")
    project.write("é😀.md", "")
    assert problems(project, toml) == [('"gone.md"', "gone.md does not exist.")]


def test_each_service_of_the_index_is_checked(project):
    project.write("a.md", "")
    project.write("i.yaml", "services: {a: {plan: a.md}, b: {plan: b.md}, c: {other: x}}")
    entry = '{ key = "services.{service}.plan" }'
    assert problems(project, f'[context]\nindex = "i.yaml"\nalways = [{entry}]') == [
        (entry, "b.md (from services.b.plan in i.yaml) does not exist."),
        (entry, "i.yaml has no value for services.c.plan (services.c has other)."),
    ]


def test_one_mistake_hides_no_other(project):
    project.write("s.yaml", "a: b\n")
    toml = """[context]
status = "s.yaml"
service_key = "active"
cached = ["docs/*.md", 7, "../x.md", {path = "later.md", optional = true}, "{service}/x.md"]
nevr = []
snapshot = {source = "src", output = "map.txt"}
"""
    found = policy_problems(project.session().workspace, Text(toml))
    assert [(each.line, each.start, each.code) for each in found] == [
        (2, 0, "context-unresolved"),
        (3, 10, "context-unresolved"),
        (3, 23, "invalid-settings"),
        (3, 26, "outside-workspace"),
        (3, 75, "context-unresolved"),
        (4, 0, "invalid-settings"),
        (5, 12, "context-unresolved"),
        (5, 28, "invalid-settings"),
    ]


def test_every_prefix_of_a_policy_being_typed_gets_an_answer(project):
    toml = '[context]\nalways = ["a[.md", "\\u0000", "a\\\\", "/", "!*"]\n[context.snapshot]\nx = 1'
    counts = [len(problems(project, toml[:length])) for length in range(len(toml) + 1)]
    assert (counts[0], counts[-1]) == (0, 8)


@pytest.mark.parametrize("toml", ["[hints]\nstyle = 'end'", "[context" + ".a" * 2000 + "]"])
def test_other_settings_are_no_problem_of_the_policys(project, toml):
    assert problems(project, toml) == []


def test_a_summary_says_what_the_next_phase_would_do(project, phases):
    phases.policy('always = ["a.md"]\ncached = ["b.md", "c.md"]', "a.md", "b.md", "c.md")
    phases.enter("design", service="cart")
    project.write("c.md", "changed\n")
    [track] = track_summaries(project.session().workspace)
    assert (track["track"], track["phase"], track["service"]) == ("t", "design", "cart")
    assert [(d["path"], d["tier"], d["action"], d["reason"]) for d in track["documents"]] == [
        ("a.md", "always", "load", "always"),
        ("b.md", "cached", "reuse", "unchanged"),
        ("c.md", "cached", "load", "changed"),
    ]
    phases.policy("always = 1")
    [track] = track_summaries(project.session().workspace)
    assert track["problems"] == ["hashline.toml: context.always: expected a list, got 1"]


def test_an_unsaved_buffer_is_todays_text(project, phases):
    phases.policy('cached = ["a.md"]', "a.md")
    phases.enter()
    session = project.session()
    buffers = {str(project.root / "a.md"): Text("alpha\n")}
    session.workspace.editors = SimpleNamespace(
        unsaved_paths=lambda: set(buffers), unsaved_text=lambda path, name: buffers.get(path)
    )
    text = context(session, "enter", map_tool=map_tool, track="t", phase="p").text
    assert "1:3c8|alpha\n[This is an editor's unsaved text.]" in text
    assert phases.reasons() == {"a.md": "changed"}
