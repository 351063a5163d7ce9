"""Looking documents up by key, and switching between services."""

import pytest

KEYED = 'index = "{}"\nalways = [{{key = "services.{{service}}.roadmap"}}]'
SWITCHING = """
status = "status.yaml"
service_key = "active"
cached = ["shared.md", "{service}/plan.md", {path = "tax.md", service = "billing"}]
on-reference = ["{service}/notes.md"]
"""


def found(phases, name, content, service="billing"):
    phases.policy(KEYED.format(name), "r.md", "s.md")
    phases.project.write(name, content)
    return list(phases.reasons(service=service))[1:]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("i.yaml", "services:\n  billing:\n    roadmap: r.md\n"),
        ("i.YML", "\ufeffservices:\r\n  billing:\r\n    roadmap: ' r.md '"),
        ("i.yaml", b"# caf\xe9\nservices: {billing: {roadmap: r.md}}"),
        ("i.yaml", "---\ntitle: x\n---\nservices: {billing: {roadmap: [r.md, ~]}}\n---\n"),
        ("i.yaml", "services:\n- name: search\n- name: billing\n  roadmap: r.md\n"),
        (
            "i.yaml",
            "a: &a {roadmap: r.md}\nb: &b {roadmap: s.md}\nservices: {billing: {<<: [*a, *b]}}",
        ),
        ("i.yaml", "a: &a {roadmap: s.md}\nservices: {billing: {roadmap: r.md, <<: *a}}"),
        ("i.yaml", "services: !table {billing: {roadmap: !path r.md}}"),
        ("i.json", '\ufeff{"services": [{"id": "billing", "roadmap": "r.md"}]}'),
        ("i.toml", '[services.billing]\rroadmap = "r.md"\r'),
    ],
)
def test_a_key_is_found_however_the_file_is_written(phases, name, content):
    assert found(phases, name, content) == ["r.md"]


@pytest.mark.parametrize("service", ["no", "1.10", "007", "api.v2", "2026-01-01"])
def test_a_services_name_stays_text(phases, service):
    content = f"services:\n  {service}:\n    roadmap: r.md\n"
    assert found(phases, "i.yaml", content, service) == ["r.md"]


def test_a_number_picks_an_item_of_a_list(project, phases):
    phases.policy('always = [{key = "handovers.-1", file = "h.json"}]', "r.md", "s.md")
    project.write("h.json", '{"handovers": ["s.md", "r.md"]}')
    assert list(phases.reasons()) == ["r.md"]


def test_a_lookup_lists_no_folder(phases, monkeypatch):
    monkeypatch.delattr("lsp_server.features.context.finder.list_files")
    assert found(phases, "i.yaml", "services: {billing: {roadmap: r.md}}") == ["r.md"]


def test_aliases_are_not_expanded(phases):
    levels = [f"l{n}: &l{n} {{<<: [{', '.join([f'*l{n - 1}'] * 9)}]}}" for n in range(1, 40)]
    content = "\n".join(["l0: &l0 {roadmap: r.md}", *levels, "services: {billing: *l39}"])
    assert found(phases, "i.yaml", content) == ["r.md"]


