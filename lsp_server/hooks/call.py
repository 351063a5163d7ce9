"""One run of a hook: its event, its session, and what it keeps for later runs."""

import os
import time
from collections.abc import Callable
from typing import Any

from lsp_server.errors import HashlineError
from lsp_server.hooks.events import Event
from lsp_server.session import callers
from lsp_server.session.callers import session_name
from lsp_server.session.calls import fingerprint
from lsp_server.session.session import Session
from lsp_server.store import memos
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, find_root

_KEPT_FOR_S = 86_400


class Call:
    """`notify` is given each problem. `is_awaited` says whether a reply can still be delivered.

    `payload` is the event as the client sent it, or None in a run that no client waits for.
    """

    def __init__(
        self,
        client: str,
        event: Event,
        notify: Callable[[str], None],
        deadline: float,
        is_awaited: Callable[[], bool],
        payload: bytes | None = None,
    ) -> None:
        self.client = client
        self.event = event
        self.payload = payload
        self._deadline = deadline
        self._is_awaited = is_awaited
        # The client decides which files its agent may reach, and may allow other repositories.
        self.workspace = Workspace(find_root(event.cwd), notify, allow_outside=True)
        self.store = self.workspace.store
        self.settings_problem = ""
        try:
            self.workspace.refresh()
        except HashlineError as error:
            self.settings_problem = f"{error.message} The default settings apply."
        self.conversation = session_name(client, event.conversation)
        name = session_name(client, event.conversation, event.agent)
        self.session = Session(self.workspace, name, event.cwd, row_style="numbered")
        if "never" in self.workspace.settings.context:
            from lsp_server.features.context.never import NeverTier  # Most have no policy.

            self.session.is_never = NeverTier(self.session).holds

    @property
    def is_awaited(self) -> bool:
        """While it is not, nothing may be marked as told or as shown."""
        return self.seconds_left > 0 and self._is_awaited()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def id(self) -> str:
        """The same before and after one tool call."""
        return fingerprint(self.session.name, self.event.call or self.event.actions)

    def locate(self, path: str) -> str | None:
        """The real path, or None for a file that is in no workspace."""
        try:
            real = self.workspace.locate(path)
        except HashlineError:
            return None
        return real if self.workspace.home_of(real).contains(real) else None

    def load(self, path: str) -> File | None:
        """The file on disk, which may not exist. None for one that Hashline does not follow."""
        try:
            if (real := self.locate(path)) is None:
                return None
            if os.path.lexists(real):
                return self.workspace.load_from_disk(real)
            return self.workspace.absent(real)
        except HashlineError:  # It is binary, too large or unreadable.
            return None

    def keep(self, key: str, value: object) -> None:
        memos.keep(self.store, f"hook:{key}", value)

    def recall(self, key: str) -> Any:
        return memos.recall(self.store, f"hook:{key}")

    def take(self, key: str) -> Any:
        return memos.take(self.store, f"hook:{key}")

    def add_to(self, key: str, item: str) -> None:
        """Add to a set that is kept under `key`."""
        with self.store.transaction():
            self.keep(key, sorted({*(self.recall(key) or ()), item}))

    def drop_leftovers(self) -> None:
        """A call that fails or is refused may have no second event to clear up after the first."""
        for prefix in ("call", "moved", "subagent"):
            memos.drop_under(self.store, f"hook:{prefix}:", _KEPT_FOR_S)
        callers.drop_unclaimed()
