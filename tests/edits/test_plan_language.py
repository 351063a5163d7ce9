# hashline: ignore-file
import pytest

from lsp_server.anchors.text import Text
from lsp_server.edits.document import Kind, parse_document
from lsp_server.edits.operations import SymbolEdit
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_CITATIONS, MAX_EDITS


def parsed(text, kind=Kind.PLAN):
    return parse_document(Text(text), kind).plan


def edits(text, kind=Kind.PLAN):
    plan = parsed(text, kind)
    assert plan.errors == []
    return [
        (each.edit.symbol, *each.edit.body)
        if isinstance(each.edit, SymbolEdit)
        else (" ".join([each.edit.verb, *map(str, each.edit.ranges)]), *each.edit.body)
        for each in plan.edits
    ]


def test_every_operation():
    plan = """\
# Round once, at the end.
file src/cart.py @5d41402a
replace 12:3c8..14:a01
+    return round(total, 2)
insert-after 20:d05
+TAX = 0.2
insert-before 1:9be
+import math
delete 30:b18

move 40:77a..44:b18 after 9:d05
copy 50:77a after 9:d05
replace-symbol Cart.total
+def total(self):
+    return 0
"""
    assert edits(plan) == [
        ("replace 12:3c8..14:a01", "    return round(total, 2)"),
        ("insert-after 20:d05", "TAX = 0.2"),
        ("insert-before 1:9be", "import math"),
        ("delete 30:b18",),
        ("move 40:77a..44:b18 9:d05",),
        ("copy 50:77a 9:d05",),
        ("Cart.total", "def total(self):", "    return 0"),
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "delete 12:3C8",
        "delete >>12:3c8",
        "delete >>> 12:3c8|    for i in 1..5 # text",
        "  delete\t12:3c8   # why",
        "delete\u00a012:3c8 ",
        "delete 12:3c8 .. 12:3c8",
    ],
)
def test_an_anchor_as_people_paste_it(statement):
    assert edits(f"file f\n{statement}\n") == [("delete 12:3c8",)]


def test_a_body_is_literal():
    body = ["", "+1", "# no comment", "  two  ", "file g", "\ttab", "hashline: ignore-file"]
    plan = "file f\nreplace 1:abc\n" + "# a comment\n".join(f"  +{line}\n" for line in body)
    assert edits(plan) == [("replace 1:abc", *body)]


@pytest.mark.parametrize(
    ("line", "path", "version"),
    [
        ("file a b.py", "a b.py", None),
        ("file a b.py @5D41402A # why", "a b.py", "5d41402a"),
        ("file a#b.py", "a#b.py", None),
        ("file node_modules/@types/a.ts", "node_modules/@types/a.ts", None),
        ('file "a # b @12345678"', "a # b @12345678", None),
        ('file " a" @12345678', " a", "12345678"),
    ],
)
def test_paths(line, path, version):
    [section] = parsed(line).sections
    assert (section.path, section.version) == (path, version)


@pytest.mark.parametrize(
    ("plan", "line", "cause"),
    [
        ("delete 1:abc", 1, "`file PATH` line must come before"),
        ("+x\n+y\nfile f", 1, "must follow an edit"),
        ("file", 1, "Write `file PATH"),
        ("file f @123\ndelete 1:abc", 1, "not a version"),
        ("file f\n+x", 1, "takes no body"),
        ("file f\nerase 1:abc", 2, "'erase' is not one of"),
        ("file f\nreplace 1:abc\n+x\n-old", 4, "Body lines start with `+`"),
        ("file f\nreplace 1:abc", 2, "To remove lines, write `delete`"),
        ("file f\nreplace-symbol f", 2, "needs a body"),
        ("file f\nreplace 1:abc\n+a\n\n+b", 5, "blank line inside a body"),
        ("file f\ndelete 1:abc\n+x", 2, "takes no body"),
        ("file f\ndelete 12", 2, "not an anchor"),
        ("file f\ndelete 0:abc", 2, "lines count from 1"),
        ("file f\ndelete 3:abc..1:abc", 2, "ends before it starts"),
        ("file f\ndelete 1:abc 3:abc", 2, "Write `delete"),
        ("file f\ndelete 1:abc-3:abc", 2, "not an anchor"),
        ("file f\ndelete 1:abc|one..3:def|three", 2, "Leave the row's text out"),
        ("file f\nmove 1:abc before 3:abc", 2, "after ANCHOR"),
    ],
)
def test_a_fault_names_its_line_and_cause(plan, line, cause):
    [fault] = parsed(plan).errors
    assert fault.extent.line + 1 == line
    assert cause in fault.message


