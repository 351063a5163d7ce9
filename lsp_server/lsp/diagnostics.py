"""The diagnostics of the open documents. Runs on the worker, and redoes only what changed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.rows import escape_controls
from lsp_server.anchors.text import Text, utf8
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import APPLIED, Finding, findings
from lsp_server.errors import HashlineError
from lsp_server.lsp.base import log
from lsp_server.lsp.comment_index import marked_lines, open_threads, speaker
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.snapshot import Document, ServerSnapshot
from lsp_server.resolve.stale_views import recent_views, stale_views
from lsp_server.review.comments import Thread
from lsp_server.session.session import EDITOR_SESSION
from lsp_server.workspace.settings import SETTINGS_FILE, load_settings
from lsp_server.workspace.workspace import Workspace

SOURCE = "hashline"
_MAX_PER_DOCUMENT = 1_000
_POLICY_INTERVAL_S = 3
_SEVERITIES = {
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


class Diagnosis(NamedTuple):
    uri: str
    version: int | None
    """None for a closed document."""
    diagnostics: list[types.Diagnostic]
    cited: list[tuple[str, Span]]
    """The lines that the document points at."""


class Diagnoser:
    def __init__(self) -> None:
        self._last: dict[str, tuple[object, Diagnosis]] = {}

    def diagnose(self, snapshot: ServerSnapshot, closed: dict[str, Workspace]) -> list[Diagnosis]:
        """The diagnosis of each document. One that still holds is the same object as last time."""
        last, self._last = self._last, {}
        for uri in {**closed, **snapshot.buffers}:
            try:
                if uri in snapshot.buffers:
                    self._last[uri] = _diagnosis(snapshot, uri, last.get(uri))
                else:
                    self._last[uri] = _closed_diagnosis(snapshot, uri, closed[uri], last.get(uri))
            except Exception:
                log.exception("No diagnostics for %s", uri)
        return [diagnosis for _, diagnosis in self._last.values()]


def as_diagnostic(snapshot: ServerSnapshot, text: Text, finding: Finding) -> types.Diagnostic:
    related = None
    declared = snapshot.client.capability("textDocument.publishDiagnostics") or {}
    if (anchor := finding.anchor) and declared.get("relatedInformation"):
        file = anchor.file
        places = [(anchor.span, "The lines now" if anchor.placement.vouched else "Its place now")]
        places += [(span, "A candidate") for span in anchor.placement.candidates]
        related = [
            types.DiagnosticRelatedInformation(location=snapshot.location(file, span), message=what)
            for span, what in places
        ]
    return types.Diagnostic(
        range=snapshot.positions.extent(text, finding.extent),
        message=escape_controls(finding.message),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary]
        if finding.code == APPLIED and declared.get("tagSupport")
        else None,
        related_information=related,
    )


def _diagnosis(
    snapshot: ServerSnapshot, uri: str, last: tuple[object, Diagnosis] | None
) -> tuple[object, Diagnosis]:
    buffer, home = snapshot.buffers[uri], snapshot.home(uri)
    analysis: DocumentAnalysis | None = None
    try:
        snapshot.check_unambiguous(uri)
        analysis = snapshot.analyze(uri)
        found = None
    except HashlineError as error:
        found = [Finding(Extent(0, 0, 0), error.code, error.message)]
    name = home.name_of(buffer.path) if buffer.path else ""
    has_store = home.store.is_open or os.path.exists(home.store.path)
    views = recent_views(home, name, EDITOR_SESSION) if name and has_store else []
    # A policy's entries can name any file, so it is looked at again now and then.
    tick = time.monotonic() // _POLICY_INTERVAL_S if name == SETTINGS_FILE else None
    threads = open_threads(snapshot, uri)
    basis = (snapshot.state(uri), snapshot.analysis_serial(uri), found, views, tick, threads)
    if last and last[0] == basis:
        return last
    found = found or (findings(analysis) if analysis else [])
    if name == SETTINGS_FILE:
        found += _settings_findings(snapshot.document(uri))
    diagnostics = [as_diagnostic(snapshot, buffer.text, each) for each in found[:_MAX_PER_DOCUMENT]]
    diagnostics += [_comment(snapshot, each) for each in threads[:_MAX_PER_DOCUMENT]]
    if views:
        workspace, file, _ = snapshot.document(uri)
        stale = stale_views(workspace, file, views, snapshot.kept)[:_MAX_PER_DOCUMENT]
        diagnostics += [_view_stale(snapshot, file.text, span) for span in stale]
    cited = [(each.file.path, each.span) for each in analysis.anchors] if analysis else []
    return basis, Diagnosis(uri, buffer.version, diagnostics, cited)


def _closed_diagnosis(
    snapshot: ServerSnapshot, uri: str, home: Workspace, last: tuple[object, Diagnosis] | None
) -> tuple[object, Diagnosis]:
    analysis = None
    with suppress(HashlineError):  # It may have been deleted. If it is open, it has another URI.
        analysis = None if snapshot.buffer_at(path_of(uri)) else snapshot.analyze(uri, home)
    basis = analysis and snapshot.analysis_serial(uri)
    if last and last[0] == basis:
        return last
    diagnostics = []
    if analysis:
        found = [each for each in findings(analysis) if each.severity != "hint"][:_MAX_PER_DOCUMENT]
        diagnostics = [as_diagnostic(snapshot, analysis.document.text, each) for each in found]
    return basis, Diagnosis(uri, None, diagnostics, [])


def _view_stale(snapshot: ServerSnapshot, text: Text, span: Span) -> types.Diagnostic:
    return types.Diagnostic(
        range=snapshot.positions.lines(text, span),
        message="This has changed since an agent was shown it.",
        severity=types.DiagnosticSeverity.Hint,
        code="view-stale",
        source=SOURCE,
    )


def _comment(snapshot: ServerSnapshot, thread: Thread) -> types.Diagnostic:
    """The comment and its last reply, on one line."""
    first, *replies = thread.comment.remarks
    said = " ↳ ".join(
        f"{speaker(each)}: {' '.join(each.text.split())}" for each in [first, *replies[-1:]]
    )
    fate = " (Its lines have changed.)" if thread.span.size else " (Its lines are gone.)"
    return types.Diagnostic(
        range=snapshot.positions.lines(thread.file.text, marked_lines(thread)),
        message=escape_controls(said + fate * thread.is_changed),
        severity=types.DiagnosticSeverity.Information,
        code="comment",
        source=SOURCE,
    )


def _settings_findings(document: Document) -> Iterator[Finding]:
    from lsp_server.features.context.problems import policy_problems

    workspace, text = document.workspace, document.file.text
    if error := _settings_error(workspace, text):
        yield error
        return
    for each in policy_problems(workspace, text):
        yield Finding(Extent(each.line, each.start, each.end), each.code, each.message)


def _settings_error(workspace: Workspace, text: Text) -> Finding | None:
    try:
        load_settings(utf8(text.raw), {})
    except HashlineError as error:
        message = error.message.removeprefix(f"{SETTINGS_FILE}: ")
        line = min(_line_of(message, text), len(text.lines) - 1)
        return Finding(Extent(line, 0, len(text.lines[line])), error.code, message)
    return None


def _line_of(message: str, text: Text) -> int:
    """The line that an error is about. tomllib gives none for a key, which is found by name."""
    if at := re.search(r"\(at line (\d+)", message):
        return int(at[1]) - 1
    line = 0
    for key in re.findall(r"[\w-]+", message.partition(":")[0].partition("[")[0]):
        pattern = re.compile(rf"^[^#=]*(?<![\w-]){key}(?![\w-])")
        line = next((n for n in range(line, len(text.lines)) if pattern.match(text.lines[n])), line)
    return line
