"""Reviewing in real Neovim what an agent wrote over MCP."""

import pytest

from tests.support.agent import connect
from tests.support.hooked import Claude
from tests.support.project import anchors_in, set_line
from tests.support.reviewer import Writer, values


@pytest.fixture
def writer(shop, nvim):
    nvim.lua("vim.diagnostic.config({ signs = false })")  # They would hide ours.
    nvim.lua("vim.g.hashline_review_old_lines = false")  # So that rows are lines.
    shop.write("a.py", values(9))
    shop.commit()
    return Writer(shop, "one")


def signs(nvim):
    """The sign of each marked line of the screen, by line."""
    rows = enumerate(nvim.screen()[:10], 1)
    return {number: row[0] for number, row in rows if row[:1] in ("▎", "┆", "▁", "▔")}


def quickfix(nvim):
    return [(item["lnum"], item["text"]) for item in nvim.vim.funcs.getqflist()]


def test_from_an_agents_edit_to_a_rejection_that_it_hears_of(nvim, shop, writer):
    nvim.edit("a.py")
    nvim.settle()
    with connect(shop, "--session", "claude") as agent:
        seen = anchors_in(agent.call("read", path="a.py"))
        agent.call("edit", path="a.py", edits=[set_line(seen[3], "three = 3")])
        nvim.expect(lambda: signs(nvim), {3: "▎"})
        assert nvim.screen()[2].endswith("three = 3  claude")
        nvim.command("nmap ]h <Plug>(hashline-next)")
        nvim.keys("]h")
        nvim.expect(lambda: nvim.vim.current.window.cursor[0], 3)
        nvim.command("Hashline preview")
        assert any("-v3 = 3" in row for row in nvim.screen())
        nvim.command("fclose | Hashline reject Keep the old name.")
        nvim.expect(nvim.said, ["Rejected 1 change."])
        nvim.expect(lambda: signs(nvim), {})
        assert nvim.text("%") == shop.text("a.py") == values(9)
        first, second = (agent.call("read", path="cart.py") for _ in range(2))
    assert "[Rejected: a.py line 3. Keep the old name.]" in first
    assert "Rejected" not in second


def test_the_persons_undo_clears_the_mark_and_reaches_the_agent(nvim, writer):
    nvim.edit("a.py")
    nvim.settle()
    writer.put("a.py", 3, "three")
    nvim.expect(lambda: signs(nvim), {3: "▎"})
    nvim.keys("u")
    nvim.expect(lambda: signs(nvim), {})
    assert writer.notices()[0].startswith("[Undone: a.py line 3.")
    nvim.keys("<C-r>")
    nvim.expect(lambda: signs(nvim), {3: "▎"})


def test_marks_follow_typing_and_show_deletions_and_touched_lines(nvim, writer):
    writer.put("a.py", 2, "two\nmore")
    writer.delete("a.py", 7)
    nvim.edit("a.py")
    nvim.expect(lambda: signs(nvim), {2: "▎", 3: "▎", 6: "▁"})
    nvim.keys("ggO# top<Esc>3GA!<Esc>")
    nvim.expect(lambda: signs(nvim), {3: "┆", 4: "┆", 7: "▁"})
    nvim.command("3Hashline reject")
    nvim.expect(lambda: nvim.lua("return offered"), ["Reject Anyway"])
    nvim.command("7Hashline reject")
    nvim.expect(lambda: "v6 = 6" in nvim.text("%"), True)
    nvim.command("Hashline keep --file")
    nvim.expect(lambda: signs(nvim), {})


