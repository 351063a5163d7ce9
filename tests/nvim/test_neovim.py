import re

import pytest

from lsp_server import line_hash
from tests.support.project import set_line
from tests.support.reviewer import Writer, values
from tests.support.shop import CART, CART_AFTER, PLAN, RECEIPT, RECEIPT_AFTER, anchor

NOTE = "# café 🛒\n"


def hinted(*lines, first=1, on=None):
    """The screen's rows, with anchors on the lines whose numbers are in `on`, or on all."""
    return [
        f"{line}  {number}:{line_hash(line)}" if line and (on is None or number in on) else line
        for number, line in enumerate(lines, first)
    ]


def edit_with_all_anchors(nvim, name):
    nvim.edit(name)
    nvim.command("HashlineToggleAll")


def test_the_main_job(nvim, shop):
    nvim.edit("cart.py")
    nvim.edit("fix.hashline")
    nvim.command("buffer cart.py")
    nvim.keys(f"ggO{NOTE.strip()}<Esc>")
    nvim.expect(lambda: nvim.text("cart.py"), NOTE + CART)
    nvim.command("buffer fix.hashline")
    nvim.expect(nvim.codes, ["anchor-moved"])

    nvim.code_action(2, "Update the moved anchor")
    nvim.expect(lambda: nvim.text("%"), PLAN.replace(anchor(CART, 6), anchor(NOTE + CART, 7)))
    nvim.expect(nvim.codes, [])

    nvim.code_action(2, "Apply the plan")
    nvim.expect(nvim.said, ["Applied 2 edits to cart.py, receipt.py. The 2 files are unsaved."])
    nvim.expect(nvim.codes, ["edit-applied"] * 2)
    assert (shop.text("cart.py"), shop.text("receipt.py")) == (CART, RECEIPT)
    nvim.command("wall")
    assert (shop.text("cart.py"), shop.text("receipt.py")) == (NOTE + CART_AFTER, RECEIPT_AFTER)


def test_an_agents_edit_lands_amid_typing_and_one_undo_takes_it_back(nvim, shop):
    nvim.edit("cart.py")
    anchors = shop.read("cart.py")
    nvim.keys("ggO# half a thou")
    nvim.expect(lambda: "half a thou" in shop.run("read", "cart.py").stdout, True)
    assert shop.edit("cart.py", set_line(anchors[1], "TAX = 0.25")) == "ok"
    assert shop.text("cart.py") == CART
    nvim.keys("ght<Esc>")
    edited = CART.replace("0.2", "0.25")
    nvim.expect(lambda: nvim.text("%"), "# half a thought\n" + edited)
    nvim.command("undo")
    assert nvim.text("%") == "# half a thou\n" + edited
    nvim.command("undo")
    assert nvim.text("%") == "# half a thou\n" + CART


def test_a_plan_is_refused_whole_where_its_last_file_cannot_take_it(nvim):
    for name in ("cart.py", "receipt.py"):
        nvim.edit(name)
    nvim.command("setlocal nomodifiable")
    nvim.edit("fix.hashline")
    nvim.code_action(2, "Apply the plan")
    nvim.expect(lambda: "receipt.py is not modifiable" in "".join(nvim.said()), True)
    assert (nvim.text("cart.py"), nvim.text("receipt.py")) == (CART, RECEIPT)


def test_typing_that_overtakes_an_edit_is_kept_and_the_edit_follows_it(nvim):
    for name in ("cart.py", "receipt.py", "fix.hashline"):
        nvim.edit(name)
    nvim.before_the_next_edit("vim.fn.appendbufline('receipt.py', 0, '# late')")
    nvim.code_action(2, "Apply the plan")
    nvim.expect(lambda: nvim.text("receipt.py"), "# late\n" + RECEIPT_AFTER)
    assert nvim.text("cart.py") == CART_AFTER