def test_the_nesting_limit_is_exact(phases):
    nested = '{{"services": {{"billing": {{"roadmap": "r.md"}}}}, "x": {}{}}}'.format
    assert found(phases, "i.json", nested("[" * 99, "]" * 99)) == ["r.md"]
    assert found(phases, "i.yaml", nested("[" * 99, "]" * 99)) == ["r.md"]
    phases.project.write("i.yaml", nested("[" * 100, "]" * 100))
    assert "more than 100 levels deep" in phases.refusal("enter").message


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("i.yaml", "a: 1\n\tb: 2\n", r"i.yaml: line 2, '\tb: 2'"),
        ("i.yaml", "```yaml\na: 1\n```\n", "line 1, '```yaml'"),
        ("i.yaml", "a:\xa01\nb: 2\n", "Line 1 holds U+00A0"),
        ("i.toml", "b = 2\na =\xa01\n", "Line 2 holds U+00A0"),
        ("i.json", "", "i.json: it is empty."),
        ("i.yaml", "a: &a [*a]", "recursive"),
        ("i.yaml", "a: \x07", "unacceptable character"),
        ("i.yaml", "services: {billing: {roadmap: {a: b}}}", "neither a string nor a list"),
        ("i.json", '{"a": 1,}', "no comma before a closing bracket"),
        ("i.toml", "a = ", "Invalid value"),
        ("i.txt", "a: 1", "not a .yaml, .yml, .json, .toml or .md file"),
        ("i.yaml", "- " * 5000, "more than 100 levels deep"),
        ("i.json", "[" * 100_000, "more than 100 levels deep"),
        ("i.toml", "a" + ".a" * 500 + " = 1", "more than 32 parts"),
        ("i.yaml", "#" * 1_000_001, "more than 1,000,000 characters"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_faulty_file_is_refused_with_the_cause(project, phases, name, content, words):
    phases.policy(KEYED.format(name))
    project.write(name, content)
    error = phases.refusal("enter", service="billing")
    assert error.code == "invalid-lookup"
    assert words in error.message


def test_an_absent_key_is_an_error_that_says_what_there_is(project, phases):
    phases.policy(KEYED.format("i.yaml"))
    project.write("i.yaml", "services: {billing: {}, search: {}}")
    error = phases.refusal("enter", service="Billing")
    assert error.code == "context-unresolved"
    assert "no value for services.Billing.roadmap (services has billing, search)." in error.message


@pytest.fixture
def switching(project, phases):
    names = ("billing/plan.md", "billing/notes.md", "search/plan.md", "shared.md", "tax.md")
    phases.policy(SWITCHING, *names, "extra.md")
    project.write("status.yaml", "active: billing\n")
    return phases


def test_a_switch_drops_the_services_documents_and_keeps_the_shared_ones(project, switching):
    switching.enter()
    switching.get("billing/notes.md")
    switching.get("extra.md")
    project.write("status.yaml", "active: search\n")
    assert "Next phase, for search:" in switching.call("status").text
    entered = switching.enter().data
    assert [(each["path"], each["action"]) for each in entered["documents"]] == [
        ("status.yaml", "load"),
        ("shared.md", "reuse"),
        ("search/plan.md", "load"),
        ("extra.md", "reuse"),
    ]
    assert entered["dropped"] == [
        {"path": path, "reason": "belongs to billing"}
        for path in ("billing/plan.md", "tax.md", "billing/notes.md")
    ]
    project.write("status.yaml", "active: billing\n")
    reasons = switching.reasons()
    assert (reasons["shared.md"], reasons["tax.md"]) == ("unchanged", "new")


def test_a_service_that_was_named_stays_until_another_is(switching):
    assert switching.enter(service="search").data["service"] == "search"
    assert switching.enter().data["service"] == "search"
    assert switching.enter(track="other").data["service"] == "billing"
    assert switching.enter(service="billing").data["service"] == "billing"


@pytest.mark.parametrize("content", ["active:\n", "active: null\n", "active: ''\n"])
def test_an_empty_value_means_no_service(project, switching, content):
    project.write("status.yaml", content)
    entered = switching.enter().data
    assert [each["path"] for each in entered["documents"]] == ["status.yaml", "shared.md"]
    assert entered["warnings"] == [
        "No service is active, so the entries that need one are left out."
    ]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "context-unresolved"),
        ("activ: billing\n", "context-unresolved"),
        ("active: [billing, search]\n", "invalid-lookup"),
        ('active: "a\\nb"\n', "invalid-lookup"),
    ],
)
def test_a_status_file_that_names_no_one_service_is_an_error(project, switching, content, code):
    project.write("status.yaml", content)
    assert switching.refusal("enter").code == code


def test_a_service_that_no_entry_is_for_gets_a_warning(phases):
    phases.policy('cached = [{path = "tax.md", service = ["billing", "payroll"]}]', "tax.md")
    assert phases.enter(service="payroll").data["warnings"] == []
    assert phases.enter(service="biling").data["warnings"] == [
        "No entry of the policy is for the service biling."
    ]
