"""The files that a plan names: finding them, and what is wrong with them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from lsp_server.documents.resolved import Problem, Resolved, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target, Targets
from lsp_server.edits.operations import FileVerb, LineEdit
from lsp_server.edits.plan import Plan, PlanFileEdit, Section
from lsp_server.errors import HashlineError
from lsp_server.write.staging import is_free


class PlanFiles:
    """The files of one plan. Its paths are relative to the root, or to one of `folders`."""

    def __init__(
        self, targets: Targets, plan: Plan, folders: Sequence[str], pinned: set[str]
    ) -> None:
        self._targets = targets
        self._plan = plan
        self.base = self._choose_base(folders, pinned)
        self.problems: list[Problem] = []
        self.files: dict[Section, Target] = {}
        created = [each.section for each in plan.file_edits if each.edit.verb is FileVerb.CREATE]
        # A file that this plan has renamed or removed may be known to neither git nor the store.
        own = {os.path.normpath(each.section.path) for each in plan.file_edits}
        removed = [each.section for each in plan.file_edits if each.edit.verb is FileVerb.REMOVE]
        others = [each.destination for each in plan.edits if each.destination]
        for section in [*plan.sections, *others, *created, *removed]:
            is_own = os.path.normpath(section.path) in own and section not in removed
            find = targets.existing_or_new if is_own else targets.current_or_former
            try:
                self.files[section] = find(section.path, self.base)
            except HashlineError as error:
                self.problems.append(Problem(section.extent, error.detached()))

    def file_edits(self, anchors: Sequence[Resolved]) -> list[ResolvedFileEdit]:
        """The plan's creations, removals and renames. `anchors` include those of removals."""
        by_extent = {each.mention.extent: each for each in anchors}
        found = []
        for source in self._plan.file_edits:
            target, anchor = self.files.get(source.section), by_extent.get(source.section.extent)
            if target or source.destination:
                try:
                    path, new_path = self._entries(source)
                    if new_path and not os.path.lexists(path):
                        target = self._targets.not_on_disk(path)
                    found.append(ResolvedFileEdit(source, path, new_path, target, anchor))
                except HashlineError as error:
                    self.problems.append(Problem(source.section.extent, error.detached()))
        return found

    def renamed(self, file_edits: Sequence[ResolvedFileEdit]) -> dict[Target, Target]:
        """The new file of each that is gone because this plan, or anything else, renamed it."""
        by_plan = {each.path: each.new_path for each in file_edits}
        found = {}
        for target in {each for each in self.files.values() if each.is_missing}:
            if new_path := by_plan.get(target.file.path) or target.new_name:
                with suppress(HashlineError):
                    found[target] = self._targets.named(new_path)
        return found

    def check(
        self, edits: Sequence[ResolvedEdit], file_edits: Sequence[ResolvedFileEdit]
    ) -> list[ResolvedEdit]:
        """Adds the problems of the pending edits. Returns the edits that have a file to go to."""
        pending = [each for each in file_edits if not each.applied]
        self.problems += _file_problems(pending, edits)
        created = {each.target for each in pending if each.source.edit.verb is FileVerb.CREATE}
        used = {each.source.section for each in edits}
        lost = {each for each in self._plan.sections if each not in used}
        usable = []
        for edit in edits:
            anchors = () if edit.applied else edit.anchors
            own = {a.mention.section for a in anchors if a.has_no_file}
            if edit.to and edit.to.is_missing and edit.to not in created and not edit.applied:
                own.add(edit.source.destination)
            lost |= {each for each in own if each}
            usable += [] if own else [edit]
        missing = {each: t for each in lost if (t := self.files.get(each)) and t.is_missing}
        self.problems += [Problem(each.extent, t.not_found()) for each, t in missing.items()]
        return usable

    def _entries(self, source: PlanFileEdit) -> tuple[str, str]:
        workspace = self._targets.workspace
        path = workspace.locate_entry(source.section.path, self.base)
        if source.edit.verb is not FileVerb.CREATE:
            workspace.refuse_link(path)
        new_path = source.edit.to_path and workspace.locate_entry(source.edit.to_path, self.base)
        self._targets.consulted.update(filter(None, (path, new_path)))
        return path, new_path

    def _choose_base(self, folders: Sequence[str], pinned: set[str]) -> str:
        """The root, unless the plan was evidently written for another folder.

        `pinned` names the files that the plan has pins on.
        """
        root = self._targets.workspace.root
        if not folders:
            return root
        found = {base: self._sections_in(base) for base in (root, *folders)}
        if len(candidates := [base for base in found if found[base]]) <= 1:
            return candidates[0] if candidates else root
        for base in candidates:
            if any(target.file.name in pinned for target in found[base].values()):
                return base
        return next((base for base in candidates if self._was_seen(found[base])), candidates[0])

    def _sections_in(self, base: str) -> dict[Section, Target]:
        found = {}
        for section in self._plan.sections:
            with suppress(HashlineError):
                find = self._targets.current_or_former
                is_root = base == self._targets.workspace.root
                found[section] = (find if is_root else self._targets.named)(section.path, base)
        return found

    def _was_seen(self, files: Mapping[Section, Target]) -> bool:
        """Whether these files had a stated version, or were shown with one of the anchors."""
        if any(each.version and target.digests_of(each.version) for each, target in files.items()):
            return True
        firsts = {
            e.section: e.edit.target for e in self._plan.edits if isinstance(e.edit, LineEdit)
        }
        return any(
            not s.version and s in firsts and t.shown_at(firsts[s]) for s, t in files.items()
        )


def _file_problems(
    pending: Sequence[ResolvedFileEdit], edits: Sequence[ResolvedEdit]
) -> Iterator[Problem]:
    uses = Counter(path for each in pending for path in {each.path, each.new_path} if path)
    edited = {each.target.file.path for each in edits if not each.applied and not each.to}
    for each in pending:
        source, verb = each.source, each.source.edit.verb
        made = source.destination or source.section
        if verb is not FileVerb.CREATE and each.target and each.target.is_missing:
            yield Problem(source.section.extent, each.target.not_found())
        elif verb is FileVerb.RENAME and not os.path.lexists(each.path):
            yield _problem(source.section, "file-not-found", "does not exist")
        elif verb is not FileVerb.REMOVE and not _has_free_path(each):
            yield _problem(made, "file-exists", "exists already")
        elif uses[each.path] > 1 or uses[each.new_path] > 1:
            yield _problem(made, "overlapping-edit", "is named by another such statement too")
        elif verb is FileVerb.REMOVE and each.path in edited:
            yield _problem(made, "overlapping-edit", "is removed, so its edits would be lost")


def _has_free_path(each: ResolvedFileEdit) -> bool:
    return is_free(each.new_path, each.path) if each.new_path else is_free(each.path)


def _problem(section: Section, code: str, why: str) -> Problem:
    return Problem(section.extent, HashlineError(code, f"{section.path} {why}."))
