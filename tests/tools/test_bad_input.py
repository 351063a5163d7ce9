"""Paths, requests and settings that cannot be used: each is named, and nothing is written."""

import os

import pytest

from lsp_server import HashlineError
from lsp_server.edits.json_edits import parse_request
from lsp_server.workspace.workspace import find_root
from tests.support.author import replace

CALLS = {"read": (), "edit": (replace("secret", "x"),), "write": ("x",)}


@pytest.fixture
def oddities(project):
    outside = project.root.parent / "outside"
    outside.mkdir()
    (outside / "a.txt").write_text("secret\n")
    project.write("image.png", b"\x89PNG\r\n\x1a\n\0\0")
    (project.root / "folder").mkdir()
    os.mkfifo(project.root / "pipe")
    links = {"out": outside, "leak": outside / "a.txt", "dangling": outside / "new.txt"}
    for name, target in {**links, "loop": "loop", "config": ".git/config"}.items():
        (project.root / name).symlink_to(target)
    yield
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"a.txt": "secret\n"}


@pytest.mark.usefixtures("oddities")
@pytest.mark.parametrize("tool", CALLS)
@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("image.png", "binary-file"),
        ("folder", "not-a-file"),
        ("", "not-a-file"),
        ("pipe", "not-a-file"),
        ("nul\0", "file-not-found"),
        ("loop", "io-error"),
        ("loop/../leak", "file-not-found"),
        ("loop/../out/new.txt", "file-not-found"),
        ("../outside/a.txt", "outside-workspace"),
        ("../my project too/a.txt", "outside-workspace"),
        ("leak", "outside-workspace"),
        ("dangling", "outside-workspace"),
        ("out/new.txt", "outside-workspace"),
        (".git/config", "outside-workspace"),
        (".GIT/hooks/pre-commit", "outside-workspace"),
        ("vendor/lib/.git", "outside-workspace"),
        ("config", "outside-workspace"),
    ],
)
def test_a_path_that_is_no_text_file_of_the_workspace(author, tool, path, code):
    error = author.refused(tool, path, *CALLS[tool])
    if path.startswith("loop/"):  # Python 3.13 resolves past a loop; earlier ones stop at it.
        assert error.code in (code, "outside-workspace")
    else:
        assert error.code == code
    assert repr(path)[1:-1] in error.message


@pytest.mark.parametrize("tool", ["read", "edit"])
def test_a_missing_file(author, tool):
    error = author.refused(tool, "src/gone.txt", *CALLS[tool])
    assert (error.code, "src/gone.txt: No such file" in error.message) == ("file-not-found", True)


def test_a_name_that_is_not_utf_8_works(project, author):
    name = os.fsdecode(b"caf\xe9.txt")
    author.given(name, "secret\n")
    author.edit(name, *CALLS["edit"])
    assert project.text(name) == "x\n"
    author.undo()
    assert project.text(name) == "secret\n"
    author.write(name, "again\n")
    assert project.run("reject", "--all").returncode == 0
    assert project.text(name) == "secret\n"


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("", "invalid-json", "line 1 column 1"),
        ('{"edits": [\n{,}]}', "invalid-json", "line 2 column 2"),
        ('{"edits": [{"set_line": {}, "set_line": {}}]}', "invalid-json", "'set_line' twice"),
        ("[]", "invalid-request", "must be an object"),
        ("{}", "invalid-request", "edits: is required"),
        ('{"edits": [], "versoin": "1"}', "invalid-request", "versoin: unknown key"),
        ('{"edits": [], "literal": "no"}', "invalid-request", "literal: expected true or false"),
    ],
)
def test_a_malformed_request(source, code, words):
    with pytest.raises(HashlineError) as caught:
        parse_request(source)
    assert (caught.value.code, words in caught.value.message) == (code, True), caught.value.message


def test_a_request_may_have_a_bom_and_nulls():
    assert parse_request('\ufeff{"edits": [1], "version": null}\r\n') == ([1], "", False)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[edit\n", "line 1"),
        (b"# caf\xe9", "utf-8"),
        ("[edti]", "edti: unknown key"),
        ("[edit]\nsyntax = 'off'", "edit.syntax: unknown key (known: syntax_check)"),
        ("edit.syntax_check = false", "edit.syntax_check: expected one of 'warn', 'block', 'off'"),
        ("hints.enabled = 'false'", "hints.enabled: expected true or false"),
        ("check.exclude = 'docs'", "check.exclude: expected a list"),
        ("encoding = 'latin-1'", "encoding: expected a table"),
        ("encoding.'*.c' = 'klingon'", "'klingon' is not a known text encoding"),
        ("encoding.'*.c' = 'base64'", "'base64' is not a known text encoding"),
        ("store.max_size_mb = 0", "store.max_size_mb: expected 1 or more"),
    ],
)
def test_a_faulty_setting(project, author, settings, words):
    project.write("hashline.toml", settings)
    error = author.refused("read", "hashline.toml")
    assert (error.code, error.message[:15]) == ("invalid-settings", "hashline.toml: ")
    assert words in error.message


@pytest.mark.parametrize("glob", ["!", "\\", "[z-a]"])
def test_a_faulty_glob_is_traced_to_its_setting(project, author, glob):
    project.write("hashline.toml", f"encoding.'{glob}' = 'utf-16'")
    error = author.refused("read", "hashline.toml")
    assert error.message.startswith(f"hashline.toml: encoding: {glob}: ")


def test_settings_as_windows_saves_them(project):
    project.write("hashline.toml", "\ufeff[edit]\r\nsyntax_check = 'off'")
    for _ in ("parsed", "remembered"):
        assert project.session().workspace.settings.edit.syntax_check == "off"


def test_the_workspace_is_the_nearest_folder_with_settings_or_git(project):
    deep = project.write("package/src/a.txt", "").parent
    assert find_root(deep) == str(project.root)
    project.write("package/hashline.toml", "")
    assert find_root(deep) == str(deep.parent)
