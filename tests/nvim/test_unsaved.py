"""What an agent sees and edits, as a person saves, copies and renames in Neovim."""

from tests.support.project import set_line
from tests.support.shop import CART, anchor

TYPED = "# typed\n"
RAISE = set_line(anchor(CART, 1), "TAX = 0.25")
RAISED = CART.replace("0.2", "0.25")


def type_in(nvim):
    nvim.vim.current.buffer.append(TYPED.strip(), 0)
    nvim.settle()


def seen(shop, name="cart.py"):
    return shop.run("read", "--plain", name).stdout


def test_writing_a_copy_saves_nothing(nvim, shop):
    nvim.edit("cart.py")
    shop.read("cart.py")
    type_in(nvim)
    nvim.command("write backup.py")
    nvim.settle()
    assert shop.edit("cart.py", RAISE) == "ok"
    assert (nvim.text("%"), shop.text("cart.py")) == (TYPED + RAISED, CART)


def test_a_renamed_buffer_is_the_new_files_and_no_longer_the_old_ones(nvim, shop):
    nvim.edit("cart.py")
    type_in(nvim)
    for command, name in [("file new.py", "new.py"), ("saveas newer.py", "newer.py")]:
        nvim.command(command)
        type_in(nvim)
        assert seen(shop, name).startswith(nvim.text("%"))
        assert seen(shop).startswith(CART)


def test_reloading_a_renamed_buffer_does_not_hide_the_file_of_its_old_name(nvim, shop):
    nvim.edit("cart.py")
    nvim.command("saveas new.py")
    nvim.settle()
    nvim.edit("cart.py")
    shop.write("new.py", RAISED)
    nvim.expect(lambda: nvim.text("new.py"), RAISED)
    type_in(nvim)
    assert seen(shop).startswith(TYPED)


def test_a_buffer_is_attached_once_it_has_a_name(nvim, shop):
    nvim.edit("cart.py")
    nvim.command("enew | set filetype=python")
    nvim.lua("vim.wait(200)")
    assert nvim.clients() == 0
    nvim.command("write named.py")
    type_in(nvim)
    assert seen(shop, "named.py").startswith(TYPED)


def test_a_clean_buffer_follows_an_agents_edit_so_that_typing_can_go_on(nvim, shop):
    nvim.edit("cart.py")
    shop.read("cart.py")
    assert shop.edit("cart.py", RAISE) == "ok"
    nvim.expect(lambda: nvim.text("%"), RAISED)
    type_in(nvim)
    assert seen(shop).startswith(TYPED + RAISED)


def test_a_new_server_finds_the_unsaved_text_of_a_latin_1_file(nvim, shop):
    shop.write("cart.py", b"# caf\xe9\n")
    nvim.edit("cart.py")
    type_in(nvim)
    nvim.lua("vim.lsp.get_clients()[1]:stop()")
    nvim.expect(lambda: nvim.lua("return #vim.lsp.get_clients({ _uninitialized = true })"), 0)
    nvim.command("doautocmd FileType python")
    nvim.settle()
    assert seen(shop).startswith(TYPED)
