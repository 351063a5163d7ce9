"""What becomes of anchors when code is moved, wrapped, reformatted or rewritten in its file."""

import tracemalloc

import pytest

from lsp_server.align.crossing import Crossing
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from tests.support.author import indent, numbered
from tests.support.project import replace_lines, set_line

MOVED, REFORMATTED, CHANGED = State.MOVED, State.REFORMATTED, State.CHANGED


def function(name, *body):
    return f"function {name}(items) {{\n" + "".join(f"  {line}\n" for line in body) + "}\n"


TOTAL = function("total", "const net = sum(items);", "log(net);", "return null;")
LABEL = function("label", "const name = items.join();", "show(name);", "return null;")
COUNT = function("count", "const kept = items.filter(Boolean);", "save(kept);", "return null;")


def text(*functions):
    return "\n".join(functions)


def fate(old, new, line, last=None):
    """The state of a line, and the line that it is now. Both count from 1."""
    found = Crossing(old.splitlines(), new.splitlines()).place(Span(line - 1, last or line))
    return found.state, found.span.start + 1


@pytest.mark.parametrize("line", range(1, 6))
@pytest.mark.parametrize(
    ("new", "shift"),
    [
        (text(LABEL, TOTAL, COUNT), 6),
        (text(LABEL, COUNT, TOTAL), 12),
        (text(COUNT, LABEL, TOTAL), 12),
        (LABEL + COUNT + TOTAL, 10),
    ],
)
def test_every_line_of_a_moved_function_is_followed(new, shift, line):
    assert fate(text(TOTAL, LABEL, COUNT), new, line) == (MOVED, line + shift)


def test_an_edit_lands_in_a_moved_function(project, author):
    at = author.given("a.js", text(TOTAL, LABEL, COUNT))
    project.write("a.js", text(LABEL, COUNT, TOTAL))
    author.edit("a.js", set_line(at[4], "  return net;"))
    assert project.text("a.js") == text(LABEL, COUNT, TOTAL.replace("null", "net"))


def test_a_function_moved_far_in_a_long_file_is_followed():
    filler = numbered(9000)
    assert fate(TOTAL + filler, filler + TOTAL, 4) == (MOVED, 9004)


def test_a_line_rewritten_in_a_moved_function_is_located():
    new = text(LABEL, COUNT, TOTAL.replace("log(net)", "log(net, 2)"))
    assert fate(text(TOTAL, LABEL, COUNT), new, 3) == (CHANGED, 15)


@pytest.mark.parametrize("line", range(1, 6))
def test_a_function_that_went_to_two_places_is_ambiguous(line):
    rest = numbered(12)
    assert (
        fate(text(TOTAL, rest, LABEL), text(rest, TOTAL, LABEL, TOTAL), line)[0]
        == "anchor-ambiguous"
    )


@pytest.mark.parametrize("line", range(1, 6))
def test_a_twin_that_was_already_there_is_no_move(line):
    assert (
        fate(text(TOTAL, LABEL, COUNT, TOTAL), text(LABEL, COUNT, TOTAL), line)[0] == "anchor-gone"
    )


@pytest.mark.parametrize("line", range(7, 12))
def test_no_line_of_a_deleted_function_passes_to_its_neighbours(line):
    assert fate(text(TOTAL, LABEL, COUNT), text(TOTAL, COUNT), line)[0] == "anchor-gone"


def test_a_copy_elsewhere_is_no_move_while_the_original_stands():
    edited = TOTAL.replace("net", "gross")
    assert fate(text(TOTAL, LABEL, COUNT), text(edited, LABEL, COUNT, TOTAL), 2) == (CHANGED, 2)


@pytest.mark.parametrize("copy_first", [False, True])
def test_a_copy_under_another_name_is_not_the_original(copy_first):
    steps = [f"step{n}(items, {n});" for n in range(8)]
    edited = [step.replace(");", ", true);") if n > 2 else step for n, step in enumerate(steps)]
    both = [function("run", *edited), function("rerun", *steps)]
    new = text(*(both[::-1] if copy_first else both))
    assert fate(function("run", *steps), new, 7)[0] in ("anchor-ambiguous", "anchor-changed")


def test_a_like_function_above_does_not_hide_a_whole_one():
    twins = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"
    for line in (1, 2, 5, 6):
        assert fate(twins, "def z():\n    return 1\n\n\n" + twins, line) == (MOVED, line + 4)


LOOP = "function f(xs) {\n  for (x of xs) {\n    use(x);\n  }\n}\n"
IN_TRY = (
    "function f(xs) {\n  try {\n    for (x of xs) {\n      use(x);\n    }\n"
    "  } finally {\n    end();\n  }\n}\n"
)
TWICE = "function f(xs) {\n  for (x of xs) {\n    for (x of xs) {\n      use(x);\n    }\n  }\n}\n"


