"""The server's copy of a buffer, and what its edits make of one, at the edges of a file."""

import random
import re
import subprocess

import pytest

from lsp_server import line_hash
from tests.support.shop import CART, RECEIPT, anchor

FILES = {
    "plain": b"one\ntwo\nthree\n",
    "no final newline": b"one\ntwo\nthree",
    "crlf and bom": b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n",
    "crlf, no final newline": b"one\r\ntwo\r\nthree",
    "mixed": b"one\r\ntwo\nthree\r\n",
}
KEYS = ["Goé<Esc>", "Go<Esc>", "ggOa<Esc>", "Gdd", "ggdd", "ggdG", "GAb<Esc>", "GA<CR><Esc>"]
KEYS += ["Gyyp", "GkJ", "u", "u", "<C-r>", "GS<Esc>", ":silent write<CR>", ":silent edit!<CR>"]
HASHES = """
local range = { start = { line = 0, character = 0 }, ['end'] = { line = 999, character = 0 } }
local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, range = range }
local hints = vim.lsp.get_clients()[1]:request_sync('textDocument/inlayHint', params, 60000, 0)
return vim.tbl_map(function(hint) return hint.label:sub(-3) end, hints.result)
"""


def apply(nvim, shop, plan):
    """Returns what the user is told."""
    name = f"{len(nvim.said())}.hashline"
    shop.write(name, plan)
    nvim.edit(name)
    return nvim.apply()


def test_the_servers_copy_follows_random_typing(nvim, shop):
    rng = random.Random(0)
    for number, content in enumerate([*FILES.values(), b""]):
        shop.write(f"{number}.txt", content)
        nvim.edit(f"{number}.txt")
        for fixing in ("fixendofline", "nofixendofline"):
            shop.write(f"{number}.txt", content)
            nvim.command(f"edit! | setlocal {fixing}")
            typed = []
            for keys in rng.choices(KEYS, k=25):
                typed.append(keys)
                nvim.vim.feedkeys(nvim.vim.replace_termcodes(keys), "ntx")
                nvim.expect(nvim.clients, 1)
                lines = [line.removesuffix("\r") for line in nvim.vim.current.buffer]
                if not any("\r" in line for line in lines):  # A join can leave one inside.
                    assert nvim.lua(HASHES) == list(map(line_hash, lines)), (content, typed)


@pytest.mark.parametrize("is_open", [True, False])
def test_a_plan_gives_the_same_bytes_as_on_the_command_line(nvim, shop, is_open):
    edits = ["insert-before {0}\n+new", "insert-after {1}\n+new", "insert-after {1}\n+"]
    edits += ["replace {1}\n+new\n+newer", "replace {0}\n+new"]
    edits += ["delete {0}", "delete {1}", "delete {0}..{1}", "move {0} after {1}"]
    ends = [f"1:{line_hash('one')}", f"3:{line_hash('three')}"]
    nvim.command("set nofixendofline")
    plans, names = {"cli": "", "nvim": ""}, {}
    for kind, content in FILES.items():
        for edit in edits:
            name = f"{len(names)}.txt"
            names[name] = (kind, edit)
            for where in plans:
                shop.write(f"{where}/{name}", content)
                plans[where] += f"file {where}/{name}\n{edit.format(*ends)}\n"
            if is_open:
                nvim.edit(f"nvim/{name}")
    shop.write("cli.hashline", plans["cli"])
    assert shop.run("apply", "--trust", "cli.hashline").returncode == 0
    said = apply(nvim, shop, plans["nvim"])
    nvim.command("silent wall")
    written = {
        where: {case: shop.text(f"{where}/{name}") for name, case in names.items()}
        for where in plans
    }
    assert written["nvim"] == written["cli"]
    assert said.startswith(f"Applied {len(names)} edits")


def test_a_closed_file_whose_lines_neovim_counts_otherwise_is_left_alone(nvim, shop):
    shop.write("a.txt", "one\rtwo\nthree\nfour\nfive\n")
    said = apply(nvim, shop, f"file a.txt\ndelete 3:{line_hash('three')}\n")
    assert said.startswith("Nothing was written")
    assert "lone CR" in said


def test_a_closed_latin_1_file_keeps_its_bytes(nvim, shop):
    path = shop.write("a.txt", b"one\ncaf\xe9\n")
    plan = f"file a.txt\nreplace 1:{line_hash('one')}\n+two\n"
    assert apply(nvim, shop, plan).startswith("Applied")
    nvim.command("wall")
    assert path.read_bytes() == b"two\ncaf\xe9\n"


def test_a_file_that_changes_just_before_neovim_loads_it_is_edited_where_meant(nvim, shop):
    nvim.edit("fix.hashline")
    nvim.before_the_next_edit(
        "vim.fn.writefile({ '# late', unpack(vim.fn.readfile('receipt.py')) }, 'receipt.py')"
    )
    assert nvim.apply().startswith("Applied 2 edits")
    assert nvim.text("receipt.py") == f"# late\n{RECEIPT}print('Thanks')\n"


def test_a_reload_that_overtakes_an_edit_does_not_misplace_it(nvim, shop):
    nvim.edit("cart.py")
    shop.write("a.hashline", f"file cart.py\ndelete {anchor(CART, 5)}\n")
    nvim.edit("a.hashline")
    nvim.before_the_next_edit("""
      vim.fn.writefile({ '# late', unpack(vim.fn.readfile('cart.py')) }, 'cart.py')
      vim.cmd.checktime('cart.py')
    """)
    nvim.apply()
    assert nvim.text("cart.py") == "# late\n" + CART.replace("    subtotal = sum(prices)\n", "")


@pytest.mark.parametrize("modified", [True, False])
def test_unsaved_changes_in_another_neovim_stop_the_whole_plan(nvim, shop, tmp_path, modified):
    swapping = f"set updatecount=200 swapfile directory={tmp_path}//"
    typing = "call setline(1, 'elsewhere')" if modified else ""
    steps = [swapping, "edit receipt.py", typing, "preserve", "call writefile([], 'ready')"]
    command = [nvim.program, "--embed", "--headless", "--clean", *(f"+{s}" for s in steps if s)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        nvim.expect((shop.root / "ready").exists, True)
        nvim.command(swapping)
        nvim.edit("fix.hashline")
        said = nvim.apply()
    assert re.match("Nothing was written.*receipt.py has a swap" if modified else "Applied", said)
    assert len(nvim.vim.funcs.getbufinfo({"bufmodified": 1})) == (0 if modified else 2)


def test_bytes_that_are_not_utf_8_in_a_buffer(nvim, shop):
    nvim.edit("cart.py")
    nvim.lua(r"vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# \255' })")
    assert nvim.lua(HASHES) == [line_hash(line) for line in ["# \udcff", *CART.splitlines()]]
