# hashline: ignore-file
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.author import Author, numbered
from tests.support.planner import BRACES, SLID, hashed, version
from tests.support.project import insert_after

ABC = "a\nb\nc\n"


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (b"a\r\nb\r\nc\n", "replace 2:[b]\n+x\n+y", b"a\r\nx\r\ny\r\nc\n"),
        (b"\xef\xbb\xbfk=1\nj=2\n", "replace 1:[k=1]\n+k=3", b"\xef\xbb\xbfk=3\nj=2\n"),
        (b"a\nb", "insert-after 2:[b]\n+c", b"a\nb\nc"),
        (b"gr\xfcn\nb\n", "replace 2:[b]\n+c", b"gr\xfcn\nc\n"),
        (b"if a:\n    go()\n", "replace 2:[    go()]\n+go()", b"if a:\ngo()\n"),
        (b"delta\n0\n", "replace 2:[0]\n++1", b"delta\n+1\n"),
        (b"a\nb\n", "replace 2:[b]\n+09:150|tea", b"a\n09:150|tea\n"),
        (b"f(\n  g\n)\n", "replace 2:[  g]\n+  g(\n+)", b"f(\n  g(\n)\n)\n"),
        (b"a\nb\n", "replace 2:[b]\n+", b"a\n\n"),
        (b"a\nb\nc\n", "delete 1:[a]..2:[b]", b"c\n"),
        (b"", "insert-after 1:[]\n+a", b"a"),
        (b"a \nb\nc\n", "move 1:[a ]..2:[b] after 3:[c]", b"c\na \nb\n"),
        (b"a\nb\n", "copy 1:[a] after 2:[b]", b"a\nb\na\n"),
        (b"a\nz\n", "insert-after 1:[a]\n+b\ninsert-after 1:[a]\n+c", b"a\nb\nc\nz\n"),
        (b"a\nz\n", "insert-before 2:[z]\n+y\ninsert-after 1:[a]\n+b", b"a\nb\ny\nz\n"),
    ],
)
def test_only_the_named_lines_change_and_undo_restores_them(planner, before, edit, after):
    planner.read("f.txt", before)
    planner.apply(f"file f.txt\n{edit}\n")
    assert (planner.project.root / "f.txt").read_bytes() == after
    planner.undo()
    assert (planner.project.root / "f.txt").read_bytes() == before


def test_the_blocks_of_a_markdown_document_are_one_plan(planner):
    planner.read("f.txt", ABC)
    block = "```hashline\nfile f.txt\n{}\n```\n"
    steps = [block.format("insert-before 1:[a]\n+top"), block.format("delete 3:[c]")]
    planner.apply("Then:\n".join(steps), "PLAN.md")
    assert planner.text("f.txt") == "top\na\nb\n"


def test_two_spellings_of_a_path_and_a_link_to_it_are_one_file(planner):
    planner.read("f.sh", ABC)
    (planner.project.root / "f.sh").chmod(0o755)
    (link := planner.project.root / "link.sh").symlink_to("f.sh")
    planner.apply("file ./f.sh\ndelete 1:[a]\nfile link.sh\ndelete 3:[c]\n")
    assert (link.is_symlink(), link.read_text(), link.stat().st_mode & 0o777) == (1, "b\n", 0o755)


