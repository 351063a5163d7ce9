"""Asking git which files changed since a commit. All of these raise `git.GitError`."""

from lsp_server.workspace import git

_NAMES = ("-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff")


def changed_since(root: str, commit: str) -> set[str]:
    """The tracked files that may differ from `commit`. One that was only touched may be listed."""
    command = ("diff-index", *_NAMES, "--ignore-submodules=all", commit, "--")
    return set(git.fields(git.output(root, *without_filters(root), *command)))


def changed_by(root: str, commit: str) -> set[str]:
    return set(git.fields(git.output(root, "diff-tree", "-r", *_NAMES, f"{commit}^", commit, "--")))


def untracked(root: str) -> set[str]:
    names = git.fields(git.output(root, "ls-files", "-z", "--others", "--exclude-standard"))
    return {name for name in names if not name.endswith("/")}


def commits_of(root: str, name: str, limit: int) -> list[str]:
    """The commits that changed the file of this name and that have a parent, newest first."""
    options = ("--topo-order", "--min-parents=1", f"--max-count={limit}")
    return git.output(root, "rev-list", *options, "HEAD", "--", name).decode().split()


def commit_at(root: str, time: float) -> str | None:
    """The commit that this branch was at then, going by the commits' dates."""
    options = ("--max-count=1", "--first-parent", f"--min-age={int(time)}")
    return git.output(root, "rev-list", *options, "HEAD", "--").decode().strip() or None


def without_filters(root: str) -> list[str]:
    """Git would run a repository's filter programs to compare a file that was saved just now."""
    listed = git.output(
        root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1)
    )
    keys = git.fields(listed)
    if any("=" in key for key in keys):
        raise git.GitError("A filter has `=` in its name, so it cannot be switched off.")
    return [part for key in keys for part in ("-c", f"{key}=")]
