"""A scope that names lines or a symbol follows them, and never replays in doubt."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.tools.read import read
from tests.support.project import anchors_in

TOTAL = "def total(items):\n    net = sum(item.price for item in items)\n    return round(net, 2)\n"
TAX = "def tax(amount):\n    rate = rates.lookup(amount.region)\n    return amount * rate\n"


@pytest.fixture(params=["symbol", "citation"])
def scope(request, project, cache):
    project.write("cart.py", f"{TAX}\n\n{TOTAL}")
    project.write("sums.py", "import math\n")
    project.commit()
    anchors = anchors_in(read(cache.session(), "cart.py").text)
    part = "::total" if request.param == "symbol" else f":{anchors[6]}..{anchors[8]}"
    cache.store(scope=[f"cart.py{part}"])
    return [f"cart.py{part}"]


def is_replayed(cache, scope):
    try:
        return cache.get(scope=scope)["hit"]
    except HashlineError:
        return False


@pytest.mark.parametrize("commits", [False, True])
def test_a_move_to_another_file_hits_until_the_lines_change(project, cache, scope, commits):
    project.write("cart.py", TAX)
    project.write("sums.py", f"import math\n\n\n{TOTAL}")
    if commits:
        project.commit()
    assert is_replayed(cache, scope)
    assert cache.entries()[0].fresh
    project.write("sums.py", f"import math\n\n\n{TOTAL}".replace("2)", "3)"))
    assert not is_replayed(cache, scope)


def test_a_renamed_file_hits_until_the_lines_are_reformatted(project, cache, scope):
    project.git("mv", "cart.py", "basket.py")
    assert is_replayed(cache, scope)
    project.write("basket.py", f"{TAX}\n\n{TOTAL}".replace("    ", "  "))
    assert cache.why(scope=scope) == f"{scope[0]} changed"


@pytest.mark.parametrize("homes", [(), ("a.py", "b.py")])
def test_lines_that_are_gone_or_in_two_places_are_refused(project, cache, scope, homes):
    project.write("cart.py", TAX)
    for name in homes:
        project.write(name, TOTAL)
    with pytest.raises(HashlineError):
        cache.get(scope=scope)


def test_work_is_not_stored_if_the_new_file_was_written_to_meanwhile(project, cache, scope):
    project.git("mv", "cart.py", "basket.py")
    ticket = cache.get(scope=scope, prompt="Another")["ticket"]
    project.write("basket.py", f"{TAX}\n\n{TOTAL}\n# End.\n")
    with pytest.raises(HashlineError, match=r"basket\.py was written to"):
        cache.put(ticket)


@pytest.mark.parametrize("scope", ["symbol"], indirect=True)
def test_a_symbol_that_grew_as_it_moved_is_a_miss(project, cache, scope):
    project.write("cart.py", TAX)
    project.write("sums.py", f"{TOTAL}    log(net)\n")
    assert not is_replayed(cache, scope)


def test_a_symbol_of_a_file_that_never_existed_is_refused(cache):
    with pytest.raises(HashlineError, match="No such file"):
        cache.get(scope=["none.py::total"])
