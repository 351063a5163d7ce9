import sys

import pytest

from lsp_server.store.location import cache_root, shared_root, state_root

pytestmark = pytest.mark.posix


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, isolated):
    monkeypatch.delenv("HASHLINE_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's folders")
def test_on_linux_only_the_stores_follow_the_variable(tmp_path, monkeypatch):
    usual = str(tmp_path / ".cache/hashline")
    assert (cache_root(), shared_root()) == (str(tmp_path / "xdg/hashline"), usual)
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_root() == shared_root() == usual


def test_on_macos_the_variable_is_ignored(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert cache_root() == shared_root() == str(tmp_path / "Library/Caches/hashline")


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's folders")
def test_the_history_is_outside_the_cache_unless_one_folder_is_chosen(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    assert state_root() == str(tmp_path / ".local/state/hashline")
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(tmp_path / "all"))
    assert state_root() == cache_root() == str(tmp_path / "all")


def test_without_a_home_to_write_to_everything_follows_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "missing"))
    assert cache_root() == shared_root()
