"""Taking over what version 0.1.0 stored about a workspace's files in another store.

That version took the editor's folder for the workspace, and kept a nested repository's files in
the outer one's store.
"""

import os
from collections.abc import Callable

from lsp_server.store import memos, undo
from lsp_server.store.database import Store
from lsp_server.store.transfer import copy_history

_LINK_PINS = "links:"


def adopt(old: Store, new: Store, new_name: Callable[[str], str | None]) -> None:
    """Copy each file for which `new_name` gives a name. Does nothing the second time."""
    done = f"adopted-by:{new.folder}"
    if not os.path.exists(old.path) or memos.recall(old, done):
        return
    with new.transaction():
        for (name,) in old.rows("SELECT path FROM timeline UNION SELECT path FROM views"):
            if renamed := new_name(name):
                copy_history(old, name, new, renamed)
        for key, at, pins in old.rows("SELECT document, at, pins FROM pins"):
            prefix = _LINK_PINS if key.startswith(_LINK_PINS) else ""
            if renamed := new_name(key.removeprefix(prefix)):
                new.rows("INSERT OR IGNORE INTO pins VALUES (?, ?, ?)", prefix + renamed, at, pins)
                # Pins name texts that came from git, which are on no timeline.
                for row in old.rows("SELECT * FROM texts WHERE instr(?, digest)", pins):
                    new.rows("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", *row)
    memos.keep(old, done, True)


def adopt_undo(old: Store, new: Store, new_name: Callable[[str], str | None]) -> None:
    """Move the writes that can be undone out of a store that is no longer used."""
    while os.path.exists(old.path) and (latest := undo.latest(old, None)):
        entry, files = latest
        [(session, at)] = old.rows("SELECT session, at FROM undo WHERE id = ?", entry)
        undo.push(new, session, [f._replace(name=new_name(f.name) or f.name) for f in files], at)
        undo.drop(old, entry)
