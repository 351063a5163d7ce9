"""The tools, in the order in which they are listed."""

from functools import partial

from lsp_server.features.cache.settings import KINDS
from lsp_server.features.cache.tickets import cache_get, cache_put
from lsp_server.features.context.tool import ACTIONS, context
from lsp_server.features.index.show import map_tool
from lsp_server.features.search.ast_search import ast_search
from lsp_server.features.search.grep import grep
from lsp_server.features.search.reading import Shelf
from lsp_server.features.search.report import SCOPES
from lsp_server.mcp.arguments import Schema, array, boolean, integer, record, string, undescribed
from lsp_server.mcp.tool import Tool
from lsp_server.tools.read import read
from lsp_server.write.edit import edit
from lsp_server.write.overwrite import write

INSTRUCTIONS = (
    "Rows are ANCHOR|text, such as 12:3c8|x = 1. An edit lands on the lines you saw, even if they "
    "have moved, or nothing is written. Paths are relative to the workspace."
)


def _strings(*names: str) -> Schema:
    return {name: string() for name in names}


_AT_ANCHOR = record(_strings("anchor", "new_text"))
_TRANSFER = record(_strings("start_anchor", "end_anchor", "after_anchor"))
# Spelled out because some clients let a model write only the keys that a schema names.
_VARIANTS = record(
    {},
    {
        "set_line": _AT_ANCHOR,
        "replace_lines": record(_strings("start_anchor", "end_anchor", "new_text")),
        "insert_after": _AT_ANCHOR,
        "insert_before": _AT_ANCHOR,
        "move_lines": _TRANSFER,
        "copy_lines": _TRANSFER,
        "replace_symbol": record(
            {"symbol": string(), "new_body": string("The whole definition, with its decorators")}
        ),
        "replace": record(_strings("old_text", "new_text"), {"all": boolean()}),
    },
)

_READ = Tool(
    "read",
    "Read a file as ANCHOR|text rows; the last line names its @version. Read once: anchors keep "
    "working after edits. Narrow a re-read with since, symbol, or offset and limit.",
    record(
        {"path": string()},
        {
            "offset": integer("First line, from 1"),
            "limit": integer("Number of lines"),
            "symbol": string("One definition, such as Cart.total"),
            "map": boolean("Append an outline"),
            "plain": boolean("No anchors"),
            "since": string("A version you still hold: get only what changed"),
        },
    ),
    read,
    keywords={"map": "with_map"},
)
_EDIT = Tool(
    "edit",
    "Edit a file by anchors, all or nothing. Batch a file's edits in one call; every anchor means "
    "the text before it. new_text is literal, without anchors; empty deletes. Returns the new "
    "rows: no re-read is needed.",
    record(
        {
            "path": string(),
            "edits": array(
                _VARIANTS, 'One key each: [{"set_line":{"anchor":"12:3c8","new_text":"x = 2"}}]'
            ),
        },
        {
            "version": string("Pass the one printed with the rows that the anchors came from"),
            "literal": boolean("Allow anchors in new text, and replacing clipped lines"),
        },
    ),
    edit,
    changes="files",
)
_WRITE = Tool(
    "write",
    "Create a file, or replace one that you read whole and that is unchanged. Returns its rows.",
    record(
        _strings("path", "content"),
        {"version": string("The one you read"), "literal": boolean("As for edit")},
    ),
    write,
    changes="files",
)
_MAP = Tool(
    "map",
    "Outline a file's or folder's symbols, with anchors. Use it to pick what to read.",
    record({}, {"path": string(), "plain": boolean("No anchors"), "budget": integer("Bytes")}),
    map_tool,
)

_SHELF = Shelf()
_SEARCH_OPTIONS = {
    "path": string(),
    "glob": array(string(), "!GLOB excludes"),
    "context": integer("Lines around each match"),
    "limit": integer("Matches to show"),
    "summary": boolean("Only counts by file"),
    "scope": string("symbol: show the enclosing definition", enum=list(SCOPES)),
}
_GREP = Tool(
    "grep",
    "Search files, except gitignored ones. Edit by the rows' anchors without a read.",
    record(
        {"pattern": string("RE2 regex, within one line")},
        {**_SEARCH_OPTIONS, "ignoreCase": boolean(), "literal": boolean("No regex")},
    ),
    partial(grep, shelf=_SHELF),
    keywords={"ignoreCase": "ignore_case"},
)
_AST_SEARCH = Tool(
    "ast_search",
    "Search code by syntax. Rows and options as for grep.",
    record(
        {"pattern": string("ast-grep: $X is one node, $$$XS any number, as in foo($X, $$$XS)")},
        {
            "lang": string("Default: by file name"),
            **{name: undescribed(schema) for name, schema in _SEARCH_OPTIONS.items()},
        },
    ),
    partial(ast_search, shelf=_SHELF),
)
_CONTEXT = Tool(
    "context",
    "Load only the project documents that a phase of work lacks. enter (phase, track) at its "
    "start, get (path, track) for one more, complete at its end. reset if you no longer hold "
    "what it says to reuse.",
    record(
        {"action": string(enum=list(ACTIONS))},
        {
            "track": string("Names your own run of phases; never share one"),
            **_strings("phase", "service"),
            "brief": string("A file that always loads"),
            "path": string("For get and invalidate"),
            "force": boolean("get even if held or barred"),
            "changes": boolean("Changed documents as diffs"),
            "plain": boolean(),
            "offset": integer(),
            "budget": integer("Bytes"),
        },
    ),
    partial(context, map_tool=map_tool),
    changes="state",
)
_CACHE_GET = Tool(
    "cache_get",
    "Before a slow analysis, pass prompt and scope: returns the stored result if nothing in scope "
    "changed, else a ticket for cache_put. run and step name a checkpoint; run alone resumes.",
    record(
        {},
        {
            "prompt": string(),
            "scope": array(string(), "All it depends on: GLOB, !GLOB, FILE::SYMBOL, FILE:ANCHOR"),
            "agent": string("Your template's name"),
            "kind": string(enum=list(KINDS)),
            "run": string(),
            "step": integer(),
        },
    ),
    cache_get,
)
_CACHE_PUT = Tool(
    "cache_put",
    "Store a finished result under cache_get's ticket. Refused if the scope changed since.",
    record(_strings("ticket", "result")),
    cache_put,
    changes="state",
)

TOOLS = {
    tool.name: tool
    for tool in (_READ, _EDIT, _WRITE, _GREP, _AST_SEARCH, _MAP, _CONTEXT, _CACHE_GET, _CACHE_PUT)
}
