"""Versions of files with the author of each line, in which lines that left unseen are found."""

import time
from collections import Counter
from typing import NamedTuple

from lsp_server.history import checkpoints
from lsp_server.history.weave import Weave
from lsp_server.store import records
from lsp_server.store.database import Store


class AuthoredText(NamedTuple):
    lines: list[str]
    authors: list[int]
    """The piece that wrote each line, or 0."""

    @classmethod
    def of(cls, weave: Weave) -> "AuthoredText":
        shown = [each for each in weave.segments if weave.form.exists and each.shows(weave.off)]
        lines = [line for each in shown for line in each.lines]
        return cls(lines, [each.author for each in shown for _ in each.lines])

    def lost_in(self, weave: Weave) -> "AuthoredText | None":
        """This text with only the authors that have fewer lines in a weave. None if none has."""
        fewer = Counter(filter(None, self.authors)) - Counter(AuthoredText.of(weave).authors)
        return self._replace(authors=[n * (n in fewer) for n in self.authors]) if fewer else None


class StoredVersion(NamedTuple):
    """Names an `AuthoredText`, which never changes: a checkpoint's, or one that lost lines."""

    path: str
    at: float
    file: int
    loss: int

    def load(self, log: Store) -> AuthoredText | None:
        if self.file:
            weave = checkpoints.load(log, self.file)
            return AuthoredText.of(weave) if weave else None
        packed = log.value("SELECT packed FROM losses WHERE id = ?", self.loss)
        return records.unpacked(AuthoredText, packed)


def save_loss(log: Store, path: str, packed: bytes) -> None:
    """Keep a version whose lines someone took away, perhaps to another file or branch."""
    log.rows("INSERT INTO losses VALUES (NULL, ?, ?, ?)", path, time.time(), packed)


def stored_versions(log: Store) -> list[StoredVersion]:
    query = "SELECT path, at, file, 0 FROM checkpoints UNION ALL SELECT path, at, 0, id FROM losses"
    return list(map(StoredVersion._make, log.rows(query)))
