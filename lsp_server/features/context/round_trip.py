"""Changing values in a YAML, TOML or JSON text, with its comments, order and layout kept."""

import io
import json
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from lsp_server.edits import jsonc
from lsp_server.features.context.lookup import front_matter, yaml_as_text

Update = Callable[[Any, Callable[[str], str]], None]
"""Changes a parsed document in place. It passes each new string through its second argument."""


def updated(name: str, text: str, update: Update) -> str:
    """The text of the file `name` after an update. It has LF endings. Raises ValueError."""
    match name.rpartition(".")[2].lower():
        case "json":
            update(value := json.loads(text), str)
            return jsonc.updated(text, value)
        case "toml":
            update(document := tomlkit.parse(text), str)
            return tomlkit.dumps(document)
        case "md" | "markdown":
            old, body = front_matter(text)
            new = updated(".yaml", old, update)
            return text if new == old else f"---\n{new}---\n{body}"
    try:
        return _updated_yaml(text, update)
    except YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def _updated_yaml(text: str, update: Update) -> str:
    codec = YAML()
    codec.preserve_quotes, codec.width = True, 2**20
    documents = list(codec.load_all(text))
    if len(documents) == 1 and documents[0]:
        _, indent, dash_offset = load_yaml_guess_indent(text)
        if dash_offset is None:
            codec.indent(mapping=indent, sequence=4, offset=2)
        else:
            codec.indent(mapping=_mapping_indent(documents[0]), sequence=indent, offset=dash_offset)

    def dump() -> str:
        codec.dump_all(documents, stream := io.StringIO())
        return stream.getvalue()

    if not any(each is not None for each in documents):  # The text is only comments.
        documents = [CommentedMap()]
        update(documents[0], _yaml_string)
        return text.removesuffix("\n") + ("\n" if text.strip() else "") + dump()
    before = dump()
    update(next(each for each in documents if each is not None), _yaml_string)
    after = dump()
    patched = _patched(text, before, after)
    try:
        is_same = yaml_as_text(patched) == yaml_as_text(after)
    except YAMLError:
        is_same = False
    return patched if is_same else after


def _mapping_indent(document: Any) -> int:
    values = document.values() if isinstance(document, dict) else ()
    blocks = (
        each for each in values if isinstance(each, CommentedMap) and not each.fa.flow_style()
    )
    return next((int(block.lc.col) for block in blocks if block.lc.col), 2)


def _yaml_string(text: str) -> str:
    """A string to write. `no` is quoted, since readers of YAML 1.1 would take it for false."""
    is_word = text.lower() in ("y", "n", "yes", "no", "on", "off")
    return DoubleQuotedScalarString(text) if is_word else text


def _patched(original: str, before: str, after: str) -> str:
    """Make the changes from `before` to `after` in `original`.

    ruamel.yaml respaces some lines that it does not change, and `before` is `original` so respaced.
    """
    lines, old, new = (text.removesuffix("\n").split("\n") for text in (original, before, after))
    a, b = (["".join(line.split()) for line in each] for each in (old, lines))
    places: dict[int, int] = {}
    for tag, start, stop, at, end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if tag == "equal" or stop - start == end - at:
            places.update(zip(range(start, stop), range(at, end), strict=True))
    for tag, start, stop, at, end in SequenceMatcher(None, old, new, False).get_opcodes()[::-1]:
        if tag == "insert":
            # ruamel.yaml appends below the comments that follow, but they head the next key.
            while new[at].startswith((" ", "-")) and start and old[start - 1].strip()[:1] in "#":
                start -= 1
            index = places.get(start - 1, -1) + 1
            lines[index:index] = new[at:end]
        elif tag != "equal":
            if start not in places or stop - 1 not in places:
                return after
            lines[places[start] : places[stop - 1] + 1] = new[at:end]
    return "\n".join(lines) + ("\n" if original.endswith("\n") else "")
