"""The script that runs the tests under Wine."""

import os
import runpy
import signal
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "windows.py"


@pytest.mark.skipif(sys.platform == "win32", reason="the script runs on Linux")
def test_a_process_that_python_leaves_behind_is_not_waited_for(tmp_path, monkeypatch, capfd):
    wine, ended = tmp_path / "wine", tmp_path / "ended"
    leftover = f"import time; time.sleep(60); open({str(ended)!r}, 'w')"
    wine.write_text(f'#!/bin/sh\n"{sys.executable}" -c "{leftover}" &\necho $!\nexit 3\n')
    wine.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert runpy.run_path(str(SCRIPT))["windows_python"]() == 3
    assert not ended.exists()
    os.kill(int(capfd.readouterr().out), signal.SIGKILL)
