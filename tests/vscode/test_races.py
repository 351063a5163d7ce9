"""An agent's own tools write to the disk while someone types, with auto-save on."""

import pytest
from playwright.sync_api import expect

from tests.support import race
from tests.support.hooked import Claude
from tests.support.race import BEFORE, LENGTHS
from tests.vscode.code_server import eventually


@pytest.fixture
def name(request):
    return f"race-{request.node.originalname[-9:]}-{request.node.callspec.id}.txt"


@pytest.fixture
def claude(window, shop, name):
    window.configure({"files.autoSave": "afterDelay"})
    shop.write(name, BEFORE)
    claude = Claude(shop)
    claude.read(name)
    window.open(name)
    return claude


def expect_no_conflict(window, shop, name, text):
    eventually(lambda: shop.text(name) == text and not window.is_unsaved(name))
    assert window.lines() == text.split("\n")
    assert not window.notifications.locator(".notification-toast").count()


@pytest.mark.parametrize(
    ("tool", "length", "pause"),
    [
        ("edit", "same-length", False),
        ("edit", "longer", False),
        ("edit", "same-length", True),
        ("sed", "same-length", False),
        ("sed", "longer", True),
    ],
)
def test_typing_and_the_write_both_stand(window, shop, claude, name, tool, length, pause):
    def start_typing():
        if pause:  # As at an approval prompt, which gives auto-save its turn.
            window.keyboard.type("# Saved.\n")
            # So that typing goes on while VS Code is still finishing the save.
            eventually(lambda: "Saved.\n" in shop.text(name), pause=0.001)
        window.keyboard.type("# Ty")

    claude.meanwhile = start_typing
    assert "Undone" not in race.write(claude, tool, name, LENGTHS[length])
    window.keyboard.type("ped.\n")
    typed = "# Saved.\n" * pause + "# Typed.\n"
    expect_no_conflict(window, shop, name, typed + BEFORE.replace("v5 = 5", LENGTHS[length]))
    assert race.listed(shop, name) == [(f"{LENGTHS[length]}\n", "pending")]

    window.keyboard.type("#")
    eventually(lambda: "\n#v1" in shop.run("read", "--plain", name).stdout)
    window.keyboard.type("#")
    assert "unsaved changes" in claude.edit(name, "v9 = 9", "v9 = 0")


@pytest.mark.parametrize("length", LENGTHS)
def test_a_save_that_comes_before_the_second_hook(window, shop, claude, name, length):
    text = "# Typed.\n" + BEFORE.replace("v5 = 5", LENGTHS[length])

    def write_and_save():
        window.keyboard.type("# Typed.\n")
        claude.replace(name, "v5 = 5", LENGTHS[length])
        window.keyboard.press("Control+s")
        expect_no_conflict(window, shop, name, text)
        return {"stdout": ""}

    claude.use("Bash", {"command": f"sed -i s/5/7/ {name} && make"}, write_and_save)
    assert race.listed(shop, name) == [(f"{LENGTHS[length]}\n", "pending")]


@pytest.mark.parametrize("length", LENGTHS)
def test_typing_wins_the_same_line(window, shop, claude, name, length):
    window.go_to(5, 99)
    expect(window.position).to_contain_text("Ln 5,")
    claude.meanwhile = lambda: window.keyboard.type("0", delay=100)
    assert f"[Undone: {name}" in race.write(claude, "edit", name, LENGTHS[length])
    expect_no_conflict(window, shop, name, BEFORE.replace("v5 = 5", "v5 = 50"))
    assert race.listed(shop, name) == []
