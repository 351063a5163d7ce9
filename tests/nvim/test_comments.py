"""From a comment typed in real Neovim to an agent's reply shown there."""

from tests.support.agent import connect
from tests.support.project import anchors_in, set_line
from tests.support.reviewer import values


def comments(nvim):
    found = nvim.lua("return vim.diagnostic.get(0)")
    return [(each["lnum"] + 1, each["message"]) for each in found if each["code"] == "comment"]


def test_a_comment_reaches_the_agent_and_its_reply_comes_back(nvim, shop):
    shop.write("a.py", values(9))
    nvim.edit("a.py")
    with connect(shop, "--session", "helper") as agent:
        seen = anchors_in(agent.call("read", path="a.py"))
        agent.call("edit", path="a.py", edits=[set_line(seen[3], "three = 3")])
        nvim.expect(lambda: "three" in nvim.text("%"), True)
        nvim.keys("ggO# unsaved<Esc>4GVj:Hashline comment Use  a float | or \\d *so*.<CR>")
        said = "You: Use a float | or \\d *so*."
        nvim.expect(lambda: comments(nvim), [(4, said)])
        told = agent.call("read", path="a.py")
        assert "[Comment 1 on a.py lines 4-5: Use" in told
        agent.call("edit", path="a.py", edits=[set_line(anchors_in(told)[4], "three = 3.0")])
        agent.call("comment", action="reply", id=1, text="Done.\n-It is 3.0 now.")
        answered = f"{said} ↳ helper (agent): Done. -It is 3.0 now. (Its lines have changed.)"
        nvim.expect(lambda: comments(nvim), [(4, answered)])

        nvim.command("4Hashline thread")
        floating = [row.split("│")[1].rstrip() for row in nvim.screen() if row.count("│") == 2]
        assert [row for row in floating if not row.startswith("@@")] == [
            *(" Use  a float | or \\d *so*.", " Done.", " -It is 3.0 now."),
            *("-three = 3", "-v4 = 4", "+three = 3.0", "+v4 = 4"),
        ]
        nvim.command("fclose | 4Hashline reply Thanks.")
        nvim.expect(lambda: nvim.said()[-1], "Added the reply.")
        assert "Thanks." in agent.call("read", path="cart.py")
    nvim.command("4Hashline resolve")
    nvim.expect(lambda: comments(nvim), [])
    nvim.command("9Hashline resolve")
    assert "There is no comment here." in nvim.said()
    nvim.command("Hashline comments")
    assert nvim.vim.funcs.getqflist()[0]["text"].startswith("(resolved) You: Use")


def test_a_comment_finds_its_lines_though_the_file_changed_while_it_was_typed(nvim, shop):
    shop.write("a.py", "a = 1\nsame()\nsame()\nb = 2\n")
    nvim.edit("a.py")
    nvim.lua("vim.ui.input = function(_, send) _G.send = send end")
    nvim.command("4Hashline comment")
    nvim.lua("vim.fn.append(0, '# new'); send('Why?')")
    nvim.expect(lambda: comments(nvim), [(5, "You: Why?")])
    nvim.command("3Hashline comment")
    nvim.lua("vim.cmd('3delete'); send('Not on the twin.')")
    nvim.expect(lambda: nvim.said()[-1], "The file has just changed. Select the lines again.")


def test_lines_that_neovim_numbers_otherwise_take_no_comment_or_rejection(nvim, shop):
    shop.write("a.py", "a = 'x\ry'\n" + values(3))
    nvim.edit("a.py")
    for action in ("comment Why?", "reject"):
        nvim.command(f"3Hashline {action}")
    assert ["lone CR" in said for said in nvim.said()] == [True, True]
