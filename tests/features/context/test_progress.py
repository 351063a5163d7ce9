"""`complete` records a phase in the status file and the index, and describes the service."""

import pytest

from lsp_server.anchors.text import Text
from lsp_server.features.context.summaries import first_doc_line
from lsp_server.workspace.files import File

POLICY = """
status = "status.yaml"
index = "index.yaml"
service_key = "service"
always = [{key = "services.{service}.handovers", latest = true, optional = true}]
snapshot = {source = {key = "services.{service}.code"}, output = "{service}.md"}
"""
STATUS = """\
---
# Where we are.
service:   cart   # Aligned by hand.
completed_phases:
- plan  # Slow.

# What comes next.
current_phase: 'build'
version: 1.10
owner: ~
"""
INDEX = """\
services:
    cart:
        code: services/cart
        owner: ann
        handovers:
            - notes/1.md

# The end.
flags: [ a,b ]
"""


@pytest.fixture
def entered(project, phases):
    phases.policy(POLICY, "notes/1.md", "notes/2.md")
    project.write("status.yaml", STATUS)
    project.write("index.yaml", INDEX)
    project.write("services/cart/cart.py", "def total(): pass\n")
    phases.enter("build")


def test_only_the_values_change(project, entered):
    options = "--done --next no --handover notes/2.md --new-service tax --next-service tax"
    done = project.json("context", "complete", *options.split())
    assert [each["path"] for each in done["updated"]] == ["status.yaml", "index.yaml"]
    status = STATUS.replace("Slow.\n", "Slow.\n- build\n").replace("'build'", '"no"')
    assert project.text("status.yaml").replace("service: tax    ", "service:   cart ") == (
        status + "last_handover: notes/2.md\n"
    )
    added = "            - notes/2.md\n    tax:\n        code: services/tax\n"
    assert project.text("index.yaml") == INDEX.replace("1.md\n", "1.md\n" + added)


def test_twice_is_as_once_and_line_endings_stay(project, phases, entered):
    project.write("status.yaml", "\ufeffservice: cart\r\n# Last.")
    assert phases.call("complete", done=True).data["updated"]
    once = project.text("status.yaml")
    assert once == "\ufeffservice: cart\r\n# Last.\r\ncompleted_phases:\r\n  - build"
    assert phases.call("complete", done=True).data["updated"] == []


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "s.toml",
            '# Ours.\n[work]\npast = ["a"]  # So far.\nb = 1\n',
            '# Ours.\n[work]\npast = ["a", "p"]  # So far.\nb = 1\n',
        ),
        ("s.json", '{"z": 1.10, "work": {"past": "a"}}', '{"z": 1.10, "work": {"past": "p"}}'),
        ("s.yaml", "# Empty.\n", "# Empty.\nwork:\n  past:\n  - p\n"),
    ],
)
def test_a_setting_names_the_key_in_any_format(project, phases, name, before, after):
    phases.policy(f'status = "{name}"\ndone_key = "work.past"')
    project.write(name, before)
    phases.enter()
    phases.call("complete", done=True)
    assert project.text(name) == after


@pytest.mark.parametrize(
    ("index", "handover", "code"),
    [
        (INDEX, "notes/3.md", "file-not-found"),
        ("services: {cart: {handovers: other/*.md}}\n", "notes/2.md", "invalid-lookup"),
        ("services: 3\n", "notes/2.md", "invalid-lookup"),
        ("services: [\n", "notes/2.md", "invalid-lookup"),
    ],
)
def test_a_refusal_changes_neither_file(project, phases, entered, index, handover, code):
    project.write("index.yaml", index)
    assert phases.refusal("complete", done=True, handover=handover).code == code
    assert (project.text("status.yaml"), project.text("index.yaml")) == (STATUS, index)


def test_the_snapshot_has_doc_lines_and_imports_of_other_services(project, phases):
    phases.policy('snapshot = {source = "services/{service}", output = "{service}.md"}')
    project.write("services/auth/package.json", '{"name": "@shop/login"}')
    project.write("services/tax/rates.py", "")
    project.write("services/cart/a.ts", 'import "../tax/x";\nimport y from "@shop/login/y";\n')
    imports = "import django.contrib.auth\nimport tax.rates\nfrom services import auth, cart\n"
    project.write("services/cart/b.py", f'"""Totals.\n\nMore."""\n{imports}def f(): pass\n')
    phases.enter(service="cart")
    phases.call("complete")
    assert project.text("cart.md").endswith(
        "    services/cart/b.py\n      # Totals.\n      def f()\n\nImports of other services:\n\n"
        "    auth: @shop/login/y (in services/cart/a.ts)\n"
        "    auth: services.auth (in services/cart/b.py)\n"
        "    tax: ../tax/x (in services/cart/a.ts)\n"
        "    tax: tax.rates (in services/cart/b.py)\n"
    )


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.py", '#!/bin/python\n# -*- coding: utf-8 -*-\n"""\nTotals.\n"""\n', "Totals."),
        ("a.py", "import os\n# Not about the file.\n", ""),
        ("a.go", "// Copyright 2020 A.\n// All rights.\n\n// Package a adds.\n", "Package a adds."),
        ("a.js", '"use strict";\n/**\n * @file Totals.\n */\n', "Totals."),
        ("a.rs", "//! Totals.\n", "Totals."),
        ("a.c", "#include <a.h>\n", ""),
        ("a.md", "# Title\n", ""),
    ],
)
def test_a_files_first_doc_line(name, text, line):
    assert first_doc_line(File(name, name, Text(text))) == line
