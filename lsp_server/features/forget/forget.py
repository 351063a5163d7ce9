"""Erasing every copy of some files' text from the caches and histories."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import filterfalse
from typing import NamedTuple

from lsp_server.anchors.rows import counted, shown_name
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.features.forget import stores
from lsp_server.features.forget.excerpts import Excerpts
from lsp_server.features.forget.stores import Paths, Place
from lsp_server.history import erasure as history_erasure
from lsp_server.session.session import Result, Session
from lsp_server.store import erasure, texts
from lsp_server.store.database import Store
from lsp_server.store.database_files import files_set_aside, remove_database
from lsp_server.store.erasure import Erased
from lsp_server.store.location import old_store_path
from lsp_server.workspace.workspace import Workspace, expand_home
from lsp_server.write import journal
from lsp_server.write.locks import holding
from lsp_server.write.recovery import recover_interrupted_writes

_NAMED_FILES = 10


class Erasers(NamedTuple):
    """Other features erase their own files. Each takes the store, and says how many went."""

    results: Callable[[Store, Callable[[str], bool], Callable[[object], bool]], int]
    """Also takes a test of an input's name, and one of text."""
    logs: Callable[[Store, Callable[[bytes], bool], float], int]
    """Also takes a test of text, and the time before which every log goes."""


def forget(session: Session, given: Sequence[str], erasers: Erasers) -> Result:
    """Without paths, everything of the workspace and of those nested in it."""
    workspace = session.workspace
    named = [real for path in given for real in _real_paths(session, path)]
    paths = Paths(named or [workspace.root])
    paths.add(stores.in_removed_worktrees(workspace, paths))
    with ExitStack() as stack:
        places = everywhere = stores.all_places(workspace, paths)
        for place in places:
            stack.enter_context(closing(place.store))
            stack.enter_context(closing(place.log))
        problems = [why for place in places for why in _take_over(workspace, place, paths)]
        problems += (why for place in places for why in _finish_writes(workspace, place, paths))
        places = [p for p in places if p.overlaps(paths) or any(map(paths.covers, p.versions()))]
        excerpts, digests = Excerpts(), set[str]()
        _gather(workspace, paths, places, excerpts, digests)
        if given:
            stores.add_other_names(workspace, paths, places)
            for place in places:
                paths.add(stores.missing_lookalikes(place, paths, excerpts.lines))
            _gather(workspace, paths, places, excerpts, digests)
        places += [each for each in everywhere if each not in places and each.has_map_of(digests)]
        sharing = {p for each in places for p, own in each.versions().items() if own & digests}
        total, last_change = Erased(), _last_change(named)
        for place in places:
            if not given and place.root and paths.covers(place.root):
                total = total.plus(_erase_everything(place, erasers))
            else:
                total = total.plus(_erase(place, paths, excerpts, digests, last_change, erasers))
            for store in (place.store, place.log):
                if problem := erasure.scrub(store):
                    problems.append(f"{store.folder} could not be cleared: {problem}.")
        folders = {store.folder for place in places for store in (place.store, place.log)}
        for path in (path for folder in folders for path in files_set_aside(folder)):
            os.remove(path)  # Nothing can be picked out of a damaged database.
            workspace.notify(f"Deleted {path}, which was set aside and may have held the text.")
    if problems:
        advice = "Some text may remain. Run this again once that is mended, or delete that folder."
        raise HashlineError("store-unavailable", " ".join([*problems, advice]))
    as_named = Paths([*named, *stores.in_removed_worktrees(workspace, Paths(named))])
    others = sorted(p for p in sharing if given and os.path.isabs(p) and not as_named.covers(p))
    renamed, copies = list(filter(paths.covers, others)), list(filterfalse(paths.covers, others))
    return _report(workspace, total, named, renamed, copies)


def _real_paths(session: Session, path: str) -> set[str]:
    """A link stands for its target, and for the file that had its name before."""
    folder, name = os.path.split(os.path.normpath(os.path.join(session.cwd, expand_home(path))))
    real = session.locate(path)
    return {real, os.path.join(os.path.realpath(folder), name)}


def _owner(workspace: Workspace, place: Place) -> Workspace:
    owner = Workspace(place.root or workspace.root, workspace.notify)
    owner.store, owner.log = place.store, place.log
    return owner


def _take_over(workspace: Workspace, place: Place, paths: Paths) -> Iterator[str]:
    """An earlier release's store is moved into the new databases, to be erased there."""
    if not os.path.exists(path := old_store_path(folder := place.store.folder)):
        return
    from lsp_server.upgrade.takeover import paths_in, take_over

    if place.overlaps(paths) or any(paths.covers(place.path_of(n)) for n in paths_in(folder)):
        if not place.root:  # Its other names mean nothing without that, and it has no reviews.
            remove_database(path)
        elif not take_over(_owner(workspace, place), folder=folder, erases=True):
            yield f"{path} could not be cleared."


