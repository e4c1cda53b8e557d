"""The bytes of a log as they arrive, through rotation and truncation, as with ``tail -F``."""

import os
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

BLOCK_BYTES = 262_144
_TAIL_BYTES = 1024
_SAME_MOMENT = 0.02
"""Two writes within so many seconds may leave a file with the same time."""

NEW_FILE = None
"""Given in place of a block where one file ends and another begins."""


class LogTail:
    """Reads what a file has gained since the last ``poll``.

    A file goes on if it still holds the last bytes that were read. Its ID does not decide, since a
    network drive may change it. On Windows an open file can be in the logger's way, so it is
    closed between polls. Elsewhere it is held, so that its end can be read wherever it goes.
    """

    def __init__(self, path: Path, hold_open: bool = sys.platform != "win32") -> None:
        self._path, self._hold_open = path, hold_open
        self._held: FileIO | None = None
        self._old_files: list[Path] | None = None
        self._seen: tuple[int, float] | None = None
        self._offset, self._tail, self._written = 0, b"", 0.0

    def poll(self) -> Iterator[bytes | None]:
        """The new blocks. Raises OSError while the file is absent or cannot be read."""
        if self._held:
            yield from self._blocks(self._held)
        try:
            found = self._path.stat()
        except FileNotFoundError:
            yield from self._rest_of_old()
            raise
        if (state := (found.st_size, found.st_mtime)) == self._seen:
            return
        is_old = abs(time.time() - found.st_mtime) > _SAME_MOMENT
        file = _open(self._path) if found.st_size else None
        try:
            if not (file and self._continues(file)):
                is_elsewhere = yield from self._rest_of_old()
                # The logger may write on in the old file until it has begun this one.
                if self._offset and (file or not is_elsewhere):
                    self._offset, self._tail = 0, b""
                    self._old_files = None
                    self.close()
                    yield NEW_FILE
            if file:
                yield from self._blocks(file)
                self._seen, self._written = state if is_old else None, found.st_mtime
                self._old_files = None
                if self._hold_open:
                    self._held, file = file, self._held
        finally:
            if file:
                file.close()

    def close(self) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def _continues(self, file: FileIO) -> bool:
        file.seek(self._offset - len(self._tail))
        return file.read(len(self._tail)) == self._tail

    def _blocks(self, file: FileIO) -> Iterator[bytes]:
        while self._continues(file) and (block := file.read(BLOCK_BYTES)):
            self._offset += len(block)
            self._tail = (self._tail + block)[-_TAIL_BYTES:]
            yield block

    def _rest_of_old(self) -> Generator[bytes, None, bool]:
        """What reached the old file before it was renamed or copied. True if it was found."""
        if self._held and self._continues(self._held):
            yield from self._blocks(self._held)
            return True
        # A header alone would also match the logs of other days and other sensors.
        if self._old_files is None and self._tail.count(b"\n") > 1:
            self._old_files = list(filter(self._is_old_file, self._path.parent.iterdir()))[:1]
        for path in self._old_files or ():
            with suppress(OSError):
                if path.stat().st_size > self._offset:
                    with _open(path) as file:
                        yield from self._blocks(file)
        return bool(self._old_files)

    def _is_old_file(self, path: Path) -> bool:
        with suppress(OSError):
            if path != self._path and path.is_file() and path.stat().st_mtime >= self._written:
                with _open(path) as file:
                    return self._continues(file)
        return False


def _open(path: Path) -> FileIO:
    """Open without a buffer, which could hold bytes that the file no longer does."""
    if sys.platform == "win32":
        # Python's own open would forbid others to rename or delete the file meanwhile.
        import ctypes
        import msvcrt
        from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.argtypes = (LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
        create.restype = HANDLE
        generic_read, share_all, open_existing = 0x80000000, 7, 3
        handle = create(str(path), generic_read, share_all, None, open_existing, 0, None)
        if handle == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY))
    return FileIO(path)
