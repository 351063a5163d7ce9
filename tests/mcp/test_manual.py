"""The manual's pages on the agent tools are true."""

from pathlib import Path

import pytest

from lsp_server.mcp.server import TOOLS
from tests.support.manual import check_examples

DOCS = Path(__file__).parents[2] / "docs"
CART = """\
import math

TAX = 0.2


class Cart:
    def __init__(self, items):
        self.items = items

    def total(self):
        net = sum(self.items)
        return round(net * (1 + TAX), 2)
"""


@pytest.mark.parametrize("name", ["search.md", "run.md", "maps.md"])
def test_each_example_prints_what_its_page_shows(project, name):
    project.write("src/cart.py", CART)
    check_examples((DOCS / name).read_text("utf-8"), project.root)


def test_each_tool_is_listed():
    page = (DOCS / "agents.md").read_text("utf-8")
    assert [name for name in TOOLS if f"`{name}`" not in page] == []