def test_line_endings_and_a_missing_final_newline_survive(nvim, shop):
    shop.write("cart.py", "\ufeff" + CART.replace("\n", "\r\n"))
    shop.write("receipt.py", RECEIPT.rstrip())
    nvim.command("set nofixendofline")
    nvim.edit("cart.py")
    nvim.edit("fix.hashline")
    nvim.code_action(2, "Apply the plan")
    nvim.expect(nvim.said, ["Applied 2 edits to cart.py, receipt.py. The 2 files are unsaved."])
    nvim.command("wall")
    assert shop.text("cart.py") == "\ufeff" + CART_AFTER.replace("\n", "\r\n")
    assert shop.text("receipt.py") == RECEIPT_AFTER.rstrip()


def test_a_change_on_disk_is_noticed(nvim, shop):
    nvim.edit("fix.hashline")
    shop.write("cart.py", CART.replace("(1 + TAX)", "2"))
    nvim.expect(nvim.codes, ["anchor-changed"])


@pytest.mark.parametrize("hidden", [False, True])
def test_hints_follow_an_edit_to_a_buffer_that_is_not_the_current_one(nvim, hidden):
    edit_with_all_anchors(nvim, "cart.py")
    nvim.expect(lambda: nvim.screen()[:6], hinted(*CART.splitlines()))
    if not hidden:
        nvim.command("belowright split")
    nvim.edit("fix.hashline")
    nvim.code_action(2, "Apply the plan")
    nvim.expect(nvim.codes, ["edit-applied"] * 2)
    if hidden:
        nvim.command("buffer cart.py")
    nvim.expect(lambda: nvim.screen()[:6], hinted(*CART_AFTER.splitlines()))


@pytest.mark.parametrize("reload", ["checktime", "edit!"])
def test_hints_follow_a_reload(nvim, shop, reload):
    edit_with_all_anchors(nvim, "cart.py")
    nvim.expect(lambda: nvim.screen()[:6], hinted(*CART.splitlines()))
    shop.write("cart.py", "# new\n" + CART)
    nvim.command(reload)
    nvim.expect(lambda: nvim.screen()[:7], hinted("# new", *CART.splitlines()))


def test_anchors_are_on_the_cursor_the_selection_and_cited_lines(nvim, tmp_path):
    def expect_on(*numbers):
        nvim.expect(lambda: nvim.screen()[:6], hinted(*CART.splitlines(), on=numbers))

    (tmp_path / "state/nvim/hashline-introduced").unlink()
    nvim.edit("cart.py")
    expect_on(1, 6)  # fix.hashline cites the last line.
    nvim.keys("4G")
    expect_on(4, 6)
    nvim.keys("Vj")
    expect_on(4, 5, 6)
    nvim.keys("<Esc>")
    expect_on(5, 6)
    nvim.command("HashlineToggleAll")
    expect_on(*range(7))
    nvim.command("HashlineToggleAll")
    expect_on(5, 6)
    assert [":HashlineToggle hides them" in each for each in nvim.said()] == [True]


@pytest.mark.parametrize("style", ["auto", "hash"])
def test_a_diff_has_no_anchors(nvim, style):
    def has_anchor():
        return line_hash("TAX = 0.2") in nvim.screen()[0]

    nvim.lua(
        "vim.lsp.config('hashline', { settings = ... })", {"hashline": {"hints": {"style": style}}}
    )
    nvim.edit("cart.py")
    nvim.expect(has_anchor, True)
    nvim.command("diffthis | vnew | diffthis | wincmd p")
    nvim.expect(has_anchor, False)
    nvim.command("diffoff!")
    nvim.expect(has_anchor, True)


def test_enter_in_a_body_keeps_the_indentation(nvim):
    nvim.edit("fix.hashline")
    nvim.command("normal 3GA\rmore")
    assert nvim.text("%").splitlines()[3] == "+    more"


