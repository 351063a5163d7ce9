"""An agent's writes to files that are open in Neovim."""

import json
import os
import signal

import pytest

from lsp_server.workspace.editors import RunningEditors
from tests.support.hooked import Claude
from tests.support.project import set_line
from tests.support.shop import CART, RECEIPT, anchor

RAISE = set_line(anchor(CART, 1), "TAX = 0.25")
RAISED = CART.replace("0.2", "0.25")
# A formatter before each write, a write after each change, and a keystroke every 20 ms.
FORMAT_ON_SAVE = "autocmd BufWritePre * keeppatterns silent! %s/^UGLY$/pretty/e"
AUTO_SAVE = "autocmd TextChanged,TextChangedI * ++nested silent update"
TYPIST = """
_G.typed, _G.typing = 0, true
local function press()
  if typing then
    typed = typed + 1
    vim.api.nvim_input(typed % 20 == 0 and '<CR>' or 'x')
    vim.defer_fn(press, 20)
  end
end
press()
"""


def opened(nvim, shop, name="cart.py"):
    nvim.edit(name)
    nvim.settle()
    shop.read(name)


def test_a_clean_buffer_is_edited_and_saved_without_formatting(nvim, shop):
    shop.write("cart.py", CART + "UGLY")
    nvim.command(FORMAT_ON_SAVE)
    opened(nvim, shop)
    done = shop.run("edit", "cart.py", stdin=json.dumps({"edits": [RAISE]}))
    assert (done.returncode, "not on disk" in done.stdout) == (0, False)
    assert (shop.text("cart.py"), nvim.text("%")) == (RAISED + "UGLY", RAISED + "UGLY\n")
    assert not nvim.vim.current.buffer.options["modified"]
    nvim.command("undo")
    assert nvim.text("%") == CART + "UGLY\n"


@pytest.mark.parametrize("where", ["ggO", "Go"])
def test_edits_land_while_someone_types_without_pause_and_auto_save_is_on(nvim, shop, where):
    lines = [f"v{n} = {n}\n" for n in range(1, 9)]
    shop.write("a.txt", "".join(lines))
    nvim.command(FORMAT_ON_SAVE)
    nvim.command(AUTO_SAVE)
    opened(nvim, shop, "a.txt")
    nvim.keys(where)
    nvim.lua(TYPIST)
    nvim.expect(lambda: "xxx" in nvim.text("%"), True)
    edits = [set_line(anchor("".join(lines), n), f"w{n} = {n}") for n in (2, 4, 6, 7)]
    try:
        results = [shop.edit("a.txt", each) for each in edits]
    finally:
        typed = nvim.lua("typing = false; return typed")
        nvim.keys("<Esc>")
    assert results == ["ok"] * 4
    nvim.expect(lambda: shop.text("a.txt").count("x"), typed - typed // 20)
    nvim.expect(lambda: nvim.vim.api.get_mode(), {"mode": "n", "blocking": False})
    assert shop.text("a.txt") == nvim.text("%")
    kept = [line for line in shop.text("a.txt").splitlines() if line.strip("x")]
    assert kept == [f"{'w' if n in (2, 4, 6, 7) else 'v'}{n} = {n}" for n in range(1, 9)]


def test_a_keystroke_on_the_edited_line_wins(nvim, shop):
    opened(nvim, shop)
    nvim.before_the_next_edit("vim.fn.setline(1, 'TAX = 0.1')")
    assert shop.edit("cart.py", RAISE) == "hash-mismatch"
    assert nvim.text("%") == CART.replace("0.2", "0.1")


def test_a_suspended_neovim_does_not_hold_up_a_clean_file(nvim, shop):
    opened(nvim, shop)
    os.kill(pid := nvim.vim.funcs.getpid(), signal.SIGSTOP)
    try:
        assert shop.edit("cart.py", RAISE) == "ok"
        assert shop.text("cart.py") == RAISED
    finally:
        os.kill(pid, signal.SIGCONT)
    nvim.expect(lambda: nvim.text("%"), RAISED)


def test_a_buffer_that_is_only_viewed_is_written_and_stays_read_only(nvim, shop):
    opened(nvim, shop)
    nvim.command("setlocal readonly nomodifiable")
    assert shop.edit("cart.py", RAISE) == "ok"
    assert shop.text("cart.py") == nvim.text("%") == RAISED
    assert nvim.vim.eval("[&readonly, &modifiable, &modified]") == [1, 0, 0]


@pytest.mark.parametrize(
    "content", [b"a\r\nb\nc\r\n", b"\xef\xbb\xbfa\r\nb\r\nc", b"a\nb\n\xe9\n", b""]
)
def test_the_bytes_are_those_of_a_write_to_a_closed_file(nvim, shop, content):
    paths = [shop.write(name, content) for name in ("open.txt", "closed.txt")]
    opened(nvim, shop, "open.txt")
    for path in paths:
        edit = {"insert_after": {"anchor": shop.read(path.name)[1], "new_text": "new"}}
        assert shop.edit(path.name, edit) == "ok"
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_a_plan_that_inserts_into_an_empty_file_leaves_no_blank_line(nvim, shop):
    shop.write("empty.txt", "")
    opened(nvim, shop, "empty.txt")
    shop.write("a.hashline", f"file empty.txt\ninsert-after {shop.read('empty.txt')[1]}\n+new\n")
    nvim.edit("a.hashline")
    nvim.apply()
    assert nvim.text("empty.txt") == "new\n"


def test_a_rename_keeps_unsaved_text_unsaved_and_undo_takes_it_back(nvim, shop):
    opened(nvim, shop)
    nvim.vim.current.buffer.append("# typed")
    nvim.settle()
    assert shop.edit("cart.py", RAISE, {"rename_file": {"to": "lib/basket.py"}}) == "ok"
    assert (nvim.vim.funcs.expand("%:."), nvim.text("%")) == ("lib/basket.py", RAISED + "# typed\n")
    assert (shop.text("lib/basket.py"), (shop.root / "cart.py").exists()) == (CART, False)
    assert shop.run("undo").returncode == 0
    nvim.command("write")
    assert shop.text("cart.py") == CART + "# typed\n"


def test_a_removed_file_loses_its_buffer(nvim, shop):
    opened(nvim, shop, "receipt.py")
    assert shop.edit("receipt.py", {"remove_file": {}}) == "ok"
    assert (nvim.vim.funcs.bufloaded("receipt.py"), (shop.root / "receipt.py").exists()) == (
        0,
        False,
    )
    assert shop.run("undo").returncode == 0
    assert shop.text("receipt.py") == RECEIPT


def test_a_built_in_edit_can_have_the_buffer_saved_first(nvim, shop):
    shop.write("hashline.toml", 'hooks.unsaved = "save"')
    opened(nvim, shop)
    nvim.vim.current.buffer.append("typed = 1")
    nvim.settle()
    Claude(shop).edit("cart.py", "TAX = 0.2", "TAX = 0.25")
    assert shop.text("cart.py") == RAISED + "typed = 1\n"


def test_a_hook_can_have_a_buffer_saved(nvim, shop):
    nvim.command(FORMAT_ON_SAVE)
    opened(nvim, shop)
    nvim.vim.current.buffer.append("UGLY")
    nvim.settle()
    assert RunningEditors().save(str(shop.root / "cart.py"))
    assert shop.text("cart.py") == CART + "UGLY\n"
