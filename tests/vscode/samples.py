from lsp_server import line_hash
from tests.support.project import anchors_in, version_in

CART = """\
import math

TAX = 0.2


class Cart:
    def __init__(self, items):
        self.items = items

    def subtotal(self):
        return sum(item.price for item in self.items)

    def total(self):
        total = self.subtotal() * (1 + TAX)
        return math.floor(total)
"""
LINES = CART.splitlines()
HASHES = [line_hash(line) for line in LINES]

END_HINTS = [f"{number}:{line_hash(line)}" for number, line in enumerate(LINES, 1) if line]


def write_cart(project, name):
    """Returns the file's anchors by line, and its version."""
    project.write(name, CART)
    shown = project.run("read", name).stdout
    return anchors_in(shown), version_in(shown)
