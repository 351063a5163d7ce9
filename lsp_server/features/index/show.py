"""The `map` tool, and the map that a read appends."""

import os

from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.features.index.folder import folder_map
from lsp_server.features.index.listing import (
    MapEntry,
    entries_of,
    name_list,
    outermost,
    record_anchors,
)
from lsp_server.maps.lookup import walk
from lsp_server.maps.model import CODE_KINDS, Outline
from lsp_server.session.display import file_data, file_notes, footer, size_of
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import map_for, unsupported

DEFAULT_BUDGET = 20_000
MIN_BUDGET = 1_000
APPENDED_BUDGET = 8_000


def map_tool(
    session: Session, path: str = ".", *, plain: bool = False, budget: int | None = None
) -> Result:
    """The map of a file or a folder in at most `budget` bytes. `plain` leaves out the anchors."""
    budget = DEFAULT_BUDGET if budget is None else budget
    if budget < MIN_BUDGET:
        raise HashlineError("invalid-usage", f"budget must be {MIN_BUDGET} or more, not {budget}.")
    budget = session.within_limit(budget)
    real = session.locate(path)
    if os.path.isdir(real):
        return folder_map(session, real, plain, budget)
    file = session.workspace.load(real)
    mapped = map_for(session.workspace, file)
    if mapped is None:
        raise unsupported(file)
    outline = mapped.outline
    place = f"{outline.language} map of {counted(len(file.text.lines), 'line')}"
    last = f"[{file.name}, {outline.language} map]" if plain else footer(file, place)
    ending = [*file_notes(file), last]
    lines, shown, omitted = _fitted(session, file, outline, plain, budget - size_of(*ending))
    data = {
        **({"path": file.name} if plain else {**file_data(file), "cached": mapped.cached}),
        "language": outline.language,
        "problem": outline.problem or None,
        "imports": _imports(outline),
        "symbols": [entry.data() for entry in shown],
        "omitted": omitted,
    }
    return Result("\n".join([*lines, *ending]), data)


def file_map(session: Session, file: File, outline: Outline, *, plain: bool = False) -> str:
    """A map to put below a file's rows. Its anchors are recorded as shown."""
    heading = f"[Map of {file.name}:]"
    room = min(APPENDED_BUDGET, session.budget.bytes // 2) - size_of(heading)
    lines, _, _ = _fitted(session, file, outline, plain, room)
    return "\n".join([heading, *lines])


def _fitted(
    session: Session, file: File, outline: Outline, plain: bool, room: int
) -> tuple[list[str], list[MapEntry], int]:
    """A map's lines, the entries among them, and how many entries did not fit."""
    imports = name_list(_imports(outline), room // 10)
    above = [f"imports: {imports}"] if imports else []
    below = [f"[The map is partial: {outline.problem}.]"] if outline.partial else []
    entries = entries_of(session, file, outline, plain)
    room -= size_of(*above, *below)
    shown = outermost(entries, room)
    if len(shown) < len(entries):
        shown = outermost(entries, room - size_of(_omission(len(entries))))
        below.append(_omission(len(entries) - len(shown)))
    elif not entries and not outline.partial:
        below.append("[No symbols.]")
    record_anchors(session, file, shown)
    return [*above, *map(str, shown), *below], shown, len(entries) - len(shown)


def _omission(count: int) -> str:
    return f"[Left out: {counted(count, 'symbol')}. `map` with a larger budget shows more.]"


def _imports(outline: Outline) -> list[str]:
    """What the file imports outside its functions."""
    bodies = [symbol for _, symbol in walk(outline) if symbol.kind in CODE_KINDS]
    inside = {line for symbol in bodies for line in range(symbol.start, symbol.stop)}
    return list(dict.fromkeys(each.name for each in outline.imports if each.line not in inside))