def test_the_quickfix_list_stays_true_and_takes_commands(nvim, shop, writer):
    writer.put("a.py", 2, "two")
    Writer(shop, "two").delete("a.py", 7)
    writer.write("new.py", "x\n")
    nvim.edit("cart.py")
    nvim.command("Hashline changes")
    assert quickfix(nvim) == [(2, "one: two"), (6, "two: deleted v7 = 7"), (1, "one: created")]
    nvim.command("2Hashline keep")
    nvim.expect(lambda: quickfix(nvim), [(2, "one: two"), (1, "one: created")])
    assert nvim.vim.funcs.getcompletion("Hashline reject --by ", "cmdline") == ["one"]
    nvim.command("Hashline reject --by one")
    nvim.expect(lambda: quickfix(nvim), [])
    assert shop.git("status", "--short") == " M a.py\n"
    assert shop.text("a.py") == values(9).replace("v7 = 7\n", "")


def test_a_turn_is_rejected_and_its_session_staged_and_committed(nvim, shop, writer):
    claude = Claude(shop)
    for prompt, old, new in [
        ("One", "v1 = 1", "a"),
        ("Two", "v5 = 5", "b"),
        ("Six", "v9 = 9", "c"),
    ]:
        claude.prompt(prompt)
        claude.read("a.py")
        claude.edit("a.py", old, new)
    writer.put("a.py", 3, "other")
    nvim.edit("a.py")
    nvim.will_choose("Two  +1 -1 in 1 file  (Claude Code, ", "Show")
    nvim.command("Hashline turns")
    assert quickfix(nvim) == [(5, "Claude Code: b")]
    nvim.will_choose("Two", "Reject this turn")
    nvim.command("cclose | Hashline turns")
    nvim.expect(nvim.said, ["Rejected 1 change."])
    assert 'your turn "Two"' in claude.read("cart.py")
    nvim.will_choose("Six", "Stage all 2 turns")
    nvim.command("Hashline turns")
    nvim.expect(lambda: nvim.said()[-1], "Staged 2 changes.")
    shop.git("commit", "-m", "Claude's")
    committed = values(9).replace("v1 = 1", "a").replace("v9 = 9", "c")
    assert shop.git("show", "HEAD:a.py") == committed
    assert shop.text("a.py") == committed.replace("v3 = 3", "other")
    nvim.expect(lambda: signs(nvim), {3: "▎"})


def test_the_old_lines_stand_where_they_were(nvim, writer):
    writer.put("a.py", 1, "first")
    writer.delete("a.py", 3, 4)
    writer.delete("a.py", 7)
    nvim.edit("a.py")

    def rows():
        return [row[2:].split("  ")[0] for row in nvim.screen()[:10]]

    nvim.expect(lambda: signs(nvim), {1: "▎", 2: "▁", 6: "▁"})
    nvim.command("Hashline old")
    nvim.expect(rows, values(9).replace("1\n", "1\nfirst\n").splitlines())


def test_a_range_of_a_new_file_is_rejected_alone(nvim, shop, writer):
    writer.write("new.py", values(4))
    nvim.edit("new.py")
    nvim.command("2,3Hashline reject")
    nvim.expect(lambda: shop.text("new.py"), "v1 = 1\nv4 = 4\n")


def test_the_tint_follows_a_change_of_background(nvim, writer):
    writer.put("a.py", 2, "two")
    nvim.edit("a.py")
    nvim.expect(lambda: signs(nvim), {2: "▎"})
    for background, is_light in [("light", True), ("dark", False)]:
        nvim.command(f"set background={background}")
        tint = nvim.lua("return vim.api.nvim_get_hl(0, { name = 'HashlineChange', link = false })")
        assert (tint["bg"] >> 16 > 128) == is_light


def test_mistakes_are_explained(nvim, writer):
    nvim.edit("a.py")
    for command in ("keep", "next", "reject --everything", "frobnicate"):
        nvim.command(f"Hashline {command}")
    assert nvim.said() == [
        "No change is listed here.",
        "No change is listed in this file.",
        "--everything is not one of --all, --file, --by and --turn.",
        "Hashline takes one of: changes, comment, comments, keep, next, old, preview, previous, "
        "reject, reply, resolve, stage, thread, turns",
    ]
