# hashline: ignore-file
"""Repairs after a refactoring: paths, formats, and changes that a person accepts."""

import pytest

from lsp_server.documents.fix import edits_for_renames
from lsp_server.errors import HashlineError
from tests.support.planner import hashed, version

TOTAL = "def total(prices):\n    net = sum(prices)\n    return round(net * RATE, 2)\n"
LABEL = "def label(item):\n    name = item.name.strip()\n    return name.title()\n"
CART = f"{TOTAL}\n\n{LABEL}"
TAX = f"RATE = 1.2\n\n\n{TOTAL}"
ROUNDED = "[    return round(net * RATE, 2)]"
TITLED = "[    return name.title()]"


def cite(planner, text, name="docs/notes.md"):
    planner.write("src/cart.py", CART)
    planner.write("lib/tax.py", "RATE = 1.2\n")
    planner.write(name, text)
    planner.commit()


def move_total(planner):
    planner.write("src/cart.py", LABEL)
    planner.write("lib/tax.py", TAX)


def is_settled(planner):
    """There are no findings, here or on a fresh clone."""
    here = planner.codes(links=True)
    planner.commit()
    planner.forget()
    return here == planner.codes(links=True) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"src/cart.py:3:{ROUNDED}", f"lib/tax.py:6:{ROUNDED}"),
        (f"../src/cart.py:3:{ROUNDED}{version(CART)}", f"../lib/tax.py:6:{ROUNDED}{version(TAX)}"),
        ("[cart.py:3](../src/cart.py#L3)", "[tax.py:6](../lib/tax.py#L6)"),
        ("[x](/src/cart.py#L2-L3) cart.py:3", "[x](/lib/tax.py#L5-L6) lib/tax.py:6"),
        ("src\\cart.py:2,3", "lib\\tax.py:5,6"),
    ],
)
def test_a_path_is_rewritten_as_it_was_written(planner, before, after):
    cite(planner, before)
    move_total(planner)
    assert planner.fixed("docs/notes.md", links=True) == hashed(after)
    assert is_settled(planner)


def test_a_list_is_not_half_moved_to_another_file(planner):
    cite(planner, "src/cart.py:3,8")
    move_total(planner)
    assert planner.fixed("docs/notes.md", links=True) == "src/cart.py:3,3"
    [left] = planner.findings(links=True)
    assert (left.code, left.anchor.file.name) == ("anchor-moved", "lib/tax.py")


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_file_with_a_space_and_a_hash_of_digits(planner, committed):
    line = next(f"x = {n}" for n in range(99) if hashed(f"1:[x = {n}]")[2:].isdecimal())
    planner.write("cart.py", f"{line}\n{CART}")
    planner.write("notes.md", f"cart.py:1:[{line}] and [x](cart.py#L2), gone.py:1:100")
    planner.commit()
    planner.git("mv", "cart.py", "my cart.py")
    if committed:
        planner.commit()
    fixed = f"`my cart.py:1:[{line}]` and [x](my%20cart.py#L2), gone.py:1:100"
    assert planner.fixed("notes.md", links=True) == hashed(fixed)
    assert is_settled(planner)


@pytest.mark.parametrize("stated", [False, True])
def test_a_section_is_split_when_some_of_its_edits_leave(planner, stated):
    def section(name, text, edit):
        return f"file {name} {version(text)}\n{edit}\n" if stated else f"file {name}\n{edit}\n"

    edits = f"delete 3:{ROUNDED}\ndelete 8:{TITLED}"
    cite(planner, section("src/cart.py", CART, edits), "p.hashline")
    move_total(planner)
    assert "lib/tax.py" in planner.refusal().message
    expected = section("lib/tax.py", TAX, f"delete 6:{ROUNDED}")
    expected += section("src/cart.py", LABEL, f"delete 3:{TITLED}")
    assert planner.fixed("p.hashline") == hashed(expected)
    planner.apply()
    assert "return" not in planner.text("lib/tax.py") + planner.text("src/cart.py")


def test_a_plan_follows_a_rename_and_stays_applied_through_one(planner):
    symbol = "replace-symbol label\n+def label(item): ...\n"
    cite(planner, f"file src/cart.py\ninsert-after 3:{ROUNDED}\n+# new\n{symbol}", "p.hashline")
    planner.git("mv", "src/cart.py", "src/basket.py")
    assert planner.fixed("p.hashline").startswith("file src/basket.py\ninsert-after")
    planner.apply()
    planner.commit()
    planner.git("mv", "src/basket.py", "src/trolley.py")
    assert planner.codes() == ["edit-applied"] * 2


