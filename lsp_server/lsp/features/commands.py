"""`workspace/executeCommand`. Each command takes one object, or nothing."""

import os
from collections.abc import Awaitable, Callable
from itertools import chain, count
from typing import Any, get_type_hints

import attrs
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from lsp_server.lsp.features import applying, caches
from lsp_server.lsp.features.hints import hints_are_on
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import ServerSnapshot
from lsp_server.lsp.server import Server


@attrs.define
class Selection:
    uri: str
    range: types.Range


@attrs.define
class Citations:
    locations: list[types.Location]


async def execute(server: Server, params: types.ExecuteCommandParams) -> Any:
    if not (command := COMMANDS.get(params.command)):
        raise JsonRpcInvalidParams(f"Unknown command {params.command!r}")
    argument = params.arguments[0] if params.arguments else None
    shape = get_type_hints(command)["params"]
    return await command(server, server.client.connection.structured(argument, shape))


async def start_plan(server: Server, params: Selection) -> Json:
    home = server.workspace_of(params.uri)

    def create(scene: ServerSnapshot) -> str:
        from lsp_server.documents.citing import plan_for
        from lsp_server.write.overwrite import write

        document = scene.document(params.uri, home)
        workspace, file, _ = document
        stem = os.path.join(workspace.root, os.path.splitext(os.path.basename(file.path))[0])
        paths = chain([f"{stem}.hashline"], (f"{stem}-{n}.hashline" for n in count(2)))
        path = next(p for p in paths if not os.path.lexists(p) and not scene.snapshot_at(p))
        plan = plan_for(workspace, file, selected_lines(file.text, params.range))
        write(document.session, path, plan)
        return path

    path = await server.query(create)
    if not server.client.show_document(uri_of(path)):
        server.client.tell(f"The plan is in {home.name_of(path)}.")
    return {"uri": uri_of(path)}


async def show_citations(server: Server, params: Citations) -> None:
    """For editors that have no list of their own to show them in."""
    for first in params.locations[:1]:
        server.client.show_document(first.uri, first.range)


async def toggle_hints(server: Server, params: Json) -> Json:
    server.hints_toggled = not server.hints_toggled
    server.client.refresh("inlayHint")
    return {
        "enabled": hints_are_on(server, str(params.get("uri") or next(iter(server.buffers), "")))
    }


COMMANDS: dict[str, Callable[[Server, Any], Awaitable[Any]]] = {
    "hashline.apply": applying.apply,
    "hashline.updateAnchors": applying.update_anchors,
    "hashline.acceptChange": applying.accept_change,
    "hashline.startPlan": start_plan,
    "hashline.showCitations": show_citations,
    "hashline.toggleHints": toggle_hints,
    "hashline.clearMaps": caches.clear_maps,
    "hashline.clearResults": caches.clear_results,
}
