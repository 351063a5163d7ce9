"""Completing a phase: what it invalidates, what it warns of, and the snapshot."""

import pytest

SNAPSHOT = """
cached = [{path = "{service}/snapshot.md", optional = true}]
snapshot = {source = "{service}", output = "{service}/snapshot.md"}
"""


def test_what_the_phase_changed_is_invalidated_and_nothing_else(project, phases):
    phases.policy('cached = ["a.md", {path = "b.md", depends_on = "a.md"}, "c.md", "d.md"]')
    for name in "abcd":
        project.write(f"{name}.md", "one\n")
    phases.enter("build")
    project.write("a.md", "two\n")
    (project.root / "d.md").unlink()
    assert phases.call("complete", track=None).text.split("\n") == [
        "Completed phase build of track t.",
        "invalidated a.md (changed)",
        "invalidated b.md (depends on a.md, which changed)",
        "invalidated d.md (deleted)",
        "warning: The next phase cannot be entered: "
        "context.cached[3]: d.md: No such file or directory.",
    ]
    project.write("a.md", "one\n")
    project.write("d.md", "one\n")
    stale = dict.fromkeys(("a.md", "b.md", "d.md"), "invalidated by phase build")
    assert phases.reasons() == {**stale, "c.md": "unchanged"}


@pytest.mark.parametrize(
    "table",
    ['status = "status.yaml"\nindex = "index.yaml"', 'always = ["status.yaml", "index.yaml"]'],
)
def test_a_status_or_index_file_that_was_not_updated_gets_a_warning(project, phases, table):
    phases.policy(table, "status.yaml", "index.yaml")
    phases.enter("one")
    project.write("status.yaml", "done: one\n")
    phases.enter("one")
    assert phases.call("complete").data["warnings"] == ["index.yaml was not updated in this phase."]
    phases.enter("two")
    project.write("index.yaml", "done: two\n")
    assert phases.call("complete").data["warnings"] == [
        "status.yaml was not updated in this phase."
    ]


def test_a_phase_must_have_been_entered(phases):
    phases.policy('cached = ["a.md"]')
    assert phases.refusal("complete").code == "unknown-track"


@pytest.fixture
def snapshot(project, phases):
    phases.policy(SNAPSHOT)
    project.write("cart/cart.py", "def total(items):\n    return 0\n")
    phases.enter(service="cart")
    assert phases.call("complete").data["snapshot"] == {"path": "cart/snapshot.md", "written": True}
    return project.root / "cart/snapshot.md"


def test_the_snapshot_changes_with_the_structure_and_not_with_bodies(project, phases, snapshot):
    assert "def total(items)" in snapshot.read_text()
    assert phases.reasons() == {"cart/snapshot.md": "new"}
    project.write("cart/cart.py", "\ndef total(items):\n    return 1\n")
    assert "snapshot cart/snapshot.md (up to date)" in phases.call("complete").text
    assert phases.reasons() == {"cart/snapshot.md": "unchanged"}
    project.write("cart/cart.py", "def total(items, tax):\n    return 1\n")
    assert "invalidated cart/snapshot.md (changed)" in phases.call("complete").text
    assert "def total(items, tax)" in phases.enter().text


def test_a_crlf_checkout_of_the_snapshot_is_regenerated_as_crlf(project, phases, snapshot):
    snapshot.write_bytes(snapshot.read_bytes().replace(b"\n", b"\r\n"))
    project.write("cart/cart.py", "def other(): pass\n")
    assert phases.call("complete").data["warnings"] == []
    assert snapshot.read_bytes().endswith(b"\r\n      def other()\r\n")


@pytest.mark.parametrize("keeps_seal", [True, False])
def test_a_persons_words_are_never_overwritten(project, phases, snapshot, keeps_seal):
    text = (snapshot.read_text() if keeps_seal else "") + "My notes.\n"
    snapshot.write_text(text)
    project.write("cart/cart.py", "def other(): pass\n")
    [warning] = phases.call("complete").data["warnings"]
    assert "[snapshot-edited]" in warning
    assert snapshot.read_text() == text


def test_without_a_service_there_is_no_snapshot(phases):
    phases.policy(SNAPSHOT)
    phases.enter()
    done = phases.call("complete").data
    assert done["snapshot"] is None
    assert done["warnings"] == ["The snapshot was not regenerated: no service is active."]
