"""Programs that run the rest of their arguments, such as `sudo` and `uv run`."""

from collections.abc import Sequence

from lsp_server.shell.options import SplitArguments, split_options
from lsp_server.shell.words import UNKNOWN, Word

# Each with those of its options that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "sudo": "-u --user -g --group -D --chdir",
    "timeout": "-s --signal -k --kill-after",
    "nice": "-n",
    "xargs": "-I -n -P -L -d -a",
    "uv run": "--with -p --python --project --directory --extra --group --package --env-file",
    "conda run": "-n --name -p --prefix --cwd",
    **dict.fromkeys(("npx", "npm exec"), "-p --package -c --call"),
    **dict.fromkeys(("time", "nohup", "command", "exec", "bundle exec", "pnpm exec"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "yarn exec"), ""),
}
# With these, a package manager runs the command in its packages' folders.
_IN_PACKAGES = "-r --recursive -F --filter -w --workspace --workspaces"


def wrapped_by(program: str, arguments: Sequence[Word]) -> SplitArguments | None:
    """A wrapper's own options, and its command as the operands. None for any other program."""
    if arguments and (with_verb := f"{program} {arguments[0].text}") in _WRAPPERS:
        program, arguments = with_verb, arguments[1:]
    if program not in _WRAPPERS:
        return None
    options = split_options(arguments, _WRAPPERS[program], in_front=True)
    is_only_named = program == "command" and options.has("-v -V")
    return options._replace(
        operands=[] if is_only_named else options.operands[program == "timeout" :]
    )


def folder_of(program: str, options: SplitArguments) -> Word | None:
    """The folder in which a wrapper runs its command, if that is another than its own."""
    if program in ("npx", "npm", "pnpm") and options.has(_IN_PACKAGES):
        return UNKNOWN
    return options.value("-C -D --chdir --directory --cwd")
