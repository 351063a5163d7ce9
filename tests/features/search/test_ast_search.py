"""Structural search: matches in each language, and patterns that are not code."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.search import ast_patterns
from lsp_server.features.search.ast_languages import _ENDINGS
from lsp_server.features.search.ast_search import ast_search
from lsp_server.process.workers import Workers
from lsp_server.write.edit import edit
from tests.support.project import replace_lines

# A language, a pattern, and code whose second line holds the only match.
SAMPLES = [
    ("bash", "echo $A", "ls\necho hi\n"),
    ("c", "f($A)", "int main() {\n  return f(1);\n}\n"),
    ("c", "return $A;", "int main() {\n  return f(1);\n}\n"),
    ("cpp", "$A.size()", "int main() {\n  return v.size();\n}\n"),
    ("csharp", "Console.WriteLine($A)", "class A { void F() {\nConsole.WriteLine(1);\n} }\n"),
    ("css", "a { $$$ }", "b { top: 0 }\na { top: 0; }\n"),
    ("elixir", "IO.puts($A)", "x = 1\nIO.puts(x)\n"),
    ("go", "fmt.Println($A)", "package a\nfunc f() { fmt.Println(1) }\n"),
    ("go", "if err != nil { $$$ }", "package a\nfunc f() { if err != nil { return } }\n"),
    ("haskell", "main = $A", "x = 1\nmain = print x\n"),
    ("hcl", "a = $A", "b = 1\na = 2\n"),
    ("html", "<b>$$$A</b>", "<p>\n<b>x</b>\n</p>\n"),
    ("java", "$A.equals($B)", "class A { void f() {\nx.equals(y);\n} }\n"),
    ("javascript", "import $A from $B", "let a\nimport b from 'b'\n"),
    ("javascript", "function $F($$$) { $$$ }", "let a\nfunction f(x) { return x }\n"),
    ("json", "[$$$]", '{"a":\n[1, 2]\n}\n'),
    ("kotlin", "println($A)", "fun f() {\nprintln(1)\n}\n"),
    ("lua", "print($A)", "local x = 1\nprint(x)\n"),
    ("nix", "import $A", "{\na = import ./b;\n}\n"),
    ("php", "strlen($A)", "<?php\necho strlen($x);\n"),
    ("python", "print($$$A)", "# print(0)\nprint(1, 2)\nx = 'print(3)'\n"),
    ("python", "def $F($$$): $$$", "x = 1\ndef f(a): pass\n"),
    ("python", "from $A import $B", "import a\nfrom b import c\n"),
    ("ruby", "puts $A", "x = 1\nputs x\n"),
    ("rust", "$A.unwrap()", "fn f() {\nx.unwrap();\n}\n"),
    ("rust", "let $A = $B;", "fn f() {\nlet a = 1;\n}\n"),
    ("scala", "println($A)", "object A {\nprintln(1)\n}\n"),
    ("solidity", "contract $A { $$$ }", "// a\ncontract A { uint x; }\n"),
    ("swift", "print($A)", "let x = 1\nprint(x)\n"),
    ("tsx", "<Cart $$$ />", "let a =\n<Cart n={1} />\n"),
    ("typescript", "interface $A { $$$ }", "let a\ninterface B { c: number }\n"),
    ("yaml", "name: $A", "a: 1\nname: b\n"),
]


def refusal(session, *arguments, **options):
    with pytest.raises(HashlineError) as raised:
        ast_search(session, *arguments, **options)
    return raised.value.code


def test_every_language_has_a_sample():
    assert {language for language, _, _ in SAMPLES} == set(_ENDINGS)


@pytest.mark.parametrize(("language", "pattern", "code"), SAMPLES)
def test_a_well_formed_pattern_is_accepted_and_matches(language, pattern, code):
    rule, problem, _, word = ast_patterns.compile_pattern(pattern, language)
    assert (problem, word in code.encode()) == ("", True)
    assert ast_patterns.find(rule, language, code.encode(), 9) == (1, [(1, 2)])


def test_a_match_of_several_lines_can_be_replaced(project, session):
    project.write("a.py", "\ufeffs = '😀\f'\r\nprint(\r\n    s)\r\nend = 1")
    *rows, _, totals = ast_search(session, "print($A)").text.split("\n")
    assert totals == "[1 match in 1 file; 1 file searched.]"
    first, last = (row.removeprefix("a.py:>>") for row in rows)
    edit(session, "a.py", [replace_lines(first, last, "log(s)")])
    assert project.text("a.py") == "\ufeffs = '😀\f'\r\nlog(s)\r\nend = 1"


def test_each_file_is_read_in_its_own_language(project, session):
    for name in ("a.py", "b.ts", "c.tsx", "notes.txt", "script"):
        project.write(name, "f(f(1))\n")

    def summary(*arguments, **options):
        return ast_search(session, "f($A)", *arguments, summary=True, **options).text.split("\n")

    assert summary()[:-1] == ["a.py: 2", "b.ts: 2", "c.tsx: 2"]
    assert summary(lang="ts")[:-1] == ["b.ts: 2", "c.tsx: 2"]
    assert summary("script", lang="Python")[:-1] == ["script: 2"]
    assert summary(limit=1)[-1].startswith("[6 matches in 3 files; 3 files searched. Left out 2")


@pytest.mark.parametrize("pattern", ["foo(", "b = ", "def (", "a\nb", "]", " ", "$$$"])
def test_a_broken_pattern_is_an_error(project, session, pattern):
    project.write("a.py", "foo(1)\na = 1\n")
    project.write("b.yaml", "a: 1\n")
    assert refusal(session, pattern) == "invalid-pattern"


def test_no_match_is_no_error_and_a_partial_pattern_is_flagged(project, session):
    project.write("a.py", "class A:\n    pass\n")
    assert ast_search(session, "foo($A)").text == "[No matches; 1 file searched.]"
    text = ast_search(session, "class $A").text
    assert "a.py:>>1:" in text and "not well-formed python" in text


def test_an_unknown_language_is_an_error(project, session):
    project.write("a.cob", "foo\n")
    assert refusal(session, "foo", lang="cobol") == refusal(session, "foo") == "unknown-language"


def test_a_long_match_shows_its_ends(project, session):
    project.write("a.py", "def f():\n" + "    pass\n" * 300)
    text = ast_search(session, "def f(): $$$").text
    assert [line.split(":")[1] for line in text.split("\n")[:-3]] == [">>1", ">>301"]
    assert "shows its first and last" in text


def test_a_file_that_takes_too_long_is_left_out_and_the_search_goes_on(
    project, session, monkeypatch
):
    slow = b"f(1)\n" * 2**20
    project.write("a.py", slow)
    project.write("b.py", "f(1, 1, 1, 2)\n")
    project.write("c.py", slow * 2)
    call = Workers.call

    def impatient(worker, seconds, *request):
        return call(worker, 0.01 if slow in request else seconds, *request)

    monkeypatch.setattr(Workers, "call", impatient)
    result = ast_search(session, "f($$$A, 2)")
    assert [file["path"] for file in result.data["files"]] == ["b.py"]
    assert result.data["skipped"] == {"too-large": 1, "unparsed": 1}
