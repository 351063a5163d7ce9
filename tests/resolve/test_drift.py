"""Edits to a file that changed after it was read."""

from itertools import count

import pytest

from lsp_server import line_hash
from tests.support.author import Author, insert_before, move_lines, numbered
from tests.support.project import insert_after, replace_lines, set_line

RULES = "h1 {\n}\nh2 {\n}\n"


def state_of(error):
    assert error.code == "hash-mismatch"
    return error.details["anchors"][0]["state"]


def test_an_anchor_needs_a_read_by_the_same_session(project, author):
    at = Author(project, "someone else").given("a.txt", numbered(2))
    assert author.refused("edit", "a.txt", set_line(at[1], "x")).code == "file-not-read"


def test_a_stated_version_stands_in_for_a_read(project, author):
    other = Author(project, "someone else")
    at, version = other.given("a.txt", numbered(2)), other.version("a.txt")
    project.write("a.txt", "top\n" + numbered(2))
    assert author.edit("a.txt", set_line(at[1], "x"), version=f"@{version}").data["moved"] == 1
    assert project.text("a.txt") == "top\nx\nline 2\n"


def test_a_version_that_nobody_remembers_is_not_taken_for_today(author):
    at = author.given("a.txt", numbered(2))
    error = author.refused("edit", "a.txt", set_line(at[1], "x"), version="0123abcd")
    assert state_of(error) == "anchor-unknown"


def test_a_version_is_found_in_git_when_the_store_is_gone(project, author, monkeypatch, tmp_path):
    at, version = author.given("a.css", RULES), author.version("a.css")
    project.commit()
    project.write("a.css", "/*\n*/\n" + RULES)
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "another store"))
    Author(project).edit("a.css", set_line(at[4], "} /* 2 */"), version=version)
    assert project.text("a.css") == "/*\n*/\nh1 {\n}\nh2 {\n} /* 2 */\n"


def test_a_line_that_was_never_shown_cannot_be_edited(project, author):
    project.write("a.css", RULES)
    author.read("a.css", limit=2)
    assert state_of(author.refused("edit", "a.css", set_line("4:b18", "x"))) == "anchor-unknown"


def test_a_changed_line_that_kept_its_hash_is_changed(project, author):
    twin = next(line for n in count(1) if line_hash(line := f"port {n}") == line_hash("port 0"))
    at = author.given("a.txt", "port 0\n")
    project.write("a.txt", f"{twin}\n")
    assert state_of(author.refused("edit", "a.txt", set_line(at[1], "x"))) == "anchor-changed"


@pytest.mark.parametrize(
    ("today", "state"),
    [
        ("1 2 x 4 5", "anchor-changed"),
        ("1 2 3 x 4 5", "anchor-changed"),
        ("1 2 4 5", "anchor-changed"),
        ("1 3 2 4 5", "anchor-changed"),
        ("1 5", "anchor-gone"),
        ("1 2 3 4 2 3 4 5", "anchor-ambiguous"),
    ],
)
def test_a_range_must_be_whole_and_certain(project, author, today, state):
    at = author.given("a.txt", "1\n2\n3\n4\n5\n")
    project.write("a.txt", today.replace(" ", "\n") + "\n")
    assert state_of(author.refused("edit", "a.txt", replace_lines(at[2], at[4], "y"))) == state


def test_a_range_with_ends_from_two_versions_needs_both_intact(project, author):
    first = author.given("a.txt", "a\nb\nc\n")[1]
    last = author.given("a.txt", "A\nb\nC\n")[3]
    error = author.refused("edit", "a.txt", replace_lines(first, last, "x"))
    assert f"{first} has changed" in error.message


def test_a_change_of_whitespace_is_a_change(project, author):
    at = author.given("a.txt", "a\nb\n")
    project.write("a.txt", "a\n  b\n")
    error = author.refused("edit", "a.txt", insert_after(at[2], "x"))
    assert state_of(error) == "anchor-reformatted"


def test_a_change_of_line_endings_is_none(project, author):
    at = author.given("a.txt", "a\nb\n")
    project.write("a.txt", "\ufeffa\r\nb\r\n")
    author.edit("a.txt", set_line(at[1], "x"))
    assert project.text("a.txt") == "\ufeffx\r\nb\r\n"


def test_a_mismatch_shows_rows_that_can_be_edited(project, author):
    at = author.given("a.txt", numbered(9))
    project.write("a.txt", "top\n" + numbered(9).replace("line 5", "alpha"))
    table = author.refused("edit", "a.txt", set_line(at[5], "x")).message.splitlines()[1:-1]
    assert [row[:6] for row in table] == ["    4:", "    5:", ">>> 6:", "    7:", "    8:"]
    author.edit("a.txt", set_line(table[2], "x"))
    assert "line 4\nx\nline 6" in project.text("a.txt")


def test_the_same_text_elsewhere_is_offered_and_never_picked(project, author):
    at = author.given("a.txt", "traveller\n" + numbered(5))
    project.write("a.txt", numbered(5) + "traveller\n")
    error = author.refused("edit", "a.txt", set_line(at[1], "x"))
    assert "is gone; the same text is at line 6" in error.message


