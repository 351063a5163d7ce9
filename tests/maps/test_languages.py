"""Each fixture's outline is in the `.outline` file beside it.

To accept a change, run with UPDATE_OUTLINES=1 and read the diff.
"""

import os
from pathlib import Path

import pytest

from lsp_server.anchors.text import Text
from lsp_server.maps.languages import EXTRA_PACKAGE, LANGUAGES, language_for, package_folder
from lsp_server.maps.lookup import find_symbol, walk
from lsp_server.maps.outline import outline_of
from lsp_server.workspace.outlines import syntax_errors

FIXTURES = sorted(
    path for path in (Path(__file__).parent / "fixtures").iterdir() if path.suffix != ".outline"
)


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def sample(request):
    path = request.param
    language = language_for(str(path))
    if language is None and not package_folder(EXTRA_PACKAGE):
        pytest.skip("needs the `languages` extra")
    return path, language, path.read_text(encoding="utf-8")


def described(outline):
    rows = [f"import {each.name} @{each.line + 1}" for each in outline.imports]
    for name, symbol in walk(outline):
        place = f"{symbol.start + 1}-{symbol.stop}{'' if symbol.owns_lines else ' shared'}"
        rows.append(f"{place} {symbol.kind} {name} @{symbol.name_line + 1} | {symbol.signature}")
    return "\n".join(rows) + "\n"


def test_every_language_has_a_fixture():
    covered = {language_for(str(path)) for path in FIXTURES} - {None}
    assert covered == {each for each in LANGUAGES.values() if package_folder(each.package)}


def test_the_outline_is_as_expected(sample):
    path, language, source = sample
    outline = outline_of(language, Text(source).canonical)
    expected = path.with_name(path.name + ".outline")
    if os.environ.get("UPDATE_OUTLINES"):
        expected.write_text(described(outline), encoding="utf-8")
    assert outline.problem == ""
    assert described(outline) == expected.read_text(encoding="utf-8")
    assert syntax_errors(language, Text(source)) == []


def test_how_a_file_is_saved_changes_nothing(sample):
    _, language, source = sample
    clean = outline_of(language, Text(source).canonical)
    for saved in ("\ufeff" + source.replace("\n", "\r\n"), source.replace("\n", "\r"), source[:-1]):
        assert outline_of(language, Text(saved).canonical) == clean


def test_every_symbol_can_be_named(sample):
    _, language, source = sample
    outline = outline_of(language, Text(source).canonical)
    for name, symbol in walk(outline):
        assert find_symbol(outline, f"{name}@{symbol.name_line + 1}") is symbol


def test_a_file_cut_anywhere_has_ranges_within_it(sample):
    _, language, source = sample
    for length in range(0, len(source), 23):
        text = Text(source[:length])
        for _, symbol in walk(outline_of(language, text.canonical)):
            assert 0 <= symbol.start <= symbol.name_line < symbol.stop <= len(text.lines)
            for child in symbol.children:
                assert symbol.start <= child.start and child.stop <= symbol.stop
        assert all(0 <= line < len(text.lines) for line in syntax_errors(language, text))
