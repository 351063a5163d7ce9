"""What is made of a shell command's text."""

import os

import pytest

from lsp_server.shell.effects import effects_of


@pytest.fixture
def effects(project):
    for name in ("a.py", "src/b.py", "src/c d.py"):
        project.write(name, "")
    return lambda text: effects_of(text, str(project.root))


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat a.py 'src/c d.py' 2>/dev/null", [("a.py", 0, None), ("src/c d.py", 0, None)]),
        ("cd src && sed -n '3,$p' b.py", [("src/b.py", 2, None)]),
        ("bash -lc 'nl -ba a.py | sed -n 10,20p | head -3'", [("a.py", 9, 12)]),
        ("head a.py; tail -n 5 src/b*", [("a.py", 0, 10), ("src/b.py", -5, None)]),
        ("nl -ba a.py | sed -n '1,2p; 4p'", [("a.py", 0, 2), ("a.py", 3, 4)]),
        ("cat a.py && make > log", [("a.py", 0, None)]),
        ("cat a.py > copy.py", []),
        ("cat a.py | grep x", []),
        ("cat -A a.py", []),
        ("cat a.py missing.py", [("a.py", 0, None), ("missing.py", 0, None)]),
        ("cat < a.py; < src/b.py head -3", [("a.py", 0, None), ("src/b.py", 0, 3)]),
        ("sed -n 2,5p < a.py 2> log | head -1", [("a.py", 1, 2)]),
        ("cat 3< a.py; wc -l < a.py; cat < a.py > copy", []),
        ("make > log; cat a.py", [("a.py", 0, None)]),
        ("(cd src; cat b.py); cat a.py", [("src/b.py", 0, None), ("a.py", 0, None)]),
        ("cd src && cat b.py 2>&1 | head -n 2", [("src/b.py", 0, 2)]),
        ('for f in a src/b; do cat "$f.py"; done', [("a.py", 0, None), ("src/b.py", 0, None)]),
        ("get-content -raw a.py", [("a.py", 0, None)]),
        ("Get-Content a.py -Tail 3", [("a.py", -3, None)]),
        ("Get-Content a.py | Select-Object -Skip 2 -First 3", [("a.py", 2, 5)]),
        ("x=$(cat a.py)", []),
        ("{ cat a.py; } > /dev/null", []),
        ("cd $somewhere; cat a.py", []),
        ("echo 'cat a.py'", []),
    ],
)
def test_plain_reads(project, effects, command, reads):
    found = [
        (os.path.relpath(r.path, project.root), r.start, r.stop) for r in effects(command).reads
    ]
    assert found == [(os.path.normpath(name), *rest) for name, *rest in reads]


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("rg -n 'a|b$' src | sort | head", ["src"]),
        ("rg -g '*.py' -C 2 word", ["."]),
        ("grep -e word -r src a.py", ["src", "a.py"]),
        ("rg --sort path word src", ["src", "."]),
        ("find src -name '*.py' | wc -l", ["src"]),
        ("cat src/*.py", ["src"]),
        ("ls", ["."]),
        ("wc -l < a.py", ["a.py"]),
    ],
)
def test_the_inputs_of_a_search(project, effects, command, paths):
    found = effects(command)
    assert [os.path.relpath(each.path, project.root) for each in found.searches] == paths
    assert not found.has_other_inputs and not found.may_write


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ a.py",
        "sed -n 'w copy' a.py",
        "echo x > a.py",
        "find . -delete",
        "sort -o a.py a.py",
        "cat $(make)",
        "cat < <(make)",
        "cat <> a.py",
        "uv run cat a.py",
        'echo "`make`"',
        "ls; python -c pass",
        "sh -c 'rm a.py'",
        "git diff --output=a.py",
        "git -C . apply p.diff",
        "hashline run -- make",
        "cat 'unclosed",
        "echo x\n\\rm a.py",
        "cat <<E\n$(make)\nE",
        "find . $action",
        'cat "é\udc80',
        "x=a;" + "x=$x$x;" * 60 + "rm $x",
        "true && " * 2000 + "rm a.py",
    ],
    ids=lambda command: ascii(command[:30]),
)
def test_whatever_is_not_plainly_a_read_may_write(effects, command):
    assert effects(command).may_write and effects(command).has_other_inputs


def test_tracks_are_found_in_a_command(effects):
    assert effects(
        "hashline context enter p --track 'my track'; hashline context reset --track b"
    ).tracks == ["my track"]


def test_a_glob_makes_rg_search_ignored_files(effects):
    searches = effects("rg word; rg -g '*.log' word; rg -uu word").searches
    assert [each.skips_ignored for each in searches] == [True, False, False]
