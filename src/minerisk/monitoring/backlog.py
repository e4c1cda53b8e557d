"""What a log file already holds when the room starts."""

import hashlib
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from minerisk.tables.layout.row_profile import HEAD_ROWS
from minerisk.tables.log_reader import Line
from minerisk.workflow.watching.lines import Batch

HISTORY_CHARACTERS = 1_000_000
"""How much of the old lines is read, so that a start takes seconds however long the log is."""
_LONGEST_SECONDS = 60
_NUMBER_CELL = re.compile(r'(^|[,;\t|])[ "]*-?\d+([.,]\d+)?[ "]*([,;\t|]|$)')

Use = Literal["headers", "replay", "new"]
"""Lines that are read only for their headers; that the journal has already seen; or neither."""
Mark = tuple[int, str]
"""The last line that the journal has seen, and a hash of the file's first reading."""


class Backlog:
    """Sorts a file's lines by their use. Without a file, all lines are new."""

    def __init__(self, path: Path | None, mark: Mark | None) -> None:
        self._mark, self._first = mark, ""
        self._held: deque[Line] = deque()
        self._size, self._started = 0, time.monotonic()
        self._has_lines = self.has_skipped = False
        self.last_line, self.age = 0, 0.0
        """The file's lines at the start, and the seconds since it had been written to."""
        with suppress(OSError):
            if path and path.is_file():
                self.age = max(0.0, time.time() - path.stat().st_mtime)
                with path.open("rb") as file:
                    blocks = iter(lambda: file.read(1 << 20), b"")
                    self.last_line = sum(block.count(b"\n") for block in blocks)
        self._is_holding = self.last_line > 0

    def mark(self, line: Line) -> Mark:
        return line.number, self._first

    def sort(self, batch: Batch) -> Iterator[tuple[Use, list[Line]]]:
        lines = batch.lines
        for line in lines if not self._first else ():
            if _NUMBER_CELL.search(line.text):
                self._first = hashlib.sha256(ascii(line.text).encode()).hexdigest()[:16]
                break
        if self._is_holding:
            is_resumed = self._mark is not None and self._mark[1] == self._first
            is_resumed = is_resumed and self._mark is not None and self._mark[0] <= self.last_line
            end = self._mark[0] if self._mark and is_resumed else self.last_line
            yield "headers", self._hold([line for line in lines if line.number <= end])
            is_idle = self._has_lines and not lines
            self._has_lines |= bool(lines)
            is_overdue = time.monotonic() - self._started > _LONGEST_SECONDS
            if not (
                is_idle or is_overdue or batch.ends_file or (lines and lines[-1].number >= end)
            ):
                return
            self._is_holding, self.has_skipped = False, self.has_skipped and not is_resumed
            yield "replay" if is_resumed else "new", list(self._held)
            self._held.clear()
            lines = [line for line in lines if line.number > end]
        yield "new", lines

    def begin_file(self) -> None:
        self._first, self.last_line = "", 0

    def _hold(self, lines: list[Line]) -> list[Line]:
        """Keep the newest lines. Of the others, give those that may hold or show a header."""
        self._held += lines
        self._size += sum(len(line.text) for line in lines)
        headers = []
        while self._size > HISTORY_CHARACTERS and len(self._held) > HEAD_ROWS:
            line = self._held.popleft()
            self._size, self.has_skipped = self._size - len(line.text), True
            if line.number <= HEAD_ROWS or not _NUMBER_CELL.search(line.text):
                headers.append(line)
        return headers
