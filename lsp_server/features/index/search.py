"""Finding symbols by name across a workspace.

The cached names only choose which files to look at. Every position comes from the current text.
"""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.features.index.sources import sources
from lsp_server.maps.lookup import walk
from lsp_server.maps.model import Symbol
from lsp_server.maps.packing import UNSEARCHED_KINDS, searchable
from lsp_server.store import maps
from lsp_server.workspace.outlines import outline_for
from lsp_server.workspace.workspace import Workspace

# How long a search spends on files that the index has not caught up with.
_CATCH_UP_S = 0.5
_MAX_QUERY_CHARS = 200

# How well the best of some searchable names fits: 0 is best, None not at all.
_Ranker = Callable[[str], int | None]


class SymbolMatch(NamedTuple):
    path: str
    """Real and absolute."""
    file_name: str
    qualified_name: str
    symbol: Symbol
    """Without its children."""


def search_symbols(workspace: Workspace, query: str, limit: int) -> list[SymbolMatch]:
    """The symbols that fit a query best, whatever the case.

    Equal names come first, then those that start with the query, those that hold it,
    and those that hold its letters in order. `Cart.tot` looks for a member.
    """
    rank_of = _ranker(query)
    best: list[tuple[int, SymbolMatch]] = []
    for file_rank, name in sorted(
        (rank, name) for name, rank in _ranks(workspace, rank_of).items()
    ):
        if limit < 1 or (len(best) == limit and best[-1][0] <= file_rank):
            break
        best += _matches(workspace, name, rank_of)
        best = sorted(best, key=lambda ranked: ranked[0])[:limit]
    return [match for _, match in best]


def _ranker(query: str) -> _Ranker:
    wanted = query.strip().lower().replace("::", ".")[:_MAX_QUERY_CHARS]
    letters = [re.escape(letter) for letter in wanted]
    scattered = "".join(letters[:1] + [rf"[^.\n{letter}]*+{letter}" for letter in letters[1:]])
    whole, rest = re.escape(wanted), r"[^.\n]*+\n"
    fits = [rf"\.{whole}\n", rf"\.{whole}{rest}", whole + rest, scattered + rest]
    searches = [re.compile(fit).search for fit in fits]

    def rank_of(names: str) -> int | None:
        if wanted not in names:
            return len(searches) - 1 if searches[-1](names) else None
        return next((rank for rank, search in enumerate(searches) if search(names)), None)

    return rank_of


def _ranks(workspace: Workspace, rank_of: _Ranker) -> dict[str, int]:
    """The files worth opening, each with the best rank that it is expected to give."""
    present = _catch_up(workspace)
    ranks = {}
    for name, names in maps.names(workspace.store):
        if name in present and (rank := 0 if names is None else rank_of(names)) is not None:
            ranks[name] = rank
    unsaved = map(workspace.name_of, workspace.editors.unsaved_paths())
    return ranks | {name: 0 for name in unsaved if name in present}


def _catch_up(workspace: Workspace) -> set[str]:
    """Map what changed since it was indexed, as time allows. Returns the name of every source."""
    found = sources(workspace)
    known = maps.indexed(workspace.store)
    deadline = time.monotonic() + _CATCH_UP_S
    for source in found:
        last = known.get(source.name)
        if (last is None or last.stamp != source.stamp) and time.monotonic() < deadline:
            file, indexed = source.read(workspace)
            if file:
                outline_for(workspace, file)
            maps.record(workspace.store, indexed)
    return {source.name for source in found}


def _matches(
    workspace: Workspace, name: str, rank_of: _Ranker
) -> Iterator[tuple[int, SymbolMatch]]:
    try:
        file = workspace.open(name)
    except HashlineError:
        return
    outline = outline_for(workspace, file)
    for qualified, symbol in walk(outline) if outline else ():
        rank = None if symbol.kind in UNSEARCHED_KINDS else rank_of(searchable([qualified]))
        if rank is not None:
            yield rank, SymbolMatch(file.path, file.name, qualified, symbol._replace(children=()))
