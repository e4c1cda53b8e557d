"""Writing files so that nothing is lost, and opening archives within a limit."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from minerisk.messages import InputError

MAX_PARTS = 10_000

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
        if target.exists():
            _check_replaceable(target, inputs)
            if not force and target.stat().st_size and not is_own(target):
                raise InputError(
                    "{path} already exists and may hold your work: it is not minerisk's own output "
                    "of this kind. Give another name, or add --force to replace it.",
                    path=path,
                )
        elif not target.parent.is_dir():
            raise InputError(
                "Cannot write {path}: there is no folder {folder}.", path=path, folder=target.parent
            )
        trial = _beside(target.resolve())
        try:
            trial.touch(exist_ok=False)
        finally:
            trial.unlink(missing_ok=True)


def _check_replaceable(target: Path, inputs: Iterable[object] = ()) -> None:
    if target.is_dir():
        raise InputError("{path} is a folder. Give the name of a file to write.", path=target)
    if not target.is_file():
        raise InputError("{path} is not an ordinary file. Give another name.", path=target)
    paths = (Path(source) for source in inputs if isinstance(source, str | os.PathLike))
    if any(source.exists() and target.samefile(source) for source in paths):
        raise InputError(
            "{path} is also an input, and would be overwritten. Give another name.", path=target
        )
    # Opening for update changes nothing, and fails on a read-only file or one that Excel holds.
    target.open("r+b").close()


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once it is complete and on disk."""
    with clean_exit_on_signals(), _explained(path):
        target = Path(path).resolve()
        if target.exists():
            _check_replaceable(target)
        partial = _beside(target)
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # No earlier file, or a drive without permissions.
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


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


def _beside(target: Path) -> Path:
    return target.with_name(f".minerisk-{secrets.token_hex(6)}.part")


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
