import errno
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from minerisk.messages import InputError
from minerisk.web import single_instance
from minerisk.web.single_instance import SingleInstance


@pytest.fixture
def instance(tmp_path, monkeypatch):
    monkeypatch.setattr(single_instance, "_POLL_SECONDS", 0.01)
    with ExitStack() as stack:
        yield lambda name="a.db": stack.enter_context(closing(SingleInstance(tmp_path / name)))


@pytest.fixture
def first(instance):
    first = instance()
    assert first.acquire() is None
    return first


def test_later_starts_get_the_link_of_their_own_register_only(instance, first):
    first.publish("链接")
    for _ in range(2):
        with closing(instance()) as later:
            assert later.acquire().link == "链接"
    assert instance("b.db").acquire() is None


def test_the_link_is_private_and_is_not_kept(first, tmp_path):
    first.publish("secret")
    if os.name == "posix":
        assert (tmp_path / "a.db.app.json").stat().st_mode & 0o077 == 0
    first.close()
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize("left", [b'{"link": "dead", "folder": ""}', b'{"link": "de', b"\0\xff"])
def test_a_second_start_waits_for_the_new_link_whatever_a_crash_left(instance, tmp_path, left):
    (tmp_path / "a.db.app.json").write_bytes(left)
    (tmp_path / "a.db.app.lock").touch()
    first = instance()
    assert first.acquire() is None
    with ThreadPoolExecutor() as pool:
        second = pool.submit(instance().acquire)
        with pytest.raises(TimeoutError):
            second.result(0.2)
        first.publish("new")
        assert second.result().link == "new"


def test_a_start_takes_over_from_an_app_that_is_stopping(instance, first):
    first.publish("old")
    first.withdraw()
    with ThreadPoolExecutor() as pool:
        second = pool.submit(instance().acquire)
        with pytest.raises(TimeoutError):
            second.result(0.2)
        first.close()
        assert second.result() is None


def test_an_app_that_never_gets_ready_is_reported(instance, first, monkeypatch):
    monkeypatch.setattr(single_instance, "_PATIENCE_SECONDS", 0.05)
    with pytest.raises(InputError, match="already running"):
        instance().acquire()


def test_a_full_disk_does_not_stop_the_app(instance, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(single_instance.FileLock, "acquire", full)
    assert instance().acquire() is None
