"""A store that is damaged, unusable or full of tracks makes documents load."""

import random
import shutil
from pathlib import Path

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.context.tool import context
from lsp_server.features.index.show import map_tool
from lsp_server.store import context as stored
from lsp_server.store.upkeep import trim_if_due


@pytest.fixture
def store(project, phases):
    phases.policy('cached = ["a.md"]', "a.md")
    phases.enter()
    store = project.session().store
    yield store
    store.close()


def test_no_flipped_bit_changes_what_a_track_says(store):
    sound = stored.track(store, "t")
    packed = store.value("SELECT packed FROM context_tracks")
    assert sound.held["a.md"].digest
    for bit in range(len(packed) * 8):
        flipped = (int.from_bytes(packed) ^ 1 << bit).to_bytes(len(packed))
        store.rows("UPDATE context_tracks SET packed = ?", flipped)
        assert stored.track(store, "t") in (None, sound)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE context_tracks SET packed = substr(packed, 1, 40)",
        "UPDATE context_tracks SET packed = 'text'",
        "UPDATE context_tracks SET packed = 7",
        "DROP TABLE context_tracks",
    ],
)
def test_a_damaged_track_is_a_new_one(store, phases, damage):
    store.rows(damage)
    store.close()
    assert phases.call("status", track=None).data == {"tracks": []}
    assert phases.reasons() == {"a.md": "new"}
    assert phases.reasons() == {"a.md": "unchanged"}


def test_a_row_under_another_name_is_not_that_tracks(store, phases):
    store.rows("UPDATE context_tracks SET name = 'u'")
    assert phases.reasons(track="u") == {"a.md": "new"}


def test_no_overwritten_page_hides_a_change(store, project, phases):
    store.close()
    path, dice = Path(store.path), random.Random(1)
    sound = path.read_bytes()
    project.write("a.md", "changed\n")
    for at in range(0, len(sound), 4096):
        path.write_bytes(sound[:at] + dice.randbytes(4096) + sound[at + 4096 :])
        assert "|changed" in phases.enter(changes=True).text


def test_a_deleted_store_loads_everything(store, phases):
    store.close()
    shutil.rmtree(store.folder)
    assert phases.reasons() == {"a.md": "new"}


def test_a_store_that_cannot_be_used_reuses_nothing_and_says_so(store, project):

    store.rows("PRAGMA user_version = 1000")
    session = project.session()
    for _ in range(2):
        entered = context(session, "enter", map_tool=map_tool, track="t", phase="p")
        assert entered.data["documents"][0]["action"] == "load"
    for action, arguments in [("reset", {}), ("complete", {}), ("invalidate", {"path": "a.md"})]:
        with pytest.raises(HashlineError) as caught:
            context(session, action, map_tool=map_tool, **arguments)
        assert caught.value.code == "store-unavailable"


@pytest.mark.parametrize(("max_bytes", "kept"), [(2**30, range(200, 201)), (20_000, range(1, 10))])
def test_the_tracks_idle_the_longest_are_evicted(store, phases, max_bytes, kept):
    track = stored.track(store, "t")
    for number in range(210):
        stored.save(store, track._replace(name=f"n{number}"))
    store.rows("DELETE FROM memos")
    trim_if_due(store, max_bytes)
    assert len(stored.tracks(store)) in kept
    assert phases.reasons(track="n209") == {"a.md": "unchanged"}
    assert phases.reasons(track="t") == {"a.md": "new"}
