"""A starting policy."""

import tomllib

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.context.init import init

NAMES = """README.md CLAUDE.md CHANGELOG.md LICENSE.txt requirements.txt docs/index.md
docs/glossary.md docs/next-steps.md docs/api/calls.md docs/archive/plan.md docs/handovers/1.md
docs/handovers/2.md src/archive/zip.py src/archive/README.md examples/a/docs/archive/b.md"""


def test_documents_are_sorted_by_their_names_and_the_policy_works(project, phases):
    for name in NAMES.split():
        project.write(name, "Text.\n")
    project.write("docs/status.yaml", "active_service: cart\n")
    project.write("docs/index.yaml", "services: {}\n")
    init(project.session())
    assert tomllib.loads(project.text("hashline.toml"))["context"] == {
        "status": "docs/status.yaml",
        "index": "docs/index.yaml",
        "service_key": "active_service",
        "always": [
            "docs/next-steps.md",
            {"path": "docs/handovers/*.*", "latest": True, "optional": True},
        ],
        "cached": ["README.md", "docs/glossary.md"],
        "on-reference": ["docs/", "CHANGELOG.md"],
        "never": ["docs/archive/"],
    }
    assert list(phases.reasons())[2:4] == ["docs/next-steps.md", "docs/handovers/2.md"]


def test_existing_settings_stay_as_they_are_and_twice_is_as_once(project):
    own = "\ufeff# Ours.\r\n[check]\r\nlinks = true  # Always."
    project.write("hashline.toml", own)
    project.write("README.md", "Text.\n")
    assert "README.md" in project.run("context", "init", "--dry-run").stdout
    assert project.text("hashline.toml") == own
    assert init(project.session()).data["written"]
    once = project.text("hashline.toml")
    assert once.startswith(own + "\r\n\r\n[context]\r\n")
    assert not init(project.session()).data["written"]
    assert project.text("hashline.toml") == once


def test_without_documents_nothing_is_written(project):
    with pytest.raises(HashlineError, match="No documents"):
        init(project.session())
    assert not (project.root / "hashline.toml").exists()


@pytest.mark.parametrize(
    ("name", "text", "status", "after"),
    [
        ("README.md", "Text.\n", "status.yaml", "completed_phases:\n- a\n- b\n"),
        ("status.txt", "Text.\n", "status.yaml", "completed_phases:\n- a\n- b\n"),
        (
            "STATUS.md",
            "# Now\r\n",
            "",
            "---\r\ncompleted_phases:\r\n- a\r\n- b\r\n---\r\n# Now\r\n",
        ),
        ("STATUS.md", "---\ndone: [z] # !\n---\nA: b", "", "---\ndone: [z, a, b] # !\n---\nA: b"),
    ],
)
def test_phases_can_be_recorded_under_any_starting_policy(project, name, text, status, after):
    project.write(name, text)
    init(project.session())
    for phase in "ab":
        assert project.run("context", "enter", phase, "--track", "t").returncode == 0
        done = project.run("context", "complete", "--done")
        assert done.returncode == 0 and "warning" not in done.stdout, done
    assert project.text(status or name) == after
