"""What `grep` prints, and that its rows can be edited."""

import os
import re
import subprocess
import sys

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.search import grep as grep_module
from lsp_server.features.search.grep import grep
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.workspace.selection import FileSelection
from lsp_server.write.edit import edit
from tests.support.agent import connect
from tests.support.project import HASHLINE, set_line, version_in

CART = (
    "import math\n\n\nclass Cart:\n"
    "    def add(self):\n        pass\n\n"
    "    def total(self):\n        value = 1\n        return value\n"
)


def lines_in(text):
    """[(line, whether it is marked as a match), ...]"""
    return [(int(n), mark == ">>") for mark, n in re.findall(r":(>>|  )(\d+):\w{3}\|", text)]


def test_rows_are_sorted_and_each_file_names_its_version(project, session):
    project.write("b.txt", "zero\nalpha\n")
    project.write("a/c.txt", "alpha\n")
    project.write("none.txt", "beta\n")
    first, second = (session.open(name).text.version for name in ("a/c.txt", "b.txt"))
    assert grep(session, "alp", context=1).text.split("\n") == [
        "a/c.txt:>>1:3c8|alpha",
        f"[a/c.txt @{first}, 1 matching line]",
        f"b.txt:  {project.read('b.txt')[1]}|zero",
        "b.txt:>>2:3c8|alpha",
        f"[b.txt @{second}, 1 matching line]",
        "[2 matching lines in 2 files; 3 files searched.]",
    ]


def test_a_row_is_followed_to_its_new_place_and_a_summary_shows_none(project, session):
    project.write("a.txt", "zero\nalpha\n")
    assert grep(session, "alpha", summary=True).text.startswith("a.txt: 1\n")
    with pytest.raises(HashlineError) as refusal:
        edit(session, "a.txt", [set_line("2:3c8", "beta")])
    assert refusal.value.code == "file-not-read"
    grep(session, "alpha")
    project.write("a.txt", "new\nzero\nalpha\n")
    edit(session, "a.txt", [set_line("2:3c8", "beta")])
    assert project.text("a.txt") == "new\nzero\nbeta\n"


@pytest.mark.parametrize(
    "saved",
    ["\ufeffalpha\nx\fy\nalpha\n", "alpha\r\nx\fy\r\nalpha\r\n", "alpha\rx\fy\nalpha"],
    ids=["bom", "crlf", "mixed"],
)
def test_the_way_a_file_is_saved_changes_nothing(project, session, saved):
    project.write("a.txt", "alpha\nx\fy\nalpha\n")
    clean = [grep(session, pattern).text for pattern in ("^alpha$", "^$")]
    project.write("a.txt", saved)
    for path in (None, "a.txt"):
        assert [grep(session, pattern, path).text for pattern in ("^alpha$", "^$")] == clean
    assert lines_in(clean[0]) == [(1, True), (3, True)] and clean[1].startswith("[No matches")


def test_other_encodings(project):
    project.write("old.txt", "café au lait\n".encode("latin-1"))
    project.write("wide.txt", "café noir\n".encode("utf-16"))
    text = grep(project.session(), "caf. ").text
    assert "|caf\ufffd au lait" in text and "old.txt is not UTF-8" in text and "1 binary" in text
    project.write("hashline.toml", '[encoding]\n"old.txt" = "latin-1"\n"wide.txt" = "utf-16"\n')
    assert grep(project.session(), "café").data["total_matches"] == 2


def test_totals_are_true_past_the_limit(project, session):
    for number in range(5):
        project.write(f"{number}.txt", "hit hit\nmiss\n" * 700)
    result = grep(session, "hit", limit=3)
    assert lines_in(result.text) == [(1, True), (3, True), (5, True)]
    assert "3 of 700 matching lines]" in result.text
    assert "[3500 matching lines in 5 files; 5 files searched. Left out 3497 " in result.text
    assert result.data["truncated"]
    summary = grep(session, "hit", limit=2, summary=True).text
    assert summary.startswith("0.txt: 700\n1.txt: 700\n[3500 matching lines in 5 files;")
    assert "Left out 3 files by the limit of 2" in summary


@pytest.mark.parametrize("line", ["x", "é" * 5000], ids=["short", "long"])
@pytest.mark.parametrize("context", [0, 10**9])
def test_output_is_bounded_whatever_is_asked_for(project, session, line, context):
    project.write("a.txt", f"{line}\n" * 3000)
    result = grep(session, "^.", limit=10**9, context=context)
    shown = result.data["shown_matches"]
    assert len(result.text.encode()) <= MAX_READ_BYTES
    assert 0 < shown == len(lines_in(result.text)) <= MAX_READ_LINES
    assert f"Left out {3000 - shown} matching lines for size" in result.text


def test_a_match_in_another_ones_context_is_marked_and_counted(project, session):
    project.write("a.txt", "hit\nhit\nmiss\nhit\n")
    result = grep(session, "hit", limit=1, context=2)
    assert lines_in(result.text) == [(1, True), (2, True), (3, False)]
    assert "Left out 1 matching line " in result.text


