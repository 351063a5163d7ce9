"""Making a track load again: one document, or all of them."""

from lsp_server.anchors.rows import counted
from lsp_server.features.context.delivery import command
from lsp_server.features.context.tracks import check_recorded, one_track
from lsp_server.session.session import Result, Session
from lsp_server.store import context as stored
from lsp_server.store.context import Held


def invalidate(session: Session, name: str | None, path: str) -> Result:
    """Invalidate a document or a folder of them, and whatever depends on one."""
    store = session.store
    target = session.workspace.name_of(session.locate(path))
    found = []
    with store.transaction():
        for track in [one_track(store, name)] if name else stored.tracks(store):
            stale = {
                # With no text to build on, it cannot be delivered as just its changes.
                each: held._replace(digest="", paging="", stale=reason)
                for each, held in track.held.items()
                if (reason := _reason(each, held, target))
            }
            if stale:
                stored.save(store, track._replace(held=track.held | stale))
            found += [
                {"track": track.name, "path": each, "reason": held.stale}
                for each, held in stale.items()
            ]
    check_recorded(store)
    lines = [f"{each['track']}: {each['path']} ({each['reason']})" for each in found]
    return Result("\n".join(lines) or f"No track holds {target}.", {"invalidated": found})


def reset(session: Session, name: str | None) -> Result:
    """Make a track forget all its documents. It keeps its phase and its service."""
    with session.store.transaction():
        track = one_track(session.store, name)
        stored.save(session.store, track._replace(held={}))
    check_recorded(session.store)
    count, again = len(track.held), command("enter", track.name, track.phase)
    text = f"Track {track.name} forgot {counted(count, 'document')}. `{again}` loads everything."
    return Result(text, {"track": track.name, "forgotten": count})


def _reason(name: str, held: Held, target: str) -> str:
    def is_meant(name: str) -> bool:
        return target in (".", name) or name.startswith(f"{target}/")

    if is_meant(name):
        return "invalidated"
    return f"depends on {target}, which was invalidated" if any(map(is_meant, held.basis)) else ""
