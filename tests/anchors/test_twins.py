"""No line is vouched for at its twin when blocks and entries are copied or reordered."""

from itertools import permutations

import pytest

from lsp_server.align.crossing import Crossing
from lsp_server.align.mapping import align
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import as_pairs

# How each kind of file starts, one of its entries, and how it ends.
KINDS = {
    "json": ("[", '  {\n    "name": "NAME",\n    "retries": 3,\n    "enabled": true\n  },', "]"),
    "yaml": ("jobs:", "  # Restarted on failure.\n  - name: NAME\n    retries: 3", ""),
    "ini": ("", "[job.NAME]\nretries = 3\nenabled = true\n", ""),
    "toml": ("", '[[job]]\nname = "NAME"\nretries = 3\n', ""),
    "markdown": ("# Jobs\n", "## NAME\n\nIt is tried 3 times.\n\nIt is enabled.\n", ""),
    "rows": ("JOBS = [", '    # Seen in production.\n    ("NAME", 3),', "]"),
    "mocha": (
        'describe("api", () => {',
        '  // Needs the network.\n  it("serves NAME", async () => {\n'
        "    const reply = await get(3)\n    expect(reply.ok).toBe(true)\n  })\n",
        "})",
    ),
    "pytest": (
        "",
        '# Needs the network.\n@pytest.mark.parametrize(\n    "retries",\n    [3, 9],\n)\n'
        'def test_NAME(retries):\n    """Check the reply."""\n    assert run(retries)\n\n',
        "",
    ),
}
NAMES = ("billing", "catalog", "gateway", "history")


def table(kind, names, edited=None):
    """The lines, and for each a tag that says which line it is."""
    head, entry, tail = KINDS[kind]
    parts = {name: entry.replace("NAME", name) for name in names}
    if edited:
        parts[edited] = parts[edited].replace("3", "7")
    tagged = [
        (line, (name, index))
        for name, text in {"head": head, **parts, "tail": tail}.items()
        for index, line in enumerate(text.split("\n"))
    ]
    return [line for line, _ in tagged], [tag for _, tag in tagged]


def followed(old, new):
    """The lines that an edit, `check --fix` or a review would follow, blank ones aside."""
    crossing = Crossing(old, new)
    places = {line: crossing.place(Span(line, line + 1)) for line in range(len(old))}
    pairs = {(line, place.span.start) for line, place in places.items() if place.vouched}
    return {(i, j) for i, j in pairs.union(as_pairs(align(old, new).certain_runs())) if old[i]}


