import pytest

from benchmarks.outline_accuracy import definitions, library_files
from lsp_server.anchors.text import Text
from lsp_server.maps import outline as mapper
from lsp_server.maps import parsing
from lsp_server.maps.languages import LANGUAGES, language_for
from lsp_server.maps.lookup import find_symbol, walk
from lsp_server.maps.outline import outline_of
from lsp_server.workspace.outlines import outline_for, parse_in_worker, syntax_errors

PYTHON = LANGUAGES["python"]


def outline(path, source):
    return outline_of(language_for(path), Text(source).canonical)


def names(found):
    return [name for name, _ in walk(found)]


def test_python_agrees_with_ast():
    sample = [path for path in library_files() if path.parent.name in ("asyncio", "json")]
    expected, found = definitions(sample)
    assert len(expected) > 500
    assert found == expected


@pytest.mark.parametrize(
    ("path", "source", "name", "owns"),
    [
        ("a.py", "a = 1; b = 2", "a", False),
        ("a.py", "a = 1; b = 2", "b", False),
        ("a.py", "a = 1; run()", "a", False),
        ("a.py", "a = 1;  # b = 2", "a", True),
        ("a.py", "a = b = 1", "a", True),
        ("a.json", '{"a": 1}', "a", False),
        ("a.json", '{\n"a": 1,\n"b": 2}', "a", True),
        ("a.json", '{\n"a": 1,\n"b": 2}', "b", False),
        ("a.js", "class A { f() {} }", "A", True),
        ("a.js", "class A { f() {} }", "f", False),
        ("a.js", "function f() {} /* x */ // y", "f", True),
        ("a.js", "function f() {} /* x */ run();", "f", False),
        ("a.js", "function f() {} /* x\n */", "f", False),
        ("a.js", "/* x\n */ function f() {}", "f", False),
        ("a.rb", "A = <<X; B = 1\nx\nX", "A", False),
        ("a.c", "int a, b;", "a", False),
        ("a.rs", "#[a] fn f() {} /// Of g.\nfn g() {}", "f", True),
        ("a.yaml", "a: {b: 1}  # c", "a", True),
    ],
)
def test_whether_a_symbol_has_its_lines_to_itself(path, source, name, owns):
    assert find_symbol(outline(path, source), name).owns_lines is owns


@pytest.mark.parametrize(
    ("path", "source", "name", "lines"),
    [
        ("a.rb", "module M\n  A = <<~X\n    a\n  X\nend\n", "A", (1, 4)),
        ("a.rb", "A = <<~X.strip\n  a\nX\nB = 1\n", "A", (0, 3)),
        ("a.rb", "def q = run(<<~A, <<~B)\n a\nA\n b\nB\nx = 1\n", "q", (0, 5)),
        ("a.rb", "def q; <<~A; end # c\n a\nA\nx = 1\n", "q", (0, 3)),
        ("a.rb", "def q\nend\nrun <<~A\n a\nA\n", "q", (0, 2)),
        ("a.sh", "q() { cat; } <<A\na\nA\nx=1\n", "q", (0, 3)),
        ("a.js", "function m() {\n  return function h() {\n  }\n}\n", "h", (1, 3)),
        ("a.ts", "use(async function* h() {\n});\n", "h", (0, 2)),
        ("a.js", "module.exports = class H {\n};\n", "H", (0, 2)),
        ("a.js", "class A {\n  h = function h() {\n  }\n}\n", "h", (1, 3)),
        ("a.js", "a.b.c = () => {\n};\n", "a.b.c", (0, 2)),
        ("a.js", "function A() {\n  this.h = function () {\n  };\n}\n", "A.h", (1, 3)),
        ("a.js", "export default () => {\n};\n", "default", (0, 2)),
        ("a.ts", "export @a\nclass A {}\n", "A", (0, 2)),
        ("a.md", "# A\n\n- # B\n\ntext\n\n\n", "A", (0, 5)),
        ("a.yaml", "a: |\n  x\n\n\nb: 1\n", "a", (0, 2)),
        ("a.py", "# é\f\u2028\ndef f():\n    pass\n", "f", (1, 3)),
        ("a.py", "s = '\udcff'\ndef f(): pass\n", "f", (1, 2)),
        ("a.cpp", "template <>\nvoid A<std::string>::f() {\n}\n", "A::f", (0, 3)),
    ],
)
def test_ranges(path, source, name, lines):
    symbol = find_symbol(outline(path, source), name)
    assert (symbol.start, symbol.stop) == lines


def test_a_broken_file_has_a_partial_map():
    source = "def before():\n    pass\n\nx = = 1\n\ndef after():\n    pass\n"
    found = outline("a.py", source)
    assert found.partial
    assert {"before", "after"} <= set(names(found))
    assert syntax_errors(PYTHON, Text(source)) == [3]


def test_a_missing_token_is_a_syntax_error():
    assert syntax_errors(LANGUAGES["c"], Text("int a;\nint f() { return 1 }\n")) == [1]


def test_deep_nesting_is_cut():
    found = outline("a.js", "function f() {" * 2000 + "}" * 2000)
    assert len(names(found)) == mapper.MAX_DEPTH
    assert "nested" in found.problem
    assert syntax_errors(LANGUAGES["json"], Text("[" * 5000 + "1 2" + "]" * 5000)) == [0]


@pytest.mark.parametrize(
    "source", ["- " * 1000 + "a", "".join(" " * depth + "a:\n" for depth in range(1000))], ids=len
)
def test_nesting_that_crashes_a_grammar_costs_that_file_only(project, source):
    project.write("a.yaml", source)
    project.write("b.yaml", "b: 1\n")
    session = project.session()
    assert outline_for(session.workspace, session.open("a.yaml")).partial
    assert names(outline_for(session.workspace, session.open("b.yaml"))) == ["b"]


def test_a_huge_file_is_refused_and_a_long_outline_cut(monkeypatch):
    assert "larger than" in outline("a.py", "#" * parsing.MAX_BYTES).problem
    monkeypatch.setattr(mapper, "MAX_SYMBOLS", 2)
    found = outline("a.py", "a = 1\nb = 2\nc = 3\n")
    assert (names(found), found.partial) == (["a", "b"], True)


@pytest.mark.posix
def test_a_time_out_costs_that_file_only(monkeypatch):
    monkeypatch.setattr("lsp_server.workspace.outlines.MAX_CPU_SECONDS", 0.5)
    monkeypatch.setattr("lsp_server.process.workers._CLOCK_FACTOR", 200)
    slow, quick = parse_in_worker([(PYTHON, b"a = 1\n" * 10**6), (PYTHON, b"b = 1")])
    assert (slow.failure, quick.failure) == ("the python grammar took too long", "")


def test_a_grammar_that_does_not_load_says_so():
    absent = PYTHON._replace(package="tree_sitter_absent")
    assert "did not load" in outline_of(absent, Text("a = 1").canonical).problem
    assert syntax_errors(absent, Text("a = = 1")) == []
