"""A hooked agent whose write lands while a person is typing in the file."""

from tests.support.hooked import Claude, numbered

BEFORE = numbered(9)
# VS Code notices a change on disk only by the file's size.
LENGTHS = {"same-length": "v5 = 7", "longer": "v5 = 5555"}


def write(claude: Claude, tool, name, new):
    """Has the tool change the fifth line. Returns what the hook after it said."""
    if tool == "sed":
        return claude.shell(f"sed -i.old 's/^v5 = 5/{new}/' {name} && rm {name}.old")
    return claude.edit(name, "v5 = 5", new)


def listed(project, name):
    changes = project.json("changes")["changes"]
    return [(each["after"], each["state"]) for each in changes if each["path"] == name]


def write_from_before(claude: Claude, tool, name, new):
    """Like `write`, by a tool that works the file's whole text out before it asks permission."""
    content = BEFORE.replace("v5 = 5", new)
    if tool == "write":
        return claude.write(name, content)
    arguments = {"file_path": claude.path(name), "old_string": "v5 = 5", "new_string": new}
    return claude.use("Edit", arguments, lambda: claude.project.write(name, content) and {})
