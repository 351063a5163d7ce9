"""An agent's own tools write to the disk while Neovim loads a file, or someone types in it."""

from contextlib import suppress

import pytest

from tests.nvim.conftest import Neovim
from tests.support import race
from tests.support.agent import connect, text_of
from tests.support.hooked import Claude
from tests.support.project import anchors_in, set_line
from tests.support.race import BEFORE

AFTER = BEFORE.replace("v5 = 5", "v5 = 7")


@pytest.fixture
def claude(shop):
    shop.write("a.py", BEFORE)
    claude = Claude(shop)
    claude.read("a.py")
    return claude


def type_in(nvim, keys):
    nvim.command(f"normal! {keys}")
    nvim.settle()


@pytest.mark.parametrize("tool", ["edit", "sed"])
def test_a_write_under_typing_is_merged_and_saved_without_a_question(nvim, shop, claude, tool):
    nvim.edit("a.py")
    claude.meanwhile = lambda: type_in(nvim, "ggO# typed")
    assert "Undone" not in race.write(claude, tool, "a.py", "v5 = 7")
    nvim.expect(lambda: nvim.text("%"), "# typed\n" + AFTER)
    assert "unsaved changes" in claude.edit("a.py", "v9 = 9", "v9 = 0")

    nvim.command("checktime | write")
    assert shop.text("a.py") == "# typed\n" + AFTER
    nvim.settle()
    assert race.listed(shop, "a.py") == [("v5 = 7\n", "pending")]


def test_a_hook_waits_for_a_save_that_is_on_disk_and_not_yet_reported(nvim, shop, claude):
    def type_and_save_slowly():
        type_in(nvim, "ggO# typed")
        nvim.lua("""
          local client = vim.lsp.get_clients()[1]
          local notify = client.notify
          client.notify = function(...)
            local arguments = { ... }
            vim.defer_fn(function() notify(unpack(arguments)) end, 1500)
            return true
          end
          vim.cmd.write()
          client.notify = notify
        """)

    nvim.edit("a.py")
    claude.meanwhile = type_and_save_slowly
    claude.shell("sed -i.old s/nothing/here/ a.py && rm a.py.old")
    assert race.listed(shop, "a.py") == []


def test_a_save_takes_in_a_write_that_has_only_just_landed(nvim, shop, claude):
    nvim.edit("a.py")
    type_in(nvim, "ggO# typed")
    nvim.lua("vim.fn.writefile(..., 'a.py'); vim.cmd.write()", AFTER.splitlines())
    assert shop.text("a.py") == "# typed\n" + AFTER


@pytest.mark.parametrize("tool", ["edit", "sed"])
@pytest.mark.parametrize("saves_first", [False, True])
def test_typing_wins_the_same_line_and_the_agent_is_told_at_once(
    nvim, shop, claude, tool, saves_first
):
    def write():
        type_in(nvim, "5GA0")
        shop.write("a.py", AFTER)
        if saves_first:
            nvim.command("write")
            nvim.settle()
        return {"stdout": ""}

    nvim.edit("a.py")
    edit = {"file_path": claude.path("a.py"), "old_string": "v5 = 5", "new_string": "v5 = 7"}
    call = ("Edit", edit) if tool == "edit" else ("Bash", {"command": "sed -i s/5$/7/ a.py"})
    assert claude.use(*call, write).count("[Undone: a.py line 5.") == 1
    nvim.command("write")
    assert shop.text("a.py") == BEFORE.replace("v5 = 5", "v5 = 50")
    assert race.listed(shop, "a.py") == []
    assert "Undone" not in claude.read("a.py")


