"""What a result depends on, as its caller names it: globs, symbols and citations."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.globs import expand_braces, has_wildcard

MAX_DEPTH = 200
SYMBOL_MARK = "::"


class ScopeItem(NamedTuple):
    kind: Literal["glob", "except", "symbol", "citation"]
    path: str
    """Relative to the workspace, whichever folder it was named from."""
    part: str = ""
    """What follows the path of a symbol or a citation: `::Cart.total`, `:12:3c8`."""

    def __str__(self) -> str:
        return f"{'!' * (self.kind == 'except')}{self.path}{self.part}"


Scope = tuple[ScopeItem, ...]


def parse_scope(session: Session, texts: Iterable[str]) -> Scope:
    """The scope that some texts name. It is the same in any order and from any folder."""
    items = {item for text in texts for item in _items(session, text)}
    if all(item.kind == "except" for item in items):
        raise HashlineError(
            "invalid-usage", "The scope must name what the result depends on, such as 'src/**'."
        )
    return tuple(sorted(items))


def glob_from_root(session: Session, glob: str) -> str:
    """A glob relative to the workspace. With no folder in it, a wildcard matches at any depth."""
    at_any_depth = has_wildcard(glob) and "/" not in glob.rstrip("/") and glob != "**"
    return _from_root(session, f"**/{glob}" if at_any_depth else glob)


def _items(session: Session, text: str) -> Iterator[ScopeItem]:
    if not text.removeprefix("!") or "\0" in text or text.count("/") > MAX_DEPTH:
        raise HashlineError("invalid-glob", f"{text!r:.80} cannot be a scope.")
    if os.path.lexists(os.path.join(session.cwd, text)):
        yield ScopeItem("glob", _from_root(session, text))
    elif text.startswith("!"):
        yield from (ScopeItem("except", glob) for glob in _globs(session, text[1:]))
    elif SYMBOL_MARK in text:
        path, _, symbol = text.partition(SYMBOL_MARK)
        yield ScopeItem("symbol", _from_root(session, path), SYMBOL_MARK + symbol)
    elif ":" in text and (cited := _cited_path(text)) is not None:
        yield ScopeItem("citation", _from_root(session, cited), text.strip().removeprefix(cited))
    else:
        yield from (ScopeItem("glob", glob) for glob in _globs(session, text))


def _cited_path(text: str) -> str | None:
    from lsp_server.anchors.citation import parse_citation  # Its patterns are slow to compile.

    citation = parse_citation(text)
    return citation.paths[0] if citation else None


def _globs(session: Session, text: str) -> list[str]:
    return [glob_from_root(session, glob) for glob in expand_braces(text)]


def _from_root(session: Session, path: str) -> str:
    """A path relative to the workspace. Links stay, so that redirecting one counts as a change."""
    root = session.workspace.root
    name = os.path.relpath(os.path.join(session.cwd, path), root).replace(os.sep, "/")
    if name.split("/")[0] == "..":  # Outside, or inside by way of a link to the workspace.
        return os.path.relpath(session.locate(path), root).replace(os.sep, "/")
    return name
