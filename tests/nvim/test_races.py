"""An agent's own tools write to the disk while Neovim loads a file, or someone types in it."""

import pytest

from tests.support import race
from tests.support.hooked import Claude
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


def test_a_save_takes_in_a_write_that_has_only_just_landed(nvim, shop, claude):
    nvim.edit("a.py")
    type_in(nvim, "ggO# typed")
    nvim.lua("vim.fn.writefile(..., 'a.py'); vim.cmd.write()", AFTER.splitlines())
    assert shop.text("a.py") == "# typed\n" + AFTER


@pytest.mark.xfail(reason="needs the history")
def test_typing_wins_the_same_line_and_the_agent_is_told_at_once(nvim, shop, claude):
    nvim.edit("a.py")
    claude.meanwhile = lambda: type_in(nvim, "5GA0")
    assert "[Undone: a.py" in race.write(claude, "edit", "a.py", "v5 = 7")
    nvim.command("write")
    assert shop.text("a.py") == BEFORE.replace("v5 = 5", "v5 = 50")


def test_an_overlap_with_someone_who_cannot_be_told_is_left_to_the_person(nvim, shop):
    shop.write("a.py", BEFORE)
    nvim.edit("a.py")
    type_in(nvim, "5GA0")
    shop.write("a.py", AFTER.replace("v9", "nine"))
    assert "has changed on disk since" in shop.run("read", "a.py").stderr
    assert nvim.text("%") == BEFORE.replace("v5 = 5", "v5 = 50")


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
