"""Stand-ins for the clients' built-in tools, which send the payloads that the real ones send.

They call the hook in this process. tests/clients runs the real clients.
"""

import itertools
import json
import shutil
import subprocess

import pytest

from lsp_server.hooks.answering import answer


class Claude:
    """Each tool returns what the hooks said, and sets `denied`."""

    name, before, after = "claude", "PreToolUse", "PostToolUse"

    def __init__(self, project, conversation="5f0c2d1e", **fields):
        self.project = project
        self.fields = {"session_id": conversation, "cwd": str(project.root), **fields}
        self.problems = []
        self.denied = False
        self.seconds = 600
        self.may_fail = False
        self.meanwhile = lambda: None
        """Runs between the first hook and the tool."""
        self._calls = itertools.count()

    def payload(self, event, **fields):
        return json.dumps({**self.fields, "hook_event_name": event, **fields})

    def fire(self, event, **fields):
        outcome = answer(self.name, self.payload(event, **fields).encode(), "", self.seconds)
        assert self.may_fail or "It failed with" not in outcome.problem
        self.problems += filter(None, [outcome.problem])
        reply = json.loads(outcome.reply or "{}")
        return reply.get("hookSpecificOutput", reply)

    def use(self, tool, arguments, run):
        call = {"tool_name": tool, "tool_input": arguments}
        if self.name != "gemini":
            call["tool_use_id"] = f"t{next(self._calls)}"
        reply = self.fire(self.before, **call)
        assert reply.get("permissionDecision", reply.get("decision")) in (None, "deny")
        self.denied = bool(reply)
        if reply:
            return reply.get("permissionDecisionReason") or reply["reason"]
        self.meanwhile()
        self.reply = self.fire(self.after, **call, tool_response=run())
        return self.reply.get("additionalContext", "")

    def prompt(self, text):
        return self.fire("UserPromptSubmit", prompt=text)

    def path(self, name):
        return str(self.project.root / name)

    def text(self, name):
        return self.project.text(name).replace("\r\n", "\n")

    def read(self, name, start=1, count=None):
        def run():
            lines = self.text(name).split("\n")
            shown = lines[start - 1 :][:count]
            file = {"content": "\n".join(shown), "startLine": start, "numLines": len(shown)}
            return {"type": "text", "file": {**file, "totalLines": len(lines)}}

        return self.use("Read", {"file_path": self.path(name)}, run)

    def replace(self, name, old, new):
        text = self.project.text(name)
        if "\r\n" in text:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        self.project.write(name, text.replace(old, new))
        return {}

    def edit(self, name, old, new, everywhere=False):
        texts = {"old_string": old, "new_string": new, "replace_all": everywhere}
        arguments = {"file_path": self.path(name), **texts}
        return self.use("Edit", arguments, lambda: self.replace(name, old, new))

    def write(self, name, content, tool="Write"):
        arguments = {"file_path": self.path(name), "content": content}
        return self.use(tool, arguments, lambda: self.project.write(name, content) and {})

    def output_of(self, command):
        if not shutil.which("sh"):
            pytest.skip("needs a POSIX shell")
        options = {"cwd": self.project.root, "capture_output": True, "text": True}
        return subprocess.run(["sh", "-c", command], check=False, **options).stdout

    def shell(self, command):
        return self.use("Bash", {"command": command}, lambda: {"stdout": self.output_of(command)})


class Codex(Claude):
    name = "codex"

    def shell(self, command):
        return self.use("Bash", {"command": command}, lambda: self.output_of(command))

    def read(self, name):
        return self.shell(f"cat {name}")

    def patch(self, body, run):
        command = f"*** Begin Patch\n{body}\n*** End Patch\n"
        return self.use("apply_patch", {"command": command}, lambda: (run(), "Success.")[1])

    def edit(self, name, old, new, header=""):
        lines = [
            sign + line for sign, text in (("-", old), ("+", new)) for line in text.split("\n")
        ]
        body = "\n".join([f"*** Update File: {name}", f"@@ {header}".strip(), *lines])
        return self.patch(body, lambda: self.replace(name, old, new))

    def write(self, name, content):
        body = "\n+".join([f"*** Add File: {name}", *content.splitlines()])
        return self.patch(body, lambda: self.project.write(name, content))


class Gemini(Claude):
    name, before, after = "gemini", "BeforeTool", "AfterTool"

    def read(self, name):
        return self.use("read_file", {"file_path": name}, lambda: {"llmContent": self.text(name)})

    def edit(self, name, old, new):
        arguments = {"file_path": name, "old_string": old, "new_string": new}
        return self.use("replace", arguments, lambda: self.replace(name, old, new))

    def write(self, name, content):
        return super().write(name, content, "write_file")


class Opencode(Claude):
    name = "opencode"

    def use(self, tool, arguments, run):
        call = {"tool": tool, "sessionID": "ses_1", "callID": f"t{next(self._calls)}"}
        reply = self.fire("tool.execute.before", input=call, output={"args": arguments})
        self.denied = bool(reply)
        if reply:
            return reply["deny"]
        self.meanwhile()
        reply = self.fire("tool.execute.after", input={**call, "args": arguments}, output=run())
        return reply.get("note", "")

    def read(self, name):
        def run():
            text = self.text(name).removesuffix("\n")
            count = text.count("\n") + 1
            shown = {"text": text, "lineStart": 1, "lineEnd": count, "totalLines": count}
            return {"metadata": {"display": shown}}

        return self.use("read", {"filePath": self.path(name)}, run)

    def edit(self, name, old, new):
        arguments = {"filePath": self.path(name), "oldString": old, "newString": new}
        return self.use("edit", arguments, lambda: self.replace(name, old, new))

    def write(self, name, content):
        arguments = {"filePath": self.path(name), "content": content}
        return self.use("write", arguments, lambda: self.project.write(name, content) and {})


CLIENTS = (Claude, Codex, Gemini, Opencode)
TWINS = "def a():\n    return 0\n\n\ndef b():\n    return 0\n"
TWIN_CHANGED = TWINS.replace("return 0", "return 1", 1)


def numbered(count):
    return "".join(f"v{number} = {number}\n" for number in range(1, count + 1))
