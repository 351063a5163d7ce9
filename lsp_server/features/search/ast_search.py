"""The `ast_search` tool: the code that matches an ast-grep pattern, as rows that can be edited."""

import time
from collections.abc import Callable, Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError
from lsp_server.features.search import ast_patterns
from lsp_server.features.search.ast_languages import language_named, language_of
from lsp_server.features.search.ast_patterns import Compiled
from lsp_server.features.search.files import select
from lsp_server.features.search.regex import MAX_PATTERN_CHARS
from lsp_server.features.search.report import Report, ReportOptions, timeout
from lsp_server.features.search.scanning import searchable
from lsp_server.process.workers import SHARED, WorkerError
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.selection import FileSelection

MAX_SECONDS = 60
MAX_FILE_SECONDS = 15
MAX_PARSED_BYTES = 8 * 2**20


def ast_search(
    session: Session,
    pattern: str,
    path: str | None = None,
    *,
    paths: Sequence[str] = (),
    lang: str | None = None,
    glob: str | Sequence[str] | None = None,
    context: int | None = None,
    limit: int | None = None,
    summary: bool = False,
    scope: str | None = None,
    is_never: Callable[[str], bool] | None = None,
) -> Result:
    """Search for a pattern. Without `lang`, each file's name tells its language."""
    report = Report(
        session, ReportOptions(context, limit, summary, scope), ("match", "matches"), is_never
    )
    chosen = language_named(lang) if lang else None
    pattern = encodable(pattern).replace("\r\n", "\n").strip()
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        message = f"The pattern must have 1 to {MAX_PATTERN_CHARS:,} characters."
        raise HashlineError("invalid-pattern", message)
    _load_ast_grep()
    selection = select(session, path, paths, glob)
    languages = _languages(selection, chosen)
    compiled = _compile(pattern, {*languages.values(), *([chosen] if chosen else [])})
    deadline = time.monotonic() + MAX_SECONDS
    for name, language in languages.items():
        if time.monotonic() > deadline:
            raise timeout(MAX_SECONDS, name)
        if file := selection.load(name):
            selection.skip(name, _search(file, language, compiled[language], report))
    doubtful = {language: each for language, each in compiled.items() if each.problem}
    if not report.matches and _is_broken(compiled):
        raise _invalid(doubtful)
    if parsed_loosely := [language for language, each in doubtful.items() if each.is_usable]:
        report.notes.append(
            f"The pattern is not well-formed {', '.join(parsed_loosely)}: "
            "matches there may be missing."
        )
    return report.finish(selection)


def _load_ast_grep() -> None:
    """Refuse if ast-grep does not load, so that this is not taken for a bad pattern."""
    try:
        SHARED.call(MAX_FILE_SECONDS, ast_patterns.load)
    except WorkerError as error:
        raise HashlineError(
            "ast-grep-unavailable",
            f"ast-grep cannot be used: loading it {error}. Reinstall the package ast-grep-py, "
            "which has no build for Windows on Arm or for musl. `grep` works without it.",
        ) from None


def _search(file: File, language: str, compiled: Compiled, report: Report) -> str:
    """Report a file's matches, or return the reason why it was not searched."""
    data = searchable(file.text)
    if not compiled.is_usable:
        return "other-language"
    count, spans = 0, list[tuple[int, int]]()
    if compiled.word in data:
        if len(data) > MAX_PARSED_BYTES:
            return "too-large"
        request = (compiled.rule, language, data, report.wanted)
        try:
            count, spans = SHARED.call(MAX_FILE_SECONDS, ast_patterns.find, *request)
        except WorkerError:
            return "unparsed"
    report.count(file.name, count)
    if spans:
        report.show(file, [Span(*span) for span in spans], count)
    return ""


def _languages(selection: FileSelection, chosen: str | None) -> dict[str, str]:
    """The files to search, each with its grammar."""
    for name in selection.named:
        selection.load(name)  # A missing file is a better explanation than an unknown language.
    named = {name: chosen for name in selection.named if chosen}
    found = named | {name: each for name in selection.paths if (each := language_of(name, chosen))}
    if found or chosen:
        return dict(sorted(found.items()))
    if selection.notes:
        raise HashlineError("invalid-glob", " ".join(selection.notes))
    raise HashlineError(
        "unknown-language",
        "No file there has a name that implies a known language. Name one file, and its lang.",
    )


def _compile(pattern: str, languages: set[str]) -> dict[str, Compiled]:
    compiled = {}
    for language in sorted(languages):
        try:
            request = (ast_patterns.compile_pattern, pattern, language)
            compiled[language] = SHARED.call(MAX_FILE_SECONDS, *request)
        except WorkerError:
            compiled[language] = Compiled({}, "ast-grep failed on it", is_usable=False)
    if not any(each.is_usable for each in compiled.values()):
        raise _invalid(compiled)
    return compiled


def _is_broken(compiled: dict[str, Compiled]) -> bool:
    """Whether the pattern is bad in each language. YAML and HTML take almost anything."""
    strict = [each for language, each in compiled.items() if language not in ("yaml", "html")]
    return all(each.problem for each in strict or compiled.values())


def _invalid(compiled: dict[str, Compiled]) -> HashlineError:
    problems = "; ".join(f"as {language}, {each.problem}" for language, each in compiled.items())
    return HashlineError(
        "invalid-pattern",
        f"The pattern is not valid: {problems}. Write one whole expression, statement or "
        "definition, with $NAME for one node and $$$NAME for any number.",
    )
