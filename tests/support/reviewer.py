"""A person who reviews, and the agents that they review, all in this process."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.review import decisions, report
from lsp_server.review.listing import Selection, examine
from lsp_server.review.notices import take_notices
from tests.support.author import Author, insert_before
from tests.support.project import insert_after, replace_lines


def values(count):
    return "".join(f"v{n} = {n}\n" for n in range(1, count + 1))


class Writer(Author):
    """An agent that reads a file and then edits it. Lines count from 1."""

    def put(self, name, first, text, last=None):
        seen, version = self.anchors(name), self.version(name)
        return self.edit(
            name, replace_lines(seen[first], seen[last or first], text), version=version
        )

    def delete(self, name, first, last=None):
        return self.put(name, first, "", last)

    def insert(self, name, after, text):
        seen, version = self.anchors(name), self.version(name)
        edit = insert_after(seen[after], text) if after else insert_before(seen[1], text)
        return self.edit(name, edit, version=version)

    def rewrite(self, name, content):
        self.read(name)
        return self.write(name, content)

    def remove(self, name):
        self.read(name)
        return self.apply({name: [{"remove_file": {}}]})

    def rename(self, name, to):
        return self.apply({name: [{"rename_file": {"to": to}}]})

    def notices(self):
        return take_notices(self.session)


class Reviewer(Author):
    def changes(self, *fields):
        found = map(report.as_data, Selection().of(examine(self.session.workspace)))
        fields = fields or ("session", "line", "state")
        return [
            tuple(each[key] for key in fields) if fields[1:] else each[fields[0]] for each in found
        ]

    def keep(self, *ids, by=None):
        return decisions.keep(self.session, Selection(ids, by)).changes

    def reject(self, *ids, by=None, turn=None, reason="", force=False):
        selection = Selection(ids, by, turn=turn)
        return decisions.reject(self.session, selection, reason, force=force).changes

    def cannot_reject(self, *ids, by=None):
        before = self.files(), self.changes("id", "state")
        with pytest.raises(HashlineError) as caught:
            self.reject(*ids, by=by)
        assert (self.files(), self.changes("id", "state")) == before
        assert caught.value.message.startswith("Nothing was written. ")
        return caught.value.code

    def types(self, name, old, new):
        text = self.project.text(name)
        assert text.count(old) == 1
        self.project.write(name, text.replace(old, new))
