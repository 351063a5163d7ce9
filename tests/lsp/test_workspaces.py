import pytest

from lsp_server import line_hash
from scripts.editor import between
from tests.support.project import Project
from tests.support.shop import CART, PLAN, stock

FIX = "fix.hashline"


def first_label(editor, name="cart.py"):
    return editor.hints(name)[0]["label"].strip()


def configure(editor, settings):
    editor.wire.notify("workspace/didChangeConfiguration", {"settings": settings})


def test_each_folder_has_its_own_files_and_settings(editor, tmp_path):
    other = stock(Project(tmp_path.resolve() / "other"))
    other.write("hashline.toml", '[hints]\nstyle = "anchor"\n')
    event = {"added": [{"uri": other.root.as_uri(), "name": "other"}], "removed": []}
    editor.wire.notify("workspace/didChangeWorkspaceFolders", {"event": event})
    cart, plan = ((other.root / name).as_uri() for name in ("cart.py", FIX))
    editor.open(cart)
    editor.open(plan)
    assert first_label(editor, cart) == f"1:{first_label(editor)}"
    editor.type(cart, "\n", (0, 0))
    editor.diagnostics(plan, ["anchor-moved"])
    editor.diagnostics(FIX, [])


def test_with_no_folder_a_document_finds_its_workspace(start, tmp_path):
    editor = start("cart.py", FIX, hello={"workspaceFolders": None}, cwd=tmp_path)
    editor.type("cart.py", "\n", (0, 0))
    editor.diagnostics(FIX, ["anchor-moved"])


@pytest.mark.posix
def test_a_folder_opened_through_a_link_keeps_the_editors_names(start, shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.root)
    editor = start("cart.py", FIX, root=tmp_path / "link")
    editor.type("cart.py", "\n", (0, 0))
    [found] = editor.diagnostics(FIX, ["anchor-moved"])
    assert found["relatedInformation"][0]["location"]["uri"] == editor.uri("cart.py")


def test_settings_are_live_and_the_editors_win(editor, shop):
    digits = line_hash("TAX = 0.2")
    shop.write("hashline.toml", '[hints]\nstyle = "anchor"\n')
    editor.wire.wait_for(lambda: editor.wire.params_of("workspace/inlayHint/refresh"))
    assert first_label(editor) == f"1:{digits}"
    configure(editor, {"hashline": {"hints": {"style": "hash"}}})
    assert first_label(editor) == digits
    configure(editor, {"python": {}})
    assert first_label(editor) == digits
    configure(editor, {"hashline": {}})
    assert first_label(editor) == f"1:{digits}"


def test_a_bad_setting_is_named_once_and_the_server_goes_on(editor):
    for _ in range(2):
        configure(editor, {"hints": {"stile": "end"}})
    assert len(editor.hints("cart.py")) == 6
    editor.wire.wait_for(lambda: editor.messages)
    [message] = editor.messages
    assert "stile" in message


@pytest.mark.posix
def test_a_plan_cannot_reach_outside(editor, shop, tmp_path):
    (tmp_path / "secret.txt").write_text("secret\n")
    (shop.root / "link.txt").symlink_to(tmp_path / "secret.txt")
    for name in ("link.txt", "../secret.txt", ".git/config"):
        editor.open("evil.hashline", f"file {name}\ndelete 1:{line_hash('secret')}\n")
        assert editor.actions("evil.hashline", (1, 0)) == {}
        command = {"command": "hashline.apply", "arguments": [{"uri": editor.uri("evil.hashline")}]}
        assert editor.run(command)["error"]["code"] == "outside-workspace"


UNTITLED = "untitled:Untitled-1"


@pytest.fixture
def twins(start, shop, tmp_path):
    """Two folders with the same files."""
    other = stock(Project(tmp_path.resolve() / "other"))
    folders = [{"uri": each.root.as_uri(), "name": each.root.name} for each in (shop, other)]
    editor = start("cart.py", hello={"workspaceFolders": folders})
    editor.open(cart := (other.root / "cart.py").as_uri())
    return editor, cart


def new_plan(editor, name):
    text = editor.ask("hashline/newPlan", name, range=between((0, 0), (0, 3)))["text"]
    return text.replace("+TAX = 0.2", "+TAX = 0.3")


def apply_untitled(editor):
    return editor.run({"command": "hashline.apply", "arguments": [{"uri": UNTITLED}]})


