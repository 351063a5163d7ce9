"""How each real client is pointed at the scripted model, and how its built-in tools are called."""

import json
import subprocess
from pathlib import Path

from tests.clients.model import ToolCall

PROGRAMS = Path(__file__).parent / "node_modules" / ".bin"


class Driver:
    """`env` is the client's whole environment. Its home is empty, and it holds no real key."""

    def __init__(self, root, env, url):
        self.root, self.env, self.url = root, env, url
        self.home = Path(env["HOME"])
        self.configure()

    def save(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def trust(self):
        """Do what `hashline setup` says that the client will ask of its user."""

    def run(self, prompt, conversation="new"):
        """Send a prompt in a "new" conversation, the "last" or a "fork" of it. Returns the log."""
        program, *arguments = self.command(prompt, self.conversations()[conversation])
        done = subprocess.run(
            [PROGRAMS / program, *arguments],
            cwd=self.root,
            env={**self.env, "PWD": str(self.root)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        print(done.stdout)
        done.check_returncode()
        return done.stdout

    def conversations(self):
        """The options that choose each. A fork is left out where it does not name its parent."""
        return {"new": [], "last": ["--continue"]}

    def shell_in(self, folder, command):
        return self.shell(f"cd {Path(folder).name} && {command}")

    def search(self, word, folder):
        return self.shell(f"grep -rn {word} {folder}")

    def delegate(self, prompt):
        return (yield self.task(prompt))

    def answer(self, text):
        """End a subagent's script."""
        return text
        yield


class Claude(Driver):
    agent = "general-purpose"
    replaces_output = True

    def configure(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "none"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

    def conversations(self):
        return {**super().conversations(), "fork": ["--continue", "--fork-session"]}

    def command(self, prompt, conversation):
        allowed = "Read,Edit,Write,Bash,Agent,mcp__hashline"
        options = ["--model", "sonnet", "--permission-mode", "default", "--allowedTools", allowed]
        return ["claude", "-p", prompt, *conversation, *options]

    def read(self, path):
        return ToolCall("Read", {"file_path": path})

    def edit(self, path, old, new):
        return ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new})

    def write(self, path, content):
        return ToolCall("Write", {"file_path": path, "content": content})

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def hashline(self, tool, **arguments):
        return ToolCall(f"mcp__hashline__{tool}", arguments)

    def task(self, prompt):
        task = {"description": "Look", "prompt": prompt, "subagent_type": self.agent}
        return ToolCall("Agent", {**task, "run_in_background": False})


class Codex(Driver):
    agent = "default"
    replaces_output = False

    def configure(self):
        self.env["SCRIPTED_KEY"] = "none"
        self.config = f"""
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            projects."{self.root}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
        """
        self.save(".codex/config.toml", self.config)

    def trust(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [PROGRAMS / "codex", "app-server"]
        with subprocess.Popen(command, cwd=self.root, env=self.env, **pipes) as server:

            def ask(method, **params):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                replies = map(json.loads, server.stdout)
                return next(each["result"] for each in replies if each.get("id") == method)

            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            [project] = ask("hooks/list", cwds=[str(self.root)])["data"]
        config = (self.home / ".codex/config.toml").read_text()
        for hook in project["hooks"]:
            config += f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        self.save(".codex/config.toml", config)

    def conversations(self):
        last = max((each.stem[-36:] for each in self.home.rglob("rollout-*.jsonl")), default="")
        return {"new": [], "last": ["resume", last], "fork": ["fork", last]}

    def command(self, prompt, conversation):
        options = ["-m", "gpt-6.3-astra", "-s", "workspace-write", "--add-dir", self.root / ".git"]
        return ["codex", "exec", *options, *conversation, prompt]

    def call(self, tool, arguments):
        """This model calls every tool from JavaScript."""
        return ToolCall("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def patch(self, header, lines):
        return self.call(
            "apply_patch", "\n".join(["*** Begin Patch", header, *lines, "*** End Patch"])
        )

    def read(self, path):
        return self.shell(f"sed -n '1,200p' '{path}'")

    def edit(self, path, old, new):
        lines = [
            sign + line for sign, text in (("-", old), ("+", new)) for line in text.split("\n")
        ]
        return self.patch(f"*** Update File: {path}", ["@@", *lines])

    def write(self, path, content):
        return self.patch(f"*** Add File: {path}", [f"+{line}" for line in content.splitlines()])

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def shell_in(self, folder, command):
        return self.call("exec_command", {"cmd": command, "workdir": folder})

    def hashline(self, tool, **arguments):
        return self.call(f"mcp__hashline__{tool}", arguments)

    def delegate(self, prompt):
        self.tasks = getattr(self, "tasks", 0) + 1
        task = {"task_name": f"look{self.tasks}", "message": prompt, "fork_turns": "none"}
        result = yield ToolCall("spawn_agent", task, "collaboration")
        if "Cached" in result:
            return result
        return result + (yield ToolCall("wait_agent", {"timeout_ms": 300_000}, "collaboration"))


class Gemini(Driver):
    agent = "generalist"
    replaces_output = False

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "none"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"disableLoopDetection": True},
        }
        self.save(".gemini/settings.json", settings)
        self.save(".gemini/trustedFolders.json", {str(self.root): "TRUST_FOLDER"})

    def conversations(self):
        return {"new": [], "last": ["--resume", "latest"]}

    def command(self, prompt, conversation):
        options = ["-m", "gemini-3-pro-preview", "--approval-mode", "yolo"]
        return ["gemini", "-p", prompt, *options, *conversation]

    def read(self, path):
        return ToolCall("read_file", {"file_path": path})

    def edit(self, path, old, new):
        texts = {"old_string": old, "new_string": new, "instruction": "Edit it."}
        return ToolCall("replace", {"file_path": path, **texts})

    def write(self, path, content):
        return ToolCall("write_file", {"file_path": path, "content": content})

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def shell_in(self, folder, command):
        return ToolCall("run_shell_command", {"command": command, "dir_path": folder})

    def search(self, word, folder):
        return ToolCall("grep_search", {"pattern": word, "dir_path": folder})

    def hashline(self, tool, **arguments):
        return ToolCall(f"mcp_hashline_{tool}", arguments)

    def task(self, prompt):
        return ToolCall("invoke_agent", {"agent_name": self.agent, "prompt": prompt})

    def answer(self, text):
        yield ToolCall("complete_task", {"result": {"response": text}})


class Opencode(Driver):
    agent = "general"
    replaces_output = True

    def configure(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        self.env["npm_config_offline"] = "true"
        provider = {"anthropic": {"options": {"baseURL": f"{self.url}/v1", "apiKey": "none"}}}
        self.save(".config/opencode/opencode.json", {"share": "disabled", "provider": provider})

    def conversations(self):
        return {**super().conversations(), "fork": ["--continue", "--fork"]}

    def command(self, prompt, conversation):
        return ["opencode", "run", "-m", "anthropic/claude-sonnet-4-5", *conversation, prompt]

    def read(self, path):
        return ToolCall("read", {"filePath": path})

    def edit(self, path, old, new):
        return ToolCall("edit", {"filePath": path, "oldString": old, "newString": new})

    def write(self, path, content):
        return ToolCall("write", {"filePath": path, "content": content})

    def shell(self, command):
        return ToolCall("bash", {"command": command})

    def shell_in(self, folder, command):
        return ToolCall("bash", {"command": command, "workdir": folder})

    def hashline(self, tool, **arguments):
        return ToolCall(f"hashline_{tool}", arguments)

    def task(self, prompt):
        return ToolCall(
            "task", {"description": "Look", "prompt": prompt, "subagent_type": self.agent}
        )


class Copilot(Driver):
    agent = "explore"
    replaces_output = True

    def configure(self):
        provider = {"BASE_URL": self.url, "TYPE": "anthropic", "API_KEY": "none"}
        self.env |= {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        self.env |= {"COPILOT_MODEL": "claude-sonnet-4.5", "COPILOT_OFFLINE": "true"}
        self.save(".copilot/config.json", {"trustedFolders": [str(self.root)]})

    def command(self, prompt, conversation):
        options = ["--allow-all-tools", "--no-auto-update"]
        return ["copilot", "-p", prompt, *options, *conversation]

    def read(self, path):
        return ToolCall("view", {"path": path})

    def edit(self, path, old, new):
        return ToolCall("edit", {"path": path, "old_str": old, "new_str": new})

    def write(self, path, content):
        return ToolCall("create", {"path": path, "file_text": content})

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def hashline(self, tool, **arguments):
        return ToolCall(f"hashline-{tool}", arguments)

    def task(self, prompt):
        task = {"description": "Look", "name": "look", "prompt": prompt, "agent_type": self.agent}
        return ToolCall("task", {**task, "mode": "sync"})


class Pi(Driver):
    agent = None
    replaces_output = True

    def configure(self):
        provider = {"baseUrl": self.url, "api": "anthropic-messages", "apiKey": "none"}
        provider["models"] = [{"id": "scripted"}]
        self.save(".pi/agent/models.json", {"providers": {"scripted": provider}})

    def conversations(self):
        last = max(self.home.glob(".pi/agent/sessions/*/*.jsonl"), default="")
        return {**super().conversations(), "fork": ["--fork", last]}

    def command(self, prompt, conversation):
        options = ["--offline", "--approve", "--model", "scripted/scripted"]
        return ["pi", *options, *conversation, "-p", prompt]

    def read(self, path):
        return ToolCall("read", {"path": path})

    def edit(self, path, old, new):
        return ToolCall("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})

    def write(self, path, content):
        return ToolCall("write", {"path": path, "content": content})

    def shell(self, command):
        return ToolCall("bash", {"command": command})

    def hashline(self, tool, **arguments):
        return ToolCall(f"mcp__hashline__{tool}", arguments)


DRIVERS = {each.__name__.lower(): each for each in Driver.__subclasses__()}
