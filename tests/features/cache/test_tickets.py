"""`get` and `put`, unsaved buffers, and checkpoints."""

import pytest

from lsp_server.errors import HashlineError
from tests.support.agent import connect
from tests.support.cache import QUESTION


def refusal(cache, ticket, result="findings"):
    with pytest.raises(HashlineError) as refused:
        cache.put(ticket, result)
    assert cache.entries() == []
    return refused.value.describe()


def test_a_ticket_is_for_the_inputs_as_they_stood(project, cache):
    ticket = cache.get()["ticket"]
    assert cache.get()["ticket"] == ticket
    project.write("auth/login.js", "a = 2\n")
    assert refusal(cache, ticket) == (
        "Nothing was stored: since the ticket was issued, auth/login.js changed. [inputs-changed]"
    )
    project.write("auth/login.js", "a = 1\n")
    assert cache.get()["ticket"] != ticket
    assert "auth/login.js was written to" in refusal(cache, ticket)


def test_a_put_needs_a_live_ticket_and_a_result(cache, wait):
    ticket = cache.get()["ticket"]
    assert refusal(cache, "nonsense").endswith("[unknown-ticket]")
    assert refusal(cache, ticket, " \n").endswith("[empty-result]")
    assert refusal(cache, ticket, "x" * (2**24 + 1)).endswith("16 MiB. [too-large]")
    wait(25)
    assert refusal(cache, ticket).endswith("[unknown-ticket]")


def test_the_time_saved_is_that_between_get_and_put(cache, wait):
    ticket = cache.get()["ticket"]
    wait(1)
    cache.put(ticket)
    assert 3600 <= cache.get()["seconds_saved"] < 3700


def test_an_agents_result_depends_on_both_the_buffer_and_the_disk(project, cache):
    cache.store("saved")
    cache.type_into("auth/login.js", "a = 2\n")
    assert cache.why() == "auth/login.js has unsaved changes"
    cache.store("typed")
    assert cache.get()["result"] == "typed"
    project.write("auth/login.js", "a = 3\n")
    assert cache.why() == "auth/login.js changed"
    project.write("auth/login.js", "a = 1\n")
    cache.buffers.clear()
    cache.type_into("db/new.js", "")
    assert cache.get()["result"] == "saved"
    cache.type_into("auth/new.js", "")
    assert "auth/new.js was added" in cache.why()


def test_a_symbol_minds_only_the_typing_within_it(project, cache):
    project.write("a.py", "def f():\n    return 1\n")
    cache.store(scope=["a.py::f"])
    cache.type_into("a.py", "import os\ndef f():\n    return 1\n")
    assert cache.why(scope=["a.py::f"]) is None
    cache.type_into("a.py", "def f():\n    return 2\n")
    assert cache.why(scope=["a.py::f"]) == "a.py::f has unsaved changes"


def test_a_command_is_replayed_for_the_disk_but_what_may_have_seen_a_buffer_is_not(project, cache):
    assert cache.run()["stored"]
    cache.type_into("auth/login.js", "a = 2\n")
    assert cache.run()["hit"]
    assert project.notices == ["This result is for the disk: auth/login.js has unsaved changes."]
    assert cache.run(prompt="Other")["stored"]
    cache.buffers.clear()
    assert not cache.run(prompt="Other")["hit"]


def test_an_editor_that_does_not_answer_means_no_hit_and_no_entry(cache):
    cache.type_into("auth/login.js", HashlineError("editor-unresponsive", "No answer."))
    assert refusal(cache, cache.get()["ticket"]).endswith("[inputs-changed]")


def test_a_run_resumes_from_its_last_valid_step(project, cache, wait):
    assert cache.resume("audit")["reason"] == "audit has no valid checkpoint."
    for step, name in ((1, "a"), (2, "b"), (10, "c")):
        project.write(name, "1")
        cache.store(f"after {name}", run="audit", step=step, scope=[name], prompt="")
    cache.store("elsewhere", run="other", step=11)
    assert cache.resume("audit")["result"] == "after c"
    project.write("b", "2")  # Step 10 was built on step 2.
    resumed = cache.resume("audit")
    assert (resumed["step"], resumed["result"]) == (1, "after a")
    assert resumed["reason"].endswith("Step 2 is not valid: b changed.")
    assert cache.why(run="audit", step=10, scope=["c"], prompt="") == "b changed"
    project.write("b", "1")
    assert cache.resume("audit")["step"] == 10
    wait(13)
    assert cache.resume("audit")["step"] is None


def test_a_step_may_rewrite_what_an_earlier_one_looked_at(project, cache):
    project.write("a.py", "def old(): pass\n")
    cache.store("planned", run="rename", step=1, scope=["a.py::old"])
    project.write("a.py", "def new(): pass\n")
    cache.store("renamed", run="rename", step=2)
    assert cache.resume("rename")["result"] == "renamed"
    project.write("a.py", "def newer(): pass\n")
    assert cache.resume("rename")["step"] is None


def test_the_mcp_tools_share_the_command_lines_entries(project, cache):
    with connect(project) as agent:
        miss = agent.call("cache_get", **QUESTION)
        ticket = cache.get()["ticket"]
        assert miss == (
            "[Miss: nothing is stored for this request. "
            f"Do the work, then cache_put it with ticket {ticket}.]"
        )
        assert agent.call("cache_put", ticket=ticket, result="é\r\n") == "[Stored.]"
        assert cache.get()["result"] == "é\r\n"
        cache.store("first\n", run="audit", step=0)
        assert agent.call("cache_get", run="audit") == (
            "first\n[Step 0 is the last valid checkpoint of audit.]"
        )
        assert agent.call("cache_get", run="audit", step=0, **QUESTION) == "first\n[Cached result.]"
        project.write("auth/login.js", "a = 2\n")
        assert "auth/login.js changed" in agent.call("cache_get", **QUESTION)
        assert "[inputs-changed]" in agent.refusal("cache_put", ticket=ticket, result="late")
        assert "Unknown argument" in agent.refusal("cache_get", command=["true"], **QUESTION)
