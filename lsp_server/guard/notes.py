"""What a hooked session is told with a result or a prompt, and its figures in `stats`."""

from collections.abc import Sequence

from lsp_server.anchors.text import utf8
from lsp_server.guard.call import Call
from lsp_server.guard.reads import Seen
from lsp_server.review.notices import comments_for, take_notices
from lsp_server.session import notices
from lsp_server.session.watches import look_for_changes, update_watches
from lsp_server.store import sessions
from lsp_server.store.memos import Memo

_COUNTED = Memo("hook:counted", list[str])
_REMEMBERED_CALLS = 20


def note(call: Call, seen: Sequence[Seen]) -> list[str]:
    """All that the session is to be told, now that it holds these files or some of their lines."""
    session, store = call.session, call.store
    changes = look_for_changes(session)
    told = changes.changed if call.is_awaited else []
    with store.transaction():
        if seen:  # Only a session with a record keeps its watches.
            sessions.save(store, sessions.resume(store, session.name))
        changed = update_watches(session, changes, told, [each.file for each in seen])
    stale = sorted(set(changed) - {each.file.name for each in seen if each.is_whole})
    lines = [notices.stale_outside(stale)] if stale else []
    lines += inbox(call)
    if call.workspace.settings.context and call.is_awaited:
        from lsp_server.guard import context  # Most workspaces have no policy.

        lines += context.introduction(call)
    # A store that takes no writes would have them told again and again.
    return [*(each.note for each in seen if each.note), *([] if store.problem else lines)]


def inbox(call: Call) -> list[str]:
    """The notices and comments that others have left for the session. Each is given once."""
    if not call.is_awaited:
        return []
    take_comments = comments_for(call.session, call.event.moment)
    return [*take_notices(call.session), *(take_comments() if take_comments else ())]


def count(call: Call, said: str, **edits: int) -> None:
    """Add a tool call to the session's figures, once even if its event comes twice."""
    store, name = call.store, call.session.name
    with store.transaction():
        counted = _COUNTED.get(store, name) or []
        is_new = not call.event.call or call.id not in counted
        _COUNTED.put(store, [*counted[-_REMEMBERED_CALLS:], call.id], name)
        record = sessions.resume(store, name)
        tally = record.tally.plus(sessions.Tally(int(is_new), len(utf8(said)), **edits))
        sessions.save(store, record._replace(tally=tally))