@pytest.mark.parametrize("wrapped", [IN_TRY, TWICE])
@pytest.mark.parametrize("line", [2, 3, 4])
def test_a_wrapped_line_is_the_reindented_one_and_not_the_wrappers_twin(wrapped, line):
    assert fate(LOOP, wrapped, line) == (REFORMATTED, line + 1)


@pytest.mark.parametrize("line", range(2, 7))
def test_a_block_wrapped_in_its_like_is_still_the_inner_one(line):
    def guarded(*body):
        return ["try {", *(f"  {each}" for each in body), "} catch (e) {", "  log(e);", "}"]

    old, new = function("f", *guarded("work();")), function("f", *guarded(*guarded("work();")))
    state, now = fate(old, new, line)
    assert state in (REFORMATTED, CHANGED) and now == line + 1


def test_a_refusal_marks_the_reformatted_row(project, author):
    at = author.given("a.js", LOOP)
    project.write("a.js", IN_TRY)
    message = author.refused("edit", "a.js", set_line(at[4], "  } // loop")).message
    assert "anchor-reformatted" in message
    assert [row[:6] for row in message.splitlines() if row.startswith(">>>")] == [">>> 5:"]


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("x = call('a', b)", 'x = call(\n    "a",\n    b,\n)', REFORMATTED),
        ("x=call( a,b )", "x = call(a, b)", REFORMATTED),
        ("x = call('it\\'s')", 'x = call("it\'s")', REFORMATTED),
        ("x = call(' ', b)", "x = call('', b)", CHANGED),
        ("x = not found", "x = notfound", CHANGED),
        ("x = call(a, b)", "x = call(a b)", CHANGED),
        ("x = call(first, second)", "x = call(\n    first,\n    second,\n    third,\n)", CHANGED),
    ],
)
def test_formatting_is_told_from_rewriting(old, new, state):
    assert fate(f"top\n{old}\nend\n", f"new\ntop\n{new}\nend\n", 2) == (state, 3)


def test_lines_that_were_joined_all_lead_to_the_joined_line():
    old, new = "top\ncall(\n    first,\n    second,\n)\nend\n", "top\ncall(first, second)\nend\n"
    assert {fate(old, new, line) for line in (2, 3, 4, 5)} == {(REFORMATTED, 2)}


def test_rewritten_lines_are_located_among_added_and_dropped_ones():
    old = function(
        "f", "net = sum(order.prices)", "drop_this(now)", "tax = net * RATE", "return net + tax"
    )
    new = function(
        "f",
        "audit.begin()",
        "base = sum(cart.prices)",
        "tax = base * RATE",
        "lock.release()",
        "return base + tax",
    )
    assert [fate(old, new, line) for line in (2, 4, 5)] == [
        (CHANGED, 3),
        (CHANGED, 4),
        (CHANGED, 6),
    ]
    assert fate(old, new, 3)[0] == "anchor-gone"


def test_a_line_that_was_much_extended_is_located():
    longer = "if (settings.isEnabled(Feature.CACHING) && !store.isReadOnly()) flush(cache);"
    assert fate("top\nflush(cache);\nend\n", f"top\nprepare()\n{longer}\nend\n", 2) == (CHANGED, 3)


def test_its_own_indent_is_followed_exactly_among_twins(author):
    at = author.given("a.txt", "  x\nx\nx\n")
    version = author.version("a.txt")
    author.edit("a.txt", indent(at[3], at[3], 2))
    message = author.refused("edit", "a.txt", set_line(at[3], "y"), version=version).message
    assert "was reformatted, and is now line 3" in message


def test_a_line_that_an_edit_replaced_is_located_in_the_replacement(author):
    at = author.given("a.py", "top\nprice = net(cart)\nreturn price\nend\n")
    new = "check(user)\nprice = net(cart, 2)\nreturn round(price)"
    author.edit("a.py", replace_lines(at[2], at[3], new))
    assert "\n>>> 3:" in author.refused("edit", "a.py", set_line(at[2], "x")).message


@pytest.mark.parametrize("unit", [["x"], [""], ["if a {", "  b", "}"]])
def test_identical_lines_take_memory_in_line_with_their_number(unit):
    def peak(count):
        old = unit * (count // len(unit))
        new = ["first", *old[: count // 2], "middle", *old[count // 2 + len(unit) :], "last"]
        tracemalloc.start()
        try:
            assert not Crossing(old, new).place(Span(count // 2, count // 2 + 1)).vouched
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(24_000) < 6 * peak(6_000)
