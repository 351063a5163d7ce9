import pytest

from tests.support.author import replace
from tests.support.project import set_line

LATIN = "caf\u00e9\nplain\n".encode("latin-1")


def test_a_file_that_is_not_utf_8_says_so_and_names_the_setting(project, author):
    project.write("a.txt", LATIN)
    shown = author.read("a.txt").text
    assert "|caf\ufffd\n" in shown
    assert "not UTF-8: name its codec with --encoding or the `encoding` setting" in shown


def test_it_takes_only_ascii_until_its_codec_is_named(project, author):
    at = author.given("a.txt", LATIN)
    for text in ("th\u00e9", "caf\ufffd!"):
        assert author.refused("edit", "a.txt", set_line(at[2], text)).code == "invalid-encoding"
    author.edit("a.txt", set_line(at[2], "tea"), replace("caf", "CAF"))
    assert (project.root / "a.txt").read_bytes() == b"CAF\xe9\ntea\n"


def test_lines_that_look_alike_only_when_shown_are_told_apart(project, author):
    at = author.given("a.txt", b"caf\xe9\n")
    project.write("a.txt", b"caf\xe8\n")
    assert author.refused("edit", "a.txt", set_line(at[1], "x")).code == "hash-mismatch"


@pytest.mark.parametrize(
    ("codec", "before", "new"),
    [
        ("cp1252", "\u20ac 1\r\nplain\r\n", "th\u00e9"),
        ("shift_jis", "\u8868\u793a\nplain\n", "\u65e5\u672c"),
        ("utf-16", "caf\u00e9\r\nplain", "\U0001f600"),
        ("utf-16-be", "\ufeffcaf\u00e9\nplain\n", "\u010a"),
        ("utf-8-sig", "caf\u00e9\nplain\n", "\u00fc"),
    ],
)
def test_a_named_codec_is_read_written_and_undone(project, author, codec, before, new):
    project.write("hashline.toml", f"[encoding]\n'*' = 'ascii'\n'legacy/*.txt' = '{codec}'\n")
    path = project.write("legacy/a.txt", before.encode(codec))
    assert f"|{before.splitlines()[0].lstrip(chr(0xFEFF))}\n" in author.read("legacy/a.txt").text
    author.edit("legacy/a.txt", set_line(author.anchors("legacy/a.txt")[2], new))
    assert path.read_bytes() == before.replace("plain", new).encode(codec)
    author.undo()
    assert path.read_bytes() == before.encode(codec)


@pytest.mark.parametrize(
    ("codec", "content", "new", "words"),
    [
        ("latin-1", LATIN, "\u20ac", "a.txt:2: '\\u20ac' cannot be written as latin-1"),
        ("utf-16", "\ufeffa\nb\n".encode("utf-16-be"), "x", "would change bytes"),
        ("utf-8-sig", b"a\nb\n", "x", "would change bytes"),
    ],
)
def test_an_edit_that_the_codec_would_garble_is_refused(
    project, author, codec, content, new, words
):
    project.write("hashline.toml", f"encoding.'*.txt' = '{codec}'")
    error = author.refused("edit", "a.txt", set_line(author.given("a.txt", content)[2], new))
    assert (error.code, words in error.message) == ("invalid-encoding", True)


def test_a_codec_that_cannot_do_its_job_is_named(project, author):
    project.write("hashline.toml", "[encoding]\n'a.txt' = 'utf-16'\n'b.txt' = 'idna'")
    project.write("a.txt", b"odd")
    assert "a.txt is not utf-16" in author.refused("read", "a.txt").message
    assert "b.txt cannot be written as idna" in author.refused("write", "b.txt", "x").message
