import errno
import io
import os
import shutil
import subprocess
import sys
import zipfile
from itertools import cycle
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest

from minerisk.messages import InputError
from minerisk.utils import files
from minerisk.utils.files import atomic_write, check_output, check_unpacked

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(files, "RETRY_SECONDS", (0.001,) * 3)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def hold(monkeypatch, path, tries):
    """Refuse to open or replace a file so many times, as when another program has it to itself."""
    refusals = iter(range(tries))

    def guarded(step):
        def attempt(*given, **options):
            if path in given and next(refusals, None) is not None:
                raise PermissionError(errno.EACCES, "in use")
            return step(*given, **options)

        return attempt

    for name in ("open", "replace"):
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))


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


def test_a_full_disk_loses_nothing(earlier, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space"), atomic_write(earlier) as file:
        file.write(b"later")
    assert contents(earlier.parent) == {"graded.csv": b"earlier"}


def test_a_file_that_is_held_for_a_moment_is_waited_for(earlier, monkeypatch):
    hold(monkeypatch, earlier, 2)
    check_output(earlier, Path.exists)
    hold(monkeypatch, earlier, 3)
    with atomic_write(earlier, Path.exists) as file:
        file.write(b"later")
    assert contents(earlier.parent) == {"graded.csv": b"later"}


def test_a_file_that_stays_held_is_refused_before_the_work_and_saved_beside_after(earlier):
    earlier.with_name("graded-2.csv").write_bytes(b"mine")
    with pytest.MonkeyPatch.context() as patch:
        hold(patch, earlier, 100)
        with pytest.raises(InputError, match="Close it"):
            check_output(earlier, Path.exists)
        with pytest.raises(InputError, match=r"as .*graded-3\.csv"), atomic_write(earlier) as file:
            file.write(b"later")
    expected = {"graded.csv": b"earlier", "graded-2.csv": b"mine", "graded-3.csv": b"later"}
    assert contents(earlier.parent) == expected


def test_the_users_work_is_not_replaced_for_having_been_held(earlier, monkeypatch):
    hold(monkeypatch, earlier, 2)
    with pytest.raises(InputError, match="your work"), atomic_write(earlier, Path.is_dir) as file:
        file.write(b"later")
    assert contents(earlier.parent) == {"graded.csv": b"earlier"}


@on_windows
def test_windows_own_locks_on_the_earlier_file_and_on_the_new_one(earlier, monkeypatch):
    with pytest.raises(InputError, match=r"graded-2\.csv"), atomic_write(earlier) as file:
        file.write(b"second")
        scanner = Path(file.name).open("rb")  # noqa: SIM115
    scanner.close()
    assert earlier.with_name("graded-2.csv").read_bytes() == b"second"
    monkeypatch.undo()
    with atomic_write(earlier) as file:
        file.write(b"third")
        Timer(0.2, earlier.open("rb").close).start()
    assert earlier.read_bytes() == b"third"


@on_windows
@pytest.mark.parametrize("name", ["why?.model", "at 12:30.model", "a|b.model"])
def test_a_name_that_windows_forbids_is_refused_before_the_work(tmp_path, name):
    with pytest.raises(InputError, match="Cannot write"):
        check_output(tmp_path / name, Path.exists)
    check_output(tmp_path / "site.model", Path.exists)
    assert not contents(tmp_path)


@pytest.mark.parametrize("ids", [[0], [7], range(1, 1000)], ids=["zero", "equal", "changing"])
def test_inputs_are_told_from_outputs_on_a_drive_without_true_ids(earlier, monkeypatch, ids):
    other, copy = earlier.with_name("sites.csv"), earlier.parent / "copy" / earlier.name
    alias = earlier.parent / "alias" / earlier.name
    other.write_bytes(b"another")
    for folder in (copy.parent, alias.parent):
        folder.mkdir()
    shutil.copy(earlier, copy)
    os.utime(copy, (1e9, 1e9))
    os.link(earlier, alias)  # As when a drive has two names.
    real, numbers = Path.stat, cycle(ids)

    def stat(path, **options):
        found = real(path, **options)
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ino": next(numbers)})

    monkeypatch.setattr(Path, "stat", stat)
    check_output(earlier, Path.exists, True, [other, copy])
    for same in (earlier, copy.parent / ".." / earlier.name, alias):
        with pytest.raises(InputError, match="also an input"):
            check_output(earlier, Path.exists, True, [same])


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