def test_scope_widens_a_match_to_its_innermost_symbol(project, session):
    project.write("cart.py", CART)
    text = grep(session, "return|import", scope="symbol").text
    assert lines_in(text) == [(1, True), (8, False), (9, False), (10, True)]
    new = {"symbol": "Cart.total", "new_body": "def total(self):\n    return 2"}
    edit(session, "cart.py", [{"replace_symbol": new}], version=version_in(text))
    assert project.text("cart.py").endswith("    def total(self):\n        return 2\n")


def test_scope_says_when_it_cannot_widen(project, session):
    project.write("a.txt", "needle\nhay\n")
    project.write("b.py", "def long():\n" + "    hay()\n" * 300 + "    needle()\n")
    text = grep(session, "needle", scope="symbol").text
    assert lines_in(text) == [(1, True), (302, True)]
    assert "without maps are not widened" in text and "over 200 lines are not shown whole" in text


@pytest.mark.parametrize("options", [{"limit": 0}, {"context": -1}, {"scope": "file"}])
def test_a_bad_option_is_named(session, options):
    with pytest.raises(HashlineError, match=f"^{next(iter(options))} must be"):
        grep(session, "a", **options)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [(r"a\nb", "Each line is matched alone"), (r"a\|b", "write a|b"), (r"\<a\>", r"write \b")],
)
def test_a_habit_from_another_dialect_is_explained_if_it_finds_nothing(
    project, session, pattern, words
):
    project.write("a.txt", "a\nb\n")
    assert words in grep(session, pattern).text
    assert grep(session, pattern, literal=True).data["notes"] == []
    assert grep(session, f"{pattern}|a").data["notes"] == []


def test_a_word_edge_beside_a_letter_that_is_not_ascii_is_explained(project, session):
    project.write("a.txt", "un café noir\n")
    assert "know only ASCII" in grep(session, r"\bcafé\b").text
    assert grep(session, r"(^|\PL)café($|\PL)").data["total_matches"] == 1
    assert grep(session, r"\bnoir\b").data["notes"] == []


def test_patterns_and_globs_that_make_other_engines_backtrack_end(project):
    project.write("a" * 200, "a" * 100_000 + "!\n")
    project.write("b.txt", "")
    for pattern in ("(a+)+$", "(a|aa)*b", "(.*a){30}$"):
        assert project.json("grep", pattern)["total_matches"] == 0
    assert project.json("grep", "a", "-g", "*a" * 30 + "b")["searched_files"] == 0


def test_heavy_matching_is_stopped_in_time(project, session, monkeypatch):
    # No automaton of a useful size can follow this, so RE2 takes its slowest way.
    project.write("b.txt", os.urandom(2**22).hex())
    monkeypatch.setattr(grep_module, "MAX_SECONDS", 1)
    with pytest.raises(HashlineError, match=r"stopped at b\.txt") as refusal:
        grep(session, "[0-7].{999}[0-7].{999}[g-z]", "b.txt")
    assert refusal.value.code == "search-timeout"


def test_options_may_stand_anywhere_and_names_may_look_like_them(project):
    project.write("-n/--help", "--verbose\n")
    project.write("other.txt", "--verbose\n")
    for arguments in (["--", "--verbose", "-n"], ["VERB", "-i", "./-n"], ["verb", "--", "-n"]):
        done = project.run("grep", *arguments)
        assert done.stdout.startswith("-n/--help:>>1:") and "1 file searched" in done.stdout


def test_the_command_line_searches_its_folder_and_names_files_from_the_root(project):
    project.write("src/a.txt", "alpha\n")
    project.write("b.txt", "alpha\n")
    found = project.json("grep", "alpha", cwd=project.root / "src")
    assert [file["rows"] for file in found["files"]] == [["src/a.txt:>>1:3c8|alpha"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_not_sent_a_files_escapes(project):
    project.write("\x1b[31m.txt", "alpha \x1b]0;title\x07\x1b[2J\n")
    screen, terminal = os.openpty()
    subprocess.run([*HASHLINE, "grep", "alpha"], cwd=project.root, stdout=terminal, check=True)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert r"alpha \x1b]0;title\x07\x1b[2J" in shown and "\x1b" not in shown


def test_over_mcp_rows_are_numbered_results_fit_and_files_are_listed(project):
    for name in ("a.txt", "src/b.txt", "other.txt"):
        project.write(name, "alpha and some more text\n" * 3000)
    with connect(project, "--rows", "numbered") as agent:
        text = agent.call("grep", pattern="alpha", paths=["a.txt", "src"], limit=10**6)
        assert text.startswith("a.txt:>>1\talpha") and len(text.encode()) <= 38_000
        assert "[6000 matching lines in 2 files; 2 files searched. Left out" in text
        assert agent.call("grep", path=["src", "a.txt"]) == "a.txt\nsrc/b.txt\n[2 files.]"


def test_a_file_that_changes_during_a_search_shows_the_lines_that_match_now(
    project, session, monkeypatch
):
    project.write("a.txt", "alpha\nbeta\n")
    load = FileSelection.load

    def change_and_load(selection, name):
        project.write(name, "new\nlines\nalpha\n")
        return load(selection, name)

    monkeypatch.setattr(FileSelection, "load", change_and_load)
    assert lines_in(grep(session, "alpha").text) == [(3, True)]
