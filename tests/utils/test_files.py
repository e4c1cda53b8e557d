import errno
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from minerisk.messages import InputError
from minerisk.utils.files import atomic_write, check_output, check_unpacked


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "graded.csv"
    path.write_bytes(b"earlier")
    return path


def test_a_finished_write_replaces_the_file_and_keeps_its_permissions(earlier):
    earlier.chmod(0o600)
    mode = earlier.stat().st_mode
    check_output(earlier, Path.exists, inputs=["-", None, earlier.with_name("sites.csv")])
    with atomic_write(earlier) as file:
        file.write(b"later")
        assert earlier.read_bytes() == b"earlier"
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [b"later"]
    assert earlier.stat().st_mode == mode


@pytest.mark.parametrize(
    ("owner", "step", "code", "cause"),
    [(os, "fsync", errno.ENOSPC, "No space"), (Path, "replace", errno.EACCES, "Excel")],
)
def test_a_full_disk_or_a_locked_file_loses_nothing(earlier, monkeypatch, owner, step, code, cause):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(owner, step, fail)
    with pytest.raises(InputError, match=cause), atomic_write(earlier) as file:
        file.write(b"later")
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [b"earlier"]


def test_a_process_killed_while_writing_loses_nothing(earlier):
    script = (
        "import sys; from minerisk.utils.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file:\n"
        "    file.write(b'half'); file.flush(); print('writing', flush=True); input()"
    )
    command = [sys.executable, "-c", script, earlier]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"writing"
        process.kill()
    assert earlier.read_bytes() == b"earlier"


def test_outputs_that_are_refused_before_the_work(earlier, monkeypatch):
    monkeypatch.chdir(earlier.parent)
    os.link(earlier, "linked.csv")
    for path, cause in [
        ("graded.csv", "also an input"),
        ("linked.csv", "also an input"),
        (".", "is a folder"),
        ("missing/graded.csv", "no folder missing"),
        ("x" * 300, "Cannot write"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(path, Path.exists, True, [earlier])


@pytest.mark.parametrize(
    ("method", "limit", "cause"),
    [(zipfile.ZIP_DEFLATED, 999_999, "unpacks to more"), (zipfile.ZIP_BZIP2, 10**7, "packed in")],
)
def test_archives_that_could_fill_the_memory_are_refused(method, limit, cause):
    with zipfile.ZipFile(io.BytesIO(), "w", method) as archive:
        archive.writestr("part", bytes(1_000_000))
        with pytest.raises(InputError, match=cause):
            check_unpacked(archive, "site.model", limit)
