"""A line in the hover that says which agent wrote a line."""

from lsprotocol import types

from lsp_server.errors import HashlineError
from lsp_server.lsp.markup import Markup
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review.blame import blame


def hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> list[str]:
    document, markup = snapshot.document(uri), Markup(snapshot.client)
    try:
        runs = blame(document.workspace, document.file) if document.file.path else []
    except HashlineError as error:
        return [markup.words(f"The author of this line is not known. {error.message}")]
    here = (run.by for run in runs if run.span.start <= at.line < run.span.stop)
    return [markup.words(f"Written by {by.caption}") for by in here]


server.hover_providers.append(hover)
