"""What makes a request the same, and what a miss says."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.cache.reports import clearing
from lsp_server.features.cache.request import Receipt
from lsp_server.store import results
from tests.support.cache import rewrite_unseen


def test_whitespace_is_no_part_of_a_prompt_and_case_is_unless_a_setting_says_so(cache):
    cache.store(prompt="Review  the\n auth ")
    assert cache.get(prompt="Review the auth")["result"] == "findings"
    assert cache.why(prompt="Reviewthe auth") == "nothing is stored for this request"
    assert cache.why(prompt="review the AUTH") == "its prompt differs in case"
    cache.configure("ignore_case = true")
    assert cache.why(prompt="review the AUTH") is None


def test_each_change_is_named_and_going_back_hits_again(project, cache):
    login = project.root / "auth/login.js"
    cache.store()
    project.write("db/query.js", "b = 1\n")
    assert cache.why() is None
    rewrite_unseen(login, b"a = 2\n")
    assert cache.why() == "auth/login.js changed"
    rewrite_unseen(login, b"a = 1\n")
    assert cache.why() is None
    login.rename(login.with_name("signin.js"))
    assert cache.why() == "auth/login.js is gone; auth/signin.js was added"
    for number in range(4):
        project.write(f"auth/new{number}.js", "")
    assert cache.why().endswith("auth/new1.js was added; 3 more inputs differ")


def test_a_branch_keeps_its_own_entries(project, cache):
    project.commit()
    cache.store("on main")
    project.git("switch", "-qc", "other")
    assert cache.why() == "the branch changed from main to other"
    cache.store("on other")
    project.git("switch", "-q", "--detach")
    assert cache.why().endswith(project.git("rev-parse", "HEAD").strip())
    project.git("switch", "-q", "main")
    assert cache.get()["result"] == "on main"


def test_a_workspace_needs_no_repository(project, cache):
    (project.root / ".git").rename(project.root.parent / "away")
    cache.store()
    assert cache.why() is None


@pytest.mark.parametrize(
    ("agent", "template"), [("security", ".claude/agents/security.md"), ("t/a.md", "t/a.md")]
)
def test_an_agent_counts_by_its_name_and_its_template(project, cache, agent, template):
    project.write(template, "Be strict.\n")
    cache.store(agent=agent)
    assert cache.why(agent=agent) is None
    assert cache.why(agent="other") == "it was for another agent"
    project.write(template, "Be lenient.\n")
    assert cache.why(agent=agent) == f"{template} changed"


def test_a_template_may_be_named_from_any_folder(project, cache):
    project.write("auth/t.md", "Be strict.\n")
    cache.folder = "auth"
    cache.store(agent="t.md", scope=["login.js"])
    project.write("auth/t.md", "Be lenient.\n")
    assert cache.why(agent="./t.md", scope=["login.js"]) == "auth/t.md changed"
    assert clearing(cache.session(), None, None, "t.md", None).data == {"cleared": 1}


def test_only_named_variables_count_and_their_values_are_not_kept(cache, monkeypatch, tmp_path):
    cache.store(env=["MODEL"])
    monkeypatch.setenv("OTHER", "1")
    assert cache.why(env=["MODEL"]) is None
    for value in ("", "a-private-value"):
        monkeypatch.setenv("MODEL", value)
        assert cache.why(env=["MODEL"]) == "$MODEL differs"
        entry = cache.store(env=["MODEL"])
    records = [row.record for row in results.rows(cache.session().store, Receipt)]
    assert cache.get(env=["MODEL"])["id"] == entry
    assert "a-private-value" not in str(records)


@pytest.mark.parametrize(
    ("question", "hours"),
    [({}, 24), ({"kind": "pattern"}, 48), ({"run": "audit", "step": 1}, 12)],
)
def test_each_kind_has_its_lifetime_which_a_hit_does_not_renew(cache, wait, question, hours):
    cache.store(**question)
    wait(hours - 0.1)
    assert cache.why(**question) is None
    wait(0.2)
    assert cache.why(**question) == f"it expired after {hours} h"
    cache.store(**question)
    assert cache.why(**question) is None


def test_a_clock_that_was_set_back_does_not_prolong_an_entry(cache, wait):
    cache.store()
    wait(-1)
    assert cache.why() == "it is dated in the future"


@pytest.mark.parametrize(
    ("question", "code", "words"),
    [
        ({"prompt": " \n"}, "invalid-usage", "Give a prompt"),
        ({"prompt": "x" * 100_001}, "too-large", "100,000 characters"),
        ({"scope": []}, "invalid-usage", "The scope must name"),
        ({"scope": ["!db"]}, "invalid-usage", "The scope must name"),
        ({"scope": [""]}, "invalid-glob", "cannot be a scope"),
        ({"scope": ["a\0b"]}, "invalid-glob", "cannot be a scope"),
        ({"scope": ["{a,b}" * 9]}, "invalid-glob", "256 alternatives"),
        ({"scope": ["atuh/**"]}, "empty-scope", "No file matches atuh/**"),
        ({"scope": ["../*.js"]}, "outside-workspace", "leads outside"),
        ({"scope": [".git/HEAD"]}, "outside-workspace", "into .git"),
        ({"step": 1}, "invalid-usage", "both the name of its run and its step"),
        ({"kind": "checkpoint"}, "invalid-usage", "both the name of its run and its step"),
        ({"run": "r", "step": -1}, "invalid-usage", "from 0 to"),
        ({"run": "r", "step": 1, "kind": "pattern"}, "invalid-usage", "not a pattern"),
        ({"env": ["A=1"]}, "invalid-usage", "name alone"),
    ],
)
def test_a_bad_request_is_refused_by_its_cause(cache, question, code, words):
    with pytest.raises(HashlineError) as refusal:
        cache.get(**question)
    assert refusal.value.code == code
    assert words in refusal.value.message