def test_hints_toggle(nvim):
    nvim.edit("cart.py")
    for first_line in (hinted("TAX = 0.2"), ["TAX = 0.2"], hinted("TAX = 0.2")):
        nvim.expect(lambda: nvim.screen()[:1], first_line)
        nvim.command("HashlineToggle")


def test_a_long_file_gets_hints_near_the_window_alone(nvim, shop):
    lines = [f"line {number}" for number in range(20_000)]
    shop.write("long.txt", "\n".join(lines))
    edit_with_all_anchors(nvim, "long.txt")
    nvim.expect(lambda: nvim.screen()[:2], hinted(*lines[:2]))
    nvim.keys("15001Gzt")
    nvim.expect(lambda: nvim.screen()[:2], hinted(*lines[15_000:15_002], first=15_001))
    assert nvim.lua("return #vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, {})") < 2_000


def test_a_yanked_citation_and_a_new_plan(nvim, shop):
    nvim.edit("cart.py")
    nvim.command("4,6HashlineYank a")
    lines = re.escape(f"{anchor(CART, 4)}..{anchor(CART, 6)}")
    assert re.fullmatch(rf"cart\.py:{lines}@[0-9a-f]{{8}}", nvim.vim.funcs.getreg("a"))
    nvim.command("1HashlineYankRows")
    assert nvim.vim.funcs.getreg('"').startswith(f"{anchor(CART, 1)}|TAX = 0.2\n")
    nvim.command("1HashlinePlan")
    nvim.expect(lambda: nvim.vim.current.buffer.name, str(shop.root / "cart.hashline"))
    assert f"replace {anchor(CART, 1)}\n+TAX = 0.2\n" in nvim.text("%")


def test_a_lens_lists_its_citations(nvim):
    nvim.edit("fix.hashline")
    nvim.edit("cart.py")
    nvim.lua("""
      local client = vim.lsp.get_clients()[1]
      local params = { textDocument = { uri = vim.uri_from_bufnr(0) } }
      local lens = client:request_sync('textDocument/codeLens', params, 60000, 0).result[1]
      client:exec_cmd(lens.command, { bufnr = 0 })
    """)
    assert [each["text"] for each in nvim.vim.funcs.getqflist()] == [PLAN.splitlines()[1]]


def test_it_attaches_to_a_file_with_no_filetype_and_not_to_help(nvim, shop):
    shop.write("NOTES", "plain words\n")
    nvim.edit("NOTES")
    nvim.expect(lambda: nvim.screen()[:1], hinted("plain words"))
    nvim.command("help")
    nvim.lua("vim.wait(200)")
    assert nvim.clients() == 0


def test_plans_are_highlighted(nvim):
    nvim.edit("fix.hashline")
    places = [(1, 1), (1, 6), (2, 1), (2, 10), (3, 8)]
    groups = [nvim.vim.eval(f"synIDattr(synID({n}, {col}, 1), 'name')") for n, col in places]
    assert groups == [f"hashline{name}" for name in ("File", "Path", "Operation", "Anchor", "Body")]


def test_undo_takes_back_a_keep_and_a_rejection(nvim, shop):
    def listed():
        return len(shop.json("changes")["changes"])

    shop.write("a.py", values(9))
    nvim.edit("a.py")
    Writer(shop, "one").put("a.py", 3, "three")
    written = shop.text("a.py")
    for decision in ("keep", "reject"):
        argument = {"uri": (shop.root / "a.py").as_uri()}
        command = {"command": f"hashline.{decision}", "arguments": [argument]}
        nvim.lua("vim.lsp.get_clients()[1]:exec_cmd(...)", command)
        nvim.expect(listed, 0)
        nvim.command("HashlineUndo")
        nvim.expect(listed, 1)
        nvim.expect(lambda: (nvim.text("%"), shop.text("a.py")), (written, written))
    nvim.expect(lambda: sum(each.startswith("Undid") for each in nvim.said()), 2)
