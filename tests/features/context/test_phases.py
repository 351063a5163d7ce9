"""What a track is given, and what it may reuse."""

import pytest

from tests.support.project import anchors_in, set_line

LONG = "".join(f"line {number} of a long document\n" for number in range(1, 201))
POLICY = """
always = ["now.md"]
cached = ["a.md", {path = "b.md", depends_on = "adr/"}]
never = ["old/"]
"""


@pytest.fixture(autouse=True)
def documents(phases):
    phases.policy(POLICY, "now.md", "a.md", "b.md", "adr/1.md", "old/plan.md", "extra.md")


def test_a_second_phase_prints_only_what_must_be_loaded(project, phases):
    phases.enter("one")
    project.write("a.md", "alpha\n")
    assert phases.enter("two", plain=True).text == "\n".join(
        [
            "Phase two of track t: load 2 documents, reuse 1.",
            "load  now.md @70d68c29 (always)",
            "load  a.md @3da56ec0 (changed)",
            "reuse b.md @20a657b3 (unchanged)",
            "[If you no longer hold what is marked reuse, run `context reset --track t`.]",
            "",
            "==> now.md <==",
            "text of now.md",
            "[now.md @70d68c29, lines 1-1 of 1]",
            "",
            "==> a.md <==",
            "alpha",
            "[a.md @3da56ec0, lines 1-1 of 1]",
        ]
    )


def test_the_anchors_that_a_phase_prints_can_be_edited(project, phases):
    phases.enter()
    project.write("a.md", "alpha\n")
    rows = phases.get("a.md").text
    assert project.edit("a.md", set_line(anchors_in(rows)[1], "beta")) == "ok"
    assert phases.reasons()["a.md"] == "changed"


def test_saving_with_other_line_endings_is_no_change(project, phases):
    phases.enter()
    project.write("a.md", "\ufefftext of a.md\r\n")
    assert phases.reasons()["a.md"] == "unchanged"


def test_the_brief_always_loads_and_is_not_carried_on(phases):
    for _ in range(2):
        assert list(phases.reasons(brief="extra.md").items())[-1] == ("extra.md", "the brief")
    assert phases.reasons(brief="a.md") == {
        "now.md": "always",
        "a.md": "the brief",
        "b.md": "unchanged",
    }
    assert phases.reasons()["a.md"] == "unchanged"
    assert phases.refusal("enter", brief="none.md").code == "file-not-found"


def test_a_requested_document_is_cached_from_then_on(project, phases):
    assert "extra.md" not in phases.reasons()
    assert "|text of extra.md" in phases.get("extra.md").text
    again = phases.get("extra.md")
    assert "text of" not in again.text
    assert "`context reset --track t`" in again.text
    assert (again.data["action"], again.data["reset"]) == ("reuse", "context reset --track t")
    assert phases.reasons()["extra.md"] == "unchanged"
    project.write("extra.md", "more\n")
    assert phases.reasons()["extra.md"] == "changed"
    phases.call("invalidate", path="extra.md")
    (project.root / "extra.md").unlink()
    assert phases.enter().data["dropped"] == [{"path": "extra.md", "reason": "deleted"}]


def test_nothing_is_reused_outside_a_track_that_was_entered(phases):
    phases.enter()
    assert "|text of a.md" in phases.get("a.md", track=None).text
    for _ in range(2):
        text = phases.get("a.md", track="typo").text
        assert "|text of a.md" in text
        assert "not remembered" in text


def test_never_takes_force_every_time(phases):
    phases.enter()
    assert "|text of old/plan.md" in phases.get("old/plan.md", force=True).text
    assert phases.refusal("get", path="old/plan.md").code == "context-never"
    assert "old/plan.md" not in phases.reasons()


def test_a_policy_that_cannot_be_resolved_does_not_let_never_through(project, phases):
    phases.policy('never = [{key = "old", file = "i.json"}]')
    project.write("i.json", '{"old": "old/"')
    assert phases.refusal("get", path="old/plan.md").code == "invalid-lookup"
    assert phases.get("old/plan.md", force=True).data["delivered"]


def test_a_changed_document_can_be_had_as_its_changes(project, phases):
    project.write("a.md", LONG)
    old = phases.enter().data["documents"][1]["version"]
    project.write("a.md", LONG.replace("line 1 ", "LINE 1 "))
    changed = phases.enter(changes=True).data["documents"][1]
    assert changed["since"] == old
    assert changed["rows"] == [
        "@@ -1,3 +1,3 @@",
        "-line 1 of a long document",
        "+LINE 1 of a long document",
        " line 2 of a long document",
        " line 3 of a long document",
    ]
    project.write("a.md", LONG)
    assert f"changes since {changed['version']}]" in phases.get("a.md", changes=True).text
    assert phases.reasons()["a.md"] == "unchanged"


@pytest.mark.parametrize(
    "lose",
    [
        lambda phases: phases.call("invalidate", path="b.md"),
        lambda phases: phases.call("reset"),
        lambda phases: phases.get("b.md", force=True, budget=600),
        lambda phases: phases.project.write("adr/2.md", "new\n"),
        lambda phases: phases.project.session().store.rows("DELETE FROM texts"),
    ],
    ids=["invalidated", "reset", "forced", "dependency", "evicted"],
)
def test_it_comes_whole_where_changes_would_not_do(project, phases, lose):
    project.write("b.md", LONG)
    phases.enter()
    lose(phases)
    project.write("b.md", LONG + "end\n")
    assert len(phases.get("b.md", changes=True).data["rows"]) == 201


