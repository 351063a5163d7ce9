"""Every message that the server handles."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types

from lsp_server.lsp.features import (
    actions,
    caches,
    commands,
    completion,
    documents,
    hints,
    lifecycle,
    navigation,
    symbols,
    texts,
)

HANDLERS: dict[str, Callable[..., Any]] = {
    types.INITIALIZE: lifecycle.initialize,
    types.INITIALIZED: lifecycle.initialized,
    types.SHUTDOWN: lifecycle.shutdown,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: lifecycle.change_configuration,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: lifecycle.change_folders,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: lifecycle.cancel_progress,
    types.TEXT_DOCUMENT_DID_OPEN: documents.did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: documents.did_change,
    types.TEXT_DOCUMENT_DID_SAVE: documents.did_save,
    types.TEXT_DOCUMENT_DID_CLOSE: documents.did_close,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: documents.did_change_files,
    types.TEXT_DOCUMENT_INLAY_HINT: hints.inlay_hints,
    types.TEXT_DOCUMENT_CODE_ACTION: actions.code_actions,
    types.WORKSPACE_EXECUTE_COMMAND: commands.execute,
    types.TEXT_DOCUMENT_DEFINITION: navigation.definition,
    types.TEXT_DOCUMENT_HOVER: navigation.hover,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: navigation.links,
    types.TEXT_DOCUMENT_REFERENCES: navigation.references,
    types.TEXT_DOCUMENT_CODE_LENS: navigation.code_lenses,
    types.TEXT_DOCUMENT_COMPLETION: completion.completion,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: symbols.document_symbols,
    types.WORKSPACE_SYMBOL: symbols.workspace_symbols,
    "hashline/map": symbols.structural_map,
    "hashline/citation": texts.citation,
    "hashline/rows": texts.rows,
    "hashline/newPlan": texts.new_plan,
    "hashline/preview": texts.preview,
    "hashline/results": caches.results,
    "hashline/context": caches.context,
}
