# hashline: ignore-file
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_server.anchors.anchor import Anchor, Range, parse_range
from lsp_server.anchors.citation import citations_in, format_citation
from lsp_server.anchors.occurrences import MatchKind, Occurrence, match
from lsp_server.anchors.text import Text
from lsp_server.documents.mentions import mentions_in
from lsp_server.edits.document import Kind, parse_document
from lsp_server.edits.operations import LineEdit, Verb
from lsp_server.edits.plan import USAGE, file_line

PIECES = [
    *(f"\n{word} " for word in USAGE),
    *["\nfile f\n", "\n```hashline\n", "\n```\n", "~~~", "\n<!--", "-->", "\n+", " after "],
    *["hashline: off", "hashline: on", "hashline: ignore", "a.py", "a.py:1:abc", "http://"],
    *["1:abc", "22:DEF", "0:000", "9" * 30, "..", ">>", "@5d41402a", "#L", "-L", "?plain=1"],
    *'\n\r\t #|:@"`_/\\(7\ufeff\x0c\x85\u2028\udcff\u0663\U0001f600',
]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)
lines = st.text(st.characters(exclude_characters="\r\n"), max_size=12)
hashes = st.integers(0, 4095).map("{:03x}".format)
anchors = st.builds(Anchor, st.integers(1, 99_999), hashes)
ranges = st.lists(anchors, min_size=2, max_size=2).map(lambda two: Range(*sorted(two)))
versions = st.integers(0, 2**32 - 1).map("{:08x}".format)
bodies = st.lists(lines | st.sampled_from(["```", "file g", "-->"]), min_size=1, max_size=3)


def line_edit(verb, target, body, destination):
    return LineEdit(verb, target, body, destination)


edits = st.one_of(
    st.builds(
        line_edit, st.sampled_from([Verb.REPLACE, Verb.INSERT_AFTER]), ranges, bodies, st.none()
    ),
    st.builds(line_edit, st.just(Verb.DELETE), ranges, st.just([]), st.none()),
    st.builds(line_edit, st.sampled_from([Verb.MOVE, Verb.COPY]), ranges, st.just([]), ranges),
)


@settings(max_examples=500)
@given(soup, st.sampled_from(Kind))
def test_any_text_parses_and_every_extent_spells_its_anchors(raw, kind):
    text = Text(raw)
    contents = parse_document(text, kind, links=True)

    def at(extent):
        assert 0 <= extent.start <= extent.stop <= len(text.lines[extent.line])
        return text.lines[extent.line][extent.start : extent.stop]

    for mention in mentions_in(contents, text):
        spelled = at(mention.extent)
        assert mention.lines in (spelled, None) or parse_range(spelled) == mention.lines
    for each in contents.citations + contents.links:
        assert all(at(each.whole(path)).startswith(path + each.marker) for path in each.paths)
        assert at(each.extent).startswith(str(each.span.start + 1))
    for fault in contents.plan.errors:
        assert at(fault.extent).strip()


@settings(max_examples=300)
@given(soup)
def test_no_line_of_a_plan_is_dropped_in_silence(raw):
    text = Text(raw)
    plan = parse_document(text, Kind.PLAN).plan
    used = {each.extent.line for each in plan.sections}
    used |= {index for edit in plan.edits + plan.file_edits for index in range(*edit.lines)}
    meant = {n for n, line in enumerate(text.lines) if line.strip()[:1] not in ("", "#")}
    assert plan.errors or meant <= used


@settings(max_examples=150)
@given(
    st.text('ab #@"1', min_size=1, max_size=8),
    st.none() | versions,
    st.lists(edits, max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_a_written_plan_reads_back(path, version, wanted, ending, fenced):
    rows = [file_line(path, version)]
    for edit in wanted:
        rows += [f"{edit.verb} {' after '.join(map(str, edit.ranges))}"]
        rows += [f"+{line}" for line in edit.body]
    if fenced:
        rows = ["- ```hashline", *(f"  {row}" for row in rows), "  ```"]
    plan = parse_document(Text(ending.join(rows)), Kind.MARKDOWN if fenced else Kind.PLAN).plan
    assert plan.errors == []
    assert [(each.path, each.version) for each in plan.sections] == [(path, version)]
    assert [each.edit for each in plan.edits] == wanted


@given(st.text("ab é/_.-()[]'|>", max_size=8), ranges, versions, lines)
def test_a_copied_citation_reads_back_in_any_sentence(stem, cited, version, before):
    name = f"{stem}.py"
    *_, found = citations_in(f"{before} {format_citation(name, cited, version)}.", 0)
    assert name in found.paths
    assert (found.anchors, found.version) == (cited, version)


occurrences = st.lists(
    st.builds(Occurrence, *map(st.sampled_from, ("fg", ["2:b18", "4:b18", "4:abc"], "xyz"))),
    max_size=6,
)


@given(occurrences, occurrences)
def test_a_pin_has_one_heir_at_most_and_only_of_its_own_spelling(old, new):
    found = match(old, new)
    assert len({each.old for each in found.values()}) == len(found)
    for index, each in found.items():
        assert (old[each.old][:2] == new[index][:2]) == (each.match_kind is not MatchKind.REWRITTEN)
