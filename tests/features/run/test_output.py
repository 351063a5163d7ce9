"""How a command's output is folded, cut, kept and anchored."""

import os
import re
import sys

import pytest

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.features.run import logs
from lsp_server.features.run.logs import show_log
from lsp_server.features.run.pointers import GREP_POINTER, READ_POINTER, pointer_for
from lsp_server.features.run.run import run_command
from lsp_server.session.session import Session
from lsp_server.write.edit import edit
from tests.support.project import set_line

NUMBERED = "".join(f"line {n}\n" for n in range(1, 5001))


@pytest.fixture
def session(project):
    return project.session()


@pytest.fixture
def run(session, tmp_path):
    """The result of a real command that prints `output`."""

    def run(output, session=session, **options):
        source = tmp_path / "output"
        source.write_bytes(output.encode() if isinstance(output, str) else output)
        script = f"import sys; sys.stdout.buffer.write(open({str(source)!r}, 'rb').read())"
        return run_command(session, [sys.executable, "-S", "-c", script], **options)

    return run


def test_only_exact_repeats_are_folded_and_only_where_that_is_shorter(run):
    text = run("same warning\n" * 50_000 + "}\n}\nstep 1\nstep 2\nsame warning").text
    assert text == "same warning [repeated 50000 times]\n}\n}\nstep 1\nstep 2\nsame warning"


def test_no_byte_reaches_the_terminal_that_it_would_obey(run):
    assert run(b"caf\xe9 \x1b[31m\xc3\xa9 \0\xc2\x9b\x1b\n").text == "caf\ufffd é \\x00\\x9b\\x1b"


def test_only_paths_in_the_workspace_become_relative(project, run):
    root = project.root
    kept = [f"{root}2/a.py", f"/mnt{root}/a.py", f"{root} copy/a.py"]
    output = [f"at {root}/src/a.py", f"'file://{root}/a.py'", f"rootdir: {root}", *kept]
    assert run("\n".join(output)).text.split("\n") == ["at src/a.py", "'a.py'", "rootdir: .", *kept]


def test_past_the_budget_the_ends_are_shown_and_all_can_be_read(session, run):
    result = run(NUMBERED, budget=1000)
    assert result.text == run(NUMBERED, budget=1000).text
    gap = (
        r"\[(\d+) lines of 5000 left out. To read it all: hashline run --show (\w+) --offset (\d+)"
    )
    head, left_out, name, offset, tail = re.split(gap + "]\n", result.text + "\n")
    assert 980 < len(head + tail) <= 1000
    assert NUMBERED.startswith(head) and NUMBERED.endswith(tail)
    assert int(left_out) + (head + tail).count("\n") == 5000
    rest, offset = [], int(offset)
    while offset:
        page = show_log(session, name, offset, 10_000).data
        rest, offset = rest + page["lines"], page["next_offset"]
    assert head + "\n".join(rest) + "\n" == NUMBERED


def test_output_that_just_fits_is_whole(run):
    assert run(NUMBERED, budget=len(NUMBERED)).text + "\n" == NUMBERED


def test_a_long_line_is_clipped_and_kept_whole(session, run):
    result = run("x" * 50_000)
    assert len(result.text) < 2200 and "Long lines were clipped" in result.text
    assert show_log(session, result.data["kept_as"], 1, 100).data["lines"] == ["x" * 50_000]


def test_kept_outputs_are_bounded_and_say_so(session, run, monkeypatch):
    monkeypatch.setattr(logs, "MAX_KEPT_LOGS", 1)
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 70)
    first, second = (run(start + NUMBERED, budget=20) for start in ("", "other\n"))
    assert "4998 lines of 5000 left out. To read up to line 9:" in first.text
    errors = {
        (first.data["kept_as"], 1): "output-not-found",
        (second.data["kept_as"], 10**30): "offset-past-end",
        ("../store.sqlite3", 1): "invalid-usage",
    }
    for (name, offset), code in errors.items():
        with pytest.raises(HashlineError) as refusal:
            show_log(session, name, offset, 100)
        assert refusal.value.code == code


def test_output_is_shown_even_where_it_cannot_be_kept(session, run):
    os.makedirs(session.store.folder)
    with open(os.path.join(session.store.folder, "runs"), "w"):
        pass
    text = run(NUMBERED, budget=100).text
    assert "could not be kept" in text and text.endswith("line 5000")


@pytest.mark.parametrize(
    "mention",
    [
        "src/a.py:2: error",
        "  --> src/a.py:2:7",
        '  File "{root}/src/a.py", line 2, in f',
        "    at f (file://{root}/src/a.py:2:1)",
        "./src/a.py(2,5): error TS1",
        "\x1b[1msrc/a.py\x1b[0m:\x1b[33m2\x1b[0m",
    ],
)
def test_a_place_gains_a_row_that_can_be_edited(project, session, run, mention):
    project.write("src/a.py", "zero\nalpha\n")
    version = session.open("src/a.py").text.version
    result = run(mention.format(root=project.root))
    assert result.text.split("\n")[1:] == ["src/a.py:>>2:3c8|alpha", f"[src/a.py @{version}]"]
    edit(session, "src/a.py", [set_line("2:3c8", "beta")])
    assert project.text("src/a.py") == "zero\nbeta\n"


