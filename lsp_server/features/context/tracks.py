"""Finding the track that a call means."""

from lsp_server.errors import HashlineError
from lsp_server.store import context as stored
from lsp_server.store.context import Track
from lsp_server.store.database import Store


def one_track(store: Store, name: str | None) -> Track:
    """The track that is named, or else the only one."""
    if name and (track := stored.track(store, name)):
        return track
    tracks = stored.tracks(store)
    if name is None and len(tracks) == 1:
        return tracks[0]
    check_recorded(store)
    known = f" The tracks are: {', '.join(track.name for track in tracks)}." if tracks else ""
    if name is None and tracks:
        raise HashlineError("invalid-usage", f"Name a track.{known}")
    whose = f" in track {name}" if name else ""
    raise HashlineError("unknown-track", f"No phase has been entered{whose}.{known}")


def check_recorded(store: Store) -> None:
    if store.problem:
        raise HashlineError(
            "store-unavailable",
            f"Tracks cannot be kept ({store.problem}). Every document loads while that lasts; "
            "afterwards, do this again or use a new track.",
        )
