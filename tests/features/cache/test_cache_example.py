"""The worked example prints what its README shows."""

import shutil
from pathlib import Path

from tests.support.manual import check_examples

EXAMPLE = Path(__file__).parents[3] / "examples" / "result-cache"


def test_the_readme_is_true(tmp_path):
    copy = shutil.copytree(EXAMPLE, tmp_path / "example")
    check_examples((copy / "README.md").read_text(), copy)