@pytest.mark.parametrize("opens_empty", [False, True])
def test_an_untitled_plan_belongs_to_the_folder_it_was_started_from(twins, opens_empty):
    editor, other_cart = twins
    plan = new_plan(editor, other_cart)
    editor.open(UNTITLED, "" if opens_empty else plan, "hashline")
    editor.change(UNTITLED, [{"text": plan}])
    assert apply_untitled(editor)["applied"] == 1
    assert (editor.text("cart.py"), editor.text(other_cart)) == (CART, CART.replace("0.2", "0.3"))


def test_an_untitled_plan_of_unknown_origin_that_fits_both_folders_is_refused(twins):
    editor, other_cart = twins
    plan = new_plan(editor, other_cart)
    editor.open(UNTITLED, plan, "hashline")
    editor.close(UNTITLED)
    editor.open(UNTITLED, plan, "hashline")
    editor.diagnostics(UNTITLED, ["ambiguous-workspace"])
    assert apply_untitled(editor)["error"]["code"] == "ambiguous-workspace"
    editor.wire.notify("hashline/planOrigin", {"uri": UNTITLED, "origin": other_cart})
    editor.diagnostics(UNTITLED, [])
    apply_untitled(editor)
    assert editor.text("cart.py") == CART != editor.text(other_cart)


def test_an_untitled_plan_that_fits_one_folder_goes_there(twins, tmp_path):
    editor, _ = twins
    (path := tmp_path.resolve() / "other/only.py").write_text("one\ntwo\n")
    editor.open(UNTITLED, f"file only.py\ndelete 1:{line_hash('one')}\n", "hashline")
    editor.run(editor.actions(UNTITLED, (1, 0)).popitem()[1])
    assert editor.text(path.as_uri()) == "two\n"


def test_an_untitled_plan_with_no_folder_open(start, tmp_path):
    editor = start("cart.py", hello={"workspaceFolders": None}, cwd=tmp_path)
    editor.open(UNTITLED, new_plan(editor, "cart.py"), "hashline")
    editor.type("cart.py", "\n", (0, 0))
    editor.diagnostics(UNTITLED, ["anchor-moved"])
    assert editor.run(editor.actions(UNTITLED, (1, 9))["Update the moved anchor"]) == {"updated": 1}
    assert apply_untitled(editor)["applied"] == 1
    editor.type(UNTITLED, "nonsense\n", (1, 0))
    assert "Untitled-1" in apply_untitled(editor)["error"]["message"]
    assert not any("untitled:" in message for message in editor.messages)


def test_an_editor_on_a_subfolder_uses_the_workspace_of_the_shell(start, shop):
    shop.read("cart.py")
    shop.write("docs/a.hashline", PLAN)
    shop.write("cart.py", "\n" + CART)
    editor = start("a.hashline", root=shop.root / "docs")
    editor.diagnostics("a.hashline", ["anchor-moved"])


def test_settings_are_asked_for_if_the_editor_offers_them(start):
    editor = start("cart.py", hello={"capabilities": {"workspace": {"configuration": True}}})
    editor.wire.wait_for(lambda: editor.wire.params_of("workspace/configuration"))
    editor.settings = {"hashline": {"hints": {"stile": "end"}}}
    configure(editor, None)
    assert "stile" in editor.wire.wait_for(lambda: editor.messages)[0]


@pytest.mark.parametrize("prefix", ["", "../other/"])
def test_a_citation_into_another_open_folder(twins, tmp_path, prefix):
    editor, _ = twins
    (path := tmp_path.resolve() / "other/only.py").write_text("one\ntwo\n")
    editor.open(path.as_uri())
    citation = editor.ask("hashline/citation", path.as_uri(), range=between((1, 0)))["text"]
    editor.open("NOTES.md", f"See {prefix}{citation}.\n")
    editor.diagnostics("NOTES.md", [])
    editor.type(path.as_uri(), "zero\n", (0, 0))
    editor.diagnostics("NOTES.md", ["anchor-moved"])
    editor.run(editor.actions("NOTES.md", (0, 6))["Update the moved anchor"])
    assert editor.text("NOTES.md").startswith(f"See {prefix}only.py:3:")
    editor.diagnostics("NOTES.md", [])


def test_a_citation_of_another_folders_namesake_is_known_by_its_version(twins):
    editor, other_cart = twins
    editor.type(other_cart, "# other\n", (0, 0))
    citation = editor.ask("hashline/citation", other_cart, range=between((1, 0)))["text"]
    editor.open("NOTES.md", f"See {citation}.\n")
    place = {"line": 0, "character": 6}
    assert other_cart in str(editor.ask("textDocument/definition", "NOTES.md", position=place))
