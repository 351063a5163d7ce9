"""What an editor should report about the `[context]` table of `hashline.toml`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from lsp_server.anchors.text import Text, utf8
from lsp_server.errors import HashlineError
from lsp_server.features.context import snapshot
from lsp_server.features.context.finder import UNRESOLVED, PolicyFiles
from lsp_server.features.context.policy import SERVICE, PathSource, Policy, parse_policy
from lsp_server.features.context.roles import active_service, known_services
from lsp_server.features.context.toml_positions import positions_of
from lsp_server.validation import Place
from lsp_server.workspace.settings import parse_settings
from lsp_server.workspace.workspace import Workspace

PolicyError = tuple[Place, str, str]
"""Where it is, its code and its message."""


class PolicyProblem(NamedTuple):
    """A problem and where it is, counted from 0, in code points."""

    line: int
    start: int
    end: int
    code: str
    message: str


def policy_problems(workspace: Workspace, toml: Text) -> list[PolicyProblem]:
    """The problems of a policy that may be unsaved; none if it is not TOML at all.

    The answer depends on which files exist, and on the text of those that keys are looked up in.
    """
    try:
        table = parse_settings(utf8(toml.raw)).get("context", {})
    except HashlineError:
        return []
    if isinstance(table, dict):
        policy, invalid = parse_policy(table)
        errors = [(each.place, "invalid-settings", str(each)) for each in invalid]
        errors += _unresolved(PolicyFiles(workspace), policy)
    else:
        errors = [(("context",), "invalid-settings", "context: expected a table")]
    if not errors:
        return []
    positions = positions_of(toml, [place for place, _, _ in errors])
    return sorted(
        {PolicyProblem(*at, *error[1:]) for at, error in zip(positions, errors, strict=True)}
    )


def _unresolved(finder: PolicyFiles, policy: Policy) -> Iterator[PolicyError]:
    services = known_services(finder, policy)

    def check(
        source: PathSource, test: Callable[[str | None], object], only: tuple[str, ...] = ()
    ) -> Iterator[PolicyError]:
        names: list[str | None] = [None]
        if source.needs_service:
            names = [*(only or services)]
        for service in names:
            try:
                test(service)
            except HashlineError as error:
                code = UNRESOLVED if error.code == "file-not-found" else error.code
                yield source.place, code, error.message

    for entry in policy.entries:
        for source in (entry.source, *entry.depends_on):
            only = entry.services
            if source.path and not (only or services):
                only = ("*",)  # With no service known, any will do.
            errors = check(source, partial(_find, finder, source), only)
            is_optional = entry.optional and source is entry.source
            yield from (error for error in errors if not (is_optional and error[1] == UNRESOLVED))
    if policy.active_service:
        yield from check(policy.active_service, lambda _: active_service(finder, policy))
    if wanted := policy.snapshot:
        yield from check(wanted.output, partial(snapshot.output_path, finder, wanted))
        yield from check(wanted.source, partial(snapshot.source_folder, finder, wanted))


def _find(finder: PolicyFiles, source: PathSource, service: str | None) -> None:
    for pattern in finder.values(source, service):
        origin = f" (from {str(source).replace(SERVICE, service or '')})" if source.key else ""
        if not finder.is_single(pattern):
            if not finder.matches(pattern):
                raise HashlineError(UNRESOLVED, f"{pattern}{origin} matches no file.")
        elif not finder.exists(pattern):
            raise HashlineError(UNRESOLVED, f"{pattern}{origin} does not exist.")