@pytest.mark.parametrize(
    ("seen", "today", "edit", "state"),
    [
        ("[pool]\nlimit = 54\n", "[pool]\nlimit = 119\n", "delete 2:ca1", "anchor-changed"),
        (ABC, "a\nB\nc\n", "delete 1:[a]..3:[c]", "anchor-changed"),
        (ABC, "a\nb\nnew\nc\n", "delete 1:[a]..3:[c]", "anchor-changed"),
        (ABC, "a\nc\n", "delete 2:[b]", "anchor-gone"),
        (ABC, ABC, "delete 2:000", "anchor-unknown"),
        (
            "[staging]\ndebug = false\n",
            "[staging]\ndebug = true\n[prod]\ndebug = false\n",
            "delete 2:[debug = false]",
            "anchor-ambiguous",
        ),
    ],
)
def test_a_stale_anchor_is_refused_even_with_trust(planner, seen, today, edit, state):
    planner.read("f.ini", seen)
    planner.write("f.ini", today)
    error = planner.refusal(f"file f.ini {version(seen)}\n{edit}\n", trust=True)
    assert (error.code, error.details["anchors"][0]["state"]) == ("hash-mismatch", state)
    assert "p.hashline:2:8: " in error.message


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("delete 3:000", "hash-mismatch"),
        ("delete 1:[a]..2:[b]", "overlapping-edit"),
        ("move 2:[b]..3:[c] after 2:[b]", "overlapping-edit"),
        ("replace 3:[c]", "plan-syntax"),
        ("replace 3:[c]\n+3:[c]|c", "anchor-in-text"),
        ("file missing.txt\ndelete 1:[a]", "file-not-found"),
        ("file .\ndelete 1:[a]", "not-a-file"),
        ("file blob\ndelete 1:[a]", "binary-file"),
        ("file ../outside.txt\ndelete 1:[a]", "outside-workspace"),
        ("file .git/HEAD\ndelete 1:[a]", "outside-workspace"),
        ("replace-symbol a\n+x", "unsupported-language"),
    ],
)
def test_a_plan_is_all_or_nothing(planner, rest, code):
    planner.read("f.txt", ABC)
    planner.read("g.txt", ABC)
    planner.write("blob", "a\0")
    outside = planner.write("../outside.txt", ABC)
    plan = f"file g.txt\ndelete 1:[a]\nfile f.txt\ndelete 1:[a]\n{rest}\n"
    assert planner.refusal(plan).code == code
    assert outside.read_text() == ABC


@pytest.mark.parametrize(
    ("name", "plan", "code", "cause"),
    [
        ("p.hashline", "# nothing\n", "empty-plan", "has no edit"),
        ("p.md", "prose\n", "empty-plan", "no `hashline` block"),
        ("p.hashline", "# hashline: ignore-file\nfile f\ndelete 1:[a]", "empty-plan", "exempt"),
        ("p.hashline", "file f\nreplace 1:[a]\n+a", "no-op", "as it is"),
        ("p.hashline", "file f @01234567\ndelete 1:[a]", "hash-mismatch", "nor git has"),
    ],
)
def test_other_refusals_name_their_cause(planner, name, plan, code, cause):
    planner.write("f", ABC)
    error = planner.refusal(plan, name)
    assert error.code == code
    assert cause in error.message


def test_a_twin_that_slid_under_the_anchor_is_left_alone(planner):
    planner.read("f.js", BRACES)
    planner.write("f.js", SLID)
    assert planner.refusal("file f.js\nreplace 4:b18\n+} // b\n").code == "hash-mismatch"
    planner.apply(f"file f.js {version(BRACES)}\nreplace 4:b18\n+}} // b\n")
    assert planner.text("f.js") == SLID.removesuffix("\n") + " // b\n"


def test_hashlines_own_edits_leave_no_doubt_between_twins(planner):
    author = Author(planner.project)
    at = author.given("f.txt", "top\nsame\nend\n")
    author.edit("f.txt", insert_after(at[1], "new\nsame"))
    planner.apply("file f.txt\nreplace 2:[same]\n+old\n")
    assert planner.text("f.txt") == "top\nnew\nsame\nold\nend\n"


@pytest.mark.parametrize("anchors", ["4:b18", "1:[a() {]..3:[b() {]"])
def test_what_only_todays_text_vouches_for_needs_trust(planner, anchors):
    planner.write("f.js", BRACES)
    assert planner.refusal(f"file f.js\ndelete {anchors}\n").code == "anchor-unverified"
    planner.apply(trust=True)
    assert planner.text("f.js") in ("a() {\n}\nb() {\n", "}\n")


def test_one_line_without_a_twin_needs_no_trust(planner):
    planner.write("f.txt", ABC)
    planner.apply("file f.txt\ndelete 2:[b]\n")
    assert planner.text("f.txt") == "a\nc\n"