@pytest.mark.parametrize("tool", ["edit", "write"])
@pytest.mark.parametrize("line", [1, 5])
def test_what_was_saved_at_the_approval_prompt_is_not_overwritten(nvim, shop, claude, tool, line):
    def type_and_save():
        nvim.command(f"normal! {line}GA0")
        nvim.command("write")
        nvim.settle()

    nvim.edit("a.py")
    claude.meanwhile = type_and_save
    said = race.write_from_before(claude, tool, "a.py", "v5 = 7")
    both = AFTER.replace("= 1", "= 10") if line == 1 else BEFORE.replace("= 5", "= 50")
    assert shop.text("a.py") == both
    assert ("[Undone: a.py" in said) == (line == 5)
    assert race.listed(shop, "a.py") == [("v5 = 7\n", "pending")] * (line == 1)
    nvim.expect(lambda: nvim.text("%"), both)


def test_an_overlap_with_someone_who_cannot_be_told_is_left_to_the_person(nvim, shop, claude):
    nvim.edit("a.py")
    type_in(nvim, "5GA0")
    shop.write("a.py", AFTER.replace("v9", "nine"))
    assert "has changed on disk since" in shop.run("read", "a.py").stderr
    assert nvim.text("%") == BEFORE.replace("v5 = 5", "v5 = 50")
    assert "Nothing was written. The user has unsaved" in claude.edit("a.py", "v2 = 2", "v2 = 0")


def test_a_write_that_is_taken_back_on_disk_leaves_the_buffer_too(nvim, shop, claude):
    nvim.edit("a.py")
    type_in(nvim, "ggO# typed")
    for text in (AFTER, BEFORE):
        shop.write("a.py", text)
        nvim.expect(lambda: nvim.text("%"), "# typed\n" + text)


@pytest.mark.parametrize("autoread", ["autoread", "noautoread"])
def test_a_write_before_the_server_attaches_is_no_unsaved_text(nvim, shop, claude, autoread):
    nvim.lua("vim.lsp.enable('hashline', false)")
    nvim.command(f"set {autoread} | edit a.py")
    claude.edit("a.py", "v5 = 5", "v5 = 7")
    nvim.lua("vim.lsp.enable('hashline')")
    nvim.settle()

    assert shop.run("read", "--plain", "a.py").stdout.startswith(AFTER)
    assert claude.read("a.py") == ""
    assert race.listed(shop, "a.py") == [("v5 = 7\n", "pending")]
    nvim.expect(lambda: nvim.text("%"), AFTER if autoread == "autoread" else BEFORE)


def test_an_edit_that_never_landed_is_not_called_undone(nvim, shop, claude):
    nvim.edit("a.py")
    claude.meanwhile = lambda: (type_in(nvim, "ggO# typed"), nvim.command("write"), nvim.settle())
    arguments = {"file_path": claude.path("a.py"), "old_string": "v5 = 5", "new_string": "v5 = 7"}
    said = claude.use("Edit", arguments, dict) + claude.read("a.py")
    assert "[Not written: a.py" in said and "Undone" not in said

    type_in(nvim, "ggO# unsaved")
    with connect(shop) as agent:
        anchors = anchors_in(agent.call("read", path="a.py"))
        nvim.command("setlocal nomodifiable")
        refused = agent.start("edit", path="a.py", edits=[set_line(anchors[7], "v5 = 7")]).result()
        assert refused.is_error
        assert "Undone" not in text_of(refused) + agent.call("read", path="a.py")
    assert race.listed(shop, "a.py") == []


@pytest.mark.parametrize("above", ["", "v1 = 1\nadded\nand added\n"], ids=["fewer", "more"])
@pytest.mark.parametrize(
    ("begun", "rest", "old", "new"),
    [
        ("5GA", "0<Esc>", "v5 = 5", "v5 = 50"),
        ("4GVj", "d", "v4 = 4\nv5 = 5\n", ""),
        ("4Gma5G", "d'a", "v4 = 4\nv5 = 5\n", ""),
        ("4GVj:", "d<CR>", "v4 = 4\nv5 = 5\n", ""),
    ],
    ids=["insert", "visual", "mark", "range"],
)
def test_keys_after_a_reload_go_to_the_same_lines(nvim, shop, claude, above, begun, rest, old, new):
    nvim.edit("a.py")
    nvim.keys(begun)
    nvim.settle()
    claude.edit("a.py", "v1 = 1\n", above)
    written = shop.text("a.py")
    nvim.expect(lambda: nvim.text("%"), written)
    nvim.keys(rest)
    nvim.expect(lambda: nvim.text("%"), written.replace(old, new))


