import re

from tests.support.author import Author, move_lines, numbered
from tests.support.project import anchors_in, set_line


def bare(result):
    """A result's rows without their hashes."""
    return [re.sub(r"^(\d+):\w{3}\|", r"\1|", row) for row in result.data["rows"]]


def test_an_unchanged_file_takes_one_line(project, author):
    project.write("a.txt", numbered(50))
    version = author.version("a.txt")
    assert author.read("a.txt", since=version).text == f"[a.txt @{version}, unchanged]"


def test_only_changes_are_shown_and_renumbered_lines_keep_their_anchors(project, author):
    at = author.given("a.txt", numbered(9))
    version = author.version("a.txt")
    changed = numbered(9).replace("line 3\n", "three\n").replace("line 6\n", "")
    project.write("a.txt", f"top\n{changed}end\n")
    news = author.read("a.txt", since=version)
    assert bare(news) == [
        *("[at the top]", "1|top", "[old line 3 replaced]", "4|three"),
        *("[old line 6 removed]", "[after old line 9]", "10|end"),
    ]
    author.edit("a.txt", set_line(at[4], "four"), set_line(anchors_in(news.text)[4], "THREE"))
    assert "line 2\nTHREE\nfour\nline 5\n" in project.text("a.txt")


def test_a_moved_block_is_shown_and_not_the_lines_that_it_passed(author):
    at = author.given("a.txt", numbered(100))
    version = author.version("a.txt")
    author.edit("a.txt", move_lines(at[1], at[2], at[100]))
    assert bare(author.read("a.txt", since=version)) == [
        *("[old lines 1-2 removed]", "[after old line 100]", "99|line 1", "100|line 2")
    ]


def test_a_line_whose_old_anchor_is_in_doubt_is_shown_again(project, author):
    project.write("a.txt", "top\nsame\nend\n")
    version = author.version("a.txt")
    project.write("a.txt", "top\nsame\nsame\nend\n")
    assert bare(author.read("a.txt", since=version)) == [
        "[old line 2 replaced]",
        "2|same",
        "3|same",
    ]


def test_an_unknown_version_gets_the_whole_file_and_a_note(project, author):
    project.write("a.txt", numbered(3))
    shown = author.read("a.txt", since="@0123abcd").text
    assert list(anchors_in(shown)) == [1, 2, 3]
    assert "0123abcd is not remembered" in shown


def test_a_version_that_only_git_knows_will_do(project, author, monkeypatch, tmp_path):
    project.write("a.txt", numbered(3))
    version = author.version("a.txt")
    project.commit()
    project.write("a.txt", numbered(4))
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "another store"))
    assert bare(Author(project).read("a.txt", since=version)) == ["[after old line 3]", "4|line 4"]


def test_many_changes_come_in_pages_that_leave_none_out(project, author):
    project.write("a.txt", numbered(6_000))
    version = author.version("a.txt")
    project.write("a.txt", re.sub(r"line (\d*[02468])\n", r"even \1\n", numbered(6_000)))
    seen, offset = [], 1
    while offset:
        page = author.read("a.txt", since=version, offset=offset)
        assert len(page.data["rows"]) <= 2_000
        seen += anchors_in(page.text)
        offset = page.data["next_offset"]
    assert seen == list(range(2, 6_001, 2))


def test_a_window_shows_its_own_changes_and_says_so(project, author):
    project.write("a.txt", numbered(20))
    version = author.version("a.txt")
    project.write("a.txt", numbered(20).replace("line 2\n", "two\n").replace("line 15", "x"))
    news = author.read("a.txt", since=version, offset=10, limit=8)
    assert bare(news) == ["[old line 15 replaced]", "15|x"]
    assert "looking at lines 10-17" in news.text


def test_a_map_that_was_asked_for_is_there(project, author):
    project.write("a.py", "def one():\n    pass\n")
    shown = author.read("a.py", since=author.version("a.py"), with_map=True).text
    assert "def one()" in shown


def test_catching_up_counts_as_having_read_the_file(project, author):
    project.write("a.txt", numbered(5))
    version = author.version("a.txt")
    project.write("a.txt", numbered(6))
    author.write("a.txt", "new\n", version=author.version("a.txt", since=version))
    assert project.text("a.txt") == "new\n"
