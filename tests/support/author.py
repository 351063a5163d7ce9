"""One session's tools in this process: quicker than a frontend, for tests that need none."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.review.undo import undo
from lsp_server.tools.read import read
from lsp_server.write.edit import edit, edit_files
from lsp_server.write.overwrite import write
from lsp_server.write.replace import replace as replace_in_files
from tests.support.project import anchors_in


def insert_before(anchor, text):
    return {"insert_before": {"anchor": anchor, "new_text": text}}


def move_lines(start, end, after):
    return {"move_lines": {"start_anchor": start, "end_anchor": end, "after_anchor": after}}


def copy_lines(start, end, after):
    return {"copy_lines": move_lines(start, end, after)["move_lines"]}


def move_to(start, end, path, after=None, verb="move"):
    fields = {"start_anchor": start, "end_anchor": end, "to_path": path, "after_anchor": after}
    return {f"{verb}_lines": fields}


def indent(start, end, by):
    return {"indent_lines": {"start_anchor": start, "end_anchor": end, "by": by}}


def create(content):
    return {"create_file": {"content": content}}


def rename(to):
    return {"rename_file": {"to": to}}


REMOVE = {"remove_file": {}}


def replace(old, new, **options):
    return {"replace": {"old_text": old, "new_text": new, **options}}


def replace_symbol(symbol, body):
    return {"replace_symbol": {"symbol": symbol, "new_body": body}}


def numbered(count, word="line"):
    return "".join(f"{word} {n}\n" for n in range(1, count + 1))


class Author:
    def __init__(self, project, name="default"):
        self.project = project
        self.session = project.session(name)

    def read(self, name, **options):
        return self._call(read, name, **options)

    def anchors(self, name, **options):
        return anchors_in(self.read(name, **options).text)

    def version(self, name, **options):
        """Read the file, and return the version that the read names."""
        return self.read(name, **options).data["version"]

    def given(self, name, content):
        """Save a file from outside, read it, and return its anchors."""
        self.project.write(name, content)
        return self.anchors(name)

    def edit(self, name, *edits, **options):
        return self._call(edit, name, list(edits), **options)

    def write(self, name, content, **options):
        return self._call(write, name, content, **options)

    def apply(self, files, **options):
        """`files` gives each path's edits."""
        listed = [{"path": path, "edits": list(edits)} for path, edits in files.items()]
        return self._call(edit_files, listed, **options)

    def replace(self, *arguments, **options):
        return self._call(replace_in_files, *arguments, **options)

    def undo(self, **options):
        return self._call(undo, **options)

    def refused(self, tool, *arguments, **options):
        """The error that a call ends with, having changed no file."""
        before = self.files()
        with pytest.raises(HashlineError) as caught:
            getattr(self, tool)(*arguments, **options)
        assert self.files() == before
        assert tool == "read" or caught.value.message.startswith("Nothing was written. ")
        return caught.value

    def _call(self, tool, *arguments, **options):
        self.session.workspace.refresh()
        return tool(self.session, *arguments, **options)

    def files(self):
        """The bytes of each file, and None for each folder."""
        paths = (path for path in self.project.root.rglob("*") if ".git" not in path.parts)
        return {path: path.read_bytes() if path.is_file() else None for path in paths}
