"""Stored entries: finding them, and keeping new ones within the cache's bounds."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.features.cache import outputs
from lsp_server.features.cache.inputs import InputHasher, RequestState
from lsp_server.features.cache.outputs import Output
from lsp_server.features.cache.request import CacheRequest, Receipt
from lsp_server.features.cache.settings import MEGABYTE, CacheSettings, cache_settings
from lsp_server.store import results
from lsp_server.workspace.workspace import Workspace

ID_DIGITS = 12
# An expired entry stays a while, so that `explain` can say that it expired.
_GRACE_S = 7 * 86_400


class StoredEntry(NamedTuple):
    key: str
    hits: int
    size: int
    receipt: Receipt

    @property
    def id(self) -> str:
        return self.key[:ID_DIGITS]

    @property
    def request(self) -> CacheRequest:
        return self.receipt.request

    def output(self) -> Output | None:
        receipt = self.receipt
        return outputs.read(receipt.folder, self.key, receipt.length, receipt.seal)


class ResultStore:
    """A workspace's cached results, under its current settings."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.settings: CacheSettings = cache_settings(workspace)

    def hasher(self) -> InputHasher:
        return InputHasher(self.workspace, self.settings)

    def current_state(self, request: CacheRequest) -> RequestState:
        return self.hasher().state(request)

    def entry(self, key: str) -> StoredEntry | None:
        row = results.row(self.store, Receipt, key)
        return StoredEntry(*row) if row else None

    def entries(self, topic: str | None = None) -> list[StoredEntry]:
        """The entries on a topic, or all of them, the most recently used first."""
        return [StoredEntry(*row) for row in results.rows(self.store, Receipt, topic)]

    def inputs(self, entry: StoredEntry) -> dict[str, str] | None:
        return results.inputs(self.store, entry.key)

    def save(self, state: RequestState, output: Output, seconds: float) -> str | None:
        """Store a result. Returns why not, where it cannot be."""
        key, request = state.key, state.request
        packed = outputs.pack(output, self.settings.performance.compression)
        folder = outputs.folder_for(self.workspace, self.settings.storage.path)
        checksum = outputs.checksum(packed)
        receipt = Receipt(
            request, state.branch, time.time(), seconds, folder, len(packed), checksum
        )
        longest = max(self.settings.lifetimes.values())
        # The lock keeps another process from deleting the file before its row is committed.
        with self.store.transaction():
            if self.store.problem:
                return "the store cannot be used"
            size = results.save(self.store, key, request.topic, receipt, state.inputs, len(packed))
            if problem := self._write(key, folder, packed, size):
                results.remove(self.store, [key])
            results.evict(self.store, self.settings.max_bytes, time.time() - longest - _GRACE_S)
            self._sweep([folder])
        return problem

    def remove(self, entries: list[StoredEntry], *, everything: bool) -> None:
        folder = outputs.folder_for(self.workspace, self.settings.storage.path)
        with self.store.transaction():
            if everything:
                results.remove_everything(self.store)
            results.remove(self.store, [entry.key for entry in entries])
            self._sweep([folder, *(entry.receipt.folder for entry in entries)])

    def _write(self, key: str, folder: str, packed: bytes, size: int) -> str | None:
        if size > self.settings.max_bytes:
            bound = round(self.settings.max_bytes / MEGABYTE, 3)
            return f"it is larger than the whole cache, {bound:g} MB"
        try:
            outputs.write(folder, key, packed)
        except OSError as error:
            return f"{self.workspace.name_of(folder)} cannot be written to ({error.strerror})"
        return None

    def _sweep(self, folders: Iterable[str]) -> None:
        keys = results.keys(self.store)
        if not self.store.problem:  # A store in memory does not know the others' entries.
            outputs.sweep([outputs.folder_for(self.workspace, ""), *folders], keys)
