import pytest

from lsp_server import line_hash
from lsp_server.anchors.text import Text
from tests.support.author import numbered
from tests.support.project import anchors_in, set_line


def test_rows_come_first_and_the_version_last(project, author):
    project.write("src/a.txt", "alpha\n\n}\n")
    version = Text("alpha\n\n}").version
    rows = "1:3c8|alpha\n2:d05|\n3:b18|}\n"
    assert author.read("src/a.txt").text == f"{rows}[src/a.txt @{version}, lines 1-3 of 3]"


def test_an_empty_file_has_one_row(author):
    assert author.given("a.txt", "") == {1: "1:d05"}


def test_a_window_says_how_to_go_on(project, author):
    project.write("a.txt", numbered(9))
    shown = author.read("a.txt", offset=3, limit=2)
    assert list(anchors_in(shown.text)) == [3, 4]
    assert shown.text.endswith("lines 3-4 of 9; continue with offset 5]")
    assert author.read("a.txt", offset=8, limit=50).text.endswith("lines 8-9 of 9]")


@pytest.mark.parametrize("width", [1, 200])
def test_pages_keep_to_the_limits_and_leave_nothing_out(project, author, width):
    lines = [f"{n} {'é' * width}" for n in range(4_500 if width == 1 else 400)]
    project.write("a.txt", "\n".join(lines))
    seen, offset = [], 1
    while offset:
        page = author.read("a.txt", offset=offset).data
        assert len(page["rows"]) <= 2_000
        assert len("\n".join(page["rows"]).encode()) <= 50_000
        seen += [row.partition("|")[2] for row in page["rows"]]
        offset = page["next_offset"]
    assert seen == lines


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"offset": 4}, "offset-past-end"),
        ({"offset": 0}, "invalid-usage"),
        ({"limit": -1}, "invalid-usage"),
        ({"since": "yesterday"}, "invalid-version"),
        ({"symbol": "main"}, "unsupported-language"),
    ],
)
def test_an_impossible_read_is_refused(project, author, options, code):
    project.write("a.txt", numbered(3))
    assert author.refused("read", "a.txt", **options).code == code


def test_a_long_line_is_clipped_visibly_and_hashed_whole(project, author):
    line = "x" * 2_500
    project.write("a.txt", line)
    [row] = author.read("a.txt").data["rows"]
    assert row == f"1:{line_hash(line)}|{'x' * 2_000}…[clipped: 500 more characters]"


def test_a_plain_read_shows_no_anchors_and_so_grants_none(project, author):
    project.write("a.txt", "alpha\nbeta\n")
    assert author.read("a.txt", plain=True).text.startswith("alpha\nbeta\n[a.txt @")
    assert author.refused("edit", "a.txt", set_line("1:3c8", "x")).code == "hash-mismatch"


def test_a_second_read_is_never_shortened_from_memory(project, author):
    project.write("a.txt", numbered(5))
    assert author.read("a.txt").text == author.read("a.txt").text


def test_an_edit_leaves_the_output_above_it_alone(project, author):
    project.write("a.txt", numbered(5))
    before = author.read("a.txt").text
    author.edit("a.txt", set_line(anchors_in(before)[4], "changed\nand longer"))
    assert author.read("a.txt").text.startswith(before[: before.index("\n4:")])


def test_a_read_writes_nothing_into_the_workspace(project, author):
    author.given("a.txt", "alpha\n")
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "a.txt"]
