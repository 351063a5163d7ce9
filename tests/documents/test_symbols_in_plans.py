import pytest

from tests.support.planner import hashed, version

CART = "class Cart:\n    def total(self):\n        return 1\n\n\nTAX = 2\n"
EDIT = "replace-symbol Cart.total\n+def total(self):\n+    return 0\n"


@pytest.mark.parametrize("stated", ["", version(CART)])
def test_a_symbol_is_replaced_where_it_is_now_and_once(planner, stated):
    planner.read("cart.py", CART)
    planner.write("cart.py", f"import os\n{CART}")
    planner.write("p.hashline", f"file cart.py {stated}\n{EDIT}")
    assert planner.codes() == []
    planner.apply()
    assert planner.text("cart.py") == "import os\n" + CART.replace("return 1", "return 0")
    assert planner.refusal().code == "no-op"


@pytest.mark.parametrize("stated", ["", version(CART)])
@pytest.mark.parametrize("today", [CART.replace("1", "3"), CART.replace("total", "sum")])
def test_a_symbol_that_changed_since_it_was_seen_is_kept(planner, stated, today):
    planner.read("cart.py", CART)
    planner.read("cart.py", today)
    assert planner.refusal(f"file cart.py {stated}\n{EDIT}", trust=True).code == "hash-mismatch"


def test_a_symbol_that_nobody_was_shown_needs_trust(planner):
    planner.write("cart.py", CART)
    assert planner.refusal(f"file cart.py\n{EDIT}").code == "anchor-unverified"
    assert planner.apply(trust=True).data["edits"] == 1


def test_a_symbol_of_which_only_the_name_was_shown_needs_trust(planner):
    planner.write("cart.py", CART)
    planner.project.run("grep", "def total")
    assert planner.refusal(f"file cart.py\n{EDIT}").code == "anchor-unverified"


def test_git_tells_what_the_symbol_was(planner):
    planner.write("cart.py", CART)
    planner.write("p.hashline", f"file cart.py\n{EDIT}")
    planner.commit()
    planner.write("cart.py", CART.replace("1", "3"))
    assert planner.codes() == ["anchor-changed"]
    planner.write("cart.py", CART.replace("1", "0"))
    assert planner.codes() == ["edit-applied"]


def test_a_missing_name_lists_the_candidates(planner):
    planner.read("cart.py", CART)
    error = planner.refusal("file cart.py\nreplace-symbol Cart.totl\n+pass\n")
    assert "p.hashline:2:16" in error.message
    assert "Cart.total" in error.message


def test_a_symbol_and_an_anchor_inside_it_overlap(planner):
    planner.read("cart.py", CART)
    error = planner.refusal(f"file cart.py\n{EDIT}delete 3:[        return 1]\n")
    assert error.code == "overlapping-edit"


def test_a_fix_does_not_turn_an_overloads_line_into_another_overload(planner):
    before = "x = 1\ndef f(a):\n    return a\ndef f(b):\n    return b\n"
    today = f"import os\nimport re\n{before}"
    planner.read("f.py", before)
    edits = "delete 1:[x = 1]\nreplace-symbol f@4\n+def f(c): ...\n"
    planner.write("p.hashline", f"file f.py {version(before)}\n{edits}")
    planner.write("f.py", today)
    assert hashed("delete 3:[x = 1]") in planner.fixed("p.hashline")
    planner.apply()
    assert planner.text("f.py").endswith("def f(a):\n    return a\ndef f(c): ...\n")
