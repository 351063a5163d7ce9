"""Real VS Code, as code-server, with the extension installed and nothing of Hashline on PATH."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.programs import conda_program

QUIET_SETTINGS = {
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.scrollBeyondLastLine": False,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",
    "files.hotExit": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "search.quickOpen.includeHistory": False,
    "security.workspace.trust.startupPrompt": "never",
    "window.dialogStyle": "custom",
    "workbench.editor.enablePreview": False,
    "workbench.hover.delay": 3_600_000,  # A tooltip would stand in the way of a click.
    "workbench.quickOpen.closeOnFocusLost": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
SERVER_OPTIONS = [
    *("--bind-addr", "127.0.0.1:0", "--auth", "none", "--ignore-last-opened", "--disable-proxy"),
    *("--disable-telemetry", "--disable-update-check", "--disable-getting-started-override"),
]


def eventually(find, seconds=120, pause=0.1):
    """The first true value of `find()`."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"still {found!r} after {seconds} seconds"
        time.sleep(pause)
    return found


class CodeServer:
    """One user's installation. Its PATH is the folder `bin`, which starts with only git and sh."""

    def __init__(self, home: Path, extensions: Path):
        self.home = home
        self.bin = home / "bin"
        self.store = home / "store"
        self.bin.mkdir(parents=True)
        for program in ("git", "sh"):
            (self.bin / program).symlink_to(shutil.which(program))
        self.settings = home / "data/User/settings.json"
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(json.dumps(QUIET_SETTINGS))
        # The package's own script loses the quoting of its arguments.
        prefix = conda_program("code-server", "code-server").parents[1]
        self._command = [
            *(prefix / "bin/node", prefix / "share/code-server/out/node/entry.js"),
            *("--config", home / "config.yaml", "--user-data-dir", home / "data"),
            *("--extensions-dir", extensions),
        ]
        self._env = {
            "EXTENSIONS_GALLERY": "{}",
            "HASHLINE_CACHE_DIR": str(self.store),
            "HOME": str(home),
            "PATH": str(self.bin),
            "VSCODE_CLI": "1",  # Or a login shell's PATH would replace this one.
        }

    def add_python(self):
        """The interpreter outside the virtual environment, with no Hashline installed."""
        (self.bin / "python3").symlink_to(os.path.realpath(sys.executable))

    def put_first_on_path(self, folder):
        self._env["PATH"] = f"{folder}{os.pathsep}{self._env['PATH']}"

    def install(self, vsix):
        subprocess.run([*self._command, "--install-extension", vsix], env=self._env, check=True)

    def log(self):
        return "".join(path.read_text() for path in self.home.glob("data/logs/**/Hashline.log"))

    @contextmanager
    def running(self, *options):
        """Yields the server's address."""
        output = self.home / "output.txt"
        with output.open("w") as file:
            process = subprocess.Popen(
                [*self._command, *SERVER_OPTIONS, *options],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            yield eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", output.read_text()))[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
