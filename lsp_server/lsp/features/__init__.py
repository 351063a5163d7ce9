"""The handlers of LSP's messages. Importing a module registers its handlers on the server."""

from lsp_server.lsp.features import (  # noqa: F401
    actions,
    applying,
    blame,
    caches,
    comments,
    completion,
    documents,
    hints,
    lifecycle,
    navigation,
    renames,
    review,
    review_actions,
    review_decisions,
    symbols,
    texts,
)
