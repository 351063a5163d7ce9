"""Telling which of the files that a command removed it has only renamed."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import real_lines, splices_between
from lsp_server.recording.snapshots import Snapshot, identity_of, with_text
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change

# As in git, two files are one if they share this much.
_RENAME_SHARE = 0.5
_MAX_COMPARED_PAIRS = 10_000


class FilePair(NamedTuple):
    """A file as it would be without the command, and as it is."""

    old: File
    new: File
    old_mode: int | None
    new_mode: int | None

    def change(self) -> Change:
        old, new, old_mode, new_mode = self
        if not new.exists:
            return Change.removal(old)._replace(old_mode=old_mode, mode=new_mode)
        return Change(old, splices_between(old.text, new.text), old_mode=old_mode, mode=new_mode)


def text_renames(pairs: dict[str, FilePair]) -> Iterator[Change]:
    """Takes the files that were renamed out of `pairs`."""
    removed = [pair for pair in pairs.values() if not pair.new.exists]
    written = [pair for pair in pairs.values() if pair.new.exists]
    for source, target in _matched(removed, written):
        del pairs[source.old.name], pairs[target.new.name]
        if target.old.exists:
            yield Change.removal(target.old)._replace(old_mode=target.old_mode)
        old_mode = (
            source.old_mode
            if (source.old_mode or 0) & 0o100 != (target.new_mode or 0) & 0o100
            else target.new_mode
        )
        change = FilePair(source.old, target.new, old_mode, target.new_mode).change()
        yield change._replace(renamed_to=with_text(target.new, None))


def other_renames(
    home: Workspace,
    before: Snapshot,
    touched: Mapping[str, os.stat_result | None],
    unknown_to_git: Sequence[str],
) -> Iterator[Change]:
    """The renames of files that are not text, which count as empty."""
    files = before.files
    gone = {
        files[name].identity: name
        for name, info in touched.items()
        if not info and name in files and not files[name].is_known
    }
    for name in (each for each in unknown_to_git if each not in files):
        info = touched[name]
        if info and stat.S_ISREG(info.st_mode) and (former := gone.get(identity_of(info))):
            old, new = (File(home.path_of(n), n, Text(""), data=b"") for n in (former, name))
            mode = stat.S_IMODE(info.st_mode)
            yield FilePair(old, new, mode, mode).change()._replace(renamed_to=with_text(new, None))


def _matched(
    removed: Sequence[FilePair], written: Sequence[FilePair]
) -> Iterator[tuple[FilePair, FilePair]]:
    """Each removed file with the one that it became: the same text, or else the most alike."""
    by_text: dict[str, list[FilePair]] = {}
    for target in written:
        by_text.setdefault(target.new.text.raw, []).append(target)
    rest = []
    for source in removed:
        name, same = os.path.basename(source.old.name), by_text.get(source.old.text.raw, [])
        named = [each for each in same if os.path.basename(each.new.name) == name]
        if found := named or (same if not source.old.text.is_empty else []):
            yield source, same.pop(same.index(found[0]))
        else:
            rest.append(source)
    new = [each for some in by_text.values() for each in some if not each.old.exists]
    if len(rest) * len(new) > _MAX_COMPARED_PAIRS:
        return
    shares = [
        (_share(a.old.text, b.new.text), i, j)
        for i, a in enumerate(rest)
        for j, b in enumerate(new)
    ]
    taken: set[tuple[int, int]] = set()
    for share, i, j in sorted(shares, reverse=True):
        if share >= _RENAME_SHARE and taken.isdisjoint([(0, i), (1, j)]):
            taken.update([(0, i), (1, j)])
            yield rest[i], new[j]


def _share(one: Text, other: Text) -> float:
    a, b = (Counter(filter(str.strip, real_lines(text))) for text in (one, other))
    return (a & b).total() / max(a.total(), b.total(), 1)
