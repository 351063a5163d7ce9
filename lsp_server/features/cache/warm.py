"""Running the queries that the settings list. Only `hashline cache warm` runs them."""

import shlex

from lsp_server.errors import HashlineError
from lsp_server.features.cache.lookup import DISABLED, Hit, look_up
from lsp_server.features.cache.outputs import STDERR, text_of
from lsp_server.features.cache.request import make_request
from lsp_server.features.cache.run import run_cached
from lsp_server.features.cache.settings import WarmQuery
from lsp_server.features.cache.store import ResultStore
from lsp_server.session.session import Result, Session

_SHOWN_ERROR_CHARS = 200


def warm(session: Session, *, dry_run: bool = False) -> Result:
    cache = ResultStore(session.workspace)
    if not cache.settings.enabled:
        raise HashlineError("not-stored", f"Nothing was run: {DISABLED}.")
    at_root = Session(session.workspace, session.name)
    reports = []
    for query in cache.settings.warm:
        try:
            outcome, detail = _warmed(at_root, cache, query, dry_run)
        except HashlineError as error:
            outcome, detail = "failed", error.describe()
        reports.append({**query._asdict(), "outcome": outcome, "detail": detail})
    lines = [
        f"{each['outcome']:<7} {each['prompt'] or shlex.join(each['command'])}"
        + (f": {each['detail']}" if each["detail"] else "")
        for each in reports
    ]
    text = "\n".join(lines) or "hashline.toml has no [[cache.warm]] queries."
    return Result(text, {"queries": reports}, int(any(r["outcome"] == "failed" for r in reports)))


def _warmed(
    session: Session, cache: ResultStore, query: WarmQuery, dry_run: bool
) -> tuple[str, str]:
    request = make_request(session, **query._asdict())
    if isinstance(look_up(cache, cache.current_state(request)), Hit):
        return "fresh", ""
    command = shlex.join(request.command)
    if dry_run:
        return "due", command
    session.workspace.notify(f"Running {command}")
    outcome = run_cached(session, request, b"", lambda stream, data: None)
    if outcome.signalled:
        raise KeyboardInterrupt
    if outcome.exit_status:
        errors = " ".join(text_of(outcome.output, STDERR).split())[-_SHOWN_ERROR_CHARS:]
        return "failed", f"exit status {outcome.exit_status}. {errors}".strip()
    is_kept = outcome.stored or isinstance(outcome.verdict, Hit)
    return ("stored", "") if is_kept else ("failed", "the result was not stored")