def test_places_are_found_from_the_commands_folder_and_with_spaces(project, session, run):
    project.write("src/my file.txt", "alpha\n")
    inside = Session(session.workspace, "default", str(project.root / "src"))
    assert run("my file.txt:1: note", inside).data["rows"][0] == "src/my file.txt:>>1:3c8|alpha"


def test_what_is_no_line_of_the_workspace_gains_nothing(project, run, tmp_path):
    project.write("a.txt", "alpha\n")
    project.write("b.bin", b"\0")
    (tmp_path / "secret.txt").write_text("secret\n")
    (project.root / "link.txt").symlink_to(tmp_path / "secret.txt")
    output = "a.txt:0 a.txt:2 b.bin:1 ../secret.txt:1 link.txt:1 .git/HEAD:1 localhost:1 12:30"
    assert run(output).text == output


def test_rows_are_bounded_and_the_rest_counted(project, run):
    project.write("a.txt", NUMBERED)
    rows = run("".join(f"a.txt:{n}\na.txt:{n}:1\n" for n in range(1, 31))).data["rows"]
    assert (len(rows), rows[-1]) == (22, "[No rows for 10 more places.]")


def test_a_line_that_unsaved_typing_has_moved_gets_no_row(project, session, run, monkeypatch):
    project.write("a.txt", "alpha\nbeta\n")
    typed = Text("alpha\ntyped\nbeta\n")
    monkeypatch.setattr(session.workspace.editors, "unsaved_text", lambda path, name: typed)
    rows = run("a.txt:1 a.txt:2").data["rows"]
    assert rows[:2] == [
        "a.txt:>>1:3c8|alpha",
        "[a.txt has unsaved changes from line 2 on: read it for anchors.]",
    ]


@pytest.mark.parametrize(
    ("command", "pointer"),
    [
        (["cat", "-n", "a.txt"], READ_POINTER),
        (["/bin/sed", "-n", "1,5p", "a.txt"], READ_POINTER),
        (["sh", "-c", "cat a.txt | head"], READ_POINTER),
        (["grep", "-rn", "alpha"], GREP_POINTER),
        (["rg", "alpha", "a.txt"], GREP_POINTER),
        (["cat", "../outside.txt"], None),
        (["sed", "-ni", "1p", "a.txt"], None),
        (["sed", "s/a/b/", "a.txt"], None),
        (["sh", "-c", "cat a.txt > b.txt"], None),
        (["grep", "a.txt"], None),
        (["wc", "a.txt"], None),
    ],
)
def test_pointers(project, session, command, pointer):
    project.write("a.txt", "alpha\n")
    project.write("../outside.txt", "alpha\n")
    assert pointer_for(session, command) == pointer


@pytest.mark.parametrize(
    "name", ["app/[id]/page.tsx", "app/(shop)/[[...all]]/page.tsx", "$id/page.tsx", "a (1) b.tsx"]
)
@pytest.mark.parametrize("form", ["{}(1,5): error", "  at f ({}:1:5)", "[ERROR] {}:[1,5] x"])
def test_a_name_may_hold_brackets(project, run, name, form):
    project.write(name, "alpha\n")
    project.write("page.tsx", "innocent\n")
    rows = run(form.format(name)).data["rows"]
    assert len(rows) == 2
    assert rows[0].endswith(f"{name}:>>1:3c8|alpha")


def entering(folder, level=1, verb="Entering"):
    return f"make[{level}]: {verb} directory '{{root}}/{folder}'\n"


@pytest.mark.parametrize(
    ("before", "meant"),
    [
        (entering("a"), ["a/main.c"]),
        (entering("a") + entering("b", 2), ["b/main.c"]),
        (entering("a") + entering("b", 2) + entering("b", 2, "Leaving"), ["a/main.c"]),
        (entering("a") + entering("a", 1, "Leaving"), ["main.c"]),
        (entering("a") + entering("b"), []),
        (entering("a") + entering("empty"), ["a/main.c"]),
        (entering("empty"), []),
        (entering("a") + "{root}/", ["main.c"]),
        ("ninja: Entering directory `b'\n", ["b/main.c"]),
        (NUMBERED + entering("a") + NUMBERED, ["a/main.c"]),
    ],
    ids=range(10),
)
def test_a_path_starts_at_the_folder_that_make_entered(project, run, before, meant):
    for name in ("main.c", "a/main.c", "b/main.c", "empty/other.c"):
        project.write(name, "alpha\n")
    rows = run(before.format(root=project.root) + "main.c:1:2: error\n").data["rows"]
    assert [row.partition(":>>")[0] for row in rows if ":>>" in row] == meant


@pytest.mark.posix
def test_a_path_starts_at_the_folder_that_the_command_entered(project, session):
    project.write("main.c", "innocent\n")
    project.write("a/main.c", "alpha\n")
    rows = run_command(session, ["sh", "-c", "cd a && echo main.c:1"]).data["rows"]
    assert rows[:-1] == ["a/main.c:>>1:3c8|alpha"]
