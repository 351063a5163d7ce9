"""What a client reports, and what it is told, in terms that hold for every client.

Paths are absolute, and may lead through links.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lsp_server.shell.inputs import Read as Read
from lsp_server.shell.inputs import Search as Search

if TYPE_CHECKING:
    from lsp_server.shell.effects import Effects


class Replace(NamedTuple):
    path: str
    old: str
    new: str
    everywhere: bool = False
    guesses: bool = False
    """Whether the client may pick one of several matches, where others refuse."""


class PatchHunk(NamedTuple):
    headers: Sequence[str]
    """Lines that stand somewhere above the hunk, such as `def total():`."""
    old: Sequence[str]
    new: Sequence[str]
    at_end: bool = False


class Patch(NamedTuple):
    """Each hunk goes to its first match below the hunk before it."""

    path: str
    hunks: Sequence[PatchHunk]
    move_to: str | None = None


class Write(NamedTuple):
    path: str
    content: str | None
    """None removes the file."""


class OtherEdit(NamedTuple):
    """A change to one file whose place cannot be worked out, as in a notebook."""

    path: str


class Command(NamedTuple):
    text: str
    folder: str

    def effects(self) -> "Effects":
        from lsp_server.shell.effects import effects_of  # Only a command needs the parser.

        return effects_of(self.text, self.folder)


class HashlineCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Delegation(NamedTuple):
    """A task for a subagent."""

    agent: str
    prompt: str
    is_fresh: bool = True
    """Whether the subagent knows nothing but the prompt."""


class Unknown(NamedTuple):
    """A tool that may depend on anything, such as a web search."""

    tool: str


FileEdit = Replace | Patch | Write | OtherEdit
Action = Read | Search | FileEdit | Command | HashlineCall | Delegation | Unknown
Moment = Literal[
    "start", "prompt", "compacted", "before", "after", "stop", "agent-start", "agent-stop"
]


class Event(NamedTuple):
    moment: Moment
    conversation: str
    """The client's id for it."""
    cwd: str
    agent: str = ""
    """The id of the subagent that this is about, or that makes the call."""
    call: str = ""
    """The id of the tool call, where the client gives one."""
    actions: Sequence[Action] = ()
    output: str | None = None
    """What the model gets from the tool, or a subagent's answer."""
    failed: bool = False
    original: str | None = None
    """The text that an edit was applied to, where the client reports it."""
    delegate: str = ""
    """The id of the subagent that a delegation started."""
    can_replace_output: bool = False
    agent_type: str = ""
    prompt: str = ""
    """At "prompt", its text. Where `agent` is set, it is a subagent's task and not a person's."""
    is_continuing: bool = False
    """At "stop", whether a hook has already made the agent go on since the last prompt."""
    parent: str = ""
    """The client's id for the conversation that this one was forked from, where it is known."""
    written_at: Callable[[], float | None] = lambda: None
    """When the model wrote the message with this call, if known. Finding out may take a while."""


class Reply(NamedTuple):
    denial: str = ""
    note: str = ""
    output: str | None = None
    """To be shown in place of the tool's."""
    keep_going: str = ""
    """At "stop", a reason that makes the agent go on."""
