"""Schemas, and arguments as models really send them."""

import json

from lsp_server.edits.json_edits import SHAPES, parse_edits
from tests.support.agent import definitions_size
from tests.support.project import set_line

DEFINITIONS_BYTES = 8_500


def test_schemas_are_plain_annotated_and_small(agent):
    tools = agent.tools()
    listing = json.dumps(
        [[tool.name, tool.description, tool.input_schema] for tool in tools], separators=(",", ":")
    )
    assert not [word for word in ("anyOf", "oneOf", "allOf", "$ref", '"type":[') if word in listing]
    assert definitions_size(tools) <= DEFINITIONS_BYTES
    destructive = {tool.name for tool in tools if tool.annotations.destructive_hint}
    assert destructive == {"edit", "write", "apply", "replace", "undo", "check"}
    read_only = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert read_only == {"read", "map", "grep", "ast_search", "cache_get"}


def test_the_schemas_teach_every_edit_that_the_parser_takes(agent):
    fields = {tool.name: tool.input_schema["properties"] for tool in agent.tools()}
    variants = fields["edit"]["edits"]["items"]["properties"]
    variants |= fields["apply"]["files"]["items"]["properties"]["edits"]["items"]["properties"]
    samples = {"string": "1:3c8", "boolean": True, "integer": 4}
    edits = [
        {name: {key: samples[field["type"]] for key, field in variant["properties"].items()}}
        for name, variant in variants.items()
    ]
    assert len(parse_edits(edits)) == len(SHAPES)


def test_numbers_and_booleans_may_be_strings_and_options_may_be_null(project, agent):
    project.write("a.txt", "one\ntwo\nthree\n")
    exact = agent.call("read", path="a.txt", offset=2, limit=1, plain=True)
    loose = {"offset": "2", "limit": 1.0, "plain": "true", "map": "False"}
    assert agent.call("read", path="a.txt", symbol=None, since="", **loose) == exact
    assert exact.startswith("two\n[a.txt")


def test_edits_may_be_a_json_string_or_a_single_edit(project, agent):
    edit = set_line("1:3c8", "beta")
    padded = {**edit, "replace": None}
    for number, edits in enumerate([json.dumps([edit]), edit, json.dumps(edit), [padded]]):
        name = f"{number}.txt"
        agent.call("write", path=name, content="alpha\n")
        agent.call("edit", path=name, edits=edits, version=None, literal=None)
        assert project.text(name) == "beta\n"


def test_the_parts_of_an_edit_may_be_strings_too_and_its_text_stays_text(project, agent):
    fields = {"old_text": "true", "new_text": '{"a": 1}', "all": "true"}
    shapes = [{"replace": fields}, {"replace": json.dumps(fields)}, json.dumps({"replace": fields})]
    for number, edit in enumerate(shapes):
        agent.call("write", path=f"{number}.txt", content="true\ntrue\n")
        agent.call("edit", path=f"{number}.txt", edits=[edit])
        assert project.text(f"{number}.txt") == '{"a": 1}\n' * 2


def test_empty_content_is_content(project, agent):
    agent.call("write", path="empty.txt", content="")
    assert project.text("empty.txt") == ""


def test_a_faulty_argument_is_named(project, agent):
    project.write("a.txt", "alpha\n")
    errors = {
        "Unknown argument 'lines'. Known: path, paths": {"path": "a.txt", "lines": 3},
        "Missing argument: path.": {"path": None},
        'limit must be a whole number, not "many".': {"path": "a.txt", "limit": "many"},
        "limit must be a whole number, not true.": {"path": "a.txt", "limit": True},
        "limit must be a whole number, not 1.5.": {"path": "a.txt", "limit": 1.5},
        "plain must be true or false, not 2.": {"path": "a.txt", "plain": 2},
        'symbol must be a string, not ["f"].': {"path": "a.txt", "symbol": ["f"]},
    }
    for words, arguments in errors.items():
        refusal = agent.refusal("read", **arguments)
        assert refusal.startswith(words) and refusal.endswith("[invalid-usage]")


def test_an_edit_with_a_faulty_argument_writes_nothing(project, agent):
    agent.call("write", path="a.txt", content="alpha\n")
    edits = [set_line("1:3c8", "beta")]
    for arguments in ({"edits": edits, "dry_run": True}, {"edits": "[{"}, {"edits": 3}, {}):
        assert agent.refusal("edit", path="a.txt", **arguments).startswith("Nothing was written.")
    assert project.text("a.txt") == "alpha\n"
