"""A quick scan for the documents that may cite a file, without resolving their anchors."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from lsp_server.edits.document import Contents, kind_of, parse_document
from lsp_server.edits.plan import PlanEdit, PlanFileEdit
from lsp_server.errors import HashlineError
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace

MAX_DOCUMENT_BYTES = 2**20


class _ScannedFile(NamedTuple):
    stamp: str | None
    cited: frozenset[str]
    """The base name of each path that the document names."""


class Catalog:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._entries: dict[str, _ScannedFile] = {}
        self._citing: dict[str, frozenset[str]] = {}
        self._links = False

    def citing(self, name: str) -> list[str]:
        base_name = name.rpartition("/")[2]
        return [document for document, cited in self._citing.items() if base_name in cited]

    def refresh(self) -> bool:
        """Read the files that have changed, and say whether the result may be different."""
        links = self._workspace.settings.check.links
        known, self._links = self._entries if links == self._links else {}, links
        entries, now, changed = {}, time.time_ns(), False
        for name in list_files(self._workspace.root):
            with suppress(OSError):
                status = os.stat(os.path.join(self._workspace.root, name))
                stamp, entry = settled_stamp(status, now), known.get(name)
                if not (stamp and entry and entry.stamp == stamp):
                    small = status.st_size <= MAX_DOCUMENT_BYTES
                    entry = _ScannedFile(stamp, self._cited_by(name) if small else frozenset())
                    changed |= bool(entry.cited)
                entries[name] = entry
        citing = {name: entry.cited for name, entry in entries.items() if entry.cited}
        changed |= citing != self._citing
        self._entries, self._citing = entries, citing
        return changed

    def _cited_by(self, name: str) -> frozenset[str]:
        try:
            text = self._workspace.load_from_disk(self._workspace.locate(name)).text
            contents = parse_document(text, kind_of(name), links=self._links)
        except HashlineError:
            return frozenset()
        return base_names_in(contents)


def base_names_in(contents: Contents) -> frozenset[str]:
    cited, plan = contents.citations + contents.links, contents.plan
    paths = [name for each in cited for path in each.paths for name in each.spellings(path)]
    statements: list[PlanEdit | PlanFileEdit] = [*plan.edits, *plan.file_edits]
    sections = [section for each in statements for section in (each.section, each.destination)]
    paths += [section.path for section in (*plan.sections, *sections) if section]
    return frozenset(path.rpartition("/")[2] for path in paths)
