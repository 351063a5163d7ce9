"""Run the tests on Windows Python under Wine. `python3 scripts/dev.py windows` starts this.

It needs Wine, binutils and micromamba on x86-64 Linux. All else is installed into `.windows/`.
Options go to pytest, and paths among them replace the usual choice of tests.
"""

import hashlib
import os
import select
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".windows"
PYTHON = HOME / "python"
PACKAGES = PYTHON / "Lib/site-packages"
PREFIX = HOME / "wine"
PYTHON_VERSION = "3.12"
# Starting a process is slow under Wine, so each frontend has only its main paths here.
# The two lists run at once, and take about as long as each other.
TESTS = (
    [
        "tests/systems",
        "tests/write/test_undo.py",
        "tests/mcp/test_server.py::test_a_read_and_an_edit_give_the_command_lines_text[auto]",
    ],
    [
        "tests/hooks/test_guard.py",
        "tests/hooks/test_relay.py::test_a_server_answers_in_the_hooks_folder",
        "tests/cli",
        "tests/features/search/test_grep.py",
        "tests/lsp/test_bridge.py::test_an_agent_reads_searches_and_edits_the_unsaved_buffer",
        "tests/lsp/test_bridge.py::test_a_dead_editor_is_forgotten",
    ],
)
TEST_TOOLS = ["hypothesis", "pytest"]
ENVIRONMENT = {
    **os.environ,
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No offer to download Mono or Gecko, no entries in the desktop's menu, and no debugger.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    "WINEPATH": ";".join(f"Z:{each}".replace("/", "\\") for each in (PYTHON, PYTHON / "Scripts")),
    "LC_ALL": "C.UTF-8",
}
# Both would abort under Wine 8. Python does without them, as it did before 3.12.
SITE_CUSTOMIZE = """\
import _winapi
import sys

del _winapi.CopyFile2
sys.modules["_wmi"] = None
"""


def call(*command: str | Path, folder: Path = ROOT) -> None:
    """Run a step of the set-up. Its output goes to a file, which Wine's services may keep open."""
    with tempfile.TemporaryFile() as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        if subprocess.call(command, cwd=folder, env=ENVIRONMENT, **streams):  # type: ignore[arg-type]
            log.seek(0)
            sys.exit(f"{log.read().decode(errors='replace')}\n{command[0]} failed.")


def windows_python(*arguments: str) -> int:
    """Python under Wine can write to a pipe, but not to a file that the shell has opened."""
    with subprocess.Popen(
        ["wine", PYTHON / "python.exe", *arguments],
        cwd=ROOT,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        # A process that Python leaves behind keeps the pipe open, so its end may never come.
        while True:
            has_ended = process.poll() is not None
            if select.select([process.stdout], [], [], 1)[0]:
                if not (chunk := os.read(process.stdout.fileno(), 2**16)):
                    break
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
            elif has_ended:
                break
    return process.returncode


def start_wine() -> None:
    """Its services would hold on to the output of the first program, so start them beforehand."""
    PREFIX.mkdir(exist_ok=True)
    # Wine's server stays for a minute after its last program, and fails to start if it is there.
    subprocess.call(["wineserver", "-p60"], env=ENVIRONMENT, stderr=subprocess.DEVNULL)
    call("wine", "winecfg", "-v", "win10")


def install_python() -> None:
    source = ["--override-channels", "-c", "conda-forge", "--platform", "win-64"]
    call("micromamba", "create", "-y", "-p", PYTHON, *source, f"python={PYTHON_VERSION}", "pip")
    # micromamba puts pip where Linux keeps packages, in a `lib` that would hide Windows's `Lib`.
    for packages in PYTHON.glob("lib/python*/site-packages"):
        shutil.copytree(packages, PACKAGES, dirs_exist_ok=True)
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)
    (PACKAGES / "sitecustomize.py").write_text(SITE_CUSTOMIZE)


def install_dependencies() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # pip reads markers as this machine would, so it leaves out what only Windows needs.
    wanted = [*project["dependencies"], *TEST_TOOLS, "colorama", "pywin32"]
    pins = [line.split(";")[0] for line in (ROOT / "requirements.lock").read_text().splitlines()]
    (HOME / "pins.txt").write_text("\n".join(pins))
    target = ["--platform=win_amd64", f"--python-version={PYTHON_VERSION}", "--only-binary=:all:"]
    options = ["--no-compile", f"--constraint={HOME / 'pins.txt'}", f"--target={PACKAGES}"]
    call(sys.executable, "-m", "pip", "install", *target, *options, *wanted)


def add_random_numbers() -> None:
    """Libraries written in Rust import ProcessPrng, which Wine 8 lacks. RtlGenRandom stands in."""
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        (HOME / "exports.def").write_text("EXPORTS ProcessPrng = advapi32.SystemFunction036\n")
        call("as", "-o", "empty.o", os.devnull, folder=HOME)
        call("objcopy", "--output-target=pe-x86-64", "empty.o", folder=HOME)
        link = ["ld", "-mi386pep", "--shared", "--entry=0", f"--output={library}"]
        call(*link, "empty.o", "exports.def", folder=HOME)


def install_hashline() -> None:
    """Windows's pip makes `hashline.exe`. The code that it starts is then this checkout's."""
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", f"--wheel-dir={HOME}", ROOT)
    [wheel] = HOME.glob("*.whl")
    options = ["--quiet", "--no-deps", "--no-index", "--no-compile"]
    if windows_python("-m", "pip", "install", *options, f"Z:{wheel}"):
        sys.exit("Hashline could not be installed, for the reason above.")
    shutil.rmtree(PACKAGES / "lsp_server")
    (PACKAGES / "hashline.pth").write_text(f"Z:{ROOT}\n")


def set_up() -> None:
    recipe = b"".join((ROOT / n).read_bytes() for n in ("pyproject.toml", "requirements.lock"))
    wanted, stamp = hashlib.sha256(recipe).hexdigest(), HOME / "ready"
    if stamp.exists() and stamp.read_text() == wanted:
        start_wine()
        return
    print("Installing Windows Python into .windows ...", flush=True)
    shutil.rmtree(PYTHON, ignore_errors=True)
    HOME.mkdir(exist_ok=True)
    for wheel in HOME.glob("*.whl"):
        wheel.unlink()
    install_python()
    install_dependencies()
    start_wine()
    add_random_numbers()
    install_hashline()
    stamp.write_text(wanted)


def main(*options: str) -> int:
    if missing := [name for name in ("wine", "ld", "micromamba") if not shutil.which(name)]:
        sys.exit(
            f"Not found: {', '.join(missing)}. These tests need micromamba and, on Debian, "
            "the packages wine, wine64 and binutils."
        )
    set_up()
    lists = [[]] if any(option.startswith("tests") for option in options) else TESTS

    def run(tests: list[str]) -> int:
        return windows_python("-m", "pytest", "-p", "no:cacheprovider", *tests, *options)

    try:
        with ThreadPoolExecutor() as pool:
            return max(map(abs, pool.map(run, lists)))
    finally:
        # Ends what the tests left running, in this prefix alone.
        subprocess.call(["wineserver", "-k"], env=ENVIRONMENT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
