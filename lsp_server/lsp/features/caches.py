"""What the store holds, for an editor's views: results, the context policy's tracks, and maps."""

import os

import attrs

from lsp_server.errors import HashlineError
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot

_ENTRY_FIELDS = ("id", "kind", "prompt", "agent", "fresh", "reason", "hits", "bytes")


@attrs.define
class ResultParams:
    workspace: str
    id: str


@attrs.define
class Clear:
    uri: str | None = None
    id: str | None = None


@server.feature("hashline/results")
async def results(params: Json) -> Json:
    workspaces = server.folders.open

    def listed(snapshot: ServerSnapshot) -> list[Json]:
        from lsp_server.features.cache.entries import list_entries

        return [
            {"workspace": uri_of(home.root), **{key: getattr(entry, key) for key in _ENTRY_FIELDS}}
            for home in workspaces
            for entry in list_entries(home)
        ]

    return {"entries": await server.query_aside(listed)}


@server.feature("hashline/result")
async def result(params: ResultParams) -> Json:
    home = server.workspace_of(params.workspace)

    def read(snapshot: ServerSnapshot) -> str:
        from lsp_server.features.cache.store import ResultStore

        entry = next((each for each in ResultStore(home).entries() if each.id == params.id), None)
        if not entry or (output := entry.output()) is None:
            raise HashlineError("file-not-found", "This result is no longer in the cache.")
        return b"".join(data for _, data in output).decode(errors="replace")

    return {"text": await server.query_aside(read)}


@server.feature("hashline/context")
async def context(params: Json) -> Json:
    workspaces = server.folders.open

    def listed(snapshot: ServerSnapshot) -> list[Json]:
        from lsp_server.features.context.status import track_summaries

        tracks = []
        for home in workspaces:
            for track in track_summaries(home):
                for document in track["documents"]:
                    document["uri"] = uri_of(os.path.join(home.root, document["path"]))
                tracks.append({"workspace": uri_of(home.root), **track})
        return tracks

    return {"tracks": await server.query_aside(listed)}


@server.command("hashline.clearResults")
async def clear_results(params: Clear) -> Json:
    workspaces = [server.workspace_of(params.uri)] if params.uri else server.folders.open

    def cleared(snapshot: ServerSnapshot) -> int:
        from lsp_server.features.cache.entries import clear

        return sum(clear(home, params.id) for home in workspaces)

    return {"cleared": await server.query_aside(cleared)}


@server.command("hashline.clearMaps")
async def clear_maps(params: Json) -> Json:
    from lsp_server.workspace import outlines as cache

    workspaces = server.folders.open
    return {"cleared": await server.query_aside(lambda _: sum(map(cache.clear_maps, workspaces)))}
