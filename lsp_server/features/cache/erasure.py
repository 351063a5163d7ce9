"""The result cache's part in `hashline forget`."""

import os
from collections.abc import Callable

from lsp_server.features.cache import outputs
from lsp_server.features.cache.inputs import Ticket, file_of
from lsp_server.features.cache.request import CacheRequest, Receipt
from lsp_server.features.cache.store import StoredEntry
from lsp_server.store import results
from lsp_server.store.database import Store


def erase_results(
    store: Store, is_meant: Callable[[str], bool], holds_text: Callable[[object], bool]
) -> int:
    """Remove the entries and tickets that depend on a file that is meant, or that quote it."""

    def is_affected(request: CacheRequest, inputs: dict[str, str] | None) -> bool:
        if inputs is None or any(is_meant(file_of(name)) for name in inputs):
            return True
        return holds_text([request.prompt, request.command])

    entries = [StoredEntry(*row) for row in results.rows(store, Receipt)]
    kept = set()
    for entry in entries:
        output = entry.output()
        if output is not None and not is_affected(entry.request, results.inputs(store, entry.key)):
            streams = [outputs.text_of(output, each) for each in (outputs.STDOUT, outputs.STDERR)]
            kept |= set() if holds_text(streams) else {entry.key}
    with store.transaction():
        unwanted = results.keys(store) - kept  # Damaged entries go too.
        results.remove(store, unwanted)
        for (name,) in store.rows("SELECT id FROM result_tickets"):
            ticket = results.ticket(store, Ticket, name)
            if not ticket or is_affected(ticket.request, ticket.inputs):
                store.rows("DELETE FROM result_tickets WHERE id = ?", name)
        own_folder = os.path.join(os.path.realpath(store.folder), "results")
        for folder in {own_folder, *(entry.receipt.folder for entry in entries)}:
            for path in outputs.files_besides(folder, kept):
                os.remove(path)
    return len(unwanted)
