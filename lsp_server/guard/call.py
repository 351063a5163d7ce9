"""One run of a hook: its event, its workspace and its session."""

import copy
import os
import time
from collections.abc import Callable
from contextlib import suppress

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.guard.events import Event
from lsp_server.session.callers import session_name
from lsp_server.session.calls import fingerprint
from lsp_server.session.session import Session
from lsp_server.tools.never import never_test
from lsp_server.workspace.files import File
from lsp_server.workspace.stamps import stamp_of
from lsp_server.workspace.workspace import Workspace, find_root
from lsp_server.write.recovery import recover_interrupted_writes

OPAQUE = "\0"
"""How the line starts that stands for a binary, oversized or unreadable file. No text has it."""


class Call:
    """`notify` is given each fault that may leave the event unguarded.

    `deadline` is by `time.monotonic`. `is_awaited` says whether the client still listens.
    """

    def __init__(
        self,
        client: str,
        event: Event,
        notify: Callable[[str], None],
        deadline: float,
        is_awaited: Callable[[], bool],
    ) -> None:
        self.client = client
        self.event = event
        self.deadline = deadline
        self._is_awaited = is_awaited
        # The client decides which files its agent may reach, and may allow other repositories.
        self.workspace = Workspace(find_root(event.cwd), notify, allow_outside=True)
        self.store = self.workspace.store
        self.remarks: list[str] = []
        """For the user, on what did not keep the guard from its work."""
        try:
            self.workspace.refresh()
        except HashlineError as error:
            self.remarks.append(f"{error.message} The default settings apply.")
        self.conversation = session_name(client, event.conversation)
        name = session_name(client, event.conversation, event.agent)
        self.session = Session(self.workspace, name, event.cwd, row_style="numbered")
        self.session.is_never = never_test(self.session, force=False)

    @property
    def is_awaited(self) -> bool:
        """While it is not, nothing may be marked as told or as shown."""
        return time.monotonic() < self.deadline and self._is_awaited()

    @property
    def id(self) -> str:
        """The same before and after one tool call."""
        return fingerprint(self.session.name, self.event.call or self.event.actions)

    def recover_writes(self) -> None:
        """Finish or roll back what a killed process left, so that nothing builds on half of it."""
        workspace = copy.copy(self.workspace)
        workspace.notify = self.remarks.append
        recover_interrupted_writes(workspace)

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

    def look_at(self, path: str) -> File | None:
        """Like `load`. A file that cannot be read as text gets one line that changes as it does."""
        if file := self.load(path):
            return file
        with suppress(HashlineError, OSError):
            if (real := self.locate(path)) and os.path.isfile(real):
                text = Text(OPAQUE + stamp_of(os.stat(real)))
                return File(real, self.workspace.name_of(real), text, data=b"")
        return None