def test_a_range_of_repeated_lines_is_refused_if_one_end_may_be_a_new_twin(project, author):
    at = author.given("a.txt", "}\n\n}\n}\n")
    project.write("a.txt", "}\n\nnew\n\n}\nend\n")
    error = author.refused("edit", "a.txt", replace_lines(at[1], at[2], "y"))
    assert state_of(error) == "anchor-ambiguous"


def test_a_twin_that_slid_into_place_is_left_alone(project, author):
    at = author.given("a.txt", RULES)
    project.write("a.txt", "/*\n*/\n" + RULES)
    author.edit("a.txt", insert_before(at[4], "  color: red;"))
    assert project.text("a.txt") == "/*\n*/\nh1 {\n}\nh2 {\n  color: red;\n}\n"


@pytest.mark.parametrize(("which", "line"), [(0, 6), (1, 4)])
def test_an_anchor_shown_for_two_lines_needs_a_version(project, author, which, line):
    versions = []
    for text in (RULES, "/*\n*/\n" + RULES):
        assert author.given("a.txt", text)[4] == "4:b18"
        versions.append(author.version("a.txt"))
    error = author.refused("edit", "a.txt", set_line("4:b18", "x"))
    assert error.details["anchors"][0]["versions"] == versions
    author.edit("a.txt", set_line("4:b18", "x"), version=versions[which])
    assert project.text("a.txt").splitlines().index("x") + 1 == line


def test_the_newest_version_does_not_rebind_an_older_anchor(project, author):
    at = author.given("a.txt", RULES)
    version = author.edit("a.txt", insert_before(at[1], "/*\n*/")).data["version"]
    error = author.refused("edit", "a.txt", set_line(at[4], "x"), version=version)
    assert state_of(error) == "anchor-ambiguous"


@pytest.mark.parametrize("first", ["replicas: 5", "replicas: 2"])
def test_a_copy_is_not_taken_for_the_original(project, author, first):
    at = author.given("a.txt", "web:\nreplicas: 2\n")
    project.write("a.txt", f"web:\n{first}\nworker:\nreplicas: 2\n")
    assert state_of(author.refused("edit", "a.txt", set_line(at[2], "x"))) == "anchor-ambiguous"


def test_a_spent_anchor_does_not_pass_to_a_twin(project, author):
    at = author.given("a.txt", "item\nitem\nitem\n")
    author.edit("a.txt", set_line(at[1], ""))
    assert state_of(author.refused("edit", "a.txt", set_line(at[1], ""))) == "anchor-ambiguous"


def test_its_own_edits_are_followed_exactly_among_twins(project, author):
    at = author.given("a.txt", "item\nitem\nitem\n")
    Author(project, "someone else").edit(
        "a.txt", insert_before(at[1], "item\nfirst"), version=(version := author.version("a.txt"))
    )
    author.edit("a.txt", set_line(at[2], "second"), version=version)
    assert project.text("a.txt") == "item\nfirst\nitem\nsecond\nitem\n"


def test_an_anchor_follows_its_line_through_a_move(project, author):
    at = author.given("a.txt", numbered(4))
    author.edit("a.txt", move_lines(at[1], at[1], at[4]))
    author.edit("a.txt", set_line(at[1], "moved"))
    assert project.text("a.txt") == "line 2\nline 3\nline 4\nmoved\n"


def test_one_read_serves_edits_amid_other_changes(project, author):
    at = author.given("a.txt", numbered(20))
    for n in range(1, 21):
        author.edit("a.txt", set_line(at[n], f"done {n}\nextra {n}"))
        project.write("a.txt", f"typed {n}\n" + project.text("a.txt"))
    expected = "".join(f"done {n}\nextra {n}\n" for n in range(1, 21))
    assert project.text("a.txt").partition("typed 1\n")[2] == expected


def test_a_checkout_of_the_old_text_brings_its_anchors_back(project, author):
    at = author.given("a.txt", numbered(3))
    author.edit("a.txt", set_line(at[2], "x"))
    project.write("a.txt", numbered(3))
    author.edit("a.txt", set_line(at[2], "y"))
    assert project.text("a.txt") == "line 1\ny\nline 3\n"


def test_lines_are_followed_in_a_text_that_is_compared_in_parts(project, author):
    blocks = [f"rule {n} {{\n}}\n" for n in range(10_000)]
    project.write("a.txt", "".join(blocks))
    at = author.anchors("a.txt", offset=15_002, limit=1)
    project.write("a.txt", "".join(b for n, b in enumerate(blocks) if n % 70 != 3))
    author.edit("a.txt", set_line(at[15_002], "} here"))
    assert "rule 7500 {\n} here\n" in project.text("a.txt")


def test_a_line_stays_in_its_block_though_a_new_block_ends_like_it(project, author):
    def case(title, *calls):
        return f"test('{title}', t => {{\n" + "".join(f"  {call}\n" for call in calls) + "})\n"

    at = author.given("a.js", case("first", "check(b)", "open()") + "done()\n")
    first = case("first", "check(a)", "check(b)", "open()", "x8()")
    project.write("a.js", first + case("second", "send()", "check(a)", "open()") + "done()\n")
    author.edit("a.js", set_line(at[3], "  close()"))
    assert project.text("a.js").startswith(first.replace("open", "close"))
