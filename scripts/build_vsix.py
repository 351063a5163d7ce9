"""Build the VS Code extension, with the server inside it, as one .vsix for one platform."""

import argparse
import filecmp
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CLIENT = ROOT / "vscode-client"
UV = [sys.executable, "-m", "uv", "--quiet"]


class Target(NamedTuple):
    uv_platform: str
    missing_packages: tuple[str, ...] = ()
    """Those with no wheel for this platform. Hashline runs without them."""
    missing_pythons: tuple[str, ...] = ()
    """Those for which a package that Hashline cannot do without has no wheel."""


# By VS Code's name for each platform.
TARGETS = {
    "linux-x64": Target("x86_64-manylinux_2_28"),
    "linux-arm64": Target("aarch64-manylinux_2_28"),
    "darwin-x64": Target("x86_64-apple-darwin"),
    "darwin-arm64": Target("aarch64-apple-darwin"),
    "win32-x64": Target("x86_64-pc-windows-msvc"),
    "win32-arm64": Target("aarch64-pc-windows-msvc", ("ast-grep-py",), ("3.11",)),
    "alpine-x64": Target("x86_64-unknown-linux-musl", ("ast-grep-py", "google-re2")),
}
# Holds no server, so it installs anywhere and runs the `hashline` on PATH.
UNIVERSAL = "universal"
LEFT_OUT = [
    # These hold a path of the machine that built them.
    *("bin/*", "Scripts/*", "direct_url.json"),
    # Only for type checkers and compilers.
    *("*.pyi", "*.pxd", "*.h"),
    # RapidFuzz falls back from its build for newer processors to the general one.
    *("rapidfuzz/*_x86_64_v3.*", "rapidfuzz/*/*_x86_64_v3.*"),
]


def host_target() -> str:
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    return f"{sys.platform}-{'arm64' if is_arm else 'x64'}"


def supported_pythons() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    prefix = "Programming Language :: Python :: "
    return [each.removeprefix(prefix) for each in project["classifiers"] if each.startswith(prefix)]


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    # By its full path, because npm is a batch file on Windows.
    program = shutil.which(command[0])
    if not program:
        sys.exit(f"{command[0]} is needed to build the extension, and is not on PATH.")
    if subprocess.run([program, *command[1:]], cwd=cwd, check=False).returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}")


def install(wheel: Path, python: str, target: Target, folder: Path) -> None:
    """Takes the locked version of each dependency, unless that has no wheel for the platform."""
    wheels = ["--python-version", python, "--python-platform", target.uv_platform]
    excludes = folder.with_name("excludes.txt")
    excludes.write_text("\n".join(target.missing_packages))
    wheels += ["--only-binary", ":all:", "--python", sys.executable, "--excludes", str(excludes)]
    lock = shutil.copy(ROOT / "requirements.lock", folder.with_name(f"{python}.txt"))
    run(*UV, "pip", "compile", "pyproject.toml", *wheels, "--output-file", lock)
    run(*UV, "pip", "install", wheel, *wheels, "--requirements", lock, "--target", folder)


def merge(installs: dict[str, Path], libraries: Path) -> None:
    """Put each package in `shared`, or in a folder for each Python where its files would clash.

    Most native files have the Python's version in their name, so they can share a package.
    """
    packages: dict[str, dict[str, list[Path]]] = {}
    for python, folder in installs.items():
        for package in distributions(path=[str(folder)]):
            packages.setdefault(package.name, {})[python] = [
                Path(file) for file in package.files or [] if not any(map(file.match, LEFT_OUT))
            ]
    for files_by_python in packages.values():
        copies = [(python, file) for python, files in files_by_python.items() for file in files]
        sources = {file: installs[python] / file for python, file in copies}
        can_share = all(
            file.parts[0].endswith(".dist-info")
            or filecmp.cmp(installs[python] / file, sources[file], shallow=False)
            for python, file in copies
        )
        for python, file in copies:
            destination = libraries / ("shared" if can_share else python) / file
            if not destination.exists():
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(installs[python] / file, destination)


def stage_server(target: Target, pythons: list[str], scratch: Path, server: Path) -> None:
    run(*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", scratch)
    (wheel,) = scratch.glob("*.whl")
    installs = {python: scratch / python for python in pythons}
    for python, folder in installs.items():
        install(wheel, python, target, folder)
    merge(installs, server / "libs")
    shutil.copy(CLIENT / "server/launch.py", server)


def stage_client(stage: Path, pythons: list[str]) -> None:
    (stage / "server").mkdir(parents=True)
    (stage / "server/pythons.json").write_text(json.dumps(pythons))
    for name in ("package.json", "language-configuration.json", "README.md"):
        shutil.copy(CLIENT / name, stage)
    shutil.copy(ROOT / "LICENSE", stage)
    for name in ("icons", "walkthrough"):
        shutil.copytree(CLIENT / name, stage / name)
    shutil.copytree(ROOT / "syntaxes", stage / "syntaxes", ignore=shutil.ignore_patterns("tests"))
    (stage / ".vscodeignore").touch()
    run("npm", "install", "--no-save", "--ignore-scripts", "--prefer-offline", cwd=CLIENT)
    run("npm", "run", "bundle", "--", f"--outfile={stage / 'dist' / 'extension.js'}", cwd=CLIENT)


def build(target: str, pythons: list[str], out: Path) -> Path:
    version = json.loads((CLIENT / "package.json").read_text("utf-8"))["version"]
    vsix = out.resolve() / f"hashline-{version}-{target}.vsix"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stage = scratch / "extension"
        stage_client(stage, pythons)
        if target != UNIVERSAL:
            stage_server(TARGETS[target], pythons, scratch, stage / "server")
        run(
            *("node", CLIENT / "node_modules/@vscode/vsce/vsce", "package", "--no-dependencies"),
            # This fails on a relative link or image in the README, which VS Code cannot show.
            "--allow-missing-repository",
            # The stage holds named files and published wheels, which take minutes to scan.
            *("--allow-package-all-secrets", "--allow-package-env-file"),
            *(() if target == UNIVERSAL else ("--target", target)),
            *("--out", vsix),
            cwd=stage,
        )
    return vsix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--target", choices=[*TARGETS, UNIVERSAL], help="default: this machine's platform"
    )
    parser.add_argument(
        "--python",
        choices=supported_pythons(),
        help="bundle for this Python alone, which is much smaller",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    args = parser.parse_args()
    target = args.target or host_target()
    pythons = []
    if target in TARGETS:
        wanted = [args.python] if args.python else supported_pythons()
        pythons = [each for each in wanted if each not in TARGETS[target].missing_pythons]
        if not pythons:
            parser.error(f"some libraries have no wheel for Python {args.python} on {target}")
    elif target != UNIVERSAL:
        parser.error(f"the server cannot be bundled for {target}; use --target {UNIVERSAL}")
    print(build(target, pythons, args.out))


if __name__ == "__main__":
    main()
