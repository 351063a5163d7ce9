"""Run every benchmark, or those named, and print each figure with its goal."""

import subprocess
import sys

NAMES = (
    *("drift", "keystroke", "code_action", "server_start", "read_speed", "resolve_speed"),
    *("index_speed", "outline_accuracy", "check_speed", "grep_speed", "tokens", "cache_hit"),
    *("server_memory", "c_outlines", "check_moves", "refactor"),
    *("review_drift", "review_speed", "review_git", "turn_drift", "long_history"),
    *("long_session", "mcp_start", "off_by_one", "comment_speed"),
    *("blame_drift", "blame_speed"),
    *("hook_drift", "hook_speed", "hook_memory"),
)


def main(names: list[str]) -> int:
    """Each has a process of its own, so that none inherits another's heap or environment."""
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No such benchmark: {', '.join(sorted(unknown))}. There are: {', '.join(NAMES)}.")
    print("| Work | Beside | Goal | Measured | |\n|---|---|---|---|---|", flush=True)
    commands = ([sys.executable, "-m", f"benchmarks.{name}"] for name in names or NAMES)
    return max(abs(subprocess.run(command, check=False).returncode) for command in commands)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
