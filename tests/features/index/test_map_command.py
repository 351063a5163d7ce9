import re

import pytest

from lsp_server.anchors.anchor import parse_range
from lsp_server.features.index.show import APPENDED_BUDGET, file_map
from lsp_server.store import views
from lsp_server.workspace.outlines import outline_for

CART = """\
import math

class Cart:
    @property
    def total(self) -> float:
        return 0
"""
NEW_BODY = "        import os\n\n        def helper():\n            pass\n\n        return helper()"
RANGE = re.compile(r"^ *(\d+:[0-9a-f]{3}\S*) ", re.MULTILINE)


def classes(count):
    return "".join(f"class É{number}:\n    def run(self): ...\n" for number in range(count))


def was_shown(project, name, anchor):
    return bool(views.showing(project.session().store, "default", name, anchor))


def test_a_files_map(project):
    project.write("cart.py", CART)
    printed = project.run("map", "cart.py").stdout
    version = project.json("map", "cart.py")["version"]
    at = project.read("cart.py")
    assert printed.splitlines() == [
        "imports: math",
        f"{at[3]}..{at[6]} class Cart",
        f"  {at[4]}..{at[6]} def total(self) -> float",
        f"[cart.py @{version}, python map of 6 lines]",
    ]
    assert project.json("map", "cart.py")["symbols"][1] == {
        "name": "Cart.total",
        "kind": "method",
        "signature": "def total(self) -> float",
        "depth": 1,
        "start": 4,
        "end": 6,
        "range": f"{at[4]}..{at[6]}",
    }


@pytest.mark.parametrize("path", ["cart.py", "."])
def test_printed_anchors_count_as_seen(project, path):
    project.write("cart.py", CART)
    first, last = parse_range(RANGE.findall(project.run("map", path).stdout)[1])
    assert was_shown(project, "cart.py", first)
    assert was_shown(project, "cart.py", last)


@pytest.mark.parametrize("arguments", [["cart.py"], ["."], ["cart.py", "--json"], [".", "--json"]])
def test_the_plain_form_changes_with_signatures_only(project, arguments):
    def plain_map(source):
        project.write("cart.py", source)
        return project.run("map", "--plain", *arguments).stdout

    before = plain_map(CART)
    assert plain_map(CART.replace("        return 0", NEW_BODY)) == before
    assert plain_map(CART.replace("float", "int")) != before
    assert not views.of_file(project.session().store, None, "cart.py")


def test_a_long_map_keeps_the_outer_symbols(project):
    project.write("a.py", classes(30))
    printed = project.run("map", "a.py", "--budget", 1200).stdout
    assert len(printed.encode()) <= 1200
    assert printed.count("class É") == 30
    assert f"Left out: {30 - printed.count('def run')} symbols" in printed


def test_an_appended_map_is_bounded(project):
    project.write("a.py", classes(2000))
    session = project.session()
    file = session.open("a.py")
    text = file_map(session, file, outline_for(session.workspace, file))
    assert APPENDED_BUDGET * 0.9 < len(text.encode()) <= APPENDED_BUDGET


@pytest.mark.parametrize("budget", [1000, 3000, 9000, 100_000])
def test_a_folders_map_fits_and_says_what_it_left_out(project, budget):
    for number in range(90):
        project.write(f"{['', 'src/', 'src/deep/'][number % 3]}module_{number}.py", classes(4))
    printed = project.run("map", "--budget", budget).stdout
    assert len(printed.encode()) <= budget
    assert ("Left out" in printed) == (printed.count("def run") < 360)
    assert ("Left out" in printed) == (budget < 100_000)
    in_closed_folders = sum(map(int, re.findall(r"/ \((\d+) files\)", printed)))
    assert printed.count("module_") + in_closed_folders == 90


def test_more_files_than_the_budget_can_name(project):
    for number in range(200):
        project.write(f"src/module_{number}.py", "")
    printed = project.run("map", "src", "--budget", 1000).stdout
    assert len(printed.encode()) <= 1000
    assert f"Left out: {200 - printed.count('module_')} files" in printed


def test_a_folders_map_passes_over_what_is_ignored_or_linked(project, tmp_path):
    project.write(".gitignore", "build/\n")
    project.write("build/out.py", CART)
    project.write("binary.py", b"\0")
    (tmp_path / "outside.py").write_text(CART)
    (project.root / "link.py").symlink_to(tmp_path / "outside.py")
    assert project.run("map").stdout == "binary.py\n[./, map of 1 file]\n"


def test_a_broken_file_says_so(project):
    project.write("a.py", CART + "x = = 1\n")
    printed = project.run("map", "a.py").stdout
    assert "class Cart" in printed
    assert "The map is partial" in printed


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["map", "notes.txt"], "unsupported-language"),
        (["map", "absent.py"], "file-not-found"),
        (["map", ".."], "outside-workspace"),
        (["map", "--budget", "5"], "invalid-usage"),
        (["index", "notes.txt"], "not-a-folder"),
        (["index", "absent"], "file-not-found"),
    ],
)
def test_refusals(project, arguments, code):
    project.write("notes.txt", "text")
    assert project.json(*arguments)["error"]["code"] == code