def test_edits_below_a_faulty_file_line_do_not_fall_to_the_file_above():
    assert parsed("file a\nfile b @12\ndelete 1:abc\n").edits == []


BLOCK = "```hashline\nfile f\ndelete 1:abc\n```\n"


@pytest.mark.parametrize(
    ("document", "count"),
    [
        (f"{BLOCK}\nprose\n{BLOCK}", 2),
        (BLOCK.replace("```", "~~~~"), 1),
        (BLOCK.replace("hashline", "Hashline title=x"), 1),
        ("1. ```hashline\n   file f\n   delete 1:abc\n   ```\n", 1),
        (f"<!-- a note -->\n{BLOCK}", 1),
        (f"```text\n    ```\n```\n{BLOCK}", 1),
        (f"````markdown\n{BLOCK}````\n", 0),
        (f"<!--\n{BLOCK}-->\n{BLOCK}", 1),
        (BLOCK.replace("hashline", "hashline ignore"), 0),
        (BLOCK.replace("hashline", "hashlines"), 0),
        (f"<!-- hashline: off -->\n{BLOCK}<!-- hashline: on -->\n{BLOCK}", 1),
        (f"{BLOCK}<!-- hashline: ignore-file -->\n", 0),
        (f"Write `hashline: ignore-file` to exempt it.\n{BLOCK}", 1),
    ],
)
def test_which_blocks_of_markdown_are_the_plan(document, count):
    assert edits(document, Kind.MARKDOWN) == [("delete 1:abc",)] * count


def test_a_fence_in_a_body_does_not_close_the_block():
    document = "```hashline\nfile f\nreplace 1:abc\n+```\n```\n"
    assert edits(document, Kind.MARKDOWN) == [("replace 1:abc", "```")]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("```hashline\nfile f\nreplace 1:abc\n+cut sho", "never closed"),
        (f"{BLOCK}```hashline\ndelete 2:abc\n```\n", "`file PATH` line must come"),
    ],
)
def test_faulty_blocks(document, cause):
    [fault] = parsed(document, Kind.MARKDOWN).errors
    assert cause in fault.message


def test_a_plan_at_the_limit_is_parsed():
    assert len(parsed("file f\ndelete 1:abc\n" * MAX_EDITS).edits) == MAX_EDITS


@pytest.mark.parametrize(
    ("line", "count", "kind"),
    [
        ("delete 1:abc\n", MAX_EDITS + 1, Kind.PLAN),
        ("nonsense\n", 2 * MAX_EDITS + 1, Kind.PLAN),
        ("a:1:abc\n", MAX_CITATIONS + 1, Kind.OTHER),
    ],
)
def test_past_the_limits(line, count, kind):
    with pytest.raises(HashlineError, match="more than") as caught:
        parsed("file f\n" + line * count, kind)
    assert caught.value.code == "too-large"


def test_statements_that_name_other_files():
    plan = parsed(
        "create lib/b.py\n+import os\n+\n"
        "file a.py\n"
        "move 5:abc..6:def to lib/b.py  # The end.\n"
        'rename "my to do.txt" to notes/to do.txt\n'
        'copy 1:abc after 2:def in "c d.py" @5d41402a\n'
        "remove unused.py @0a1b2c3d\n"
        "indent 1:abc..2:def by -4\n"
    )
    assert plan.errors == [] and [each.path for each in plan.sections] == ["a.py"]
    assert [(*each.section[:2], *each.edit) for each in plan.file_edits] == [
        ("lib/b.py", None, "create", "import os\n\n", ""),
        ("my to do.txt", None, "rename", "", "notes/to do.txt"),
        ("unused.py", "0a1b2c3d", "remove", "", ""),
    ]
    move, copy, indent = plan.edits
    assert (move.edit.to_path, move.edit.destination) == ("lib/b.py", None)
    assert (*copy.destination[:2], str(copy.edit.destination)) == ("c d.py", "5d41402a", "2:def")
    assert (indent.section.path, indent.edit.by) == ("a.py", -4)


@pytest.mark.parametrize(
    "statement",
    [
        "rename a.py",
        "rename a.py @5d41402a to b.py",
        "create a.py @5d41402a",
        "remove a.py\n+body",
        "indent 1:abc",
        "indent 1:abc by two",
        "move 1:abc to",
        "move 1:abc in b.py",
    ],
)
def test_a_malformed_file_statement_is_an_error(statement):
    plan = parsed(f"file a.py\n{statement}\n")
    assert len(plan.errors) == 1 and not plan.edits and not plan.file_edits
