"""Which documents a policy takes in, in what order and in which tier."""

import pytest


def test_the_status_and_index_lead_then_each_tier_in_the_order_given(phases):
    names = ["s.yaml", "i.yaml", "z.md", "a.md", "adr/9.md", "adr/10.md", "b.md"]
    phases.policy(
        'cached = ["adr/*.md", "b.md", "a.md"]\nalways = ["z.md", "a.md"]\n'
        'index = "i.yaml"\nstatus = "s.yaml"',
        *names,
    )
    assert list(phases.reasons()) == names


def test_an_index_that_no_tier_lists_follows_a_status_file_that_one_does(phases):
    names = ["status.yaml", "i.yaml", "a.md"]
    phases.policy('index = "i.yaml"\nalways = ["status.yaml", "a.md"]', *names)
    assert list(phases.reasons()) == names


@pytest.mark.parametrize(
    ("table", "tier"),
    [
        ('cached = ["d/e/a.md"]\nnever = ["d/"]', "cached"),
        ('cached = ["d/e/*.md"]\nnever = ["**/a.md"]', None),
        ('always = ["d/**"]\ncached = ["d/e/"]', "cached"),
        ('cached = ["d/**"]\non-reference = ["d/e/*"]', None),
        ('cached = ["d/**"]\non_reference = ["d/e/a.md"]', None),
        ('cached = ["d/**"]\nalways = ["d/**/*.md"]', "always"),
        ('cached = ["*.md"]', None),
        ('cached = ["./d//e/../e/a.md"]', "cached"),
    ],
)
def test_a_name_beats_never_which_beats_the_deepest_glob(phases, table, tier):
    phases.policy(table, "d/e/a.md")
    listed = [(each["path"], each["tier"]) for each in phases.enter().data["documents"]]
    assert listed == ([("d/e/a.md", tier)] if tier else [])


def test_brackets_in_a_name_that_exists_are_no_glob(phases):
    phases.policy('cached = ["[id].md", "[slug]/*.md"]', "[id].md", "i.md", "[slug]/a.md", "s/a.md")
    assert list(phases.reasons()) == ["[id].md", "[slug]/a.md"]


def test_a_glob_leaves_out_what_git_ignores_unless_that_is_its_own_folder(project, phases):
    phases.policy('cached = ["d/", "notes/"]', "d/a.md", "d/build/b.md", "notes/c.md")
    project.write(".gitignore", "build/\nnotes/\n")
    assert list(phases.reasons()) == ["d/a.md", "notes/c.md"]


def test_latest_takes_the_highest_name_and_drops_the_one_before(project, phases):
    phases.policy('always = [{path = "h/*.md", latest = true}]', "h/day-9.md", "h/day-10.md")
    assert list(phases.reasons()) == ["h/day-10.md"]
    project.write("h/day-10-2.md", "later\n")
    entered = phases.enter()
    assert [each["path"] for each in entered.data["documents"]] == ["h/day-10-2.md"]
    assert "drop  h/day-10.md (no longer in the policy)" in entered.text


def test_every_missing_document_is_named_and_the_track_is_left_alone(project, phases):
    phases.policy('always = ["a.md"]\ncached = ["b.md", "c.md"]', "a.md", "b.md", "c.md")
    phases.enter("one")
    (project.root / "a.md").unlink()
    (project.root / "c.md").unlink()
    error = phases.refusal("enter", phase="two")
    assert error.code == "file-not-found"
    assert error.details["causes"] == [
        "context.always[0]: a.md: No such file or directory.",
        "context.cached[1]: c.md: No such file or directory.",
    ]
    [track] = phases.call("status").data["tracks"]
    assert (track["phase"], track["problems"]) == ("one", error.details["causes"])


def test_a_latest_entry_needs_a_match_unless_it_is_optional(phases):
    phases.policy('always = [{path = "h/*.md", latest = true}]')
    assert phases.refusal("enter").code == "context-unresolved"
    phases.policy('always = [{path = "h/*.md", latest = true, optional = true}]')
    assert phases.reasons() == {}


def test_what_a_glob_does_not_give_is_a_warning(project, phases):
    phases.policy('cached = ["d/", "none/*.md", {path = "x.md", optional = true}]', "d/a.md")
    project.write("d/logo.png", b"\x89PNG\0")
    assert phases.enter().data["warnings"] == [
        "d/logo.png is left out (binary-file).",
        "none/*.md matches no file.",
    ]


def test_dependencies_reach_through_others_and_may_form_a_cycle(project, phases):
    phases.policy(
        'cached = [{path = "a.md", depends_on = "b.md"}, "c.md",\n'
        '  {path = "b.md", depends_on = ["adr/", "a.md"]}]',
        *("a.md", "b.md", "c.md", "adr/1.md"),
    )
    phases.enter()
    record = project.root / "adr/2.png"
    for change, how in [
        (lambda: record.write_bytes(b"\0a"), "is new"),
        (lambda: record.write_bytes(b"\0b"), "changed"),
        (record.unlink, "is gone"),
    ]:
        change()
        reason = f"depends on adr/2.png, which {how}"
        assert phases.reasons() == {"a.md": reason, "c.md": "unchanged", "b.md": reason}
    assert set(phases.reasons().values()) == {"unchanged"}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('alway = ["a.md"]', "context.alway: unknown key"),
        ('always = "a.md"', "context.always: expected a list"),
        ("always = [1]", "context.always[0]: expected a string or a table"),
        ('always = [""]', "give either a path or a key"),
        ('always = [{path = "a", key = "b"}]', "give either a path or a key"),
        ('always = [{key = "b"}]', "set context.status"),
        ('always = [{path = "a", file = "b"}]', "does not go with a path"),
        ('cached = [{path = "a", optional = "yes"}]', "expected true or false"),
        ('cached = [{path = "a", depends_on = [2]}]', "context.cached[0].depends_on[0]"),
        ('status = "s.yaml"\nservice_key = "{service}.x"', "context.service_key"),
        ('snapshot = {source = "src"}', "context.snapshot.output: is required"),
        ("a" + ".a" * 2000 + " = 1", "more than 32 parts"),
        ("always = " + "[" * 5000, "more than 100 levels deep"),
        ("#" * 1_000_000, "more than 1,000,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_policy_is_refused_with_its_place(phases, table, words):
    phases.policy(table)
    error = phases.refusal("enter")
    assert error.code == "invalid-settings"
    assert words in error.message


def test_no_policy_is_an_error_of_its_own(phases):
    assert phases.refusal("enter").code == "no-context-policy"


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_settings_may_be_saved_with_a_bom_and_any_line_ending(project, phases, ending):
    project.write("a.md", "a\n")
    project.write("hashline.toml", f'\ufeff[context]{ending}cached = ["a.md"]')
    assert phases.reasons() == {"a.md": "new"}


def test_too_many_documents_are_refused(phases):
    phases.policy('cached = ["d/"]', *(f"d/{number}.md" for number in range(2001)))
    error = phases.refusal("enter")
    assert error.code == "context-too-large"
    assert error.details["causes"] == [
        "context.cached[0]: A phase has at most 2,000 documents. Narrow the globs."
    ]


def test_too_many_dependencies_are_refused(phases):
    names = (f"d/{number}.md" for number in range(320))
    phases.policy('cached = [{path = "d/", depends_on = "d/"}]', *names)
    assert "at most 100,000 dependencies" in phases.refusal("enter").message