def test_what_does_not_fit_is_owed_until_its_last_page_is_fetched(project, phases):
    project.write("a.md", LONG)
    text = phases.enter(budget=2000).text
    assert len(text.encode()) <= 2000
    assert text.endswith("[No room for these. Load each with `context get PATH --track t`:]\na.md")
    rows, offset = [], 1
    while offset:
        assert phases.reasons(budget=2000)["a.md"] == "new"
        page = phases.get("a.md", offset=offset, budget=2000, plain=True)
        assert len(page.text.encode()) <= 2000
        rows, offset = rows + page.data["rows"], page.data["next_offset"]
    assert rows == LONG.splitlines()
    assert phases.reasons()["a.md"] == "unchanged"


@pytest.mark.parametrize("changed", ["b.md", "adr/1.md"])
def test_pages_from_before_a_change_do_not_count(project, phases, changed):
    project.write("b.md", LONG)
    phases.enter(budget=0)
    offset = phases.get("b.md", budget=2000).data["next_offset"]
    project.write(changed, LONG.upper())
    assert "get it from offset 1.]" in phases.get("b.md", offset=offset).text
    assert phases.reasons()["b.md"] == "new"


def test_a_look_at_part_of_a_held_document_keeps_it_held(project, phases):
    project.write("a.md", LONG)
    phases.enter()
    assert phases.get("a.md", offset=200, plain=True).data["rows"] == LONG.splitlines()[-1:]
    assert phases.reasons()["a.md"] == "unchanged"
    assert phases.refusal("get", path="a.md", offset=201).code == "offset-past-end"


def test_a_long_line_is_never_clipped(project, phases):
    project.write("a.md", "x" * 60_000)
    assert phases.refusal("get", path="a.md").code == "too-large"
    assert phases.get("a.md", budget=70_000, plain=True).data["rows"] == ["x" * 60_000]


def test_text_that_may_not_have_arrived_loads_again_even_after_a_revert(project, phases):
    def fail(result):
        raise BrokenPipeError

    phases.enter()
    project.write("a.md", "alpha\n")
    with pytest.raises(BrokenPipeError):
        phases.enter(deliver=fail)
    project.write("a.md", "text of a.md\n")
    assert phases.reasons()["a.md"] == "not delivered yet"


def test_a_reset_during_delivery_holds(phases):
    phases.enter(deliver=lambda result: phases.call("reset"))
    assert phases.reasons()["a.md"] == "new"


def test_invalidate_reaches_dependents_in_every_track_or_in_one(phases):
    phases.enter(track="t")
    phases.enter(track="u")
    phases.call("invalidate", track=None, path="adr")
    phases.call("invalidate", track="u", path="a.md")
    expected = {"now.md": "always", "b.md": "depends on adr, which was invalidated"}
    assert phases.reasons(track="t") == {**expected, "a.md": "unchanged"}
    assert phases.reasons(track="u") == {**expected, "a.md": "invalidated"}
    assert phases.call("invalidate", path="a").text == "No track holds a."


def test_reset_empties_one_track(phases):
    phases.enter("build", track="t")
    phases.enter(track="u")
    assert phases.refusal("reset", track=None).message == "Name a track. The tracks are: t, u."
    assert phases.refusal("reset", track="typo").code == "unknown-track"
    assert "`context enter build --track t` loads everything" in phases.call("reset").text
    assert phases.reasons(track="t")["a.md"] == "new"
    assert phases.reasons(track="u")["a.md"] == "unchanged"


def test_status_tells_when_each_document_was_loaded_and_verified(project, phases, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 86_400.0)
    phases.enter("one")
    monkeypatch.setattr("time.time", lambda: 2 * 86_400.0)
    phases.enter("two")
    project.write("a.md", "alpha\n")
    assert phases.call("status").text.split("\n") == [
        "Track t: phase two is open. Next phase:",
        "load  now.md (always; verified in two)",
        "load  a.md (cached: changed; verified in two)",
        "reuse b.md (cached: unchanged; verified in two)",
        "[If you no longer hold what is marked reuse, run `context reset --track t`.]",
    ]
    [track] = phases.call("status").data["tracks"]
    days = [document["loaded_at"] for document in track["documents"]]
    assert days == ["1970-01-03T00:00:00Z", "1970-01-02T00:00:00Z", "1970-01-02T00:00:00Z"]
    assert phases.reasons()["a.md"] == "changed"


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("enter", {"track": None}, "enter needs track."),
        ("enter", {"track": ""}, "track is empty."),
        ("enter", {"phase": "a\nb"}, "phase must be one line of at most 200 characters."),
        ("enter", {"budget": -1}, "budget must be 0 or more, not -1."),
        ("get", {}, "get needs path."),
        ("get", {"path": "a.md", "offset": 0}, "offset must be 1 or more, not 0."),
        ("reset", {"path": "a.md"}, "reset takes no path."),
    ],
)
def test_wrong_arguments_are_named(phases, action, arguments, message):
    error = phases.refusal(action, **arguments)
    assert (error.code, error.message) == ("invalid-usage", message)