@pytest.mark.parametrize("plan", ["file f.txt\ndelete 1:[a]..3:[c]\n", "remove f.txt\n"])
def test_lines_between_two_that_were_shown_are_shown_first(planner, plan):
    planner.read("f.txt", ABC, limit=1)
    planner.read("f.txt", offset=3)
    error = planner.refusal(plan)
    assert (error.code, hashed("2:[b]|b") in error.message) == ("lines-not-shown", True)
    assert planner.apply().data["edits"] == 1


def test_a_line_that_was_shown_clipped_needs_literal(planner):
    long = "x" * 3000
    planner.read("f.txt", f"{long}\n")
    assert planner.refusal(f"file f.txt\nreplace 1:[{long}]\n+short\n").code == "clipped-line"
    planner.apply(literal=True)
    assert planner.text("f.txt") == "short\n"


def test_a_new_syntax_error_warns_or_refuses(planner):
    planner.read("f.py", "x = 1\n")
    plan = "file f.py\nreplace 1:[x = 1]\n+x = (\n"
    assert "New syntax error" in planner.apply(plan, dry_run=True).text
    planner.write("hashline.toml", '[edit]\nsyntax_check = "block"\n')
    assert planner.refusal().code == "syntax-regression"


@settings(max_examples=15)
@given(st.dictionaries(st.integers(1, 30), st.integers(0, 3), min_size=1, max_size=6))
def test_a_dry_run_shows_the_diff_that_applying_makes(planner, bodies):
    planner.forget()
    planner.read("f.txt", numbered(30))
    verbs = {0: "delete", 1: "replace", 2: "insert-after", 3: "insert-before"}
    edits = (f"{verbs[size]} {n}:[line {n}]\n" + "+new\n" * size for n, size in bodies.items())
    [file] = planner.apply("file f.txt\n" + "".join(edits), dry_run=True).data["files"]
    assert planner.text("f.txt") == numbered(30)
    planner.apply()
    planner.project.write("change.diff", file["diff"] + "\n")
    planner.git("apply", "--reverse", "change.diff")
    assert planner.text("f.txt") == numbered(30)


def test_the_command(planner):
    run = planner.project.run
    planner.write("src/f.js", BRACES)
    planner.write("src/p.hashline", "file src/f.js\nreplace 4:b18\n+1:[a() {]|x\n")
    options = {"cwd": planner.project.root / "src"}
    refused = run("apply", "p.hashline", **options)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "--trust" in refused.stderr
    preview = run("apply", "p.hashline", "--trust", "--literal", "--dry-run", **options)
    assert preview.stdout.endswith("[Dry run: would apply 1 edit to src/f.js.]\n")
    done = run("apply", "p.hashline", "--trust", "--literal", **options)
    assert done.stdout.startswith("Applied 1 edit to src/f.js.\n")
    assert planner.text("src/f.js").endswith(hashed("b() {\n1:[a() {]|x\n"))
    assert run("undo").returncode == 0
    assert planner.text("src/f.js") == BRACES


def test_a_plan_on_standard_input(planner):
    planner.write("f.txt", ABC)
    plan = hashed("\ufefffile f.txt\r\ninsert-after 1:[a]\r\n+grün\r\n")
    assert planner.project.json("apply", "-", stdin=plan)["edits"] == 1
    assert planner.project.json("apply", "-", stdin=f"{plan}# again")["error"]["code"] == "no-op"
    assert planner.text("f.txt") == "a\ngrün\nb\nc\n"


def test_encoding_names_the_edited_files_codec_and_not_the_plans(planner):
    path = planner.project.write("f.txt", b"gr\xfcn\n")
    planner.write("p.hashline", "file f.txt\ninsert-after 1:[grün]\n+weiß\n")
    assert planner.project.run("apply", "p.hashline", "--encoding", "latin-1").returncode == 0
    assert path.read_bytes() == b"gr\xfcn\nwei\xdf\n"


@pytest.mark.parametrize(("plan", "code"), [("missing", "file-not-found"), (".", "not-a-file")])
def test_a_plan_that_cannot_be_read(project, plan, code):
    assert project.json("apply", plan)["error"]["code"] == code
