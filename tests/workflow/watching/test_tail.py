import os
import shutil
from contextlib import closing, suppress

import pytest

from minerisk.workflow.watching import tail
from minerisk.workflow.watching.tail import LogTail


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_bytes(b"h\n1\n")
    return tmp_path / "log.csv"


@pytest.fixture(params=[False] if os.name == "nt" else [False, True], ids=lambda h: f"held-{h}")
def poll(request, log):
    """The text gained since the last call, with | where a new file begins."""
    with closing(LogTail(log, hold_open=request.param)) as follower:

        def poll():
            blocks = []
            with suppress(FileNotFoundError):
                blocks.extend(follower.poll())
            return "".join("|" if block is None else block.decode() for block in blocks)

        assert poll() == "h\n1\n"
        yield poll


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


def test_each_byte_is_read_once(log, poll):
    assert poll() == ""
    append(log, "2\n3")
    assert (poll(), poll()) == ("2\n3", "")


def test_lines_written_just_before_a_rotation_are_not_lost(log, poll):
    append(log, "2\n")
    log.rename(log.with_name("yesterday.csv"))
    append(log, "h\n3\n")
    assert (poll(), poll()) == ("2\n|h\n3\n", "")


def test_a_logger_may_write_on_in_the_renamed_file(log, poll):
    old = log.rename(log.with_name("log.csv.1"))
    append(old, "2\n")
    assert poll() == "2\n"
    log.touch()
    assert poll() == ""
    append(old, "3\n")
    append(log, "h\n4\n")
    assert poll() == "3\n|h\n4\n"


def test_copy_and_truncate(log, poll):
    append(log, "2\n")
    shutil.copy(log, log.with_name("log.csv.1"))
    log.write_bytes(b"h\n3\n4\n5\n")
    assert poll() == "2\n|h\n3\n4\n5\n"


def test_truncation_followed_by_the_same_lines(log, poll):
    log.write_bytes(b"")
    assert poll() == "|"
    append(log, "h\n1\n")
    assert poll() == "h\n1\n"


def test_a_longer_copy_saved_over_the_log_is_not_read_again(log, poll):
    append(log, "".join(f"{n}\n" for n in range(500)))
    poll()
    log.with_name("new").write_bytes(log.read_bytes() + b"last\n")
    log.with_name("new").replace(log)
    assert poll() == "last\n"


def test_the_file_is_opened_only_when_it_has_changed(log, poll, monkeypatch):
    os.utime(log, (1e9, 1e9))
    poll()
    opened, real = [], tail._open
    monkeypatch.setattr(tail, "_open", lambda path: opened.append(path) or real(path))
    assert [poll() for _ in range(5)] == [""] * 5
    assert not opened
    append(log, "2\n")
    assert (poll(), opened) == ("2\n", [log])


def test_a_small_log_whose_id_changes_is_not_read_again(log, poll):
    for added in ("", "2\n", ""):
        log.with_name("new").write_bytes(log.read_bytes() + added.encode())
        log.with_name("new").replace(log)
        assert poll() == added


@pytest.mark.skipif(os.name != "nt", reason="only Windows lets a program keep a file to itself")
def test_a_logger_may_keep_the_file_to_itself_between_polls(log, poll):
    import _winapi

    os.utime(log, (1e9, 1e9))
    poll()
    write, no_sharing = _winapi.GENERIC_WRITE, 0
    handle = _winapi.CreateFile(str(log), write, no_sharing, 0, _winapi.OPEN_EXISTING, 0, 0)
    assert poll() == ""
    _winapi.WriteFile(handle, b"h\n1\n2\n")
    with pytest.raises(PermissionError):
        poll()
    _winapi.CloseHandle(handle)
    assert poll() == "2\n"


def test_a_logger_may_write_to_and_rename_the_file_while_it_is_being_read(log):
    with closing(LogTail(log)) as follower:
        blocks = follower.poll()
        assert next(blocks) == b"h\n1\n"
        append(log, "2\n")
        log.rename(log.with_name("yesterday.csv"))
        assert list(blocks) == [b"2\n"]
