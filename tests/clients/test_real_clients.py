"""The agent clients, at the versions in package.json, from `hashline setup` onward."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from lsp_server.agent_clients import CLIENTS
from tests.clients.guarding import Guarding, Teammate
from tests.clients.reviewing import Reviewing
from tests.support.programs import conda_program, unavailable

HERE = Path(__file__).parent
SCENARIOS = {"guarding": Guarding, "reviewing": Reviewing, "teammate": Teammate}
# With only a loopback interface, a client can reach nothing but the scripted model.
PRIVATE_NETWORK = ["unshare", "--net"] + ["--map-root-user"] * (
    sys.platform == "linux" and os.geteuid() > 0
)


@pytest.fixture(scope="session")
def installed():
    usable = shutil.which("npm") and shutil.which("unshare")
    if not usable or subprocess.run([*PRIVATE_NETWORK, "true"], check=False).returncode:
        unavailable("needs npm and network namespaces")
    conda_program("nodejs", "node")  # pi needs a recent one, and a scenario has no network.
    lock, stamp = (HERE / "package-lock.json").read_text(), HERE / "node_modules" / ".installed"
    with FileLock(HERE / ".install.lock"):
        if not stamp.exists() or stamp.read_text() != lock:
            # `npm ci` would refuse the lock, which lacks opencode's builds for some systems.
            install = ["npm", "install", "--no-save", "--no-audit", "--no-fund"]
            subprocess.run(install, cwd=HERE, check=True)
            stamp.write_text(lock)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_real_client(installed, tmp_path, client, scenario):
    script = [sys.executable, "-m", "tests.clients.test_real_clients", client, scenario, tmp_path]
    subprocess.run([*PRIVATE_NETWORK, *script], cwd=HERE.parents[1], check=True)


if __name__ == "__main__":
    client, scenario, folder = sys.argv[1:]
    SCENARIOS[scenario](client, Path(os.path.realpath(folder))).play()
