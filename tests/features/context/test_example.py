"""The worked example gives the output that its README shows."""

import shutil
from pathlib import Path

from lsp_server.anchors.text import Text
from lsp_server.features.context.problems import policy_problems
from tests.support.manual import check_examples

EXAMPLE = Path(__file__).parents[3] / "examples" / "context-policy"


def test_each_command_prints_what_the_readme_shows(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    assert policy_problems(project.session().workspace, Text(project.text("hashline.toml"))) == []
    check_examples(project.text("README.md"), project.root)
