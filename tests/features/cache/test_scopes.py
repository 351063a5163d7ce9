"""Which files, and which parts of files, a scope stands for."""

import os

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.cache import inputs as hashing
from lsp_server.features.cache.request import make_request
from lsp_server.features.cache.store import ResultStore
from lsp_server.tools.read import read
from tests.support.project import anchors_in, version_in

TREE = "a.py a.ts src/b.py src/.c.py src/deep/d.py src/deep/e.tsx app/[id]/f.py app/x/g.py"
CART = "def total():\n    return 1\n\n\ndef tax():\n    return 2\n"


def inputs(cache, *scope):
    session = cache.session()
    request = make_request(session, prompt="p", scope=scope)
    names = ResultStore(session.workspace).current_state(request).inputs
    return sorted(name for name in names if not name.endswith("/"))


@pytest.mark.parametrize(
    ("folder", "scope", "expected"),
    [
        ("", "a.py", "a.py"),
        ("", "src/deep/", "d.py e.tsx"),
        ("", "src/**", ".c.py b.py d.py e.tsx"),
        ("", "src/*.py", ".c.py b.py"),
        ("", "src/**/*.py", ".c.py b.py d.py"),
        ("", "*.{ts,tsx}", "a.ts e.tsx"),
        ("", "./*.py", "a.py"),
        ("", "**/deep", "d.py e.tsx"),
        ("", "app/[id]/*.py", "f.py"),
        ("", "app/[w-z]/?.py", "g.py"),
        ("", "src/[^a].py", "b.py"),
        ("", "!src/deep src", ".c.py b.py"),
        ("", ". !*.py !auth", "a.ts e.tsx"),
        ("", "** !**", ""),
        ("src", "*.py", ".c.py b.py d.py"),
        ("src", "../a.ts deep/*.py", "a.ts d.py"),
    ],
)
def test_globs(project, cache, folder, scope, expected):
    for name in TREE.split():
        project.write(name, "")
    cache.folder = folder
    assert sorted(map(os.path.basename, inputs(cache, *scope.split()))) == expected.split()


def test_a_scope_is_the_same_in_any_order_and_from_any_folder(project, cache):
    project.write("a.py", "")
    cache.store(scope=["a.py", "auth/login.js"])
    cache.folder = "auth"
    assert cache.why(scope=["./login.js", str(project.root / "a.py")]) is None


def test_ignored_files_count_and_other_tools_caches_only_when_named(project, cache):
    project.write(".gitignore", ".env\nbuild/\n")
    for name in (".env", "build/a", "__pycache__/a.pyc", ".lint/CACHEDIR.TAG", "sub/.git/HEAD"):
        project.write(f"auth/{name}", "")
    assert inputs(cache, "auth") == ["auth/.env", "auth/build/a", "auth/login.js"]
    assert inputs(cache, "auth/.lint", "**/__pycache__") == [
        "auth/.lint/CACHEDIR.TAG",
        "auth/__pycache__/a.pyc",
    ]


def test_a_store_inside_the_workspace_is_no_input(project, cache, monkeypatch):
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(project.root / "stores"))
    cache.store(scope=["."])
    assert cache.why(scope=["."]) is None


def test_links_count_by_what_they_lead_to(project, cache):
    project.write("lib/util.js", "1")
    project.write("conf.js", "1")
    links = {"lib": "../lib", "conf.js": "../conf.js", "again": ".", "loop": "loop", "no": "../no"}
    for name, target in links.items():
        (project.root / "auth" / name).symlink_to(target)
    os.mkfifo(project.root / "auth/pipe")
    changes = {"lib/util.js": "auth/lib/util.js", "conf.js": "auth/conf.js", "no": "auth/no"}
    for name, seen_as in changes.items():
        cache.store()
        project.write(name, "2")
        assert cache.why() == f"{seen_as} changed"


def test_links_that_multiply_paths_are_walked_once(project, cache):
    for level in range(40):
        folder = project.write(f"levels/{level}/file", "").parent
        for name in "ab":
            (folder / name).symlink_to(f"../{level + 1}")
    assert sum(name.endswith("file") for name in inputs(cache, "levels/0")) == 40


def test_a_link_that_leads_outside_is_refused_until_it_is_left_out(project, cache, tmp_path):
    (project.root / "auth/out").symlink_to(tmp_path)
    with pytest.raises(HashlineError, match="Add the scope '!auth/out'"):
        cache.get()
    assert inputs(cache, "auth", "!auth/out") == ["auth/login.js"]


def test_any_bytes_and_any_name_count(project, cache):
    name = os.fsdecode(b"auth/caf\xe9\n.bin")
    project.write(name, b"\0\xff" * 2**20)
    cache.store()
    assert cache.why() is None
    project.write(name, b"\0\xff" * 2**20 + b"\0")
    assert cache.why() == f"{name} changed"


@pytest.mark.parametrize(("limit", "size"), [("MAX_FILES", 2), ("MAX_BYTES", 12)])
def test_a_scope_past_a_limit_is_refused(project, cache, monkeypatch, limit, size):
    monkeypatch.setattr(hashing, limit, size)
    project.write("auth/m.js", "b = 1\n")
    cache.store()
    project.write("auth/z.js", "c")
    with pytest.raises(HashlineError, match=r"passes the limit of .* at auth/z\.js"):
        cache.get()


def test_a_symbol_outlasts_edits_elsewhere_in_its_file(project, cache):
    project.write("cart.py", CART)
    scope = ["cart.py::total"]
    cache.store(scope=scope)
    project.write("cart.py", "import math\n" + CART.replace("2", "3").replace("\n", "\r\n"))
    assert cache.why(scope=scope) is None
    project.write("cart.py", CART.replace("1", "3"))
    assert cache.why(scope=scope) == "cart.py::total changed"
    project.write("cart.py", CART.replace("total", "amount"))
    assert cache.entries()[0].reason.startswith("No symbol is named 'total'")
    with pytest.raises(HashlineError, match="No symbol is named"):
        cache.get(scope=scope)


def test_a_citation_is_followed_when_it_moves_and_refused_when_it_changes(project, cache):
    project.write("shop/cart.py", CART)
    shown = read(cache.session(), "shop/cart.py").text
    anchors = anchors_in(shown)
    cited = f"cart.py:{anchors[5]}..{anchors[6]}@{version_in(shown)}"
    cache.store(scope=[f"shop/{cited}"])
    project.write("shop/cart.py", "import math\n" + CART.replace("1", "3"))
    cache.folder = "shop"
    assert cache.why(scope=[cited]) is None
    cache.type_into("shop/cart.py", "# Typed.\n" + CART)
    assert cache.why(scope=[cited]) is None
    project.write("shop/cart.py", CART.replace("2", "3"))
    assert cache.why(scope=[cited]).startswith(f"shop/{cited} changed")
    cache.buffers.clear()
    assert not cache.entries()[0].fresh
    with pytest.raises(HashlineError):
        cache.get(scope=[cited])


def test_where_a_symbol_s_end_is_uncertain_its_whole_file_counts(project, cache):
    source = "int total() {\n  if (a)\n    one();\n  }\n  return 1;\n}\n"
    project.write("cart.c", source)
    cache.store(scope=["cart.c::total"])
    assert cache.why(scope=["cart.c::total"]) is None
    project.write("cart.c", source.replace("return 1", "return 2"))
    assert "changed" in cache.why(scope=["cart.c::total"])
