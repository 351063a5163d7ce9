"""Turning a `BufferEdit` into LSP's edits, for the text that the editor has now."""

from hashlib import sha256
from typing import NamedTuple

from lsprotocol import types

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import BOM, Text, utf8
from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import BufferSnapshot
from lsp_server.lsp.client import Client
from lsp_server.lsp.line_buffer import has_lone_cr
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.lsp.text_edits import rebased, text_edits
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.files import decode, encoding_advice, read_bytes


class Rewrite(NamedTuple):
    edit: BufferEdit
    uri: str
    new_uri: str
    """After any rename."""
    buffer: BufferSnapshot | None
    """None if the file is not open."""
    before: Text
    after: Text
    """Both as the editor has them, with whatever was typed since the edit was made."""
    text_edits: list[types.TextEdit]
    operation: str | None
    """LSP's resource operation: `create`, `rename` or `delete`."""

    @property
    def key(self) -> str:
        """The real path before any rename, or the URI of a document that has none."""
        return self.edit.source or self.uri


def buffer_of(snapshot: ServerSnapshot, edit: BufferEdit) -> BufferSnapshot | None:
    if edit.source:
        return snapshot.buffer_at(edit.source)
    return next((b for b in snapshot.buffers.values() if b.untitled_name == edit.name), None)


def operation_of(edit: BufferEdit, buffer: BufferSnapshot | None) -> str | None:
    if edit.after is None:
        return "delete"
    if edit.renamed_from:
        return "rename"
    return "create" if edit.before is None and not buffer else None


def keeps_bytes(client: Client, buffer: BufferSnapshot, edit: BufferEdit) -> bool:
    """Whether editing a clean buffer and saving it gives the same file as a write to disk."""
    if edit.after is None:
        return True
    before, after = edit.before or Text(""), edit.after
    old, new, shown = ({*text.endings} - {""} for text in (before, after, buffer.text))
    if buffer.numbers_differ or before.bom != after.bom or not new <= (old or {"\n"}):
        return False
    if old and old != shown:  # VS Code has made mixed line endings uniform.
        return False
    if (edit.encoding and not after.raw.isascii()) or encodable(before.raw) != before.raw:
        return False  # The editor may use another codec.
    # Neovim keeps the final newline as an option of the buffer, which no edit can change.
    had_final_newline = before.is_empty or bool(before.endings[-1])
    return not client.is_neovim or had_final_newline == bool(after.endings[-1])


def prepare(snapshot: ServerSnapshot, edit: BufferEdit, *, whole_lines: bool = False) -> Rewrite:
    """Raises `file-changed` if someone has since changed the lines that the edit changes."""
    client, name, buffer = snapshot.client, edit.name, buffer_of(snapshot, edit)
    before, after = edit.before or Text(""), edit.after or Text("")
    operation, edits_text = operation_of(edit, buffer), before.raw != after.raw
    if not client.can_apply(operation):
        why = f"The editor does not let a server {operation or 'edit'} {name}."
        raise HashlineError("editor-refused", f"{why} Save and close the file first.")
    if edits_text:
        _check_editable(snapshot, edit, buffer)
    bom = "" if buffer and buffer.text.bom else BOM  # Most editors drop it as they open a file.
    old, new = (text.raw.removeprefix(bom) for text in (before, after))
    old, new = client.as_buffer_text(old), new and client.as_buffer_text(new)
    current = client.as_buffer_text(buffer.text.raw) if buffer else old
    result = current if not edits_text else rebased(old, new, current)
    # Creating or removing a file depends on all of its text.
    is_whole = edit.before is None or edit.after is None
    if result is None or (is_whole and current != old):
        raise HashlineError("file-changed", f"{name} changed in the editor during the edit.")
    edits = []
    if edits_text and operation != "delete":
        edits = text_edits(current, result, snapshot.positions, whole_lines=whole_lines)
    if not buffer and any(encodable(each.new_text) != each.new_text for each in edits):
        raise HashlineError("invalid-encoding", encoding_advice(name))
    uri = buffer.uri if buffer else snapshot.uri_at(edit.source)
    new_uri = snapshot.uri_at(edit.path) if edit.renamed_from else uri
    return Rewrite(edit, uri, new_uri, buffer, Text(current), Text(result), edits, operation)


def _check_editable(
    snapshot: ServerSnapshot, edit: BufferEdit, buffer: BufferSnapshot | None
) -> None:
    name, raw = edit.name, edit.before.raw if edit.before else ""
    if buffer and snapshot.sync_state(buffer) is SyncState.OUTDATED and edit.before:
        why = f"{name} changed on disk, and the editor still shows the older text. Reload it."
        raise HashlineError("editor-outdated", why)
    if buffer.numbers_differ if buffer else snapshot.client.is_lf_only and has_lone_cr(raw):
        why = f"{name} has a lone CR, where this editor ends no line but an anchor does."
        raise HashlineError("editor-conflict", f"{why} Save it, and use `hashline apply`.")
    if not buffer and edit.before:
        on_disk = decode(read_bytes(edit.source, name), name, edit.encoding)
        if on_disk.digest != edit.before.digest:
            raise HashlineError("file-changed", f"{name} changed while it was being edited.")


def document_changes(rewrites: list[Rewrite]) -> list[object]:
    """Text edits come before the renames and deletions, which editors may do as a second step."""
    changes: list[object] = []
    for each in rewrites:
        if each.operation == "create":
            changes.append(types.CreateFile(uri=each.uri))
        if each.text_edits:
            version = each.buffer.version if each.buffer else None
            document = types.OptionalVersionedTextDocumentIdentifier(uri=each.uri, version=version)
            changes.append(types.TextDocumentEdit(text_document=document, edits=each.text_edits))
    changes += [types.DeleteFile(uri=each.uri) for each in rewrites if each.operation == "delete"]
    return changes + [
        types.RenameFile(old_uri=each.uri, new_uri=each.new_uri)
        for each in rewrites
        if each.operation == "rename"
    ]


def workspace_edit(client: Client, rewrites: list[Rewrite]) -> Json:
    # Neovim takes versions without declaring it.
    takes_list = client.capability("workspace.workspaceEdit.documentChanges") or client.is_neovim
    if takes_list or any(each.operation for each in rewrites):
        return {"documentChanges": document_changes(rewrites)}
    return {"changes": {each.uri: each.text_edits for each in rewrites}}


def base_texts(rewrites: list[Rewrite]) -> dict[str, str]:
    """By URI, the texts that the edits were made for, with LF endings."""
    return {
        each.uri: each.before.raw.replace("\r\n", "\n").replace("\r", "\n")
        for each in rewrites
        if each.text_edits or each.operation == "delete"
    }


def checksums(texts: dict[str, str]) -> dict[str, str]:
    return {uri: sha256(utf8(text)).hexdigest() for uri, text in texts.items()}
