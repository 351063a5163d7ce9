"""The commands that start the other frontends. Each imports its large library only when it runs."""

import os

from lsp_server.cli.loading import loading
from lsp_server.session.session import Session
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument, usage_error
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool
from lsp_server.workspace.workspace import find_root


def _serve_lsp(session: Session, options: Options, **ignored: object) -> int:
    with loading():
        from lsp_server.lsp.main import serve

    serve(encoding=options.encoding, allow_outside=options.allow_outside)
    return 0


def _serve_mcp(session: Session, options: Options, folder: str = ".") -> int:
    if not os.path.isdir(folder):
        raise usage_error(f"{folder} is not a folder.")
    with loading():
        from lsp_server.hooks.hosting import answering_hooks
        from lsp_server.mcp.server import serve

    with answering_hooks(find_root(folder)):
        serve(folder, options)
    return 0


def _hook(session: Session, options: Options, client: str) -> int:
    from lsp_server.hooks.main import main

    main([client])
    return 0


SERVE = Tool(
    "serve",
    "Run the language server on standard input and output",
    [
        Argument("stdio", BOOLEAN, "--stdio", "the default, and the only transport"),
        Argument("client", STRING, "--clientProcessId ID", "ignored; VS Code passes it"),
    ],
    command=_serve_lsp,
    details="An editor starts this. It exits when its standard input closes.",
    needs_settings=False,
)
MCP = Tool(
    "mcp",
    "Run the MCP server on standard input and output",
    [Argument("folder", STRING, "[FOLDER]", "in the workspace (default: .)")],
    command=_serve_mcp,
    details="One connection is one session, unless --session or HASHLINE_SESSION names one.\n"
    "The server exits when its standard input closes.",
    needs_settings=False,
)
# `__main__` goes straight to the hook, unless an option comes before the command's name.
HOOK = Tool(
    "hook",
    "Answer one event of an agent client, as `setup` registers it",
    [Argument("client", STRING, "CLIENT", required=True)],
    command=_hook,
    needs_settings=False,
)
