"""The `ast_search` tool: the code that matches an ast-grep pattern, as rows that can be edited."""

import time
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError
from lsp_server.features.search import ast_patterns
from lsp_server.features.search.ast_languages import language_named, language_of
from lsp_server.features.search.ast_patterns import Compiled
from lsp_server.features.search.corpus import Corpus
from lsp_server.features.search.reading import Shelf
from lsp_server.features.search.regex import MAX_PATTERN_CHARS
from lsp_server.features.search.report import Layout, Report, timeout
from lsp_server.process.worker import GaveUpError, Worker
from lsp_server.session.session import Result, Session

MAX_SECONDS = 60
MAX_FILE_SECONDS = 15
MAX_PARSED_BYTES = 8 * 2**20


def ast_search(
    session: Session,
    pattern: str,
    path: str | None = None,
    *,
    lang: str | None = None,
    glob: str | Sequence[str] | None = None,
    context: int | None = None,
    limit: int | None = None,
    summary: bool = False,
    scope: str | None = None,
    shelf: Shelf | None = None,
) -> Result:
    """Without `lang`, each file is searched in the language that its name implies."""
    report = Report(session, Layout(context, limit, summary, scope), ("match", "matches"))
    chosen = language_named(lang) if lang else None
    pattern = encodable(pattern).replace("\r\n", "\n").strip()
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        message = f"The pattern must have 1 to {MAX_PATTERN_CHARS:,} characters."
        raise HashlineError("invalid-pattern", message)
    corpus = Corpus(session, path, glob, shelf)
    languages = _languages(corpus, chosen)
    deadline = time.monotonic() + MAX_SECONDS
    matched = set()
    with Worker() as worker:
        needed = {chosen} if chosen else set()
        compiled = _compile(worker, pattern, needed | set(languages.values()))
        for name, data, load in corpus.sources(list(languages)):
            if time.monotonic() > deadline:
                raise timeout(MAX_SECONDS, name)
            language = languages[name]
            rule, _, is_usable, word = compiled[language]
            if not is_usable:
                corpus.skip(name, "other-language")
            elif word not in data:
                report.count(name, 0)
            elif len(data) > MAX_PARSED_BYTES:
                corpus.skip(name, "too-large")
            else:
                request = (rule, language, data, report.wanted)
                try:
                    count, spans = worker.call(MAX_FILE_SECONDS, ast_patterns.find, *request)
                except GaveUpError:
                    corpus.skip(name, "unparsed")
                    continue
                report.count(name, count)
                if count:
                    matched.add(language)
                if spans:
                    report.show(load(), [Span(*span) for span in spans], count)
    doubtful = {language: each for language, each in compiled.items() if each.problem}
    if not matched and _is_broken(compiled):
        raise _invalid(doubtful)
    if parsed_loosely := [language for language, each in doubtful.items() if each.is_usable]:
        report.notes.append(
            f"The pattern is not well-formed {', '.join(parsed_loosely)}: "
            "matches there may be missing."
        )
    return report.finish(corpus)


def _languages(corpus: Corpus, chosen: str | None) -> dict[str, str]:
    """The files to search, each with its grammar."""
    found = {name: language for name in corpus.names if (language := language_of(name, chosen))}
    if found:
        return found
    if chosen:
        return {} if corpus.is_folder else dict.fromkeys(corpus.names, chosen)
    if corpus.notes:
        raise HashlineError("invalid-glob", " ".join(corpus.notes))
    raise HashlineError(
        "unknown-language",
        "No file there has a name that implies a known language. Name one file, and its lang.",
    )


def _compile(worker: Worker, pattern: str, languages: set[str]) -> dict[str, Compiled]:
    compiled = {}
    for language in sorted(languages):
        try:
            request = (ast_patterns.compile_pattern, pattern, language)
            compiled[language] = worker.call(MAX_FILE_SECONDS, *request)
        except GaveUpError:
            compiled[language] = Compiled({}, "ast-grep failed on it", is_usable=False)
    if not any(each.is_usable for each in compiled.values()):
        raise _invalid(compiled)
    return compiled


def _is_broken(compiled: dict[str, Compiled]) -> bool:
    """Almost any text is a YAML scalar or HTML text, so those vouch for it only when alone."""
    strict = [each for language, each in compiled.items() if language not in ("yaml", "html")]
    return all(each.problem for each in strict or compiled.values())


def _invalid(compiled: dict[str, Compiled]) -> HashlineError:
    problems = "; ".join(f"as {language}, {each.problem}" for language, each in compiled.items())
    return HashlineError(
        "invalid-pattern",
        f"The pattern is not valid: {problems}. Write one whole expression, statement or "
        "definition, with $NAME for one node and $$$NAME for any number.",
    )
