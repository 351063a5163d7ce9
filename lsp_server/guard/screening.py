"""The quick tests before a tool: the rules that it may break, and which edits need `checks`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name
from lsp_server.errors import HashlineError
from lsp_server.guard.call import Call
from lsp_server.guard.events import FileEdit, HashlineCall, Patch, Read, Write
from lsp_server.session.looks import Look, discount_later_reads, looks_at
from lsp_server.workspace.files import File


def discount_own_message(call: Call, edits: Sequence[FileEdit]) -> bool:
    """Keep reads from counting for an edit of their own message. Returns whether there were any."""
    paths: list[object] = [edit.path for edit in edits]
    paths += [edit.move_to for edit in edits if isinstance(edit, Patch)]
    match call.event.actions:
        case [HashlineCall("apply", {"files": list(files)})]:
            paths += [each.get("path") for each in files if isinstance(each, dict)]
        case [HashlineCall("edit" | "write", {"path": path})]:
            paths.append(path)
    written_at = cache(call.event.written_at)
    found = filter(None, (call.locate(path) for path in paths if isinstance(path, str)))
    histories = map(call.workspace.history_of, found)
    return sum(discount_later_reads(each, call.session.name, written_at) for each in histories) > 0


def write_from_a_glimpse(call: Call) -> list[FileEdit]:
    """A call of Hashline's `write`, if the tool would take it for rows that were only glimpsed."""
    match call.event.actions:
        case [HashlineCall("write", {"path": str(path), "content": str(content)} as given)]:
            for edit, file, (latest, *_) in _looks_at_targets(call, [Write(path, content)]):
                is_glimpse = latest.digest == file.text.digest and latest.read != latest.shown
                return [edit] if is_glimpse and file.exists and not given.get("version") else []
    return []


def needing_a_check(call: Call, edits: Sequence[FileEdit]) -> list[tuple[FileEdit, File]]:
    """The edits of files that the session has seen, but did not last read whole as they are."""
    found = []
    for edit, file, looks in _looks_at_targets(call, edits):
        text, latest = file.text, looks[0]
        if (latest.digest, latest.read) != (text.digest, [Span(0, len(text.lines))]):
            found.append((edit, file))
    return found


def late_denial(call: Call, edits: Sequence[FileEdit]) -> str:
    """The answer when there was no time for the check: files must be as they were last read."""
    names = [
        shown_name(file.name)
        for _, file, looks in _looks_at_targets(call, edits)
        if next((look for look in looks if look.read), looks[0]).digest != file.text.digest
    ]
    if not names:
        return ""
    return (
        f"Hashline: nothing was written. {', '.join(dict.fromkeys(names))} changed since you read "
        "it, and there was no time to check the edit. Read it again, then send the edit."
    )


def save_buffers(call: Call, paths: Iterable[str]) -> None:
    editors = call.workspace.editors
    for real in editors.unsaved_paths().intersection(map(call.locate, paths)):
        try:
            editors.save(real)
        except HashlineError as error:
            call.workspace.notify(error.message)


def never_denial(call: Call, reads: Sequence[Read]) -> str:
    paths = filter(None, (call.locate(read.path) for read in reads))
    for name in map(call.workspace.name_of, filter(os.path.isfile, paths)):
        if call.session.is_never and call.session.is_never(name):
            from lsp_server.features.context.never import refusal_text

            return f"Hashline: {refusal_text(name)}"
    return ""


def unsaved_denial(call: Call, edits: Sequence[FileEdit]) -> str:
    unsaved = call.workspace.editors.unsaved_paths() if edits else set()
    files = (call.load(edit.path) for edit in edits if call.locate(edit.path) in unsaved)
    names = [shown_name(file.name) for file in files if file and _is_unsaved(call, file)]
    if not names:
        return ""
    return (
        f"Nothing was written. The user has unsaved changes to {', '.join(names)} in an editor, "
        "and this tool would write to the disk under them. Use Hashline's `read` and `edit` tools, "
        "which work on the editor's text, or ask the user to save."
    )


def _looks_at_targets(
    call: Call, edits: Sequence[FileEdit]
) -> Iterator[tuple[FileEdit, File, list[Look]]]:
    """Each edit of a file that the session has seen. A move is also a write of its destination."""
    moves = [
        Write(edit.move_to, source.text.raw)
        for edit in edits
        if isinstance(edit, Patch) and edit.move_to and (source := call.load(edit.path))
    ]
    for edit in (*edits, *moves):
        file = call.look_at(edit.path)
        creates = isinstance(edit, Write) and edit.content is not None
        if file and (file.exists or creates):
            looks = list(looks_at(call.workspace.history(file), call.session.name))
            yield from [(edit, file, looks)] if looks else ()


def _is_unsaved(call: Call, file: File) -> bool:
    """Whether an editor has unsaved changes to the file, even ones in conflict with the disk."""
    try:
        text = call.workspace.editors.unsaved_text(file.path, file.name)
    except HashlineError as error:
        call.workspace.notify(error.message)
        return error.code == "editor-conflict"
    return text is not None and text.digest != file.text.digest
