"""Moving code between files in Neovim, by hand and by a plan."""

from tests.lsp.test_refactoring import BASKET, CITATION, FILE_PLAN, SOURCE
from tests.support.shop import CART

GROUP = "return vim.fn.synIDattr(vim.fn.synID(select(1, ...), select(2, ...), 1), 'name')"


def test_a_citation_follows_a_function_that_is_cut_and_pasted_into_another_file(nvim, shop):
    shop.write("lib/ship.py", SOURCE)
    shop.write("lib/rates.py", "RATES = {}\n")
    shop.write("NOTES.md", f"See {CITATION}.\n")
    shop.commit()
    nvim.edit("NOTES.md")
    nvim.edit("lib/ship.py")
    nvim.command("4,$delete")
    nvim.edit("lib/rates.py")
    nvim.command("put | buffer NOTES.md")
    nvim.expect(nvim.codes, ["anchor-moved"])
    nvim.code_action(1, "Update the moved anchor to lib/rates.py")
    nvim.expect(lambda: nvim.text("%"), f"See {CITATION.replace('ship.py:6', 'rates.py:4')}.\n")
    nvim.expect(nvim.codes, [])


def test_a_plan_creates_renames_and_removes_files(nvim, shop):
    for name in ("cart.py", "receipt.py"):
        shop.read(name)
    nvim.edit("cart.py")
    shop.write("files.hashline", FILE_PLAN)
    nvim.edit("files.hashline")
    assert nvim.apply().startswith("Applied 5 edits")
    assert (nvim.text("basket.py"), shop.text("basket.py")) == (BASKET, CART)
    nvim.command("silent wall")
    assert (shop.text("basket.py"), shop.text("lib/tax.py")) == (BASKET, "RATE = 1\nTAX = 0.2\n")
    assert not any((shop.root / name).exists() for name in ("cart.py", "receipt.py"))


def test_the_statements_for_files_are_highlighted(nvim, shop):
    shop.write("files.hashline", FILE_PLAN)
    nvim.edit("files.hashline")

    def groups(number):
        line, found, at = FILE_PLAN.splitlines()[number - 1], [], 1
        for word in line.split():
            found.append(nvim.lua(GROUP, number, at).removeprefix("hashline"))
            at += len(word) + 1
        return " ".join(found).strip()

    assert list(map(groups, (1, 4, 5, 6, 7))) == [
        "Operation Path",
        "Operation Anchor Operation Path",
        "Operation Anchor Operation",
        "Operation OldPath Operation Path",
        "Operation Path",
    ]
