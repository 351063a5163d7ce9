import os
import time
from contextlib import suppress
from pathlib import Path

import pynvim
import pytest

from scripts.editor import SERVER
from tests.support.programs import conda_program
from tests.support.shop import stock

CLIENT = Path(__file__).parents[2] / "nvim-client"
# Read before any fixture clears the environment.
OTHER_NEOVIM = os.environ.get("HASHLINE_TEST_NVIM")
SETUP = """
vim.lsp.config('hashline', { cmd = ... })
vim.lsp.enable('hashline')
_G.said, _G.answers = {}, {}
vim.notify = function(message) table.insert(said, message) end
vim.lsp.handlers['window/showMessage'] = function(_, params) vim.notify(params.message) end
vim.ui.select = function(items, options, choose)
  local function title(it) return it.action and it.action.title or options.format_item(it) end
  local answer = table.remove(answers, 1) or 'nothing'
  _G.offered, _G.asked = vim.tbl_map(title, items), options.prompt
  choose(vim.iter(items):find(function(item) return vim.startswith(title(item), answer) end))
end
"""
APPLY = """
local argument = { uri = vim.uri_from_bufnr(0), trust = true }
vim.lsp.get_clients()[1]:exec_cmd({ command = 'hashline.apply', arguments = { argument } })
"""
SCREEN = """
vim.cmd.redraw()
return vim.tbl_map(function(row)
  local cells = vim.tbl_map(function(n) return vim.fn.screenstring(row, n) end, vim.fn.range(1, 80))
  return (table.concat(cells):gsub(' +$', ''))
end, vim.fn.range(1, 22))
"""


class Neovim:
    """Real Neovim, with the client on its runtime path and no other configuration."""

    def __init__(self, root):
        self.program = OTHER_NEOVIM or str(conda_program("nvim", "nvim"))
        early = ["--cmd", f"let &runtimepath .= ',{CLIENT}'"]
        command = [self.program, "--embed", "--headless", "--clean", "-n", *early]
        self.vim = pynvim.attach("child", argv=command)
        self.vim.chdir(str(root))
        self.lua, self.command, self.keys = self.vim.exec_lua, self.vim.command, self.vim.input
        self.lua(SETUP, SERVER)

    def quit(self):
        with suppress(EOFError):
            self.vim.quit()
        self.vim.close()

    def expect(self, look, wanted):
        deadline = time.monotonic() + 60
        while (seen := look()) != wanted and time.monotonic() < deadline:
            time.sleep(0.02)
        assert seen == wanted

    def edit(self, name):
        self.command(f"edit {name}")
        self.expect(self.clients, 1)

    def clients(self):
        return self.lua("return #vim.lsp.get_clients({ bufnr = 0, name = 'hashline' })")

    def screen(self):
        return self.lua(SCREEN)

    def text(self, name):
        return "".join(f"{line}\n" for line in self.vim.funcs.getbufline(name, 1, "$"))

    def codes(self):
        return [each["code"] for each in self.lua("return vim.diagnostic.get(0)")]

    def said(self):
        return self.lua("return said")

    def settle(self):
        """Waits until the server has all that was typed."""
        self.expect(self.clients, 1)
        self.lua("vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync('no/such', {}, 60000, 0)")

    def apply(self):
        """Applies the current plan, and returns what the user is told."""
        count = len(self.said())
        self.lua(APPLY)
        self.expect(lambda: len(self.said()) > count, True)
        return self.said()[-1]

    def before_the_next_edit(self, lua):
        self.lua(f"""
          local handlers = vim.lsp.get_clients()[1].handlers
          local apply = handlers['hashline/applyEdit']
          handlers['hashline/applyEdit'] = function(...)
            handlers['hashline/applyEdit'] = apply
            {lua}
            return apply(...)
          end
        """)

    def code_action(self, line, title):
        self.vim.current.window.cursor = (line, 9)
        self.will_choose(title)
        self.lua("vim.lsp.buf.code_action()")

    def will_choose(self, *titles):
        """Sets the answers to the next lists, each by how its title starts."""
        self.lua("_G.answers = ...", list(titles))


@pytest.fixture
def shop(project):
    return stock(project)


@pytest.fixture
def nvim(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "state/nvim").mkdir(parents=True, exist_ok=True)
    (tmp_path / "state/nvim/hashline-introduced").touch()
    monkeypatch.chdir(shop.root)
    editor = Neovim(shop.root)
    yield editor
    errors = editor.vim.vvars["errmsg"]
    editor.quit()
    assert not errors
