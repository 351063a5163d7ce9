"""A small project with a two-file plan, which the editor tests share."""

from lsp_server import line_hash
from tests.support.project import HAS_GIT

CART = """\
TAX = 0.2


def total(prices):
    subtotal = sum(prices)
    return subtotal * (1 + TAX)
"""
RECEIPT = "from cart import total\n\nprint(total([1, 2]))\n"
ROUNDED = "    return round(subtotal * (1 + TAX), 2)"
CART_AFTER = CART.replace("    return subtotal * (1 + TAX)", ROUNDED)
RECEIPT_AFTER = RECEIPT + "print('Thanks')\n"


def anchor(text, line):
    return f"{line}:{line_hash(text.splitlines()[line - 1])}"


PLAN = f"""\
file cart.py
replace {anchor(CART, 6)}
+{ROUNDED}
file receipt.py
insert-after {anchor(RECEIPT, 3)}
+print('Thanks')
"""


def stock(project):
    for name, text in {"cart.py": CART, "receipt.py": RECEIPT, "fix.hashline": PLAN}.items():
        project.write(name, text)
    if HAS_GIT:
        project.commit()
    return project