def _finish_writes(workspace: Workspace, place: Place, paths: Paths) -> Iterator[str]:
    """A journal holds whole files. Wait for each one's writer, or recover from its death."""
    owner = _owner(workspace, place)
    folder = journal.journal_folder(place.log.folder)

    def is_in(name: str) -> bool:
        with suppress(FileNotFoundError):
            return any(map(paths.covers, journal.read(os.path.join(folder, name))[0].paths))
        return False

    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if place.overlaps(paths) or is_in(name):
            with holding([name.partition("-")[0]]):
                if place.root:
                    recover_interrupted_writes(owner)
                if is_in(name):
                    yield f"{folder} holds an interrupted write that could not be rolled back."


def _gather(
    workspace: Workspace, paths: Paths, places: list[Place], excerpts: Excerpts, digests: set[str]
) -> None:
    """Collect what is known of the files' text, from the stores and from the disk."""
    for place in places:
        own = {d for path, some in place.versions().items() if paths.covers(path) for d in some}
        digests |= own
        for text in _stored_texts(place, paths, own):
            if excerpts.is_full:
                break
            excerpts.add(text)
    for path in _files_on_disk(paths):
        if excerpts.is_full:
            break
        with suppress(HashlineError):
            excerpts.add(text := workspace.load_from_disk(path).text)
            digests |= {text.digest} - {stores.EMPTY_DIGEST}


def _stored_texts(place: Place, paths: Paths, digests: set[str]) -> Iterator[Text]:
    yield from filter(None, (texts.load(place.store, digest) for digest in digests))
    yield from history_erasure.texts(place.log, digests, lambda n: paths.covers(place.path_of(n)))


def _files_on_disk(paths: Paths) -> Iterator[str]:
    for path in sorted(paths.all):
        inside = (os.path.join(top, name) for top, _, names in os.walk(path) for name in names)
        yield from filter(os.path.isfile, [path] if os.path.isfile(path) else inside)


def _last_change(named: list[str]) -> float:
    """A log from before this time may hold a version that Hashline never saw."""
    if not named or not all(map(os.path.exists, named)):
        return time.time()
    folders = (top for path in named for top, _, _ in os.walk(path))
    return max(os.stat(path).st_ctime for path in [*named, *folders, *_files_on_disk(Paths(named))])


def _erase(
    place: Place,
    paths: Paths,
    excerpts: Excerpts,
    digests: set[str],
    last_change: float,
    erasers: Erasers,
) -> Erased:
    def is_meant(name: str) -> bool:
        return paths.covers(place.path_of(name))

    erasure.erase_memos(place.store, excerpts.are_in)
    others = {d for path, some in place.versions().items() if not paths.covers(path) for d in some}
    erased = history_erasure.erase(place.log, is_meant, digests, excerpts.are_in)
    cached = erasure.erase(place.store, is_meant, digests, others).versions
    return erased._replace(
        versions=max(erased.versions, cached),
        results=erasers.results(place.store, is_meant, excerpts.are_in),
        logs=erasers.logs(place.store, excerpts.are_in, last_change),
    )


def _erase_everything(place: Place, erasers: Erasers) -> Erased:
    store = place.store
    results = erasers.results(store, lambda _: True, lambda _: True)
    logs = erasers.logs(store, lambda _: True, time.time())
    erased = erasure.erase_everything(store).plus(history_erasure.erase_everything(place.log))
    return erased._replace(results=results, logs=logs)


def _report(
    workspace: Workspace, erased: Erased, named: list[str], renamed: list[str], copies: list[str]
) -> Result:
    def listed(paths: list[str]) -> str:
        names = [shown_name(workspace.name_of(path)) for path in paths[:_NAMED_FILES]]
        return ", ".join(names + ["…"] * (len(paths) > _NAMED_FILES))

    nouns = ("version", "undo record", "listed change", "cached result", "run log")
    counts = [counted(count, noun) for count, noun in zip(erased, nouns, strict=True) if count]
    lines = [f"Erased {', '.join(counts)}." if counts else "No text was kept."]
    if named and erased.logs:
        lines.append(
            "Every run log from before the last change to these files is erased, as it may hold "
            "a version that Hashline never saw."
        )
    if renamed:
        lines.append(f"That includes other names of the same files: {listed(renamed)}.")
    if copies:
        lines.append(f"The same text was also in {listed(copies)}, whose other versions are kept.")
    if missing := sorted({path for path in named if not os.path.lexists(path)}):
        lines.append(f"Not on disk: {listed(missing)}.")
    names = {"other_names": renamed, "copies": copies}
    data = {key: list(map(workspace.name_of, paths)) for key, paths in names.items()}
    return Result("\n".join(lines), {**erased._asdict(), **data})
