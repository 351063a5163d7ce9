"""Setting up and then removing gives back the same bytes, however the file was laid out."""

import json
import random
import re

import pytest

from lsp_server.features.setup.clients import parts_of
from lsp_server.features.setup.files import SettingsFile

GAPS = ["", "", " ", "\n", "\n", "\n  ", "\n\t", "  \n", "\n\n", "\n \n\n"]
COMMENTS = ['// "db": {},\n', " // note  \n  ", "/* } */", "\n/* a\n b */\n"]
HOOKS = [[], [{"hooks": []}], [{"matcher": "x", "hooks": [{"command": "say // done"}]}]]
TOML_HEADS = [
    'model = "é"  # keep',
    "rate = nan",
    'text = """\n[mcp_servers.hashline]\nmcp_servers = {\n"""',
]
TOML_SERVERS = [
    "",
    "mcp_servers = {}",
    'mcp_servers = { db = { command = "db" } }',
    'mcp_servers.db.command = "db"',
    "[mcp_servers]",
    '# BEGIN db\n[mcp_servers.db]\ncommand = "db"\n# END db',
]


def some(rng, items):
    return rng.sample(items, rng.randint(0, len(items)))


def json_text(rng):
    gaps = GAPS + COMMENTS * rng.randint(0, 1)

    def spaced(text):
        return rng.choice(gaps) + text + rng.choice(gaps)

    def laid_out(value):
        if isinstance(value, dict):
            items = [f"{spaced(json.dumps(k))}:{spaced(laid_out(v))}" for k, v in value.items()]
        elif isinstance(value, list):
            items = [spaced(laid_out(each)) for each in value]
        else:
            return json.dumps(value)
        comma = "," * (bool(items) and rng.random() < 0.2)
        brackets = "{}" if isinstance(value, dict) else "[]"
        return brackets[0] + ",".join(items) + comma + rng.choice(gaps) + brackets[1]

    settings = {
        "theme": "x",
        "mcpServers": {name: {} for name in some(rng, ["db", "web"])},
        "hooks": {name: rng.choice(HOOKS) for name in some(rng, ["BeforeTool", "Other"])},
    }
    settings = dict(some(rng, list(settings.items())))
    layouts = [laid_out(settings)] * 6 + [json.dumps(settings, indent=2), json.dumps(settings), ""]
    return spaced(rng.choice(layouts)) + rng.choice(["", "", "// The end."])


def toml_text(rng):
    parts = [*some(rng, TOML_HEADS), rng.choice(TOML_SERVERS), *some(rng, ["# Last.", "[a]"])]
    text = "".join(part + rng.choice(["\n", "\n", "  \n", "\n\n", "\n\t\n\n"]) for part in parts)
    return rng.choice([text, text, text.rstrip("\n"), text.strip(), text + "  "])


def as_saved(rng, text, endings):
    endings = rng.choice([*([each] for each in endings), ["\n", "\r\n"]])
    return rng.choice(["", "\ufeff"]) + re.sub("\n", lambda _: rng.choice(endings), text)


@pytest.mark.parametrize(
    ("client", "name", "make", "endings"),
    [
        ("gemini", "settings.json", json_text, ["\n", "\r\n", "\r"]),
        ("codex", "config.toml", toml_text, ["\n", "\r\n"]),
    ],
)
def test_every_byte_comes_back(client, name, make, endings):
    parts = parts_of(client, "project", "hashline")
    contents = [part.content for part in parts if part.paths[0].endswith(name)]
    for seed in range(150):
        rng = random.Random(seed)
        text = as_saved(rng, make(rng), endings)
        file = SettingsFile(name, name, text, text)
        for content in contents:
            file = file._replace(after=file.edited(content.additions))
            assert content.is_in(file.settings()), seed
        remaining = iter(file.after)
        assert all(each in remaining for each in text), f"{seed}: setup took something out"
        for content in rng.sample(contents, len(contents)):
            file = file._replace(after=file.edited(content.removals))
        assert file.after == text, seed
