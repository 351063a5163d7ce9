import os
import signal

import pytest

from lsp_server.errors import HashlineError
from lsp_server.process.workers import WorkerError, Workers, on_all_cores
from lsp_server.workspace.files import read_bytes


@pytest.fixture
def workers():
    with Workers() as pool:
        yield pool


def test_a_worker_is_used_again_and_its_errors_come_back(workers, tmp_path):
    first = workers.call(30, os.getpid)
    with pytest.raises(HashlineError) as refusal:
        workers.call(30, read_bytes, str(tmp_path / "absent"), "absent")
    assert refusal.value.code == "file-not-found"
    with pytest.raises(WorkerError, match="ValueError"):
        workers.call(30, int, "x")
    assert workers.call(30, os.getpid) == first != os.getpid()


@pytest.mark.posix
def test_a_crash_is_told_from_a_kill_and_the_next_call_works(workers):
    with pytest.raises(WorkerError, match="crashed") as crash:
        workers.call(30, os.abort)
    with pytest.raises(WorkerError, match="stopped") as kill:
        workers.call(30, signal.raise_signal, signal.SIGKILL)
    assert (crash.value.is_repeatable, kill.value.is_repeatable) == (True, False)
    assert workers.call(30, abs, -1) == 1


def test_results_keep_their_order(workers):
    results = on_all_cores(lambda number: workers.call(30, abs, number), range(0, -50, -1))
    assert list(results) == list(range(50))
