"""Outlining texts on all cores."""

import os
import signal
import threading
import time
from queue import SimpleQueue
from typing import NamedTuple

from lsp_server.maps.languages import Language
from lsp_server.maps.model import Outline
from lsp_server.maps.packing import Packed, pack
from lsp_server.process.children import Child

_WAIT_S = 0.05
_BATCH_TEXTS = 32
_BATCH_BYTES = 200_000


class Parsed(NamedTuple):
    key: str
    packed: Packed | None
    """None where trying again may go better."""
    failure: str
    """Why the map is empty, if something went wrong."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Request(NamedTuple):
    key: str
    language: Language
    canonical: bytes


class Pool:
    """Each thread feeds one worker process with batches of texts."""

    def __init__(self) -> None:
        self.size = core_count()
        self._batch: list[_Request] = []
        self._batches: SimpleQueue[list[_Request] | None] = SimpleQueue()
        self._results: SimpleQueue[Parsed] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._workers: list[Child] = []
        self._closed = False

    def submit(self, key: str, language: Language, canonical: bytes) -> None:
        self._batch.append(_Request(key, language, canonical))
        size = sum(len(request.canonical) for request in self._batch)
        if len(self._batch) == _BATCH_TEXTS or size > _BATCH_BYTES:
            self._dispatch()

    def results(self) -> list[Parsed]:
        """What is done after a short wait. Waking for each result would cost the workers more."""
        if self._batch and self._batches.empty():
            self._dispatch()
        time.sleep(_WAIT_S)
        return [self._results.get() for _ in range(self._results.qsize())]

    def close(self) -> None:
        """Abandon what is not done."""
        self._closed = True
        for worker in self._workers:
            worker.kill()
        for _ in self._threads:
            self._batches.put(None)
        for thread in self._threads:
            thread.join()

    def _dispatch(self) -> None:
        self._batches.put(self._batch)
        self._batch = []
        if len(self._threads) < self.size:
            self._threads.append(threading.Thread(target=self._feed, daemon=True))
            self._threads[-1].start()

    def _feed(self) -> None:
        worker = None
        while (batch := self._batches.get()) and not self._closed:
            try:
                worker = worker or self._new_worker()
            except OSError as error:
                for request in batch:
                    self._results.put(Parsed(request.key, None, f"no parser started: {error}"))
                continue
            worker.send([(request.language, request.canonical) for request in batch])
            if replies := worker.receive():
                for request, reply in zip(batch, replies, strict=True):
                    self._results.put(Parsed(request.key, *reply))
                continue
            status, worker = worker.close(), None
            if len(batch) == 1:
                self._results.put(_after_death(batch[0].key, batch[0].language, status))
            else:  # One at a time, to learn which text was the cause.
                for request in batch:
                    self._batches.put([request])
        if worker:
            worker.close()

    def _new_worker(self) -> Child:
        worker = Child("lsp_server.features.index.worker")
        self._workers.append(worker)
        return worker


def _after_death(key: str, language: Language, status: int) -> Parsed:
    """A crash is kept as the text's map, which saves the servers from meeting it themselves."""
    names = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGPROF")
    is_windows_exception = status >= 0xC0000000
    if is_windows_exception or any(-status == getattr(signal, name, None) for name in names):
        failure = f"the {language.name} grammar crashed or hung"
        return Parsed(key, pack(Outline.failed(language.name, failure)), failure)
    return Parsed(key, None, f"the parser ended with status {status}")
