import pytest

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import LANGUAGES, language_for
from lsp_server.workspace.outlines import string_lines, syntax_errors
from lsp_server.write.edit import edit
from tests.support.project import set_line

PYTHON = LANGUAGES["python"]


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    a = 1\nb = 2\n    return a\n",
        "def f():\n    a = 1\n      b = 2\n",
        "def f():\n    a = 1\n  b = 2\n",
        "def f():\n        a = 1\n\tb = 2\n",
        "def f():\nreturn 1\n",
        "if a:\n    # nothing\n",
        "  a = 1\n",
    ],
)
@pytest.mark.parametrize("above", ["", "type Id[T] = int\n", "print 'old'\n"])
def test_bad_indentation_is_found_whatever_version_the_file_is_for(above, source):
    assert syntax_errors(PYTHON, Text(above)) == []
    assert syntax_errors(PYTHON, Text(above + source))


@pytest.mark.parametrize(
    "source",
    [
        "if a:\n    b()\n    else:\n    c()\n",
        "try:\n    a()\nb()\n",
        "class A:\n  @a\n    def f(): 1\n",
    ],
)
def test_a_clause_out_of_line_is_found(source):
    assert syntax_errors(PYTHON, Text(source))


def test_valid_python_has_no_errors():
    source = "def f():\n    a = (1 +\n2); b = '\\d'\n# c\n\f\n    if a: b()\n    else: pass\n"
    assert syntax_errors(PYTHON, Text(source)) == []


def test_block_refuses_a_lost_indent(project):
    project.write("hashline.toml", 'edit.syntax_check = "block"')
    project.write("a.py", "def f():\n    y = 1\n    z = 2\n    return z\n")
    anchor = project.read("a.py", "--session", "agent")[3]
    with pytest.raises(HashlineError) as refusal:
        edit(project.session("agent"), "a.py", [set_line(anchor, "z = 3")])
    assert refusal.value.code == "syntax-regression"


@pytest.mark.parametrize(
    ("name", "source", "lines"),
    [
        ("a.py", 'def f():\n    """A\n    b"""\n    return """\nx\n"""\n', {4, 5}),
        ("a.py", 'a = ("x"\n     "y")\n', set()),
        ("a.js", "const a = `\n${b}\n`;\nf();\n", {1, 2}),
        ("a.go", "package a\nvar a = `\nx`\n", {2}),
        ("a.rb", "a = <<X\nb\nX\nc\n", {1, 2}),
        ("a.sh", "cat <<X\nb\nX\nc\n", {1, 2}),
        ("a.php", "<?php\n$a = <<<X\nb\nX;\nc();\n", {2, 3}),
        ("a.rs", 'const A: &str = "\nx";\n', {1}),
        ("a.cpp", 'auto a = R"(\nx)";\n', {1}),
        ("a.yaml", "a: |\n  b\nc: d\n  e\n", set()),
    ],
)
def test_lines_that_start_inside_a_string(name, source, lines):
    assert string_lines(language_for(name), Text(source)) == lines
