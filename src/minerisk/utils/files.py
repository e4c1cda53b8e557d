"""Writing files so that nothing is lost, and opening archives within a limit."""

import errno
import filecmp
import os
import secrets
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from minerisk.messages import InputError
from minerisk.utils.own_output import record_output

MAX_PARTS = 10_000
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.75, 1.5)
"""The waits for a file that another program holds."""

OwnOutputTest = Callable[[Path], bool]
"""Tells whether a file is minerisk's own output of one kind, with none of the user's work in it."""


def check_output(
    path: str | os.PathLike[str],
    is_own: OwnOutputTest,
    force: bool = False,
    inputs: Iterable[object] = (),
) -> None:
    """Refuse, before the work starts, an output that would destroy a file or cannot be written.

    Even ``force`` replaces none of ``inputs``. Those that are not paths are passed over.
    """
    target = Path(path)
    with clean_exit_on_signals(), _explained(path):
        paths = (Path(source) for source in inputs if isinstance(source, str | os.PathLike))
        if target.is_file() and any(_is_same_file(target, source) for source in paths):
            raise InputError(
                "{path} is also an input, and would be overwritten. Give another name.", path=path
            )
        _check_place(target)
        _retried(lambda: _check_replaceable(target, None if force else is_own))
        with _scratch_beside(target.resolve()) as trial:
            trial.touch(exist_ok=False)
            if sys.platform == "win32" and not os.path.lexists(target):
                # Windows refuses some names, such as those with ? or |, only when they are used.
                with suppress(PermissionError):
                    trial.rename(target)
                    _retried(target.unlink)


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], is_own: OwnOutputTest | None = None, kind: str | None = None
) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once it is complete and on disk.

    With ``is_own``, only minerisk's own output is replaced. With ``kind``, the new file is recorded
    as such output. If another program goes on holding ``path``, the new file is kept under another
    name, which the error gives.
    """
    with clean_exit_on_signals(), _explained(path):
        _check_place(Path(path))
        target, is_checked = Path(path).resolve(), False
        with suppress(PermissionError):  # It may be free by the time that the new file is ready.
            _check_replaceable(Path(path), is_own)
            is_checked = True
        with _scratch_beside(target) as partial:
            with partial.open("xb") as file:
                with suppress(OSError):  # No earlier file, or a drive without permissions.
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if kind:
                record_output(partial, kind)

            def replace() -> None:
                if not is_checked:
                    _check_replaceable(Path(path), is_own)
                partial.replace(target)

            try:
                _retried(replace)
            except PermissionError as error:
                raise InputError(
                    "Cannot write {path}: another program, such as Excel or an antivirus, is "
                    "holding it. The new file was saved as {other} instead. Any earlier file is "
                    "unchanged.",
                    path=path,
                    other=_copy_beside(partial, target),
                ) from error


def _check_place(target: Path) -> None:
    if not target.parent.is_dir():
        raise InputError(
            "Cannot write {path}: there is no folder {folder}.", path=target, folder=target.parent
        )
    if sys.platform == "win32" and ":" in target.name:  # It would name a hidden part of a file.
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    if target.is_dir():
        raise InputError("{path} is a folder. Give the name of a file to write.", path=target)
    if target.exists() and not target.is_file():
        raise InputError("{path} is not an ordinary file. Give another name.", path=target)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError


def _check_replaceable(target: Path, is_own: OwnOutputTest | None) -> None:
    if not target.exists():
        return
    # Opening for update changes nothing, and fails on a file that another program holds.
    target.open("r+b").close()
    if is_own and target.stat().st_size and not is_own(target):
        raise InputError(
            "{path} already exists and may hold your work: it has been edited, or is not output "
            "of this kind that minerisk wrote on this computer. Give another name, or add --force "
            "to replace it.",
            path=target,
        )


def _is_same_file(one: Path, other: Path) -> bool:
    """File IDs never decide alone, since a network drive may give zero, or a new one each time."""
    if not other.is_file():
        return False
    if one.resolve() == other.resolve():
        return True
    # Two paths can still lead to one file: by a hard link, or by two names for one drive.
    a, b = one.stat(), other.stat()
    has_same_id = bool(a.st_ino) and os.path.samestat(a, b)
    return (
        (has_same_id or one.resolve().name.casefold() == other.resolve().name.casefold())
        and (a.st_mtime_ns, a.st_ctime_ns) == (b.st_mtime_ns, b.st_ctime_ns)
        and filecmp.cmp(one, other, shallow=False)
    )


def _retried(step: Callable[[], object]) -> None:
    """An antivirus or an indexer holds a file for a moment after each change."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            step()
            return
        time.sleep(seconds)
    step()


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".minerisk-{secrets.token_hex(6)}.part")
    try:
        yield scratch
    finally:
        with suppress(OSError):
            if scratch.exists():
                _retried(scratch.unlink)


def _copy_beside(complete: Path, target: Path) -> Path:
    """A copy is made, since the file that is being held may be the new one."""
    names = (target.with_stem(f"{target.stem}-{number}") for number in count(2))
    other = next(name for name in names if not os.path.lexists(name))
    try:
        with other.open("wb") as copy, complete.open("rb") as file:
            with suppress(OSError):
                shutil.copymode(complete, other)
            shutil.copyfileobj(file, copy)
    except BaseException:
        other.unlink(missing_ok=True)
        raise
    return other


@contextmanager
def clean_exit_on_signals() -> Iterator[None]:
    """Turn a request to end the process into SystemExit, so that temporary files are removed.

    A signal that the program already handles or ignores is left alone.
    """
    requests = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [s for s in requests if is_main and signal.getsignal(s) == signal.SIG_DFL]
    for request in taken:
        signal.signal(request, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for request in taken:
            signal.signal(request, signal.SIG_DFL)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            "Cannot write {path}: it is read-only, or open in another program such as Excel. "
            "Close it or give another name. Any earlier file is unchanged.",
            path=path,
        ) from error
    except OSError as error:
        raise InputError(
            "Cannot write {path}: {cause}. Any earlier file is unchanged.",
            path=path,
            cause=error.strerror or error,
        ) from error


@contextmanager
def read_errors_explained(name: object) -> Iterator[None]:
    """Turn the system's refusal to read a file into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(
            "Cannot read {name}: {cause}.", name=name, cause=error.strerror or error
        ) from error


def make_folder(folder: Path, mode: int = 0o777) -> None:
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            "Cannot make the folder {path}: {cause}.", path=folder, cause=error.strerror or error
        ) from error


def check_unpacked(archive: ZipFile, name: str, limit: int) -> None:
    """Refuse an archive that would unpack to more than ``limit`` bytes.

    ``zipfile`` returns no more than a part's stated size, so the stated sizes bound what it reads.
    Only deflate lets it stop there without first unpacking the rest.
    """
    parts = archive.infolist()
    if len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > limit:
        raise InputError(
            "{name} unpacks to more than the limit of {limit} MB or {parts} parts.",
            name=name,
            limit=f"{limit / 1e6:,.0f}",
            parts=f"{MAX_PARTS:,}",
        )
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        raise InputError("{name} is packed in a way that minerisk does not read.", name=name)
