"""The bytes of a log as they arrive, through rotation and truncation."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from stat import S_ISREG

BLOCK_BYTES = 262_144
_TAIL_BYTES = 1024
_TRIES = 5

NEW_FILE = None
"""Given in place of a block where one file ends and another begins."""


class LogTail:
    """Reads what a file has gained since the last ``poll``.

    The last bytes read are kept, and a file goes on from there only if it still holds them.
    Where an open file can be renamed or deleted freely, it is held open, so that its last lines
    can be read wherever it goes. On Windows it is closed between polls, and is looked for in its
    folder once it has been renamed.
    """

    def __init__(self, path: Path, hold_open: bool = sys.platform != "win32") -> None:
        self._path, self._hold_open = path, hold_open
        self._held: FileIO | None = None
        self._seen: os.stat_result | None = None
        self._finished: set[tuple[int, int, int]] = set()
        self._offset, self._tail = 0, b""

    def poll(self) -> Iterator[bytes | None]:
        """The new blocks. Raises OSError while the file is there but cannot be read."""
        try:
            file = _open(self._path)
        except FileNotFoundError:
            yield from self._rest_of_old()
            return
        try:
            now = os.fstat(file.fileno())
            same = self._seen is None or os.path.samestat(now, self._seen)
            # Some programs save a longer copy over the log, which is then no new log.
            if not ((same or len(self._tail) == _TAIL_BYTES) and self._continues(file)):
                yield from self._rest_of_old()
                if not same and not now.st_size:
                    return  # The logger may write on in the old file until it opens this one.
                yield from self._skipped_files(now)
                yield from self._begin()
            yield from self._blocks(file)
            if self._hold_open:
                self.close()
                self._held = file
        finally:
            if file is not self._held:
                file.close()

    def close(self) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def _begin(self) -> Iterator[None]:
        if self._seen:
            self._finished.add(_mark(self._seen))
        self._offset, self._tail = 0, b""
        yield NEW_FILE

    def _continues(self, file: FileIO) -> bool:
        file.seek(self._offset - len(self._tail))
        return file.read(len(self._tail)) == self._tail

    def _blocks(self, file: FileIO) -> Iterator[bytes]:
        self._seen = os.fstat(file.fileno())
        while self._continues(file) and (block := file.read(BLOCK_BYTES)):
            self._offset += len(block)
            self._tail = (self._tail + block)[-_TAIL_BYTES:]
            self._seen = os.fstat(file.fileno())
            yield block

    def _rest_of_old(self) -> Iterator[bytes]:
        """What reached the old file after the last poll, before it was renamed or copied."""
        if self._held and self._continues(self._held):
            yield from self._blocks(self._held)
            return
        for path, found in self._neighbours():
            renamed = self._seen is not None and os.path.samestat(found, self._seen)
            # A header alone would also match the logs of other days and other sensors.
            copied = path.name.startswith(self._path.stem) and self._tail.count(b"\n") > 1
            if renamed or (copied and self._is_recent(found)):
                with suppress(OSError), self._reopen(path, found) as file:
                    if self._continues(file):
                        yield from self._blocks(file)
                        return

    def _skipped_files(self, now: os.stat_result) -> Iterator[bytes | None]:
        """Files such as log.csv.1 that were both begun and rotated since the last poll."""
        skipped = [
            (found.st_mtime_ns, -int(number), path, found)
            for path, found in self._neighbours()
            if (number := path.name.removeprefix(self._path.name + ".")).isdecimal()
            and number != path.name
            and self._seen
            and self._is_recent(found)
            and found.st_mtime_ns <= now.st_mtime_ns
            and not os.path.samestat(found, self._seen)
            and not os.path.samestat(found, now)
        ]
        for _, _, path, found in sorted(skipped):
            with suppress(OSError), self._reopen(path, found) as file:
                yield from self._begin()
                yield from self._blocks(file)

    def _is_recent(self, found: os.stat_result) -> bool:
        since = self._seen.st_mtime_ns if self._seen else 0
        return found.st_mtime_ns >= since and _mark(found) not in self._finished

    def _neighbours(self) -> list[tuple[Path, os.stat_result]]:
        """The folder's other files. A rotation under way can hide one, so it is listed again."""
        listed: list[tuple[Path, os.stat_result]] = []
        for _ in range(_TRIES):
            before, listed = listed, list(self._listing())
            if [(p, s.st_ino) for p, s in listed] == [(p, s.st_ino) for p, s in before]:
                break
        return listed

    def _listing(self) -> Iterator[tuple[Path, os.stat_result]]:
        with suppress(OSError):
            for path in sorted(self._path.parent.iterdir()):
                with suppress(OSError):
                    if path != self._path and S_ISREG((found := path.stat()).st_mode):
                        yield path, found

    def _reopen(self, path: Path, wanted: os.stat_result) -> FileIO:
        """Open a file that was listed, though it may have been renamed again since."""
        for _ in range(_TRIES):
            with suppress(FileNotFoundError):
                file = _open(path)
                if os.path.samestat(os.fstat(file.fileno()), wanted):
                    return file
                file.close()
            path = next((p for p, s in self._neighbours() if os.path.samestat(s, wanted)), path)
        raise FileNotFoundError(path)


def _mark(found: os.stat_result) -> tuple[int, int, int]:
    return found.st_ino, found.st_size, found.st_mtime_ns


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
