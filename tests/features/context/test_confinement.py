"""A repository's policy runs nothing, and reads and writes only inside the workspace."""

import os

import pytest

SECRET = "not for the agent"


@pytest.fixture
def outside(project):
    folder = project.root.parent / "outside"
    folder.mkdir()
    (folder / "a.md").write_text(SECRET)
    (folder / "a.py").write_text("def not_for_the_agent(): pass\n")
    (folder / "i.yaml").write_text("doc: in/a.md\n")
    project.write("in/a.md", "inside\n")
    (project.root / "folder").symlink_to(folder)
    (project.root / "link.md").symlink_to(folder / "a.md")
    return folder


@pytest.mark.parametrize(
    "table",
    [
        'always = ["../outside/a.md"]',
        'always = ["OUTSIDE/a.md"]',
        'always = ["OUTSIDE/*.md"]',
        'always = ["link.md"]',
        'always = [{path = "link.md", optional = true}]',
        'always = [{path = "l*.md", latest = true}]',
        'always = ["folder/"]',
        'always = ["folder/*.md"]',
        'always = [".git/config"]',
        'always = ["{service}/a.md"]\nstatus = "s.yaml"\nservice_key = "service"',
        'always = [{key = "doc", file = "s.yaml"}]',
        'always = [{key = "doc", file = "folder/i.yaml"}]',
        'cached = [{path = "in/a.md", depends_on = "link.md"}]',
        'status = "link.md"',
    ],
)
def test_a_path_that_leads_outside_is_refused_whatever_the_user_allows(project, outside, table):
    project.write("s.yaml", "service: ../outside\ndoc: ../outside/a.md\n")
    project.write("hashline.toml", "[context]\n" + table.replace("OUTSIDE", str(outside)))
    reply = project.json("context", "enter", "p", "--track", "t", "--allow-outside")
    assert reply["error"]["code"] == "outside-workspace"


def test_a_glob_follows_a_link_only_within_the_workspace(project, phases, outside):
    phases.policy('cached = [{path = "*.md", depends_on = "**/*.md"}]')
    (project.root / "near.md").symlink_to("in/a.md")
    entered = phases.enter()
    assert [each["path"] for each in entered.data["documents"]] == ["in/a.md"]
    assert entered.data["warnings"] == ["link.md is left out (outside-workspace)."]
    (outside / "a.md").write_text("changed")
    assert phases.reasons() == {"in/a.md": "unchanged"}


def test_a_held_document_that_becomes_a_link_to_the_outside_is_dropped(project, phases, outside):
    phases.policy("always = []")
    phases.enter()
    phases.get("in/a.md")
    (project.root / "in/a.md").unlink()
    (project.root / "in/a.md").symlink_to(outside / "a.md")
    entered = phases.enter()
    assert entered.data["documents"] == []
    assert entered.data["dropped"] == [{"path": "in/a.md", "reason": "outside-workspace"}]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("in", "../outside/new.md"),
        ("in", "folder/new.md"),
        ("in", "dangling.md"),
        ("in", ".git/new.md"),
        ("in", "new.sh"),
        ("in", "script.md"),
        ("folder", "new.md"),
    ],
)
def test_a_snapshot_is_markdown_from_and_in_the_workspace(project, phases, outside, source, output):
    (project.root / "dangling.md").symlink_to(outside / "new.md")
    (project.root / "script.md").symlink_to("new.sh")
    phases.policy(f'snapshot = {{source = "{source}", output = "{output}"}}')
    phases.enter()
    reply = project.json("context", "complete", "--allow-outside")
    assert reply["snapshot"] is None
    assert reply["warnings"][0].startswith("The snapshot was not regenerated")
    assert not list(project.root.parent.rglob("new.*"))


def test_a_snapshot_maps_no_file_through_a_link(project, phases, outside):
    project.write("in/b.py", "def inside(): pass\n")
    (project.root / "in/a.py").symlink_to(outside / "a.py")
    (project.root / "in/more").symlink_to(outside)
    phases.policy('snapshot = {source = "in", output = "new.md"}')
    phases.enter()
    project.run("context", "complete", "--allow-outside")
    assert "inside" in project.text("new.md")
    assert "not_for_the_agent" not in project.text("new.md")


def test_neither_a_yaml_tag_nor_gits_settings_run_anything(project, phases):
    mark = project.root / "ran"
    project.git("config", "core.fsmonitor", f"touch '{mark}'; false")
    project.write("i.yaml", f"x: !!python/object/apply:os.mkdir ['{mark}']\ndoc: d/*.md\n")
    phases.policy('always = [{key = "doc", file = "i.yaml"}]', "d/a.md")
    assert list(phases.reasons()) == ["d/a.md"]
    assert not mark.exists()


def test_a_pipe_is_refused_and_not_waited_for(project, phases):
    os.mkfifo(project.root / "pipe.md")
    phases.policy('always = ["pipe.md"]')
    assert phases.refusal("enter").code == "not-a-file"
