"""New text that is probably not what its author meant to write."""

import pytest

from lsp_server.edits.indentation import reindented
from tests.support.author import insert_before, numbered, replace, replace_symbol
from tests.support.project import replace_lines, set_line

BOX = "import os\nclass Box:\n    def w(self):\n        return 1\n    def h(self):\n        pass\n"
BOOT = "function boot() {\n" + "".join(f"  step{n}();\n" for n in range(12)) + "}\n"


@pytest.mark.parametrize(
    "edit",
    [
        lambda at, new: set_line(at[1], new),
        lambda at, new: insert_before(at[1], new),
        lambda at, new: replace("import os", new),
    ],
)
def test_a_revised_copy_of_the_file_is_not_put_into_one_line(project, author, edit):
    revised = edit(author.given("a.py", BOX), BOX.replace("return 1", "return 5"))
    assert author.refused("edit", "a.py", revised).code == "repeats-file"
    author.edit("a.py", revised, literal=True)


@pytest.mark.parametrize(
    "comment",
    [
        "// ... rest of the code unchanged ...",
        "/* … existing code … */",
        "# rest of the function remains the same",
        "... (remaining steps omitted)",
    ],
)
def test_a_comment_does_not_take_the_place_of_the_code_that_it_stands_for(author, comment):
    at = author.given("a.js", BOOT)
    body = f"function boot() {{\n  prepare();\n  {comment}\n}}"
    assert author.refused("edit", "a.js", replace_symbol("boot", body)).code == "placeholder-text"
    assert author.refused("write", "a.js", body).code == "placeholder-text"
    error = author.refused("edit", "a.js", replace_lines(at[1], at[14], body))
    assert error.code == "placeholder-text"


@pytest.mark.parametrize(
    "line", ["// The rest of the list is sorted.", "...rest,", "// Loading..."]
)
def test_ordinary_comments_and_spreads_are_written(project, author, line):
    at = author.given("a.js", BOOT)
    author.edit("a.js", replace_lines(at[2], at[13], line))
    assert project.text("a.js") == f"function boot() {{\n{line}\n}}\n"


def test_numbered_rows_are_not_pasted_back(author):
    at = author.given("a.txt", numbered(3))
    error = author.refused("edit", "a.txt", replace_lines(at[1], at[2], "1\tline 1\n2\tnew"))
    assert error.code == "anchor-in-text"


METHOD, BRACED = "    def f(self):\n        return 1", "  f() {\n    return 1\n  }"


@pytest.mark.parametrize(
    ("old", "body", "expected"),
    [
        (METHOD, "def f(self):\n    return 2", "    def f(self):\n        return 2"),
        (METHOD, "def f(self):\n        return 2", "    def f(self):\n        return 2"),
        (METHOD, "@a\n    def f(self):\n        x", "    @a\n    def f(self):\n        x"),
        (METHOD, "@a(\n    1)\ndef f():\n    x", "    @a(\n        1)\n    def f():\n        x"),
        ("    @a\n" + METHOD, "def f(self):\n    x", "    def f(self):\n        x"),
        (BRACED, "f() {\n    return 2\n  }", "  f() {\n    return 2\n  }"),
        (BRACED, "f() {\n  return 2\n}", "  f() {\n    return 2\n  }"),
        (BRACED, "    f() {\n      x\n    }", "  f() {\n    x\n  }"),
    ],
)
def test_a_definition_is_shifted_once(old, body, expected):
    assert "\n".join(reindented(body.split("\n"), old.split("\n"))) == expected


@pytest.mark.parametrize(
    ("name", "text", "body", "expected"),
    [
        (
            "a.py",
            "class A:\n    def f(self):\n        pass\n",
            'def f(self):\n    """Doc\n    more."""\n    return """\nfirst\n  second\n"""',
            'class A:\n    def f(self):\n        """Doc\n        more."""\n'
            '        return """\nfirst\n  second\n"""\n',
        ),
        (
            "a.js",
            "class A {\n  f() {\n  }\n}\n",
            "f() {\n  return `\nfirst\n`;\n}",
            "class A {\n  f() {\n    return `\nfirst\n`;\n  }\n}\n",
        ),
    ],
)
def test_shifting_a_definition_leaves_its_strings(project, author, name, text, body, expected):
    author.given(name, text)
    author.edit(name, replace_symbol("A.f", body))
    assert project.text(name) == expected