def test_saving_an_unmodified_buffer_keeps_a_write_that_has_only_just_landed(nvim, shop, claude):
    nvim.edit("a.py")
    for text in (AFTER + "longer\n", "shorter\n"):
        nvim.settle()
        nvim.lua("vim.fn.writefile(..., 'a.py'); vim.cmd.write()", text.splitlines())
        assert shop.text("a.py") == nvim.text("%") == text


def test_a_save_on_quitting_is_not_the_running_commands(nvim, shop, claude):
    def type_and_quit():
        other = Neovim(shop.root)
        other.edit("a.py")
        other.settle()
        with suppress(EOFError):
            other.command("execute 'normal! ggO# typed' | wq")
        other.vim.close()

    claude.meanwhile = type_and_quit
    race.write(claude, "sed", "a.py", "v5 = 7")
    assert shop.text("a.py") == "# typed\n" + AFTER
    assert race.listed(shop, "a.py") == [("v5 = 7\n", "pending")]


@pytest.mark.parametrize("typed", ["", "# typed\n"], ids=["reload", "edit"])
def test_a_buffer_stays_as_it_is_while_a_save_asks_whether_to_overwrite(nvim, shop, claude, typed):
    """Neovim has counted the lines by then, and would cut a longer buffer short."""
    nvim.edit("a.py")
    type_in(nvim, "ggO# typed" if typed else "gg")
    nvim.command("autocmd BufWritePre * ++once call writefile(['added'], 'a.py', 'a')")
    nvim.keys(":write<CR>")
    nvim.expect(lambda: nvim.vim.api.get_mode()["mode"], "r?")
    nvim.lua("""
      local uri, handlers = vim.uri_from_bufnr(0), vim.lsp.get_clients()[1].handlers
      handlers['hashline/changedOnDisk'](nil, { uri = uri })
      local start = { line = 0, character = 0 }
      local edits = { { range = { start = start, ['end'] = start }, newText = 'above\\n' } }
      handlers['hashline/applyEdit'](nil, {
        documentChanges = { { textDocument = { uri = uri }, edits = edits } },
        checksums = { [uri] = vim.fn.sha256(require('hashline.buffers').text_of(0)) },
      })
    """)
    assert nvim.text("%") == typed + BEFORE
    nvim.keys("y<CR>")
    nvim.expect(lambda: shop.text("a.py"), typed + BEFORE)


def test_no_edit_shifts_the_lines_that_a_formatter_is_working_on(nvim, shop, claude):
    nvim.edit("a.py")
    type_in(nvim, "Go# typed")
    nvim.lua("""
      local function request(method, _, reply, note_reply)
        if method == 'initialize' then
          reply(nil, { capabilities = { documentFormattingProvider = true } })
        elseif method == 'textDocument/formatting' then
          local function at(column) return { line = 4, character = column } end
          local range = { start = at(5), ['end'] = at(6) }
          _G.finish = function() note_reply(2) reply(nil, { { range = range, newText = '7' } }) end
          return true, 2
        end
        return true
      end
      local function nothing() end
      local server = { request = request, notify = nothing }
      server.is_closing, server.terminate = nothing, nothing
      vim.lsp.start({ name = 'formatter', cmd = function() return server end })
      vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) == 2 end)
      vim.lsp.buf.format({ async = true })
    """)
    with connect(shop) as agent:
        edits = [set_line(anchors_in(agent.call("read", path="a.py"))[1], "v1 = 1\nadded")]
        assert "waits for a formatter" in agent.refusal("edit", path="a.py", edits=edits)
        nvim.lua("finish()")
        nvim.expect(lambda: nvim.text("%"), AFTER + "# typed\n")
        agent.call("edit", path="a.py", edits=edits)
    assert nvim.text("%") == AFTER.replace("= 1", "= 1\nadded") + "# typed\n"