@pytest.mark.parametrize("edited", [None, "catalog"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_line_passes_to_another_entry_in_any_order(kind, edited):
    old, old_tags = table(kind, NAMES)
    for names in permutations(NAMES):
        new, new_tags = table(kind, names, edited)
        assert all(old_tags[i] == new_tags[j] for i, j in followed(old, new)), names


@pytest.mark.parametrize("kind", KINDS)
def test_entries_away_from_a_swap_are_still_followed(kind):
    old, tags = table(kind, (*NAMES, "journal"))
    new, _ = table(kind, ("catalog", "billing", *NAMES[2:], "journal"))
    assert {(n, n) for n, tag in enumerate(tags) if tag[0] == "history" and old[n]} <= followed(
        old, new
    )


def test_the_brace_of_a_deleted_entry_is_not_that_of_the_next():
    (old, old_tags), (new, new_tags) = table("json", NAMES), table("json", NAMES[1:])
    assert {(old_tags[i], new_tags[j]) for i, j in followed(old, new)} == {
        (tag, tag) for tag in new_tags
    }


def fate(old, new, line):
    """The state of a line, and the lines that it may be now. All count from 1."""
    found = Crossing(old.splitlines(), new.splitlines()).place(Span(line - 1, line))
    return found.state, [span.start + 1 for span in found.candidates or [found.span]]


TOTAL = """\
def total(order):
    net = sum(order.prices)
    tax = net * rate_for(order.country)
    log_amounts(net, tax)
    return net + tax

"""
REWORKED = """\
def total(order, strict):
    net = sum(order.prices, 0)
    tax = net * rate_for(order.region)
    log_amounts(net, tax, strict)
    return round(net + tax)

"""
CLONE = TOTAL.replace("total", "subtotal")
OTHERS = "".join(
    f"def {name}(order):\n    check_{name}(order)\n    send_{name}(order)\n    save_{name}()\n\n"
    for name in NAMES
)


@pytest.mark.parametrize("kept", ["", "# Rounded as the tax office does.\n"])
def test_a_comment_does_not_pass_to_a_clone(kept):
    comment = "# Amounts are in cents.\n"
    new = comment + CLONE + kept + TOTAL
    assert fate(comment + TOTAL, new, 1)[0] in (State.CHANGED, State.GONE)


@pytest.mark.parametrize("line", range(1, 6))
@pytest.mark.parametrize("both", [TOTAL + REWORKED, REWORKED + TOTAL])
def test_a_reworked_function_that_moved_beside_its_exact_copy_is_ambiguous(both, line):
    assert fate(TOTAL + OTHERS, OTHERS + both, line) == (State.AMBIGUOUS, [20 + line, 26 + line])


@pytest.mark.parametrize("line", range(2, 6))
def test_a_clone_in_another_class_does_not_pass_for_the_reworked_method_beside_it(line):
    def cls(name, *methods):
        return f"class {name}:\n" + "".join(f"    {x}\n" for x in "".join(methods).splitlines())

    old = cls("Cart", TOTAL, OTHERS) + cls("Till", "pass")
    new = cls("Cart", OTHERS) + cls("Till", CLONE, REWORKED)
    state, places = fate(old, new, line + 1)
    assert state in (State.AMBIGUOUS, State.CHANGED) and 28 + line in places


@pytest.mark.parametrize("line", range(1, 6))
def test_a_function_in_its_old_place_wins_over_an_edited_copy_elsewhere(line):
    assert fate(TOTAL + OTHERS, TOTAL + OTHERS + REWORKED, line) == (State.FRESH, [line])


def test_lines_that_were_extracted_into_a_function_are_followed():
    header, *body = TOTAL.splitlines(keepends=True)
    new = f"{header}    return gross(order)\n\n{OTHERS}def gross(order):\n{''.join(body)}"
    assert fate(TOTAL + OTHERS, new, 3) == (State.MOVED, [26])


def test_a_test_that_became_several_with_new_titles_is_ambiguous():
    def case(title, *extra):
        body = ["t.plan(3)", *extra, "send(request)", "t.equal(reply.status, 207)"]
        return f"test('{title}', t => {{\n" + "".join(f"  {line}\n" for line in body) + "})\n"

    old = case("request", "attach(sample)")
    new = case("request with a body", "attach(sample)") + case("request without a body")
    assert fate(old, new, 2) == (State.AMBIGUOUS, [2, 8])
    assert fate(old, case("request with a body", "attach(sample)"), 2) == (State.FRESH, [2])


def test_a_function_that_was_reworked_and_moved_has_not_left_its_file():
    crossing = Crossing((TOTAL + OTHERS).splitlines(), (OTHERS + REWORKED).splitlines())
    assert crossing.losses.around(Span(2, 3)) is None
    assert crossing.place(Span(2, 3))[:2] == (State.CHANGED, Span(22, 23))


def test_a_header_that_was_broken_over_lines_is_no_rival_of_itself():
    body = "  flush(cache);\n  close(file);\n}\n"
    old, new = f"if (isOpen && isDirty) {{\n{body}", f"if (\n  isOpen && isDirty\n) {{\n{body}"
    assert fate(old, new, 1) == (State.REFORMATTED, [1])


def test_a_line_at_the_margin_does_not_part_a_block_from_its_lines():
    old = "".join(f"def {name}():\n    open_{name}()\n    return None\n\n" for name in NAMES)
    new = old.replace("open_billing()\n", "open_billing()\n# print(locals())\n")
    assert fate(old, new, 3) == (State.MOVED, [4])


def test_the_end_of_a_function_does_not_pass_to_the_one_before_it():
    old = "def a():\n    one()\n    return None\ndef b():\n    two()\n    return None\n"
    new = "def a():\n    one()\n    return None\n"
    assert [fate(old, new, line)[0] for line in (3, 6)] == [State.FRESH, State.GONE]
    assert fate(old.replace("return None", "stop()", 1), new, 6)[0] is State.AMBIGUOUS