def test_a_reformatted_line_is_followed_in_a_citation_but_not_in_a_plan(planner):
    planner.write("p.hashline", plan := f"file src/cart.py\nreplace 3:{ROUNDED}\n+    return net\n")
    cite(planner, f"src/cart.py:3:{ROUNDED} src/cart.py#L3")
    wrapped = "    with lock:\n        net = sum(prices)\n        return round(net * RATE, 2)\n"
    planner.write("src/cart.py", f"def total(prices):\n{wrapped}\n\n{LABEL}")
    fixed = "src/cart.py:4:[        return round(net * RATE, 2)] src/cart.py#L4"
    assert planner.fixed("docs/notes.md", links=True) == hashed(fixed)
    assert (planner.text("p.hashline"), planner.codes()) == (hashed(plan), ["anchor-reformatted"])
    assert planner.refusal().code == "hash-mismatch"


def test_a_change_is_shown_and_then_accepted(planner):
    cite(planner, f"# Notes\nsrc/cart.py:3:{ROUNDED}\n")
    planner.write("src/cart.py", "import os\n" + CART.replace("RATE, 2", "RATE, 3"))
    run = planner.project.run
    assert run("check").stdout.splitlines()[1:] == [
        "    then:     return round(net * RATE, 2)",
        "    now:      return round(net * RATE, 3)",
    ]
    assert run("check", "--accept", "notes.md:2", cwd=planner.project.root / "docs").returncode == 0
    accepted = "# Notes\nsrc/cart.py:4:[    return round(net * RATE, 3)]\n"
    assert planner.text("docs/notes.md") == hashed(accepted)
    assert is_settled(planner)


def test_a_link_to_the_same_line_is_accepted_on_this_machine(planner):
    cite(planner, "src/cart.py#L3")
    planner.write("src/cart.py", CART.replace("RATE, 2", "RATE, 3"))
    assert planner.codes(links=True, accept=["docs/notes.md:1"]) == []
    assert "only on this machine" in planner.project.notices[0]


@pytest.mark.parametrize(
    ("place", "code"),
    [
        ("docs/notes.md", "invalid-request"),
        ("docs/notes.md:1", "hash-mismatch"),
        ("docs/notes.md:2", "no-op"),
        ("gone.md:1", "file-not-found"),
    ],
)
def test_what_cannot_be_accepted(planner, place, code):
    cite(planner, f"src/cart.py:3:{ROUNDED}\n")
    planner.write("src/cart.py", LABEL)
    with pytest.raises(HashlineError) as caught:
        planner.findings(accept=[place])
    assert caught.value.code == code


def renaming(planner, old, new):
    """Make the edits that go with a rename, and then the rename."""
    root = planner.project.root
    workspace = planner.project.session().workspace
    for document, repair in edits_for_renames(workspace, {str(root / old): str(root / new)}):
        planner.project.write(document.name, repair.spliced.text.raw)
    (root / new).parent.mkdir(exist_ok=True)
    (root / old).rename(root / new)


def test_the_edits_for_renaming_a_folder(planner):
    plan = "file {}\ndelete 3:" + ROUNDED + "\nfile lib/tax.py\ncopy 1:[RATE = 1.2] to {}/cart.py\n"
    notes = "{0}/cart.py:{1}:" + ROUNDED + " [x](../{0}/cart.py#L{1}) lib/tax.py#L1"
    planner.write("p.hashline", plan.format("src/cart.py", "src"))
    cite(planner, notes.format("src", 3))
    planner.write("src/cart.py", shifted := f"import os\n{CART}")
    renaming(planner, "src", "app/shop")
    assert planner.text("docs/notes.md") == hashed(notes.format("app/shop", 4))
    expected = plan.replace("3:", "4:").format(f"app/shop/cart.py {version(shifted)}", "app/shop")
    assert planner.text("p.hashline") == hashed(expected)
    assert is_settled(planner)


def test_a_document_that_moves_keeps_its_relative_links(planner):
    cite(planner, "[x](../src/cart.py#L3) src/cart.py:3")
    renaming(planner, "docs/notes.md", "docs/old/notes.md")
    assert planner.text("docs/old/notes.md") == "[x](../../src/cart.py#L3) src/cart.py:3"
