"""The whole lines of a log or stream, in batches, without ever waiting past a deadline."""

import codecs
import re
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

from minerisk.messages import Message, say
from minerisk.tables.formats.dialect import sniff_encoding
from minerisk.tables.log_reader import Line
from minerisk.utils.files import read_errors_explained
from minerisk.workflow.watching.tail import BLOCK_BYTES, NEW_FILE, LogTail

POLL_SECONDS = 0.02
MAX_LINE = 100_000
_WAITING_BLOCKS = 64
_KEEP_BAD_BYTES = "backslashreplace"
"""Two places' names then stay apart, even if neither can be read."""
_ZEROS = re.compile(rb"(?<=[^\0][^\0]\n)\0\0|\0{4}")
"""A run of zero bytes that UTF-16 text would not hold."""
_LINE_END = re.compile(r"\r\n?|\n")

Log: TypeAlias = str | PathLike[str] | BinaryIO
"""A file's path, "-" for standard input, or a binary stream."""


class Batch(NamedTuple):
    lines: list[Line]
    ends_file: bool = False
    guessed_encoding: str | None = None
    problem: Message | None = None
    """Why readings are being lost, as while a broker is away."""


def log_name(log: Log) -> str:
    return str(log) if isinstance(log, str | PathLike) and log != "-" else "<stdin>"


def batches(
    log: Log, encoding: str | None, once: bool, tell: Callable[[Message], None]
) -> Generator[Batch]:
    """The lines as they arrive, and an empty batch whenever a moment passes without any."""
    splitter, stopped = _Splitter(encoding, log_name(log)), Event()
    arrived: Queue[bytes | Exception | None] = Queue(_WAITING_BLOCKS)
    blocks = _blocks(log, once, stopped, tell)
    # Reading goes on while a batch is graded, so that a rotation is seen in time.
    Thread(target=_read_ahead, args=(blocks, arrived, stopped), daemon=True).start()
    try:
        while True:
            lines: list[Line] = []
            block: bytes | Exception | None = b""
            with suppress(Empty):
                while isinstance(block := arrived.get(not lines, POLL_SECONDS * 5), bytes):
                    lines += splitter.feed(block)
                    if not 0 < len(lines) < 2_000:
                        break
            if isinstance(block, bytes):
                yield Batch(lines, False, splitter.guessed)
            elif block is NEW_FILE:
                yield Batch(lines + splitter.finish("cut"), True, splitter.guessed)
                tell(say("{name} was rotated or truncated, and is read anew.", name=log_name(log)))
            elif isinstance(block, EOFError):
                yield Batch(lines + splitter.finish("last"), True, splitter.guessed)
                return
            else:
                raise block
    finally:
        stopped.set()


def _read_ahead(
    blocks: Generator[bytes | None], arrived: Queue[bytes | Exception | None], stopped: Event
) -> None:
    def hand_over(item: bytes | Exception | None) -> bool:
        while not stopped.is_set():
            with suppress(Full):
                arrived.put(item, timeout=0.2)
                return True
        return False

    with closing(blocks):
        try:
            all(map(hand_over, blocks))
        except Exception as error:
            hand_over(error)
        hand_over(EOFError())


def _blocks(
    log: Log, once: bool, stopped: Event, tell: Callable[[Message], None]
) -> Generator[bytes | None]:
    with read_errors_explained(log_name(log)):
        if not isinstance(log, str | PathLike) or log == "-":
            yield from _streamed(sys.stdin.buffer if isinstance(log, str | PathLike) else log)
        elif once or _is_no_file(Path(log)):
            with Path(log).open("rb") as stream:
                yield from _streamed(stream)
        else:
            yield from _followed(Path(log), stopped, tell)


def _is_no_file(path: Path) -> bool:
    """Whether the path names a pipe, a serial port or a folder."""
    with suppress(OSError):
        return path.exists() and not path.is_file()
    return False


def _streamed(stream: BinaryIO) -> Iterator[bytes]:
    # A buffered read waits for a full block, and its lock would hold up the program's exit.
    raw = getattr(stream, "raw", stream)
    while block := raw.read(BLOCK_BYTES):
        yield block


def _followed(
    path: Path, stopped: Event, tell: Callable[[Message], None]
) -> Iterator[bytes | None]:
    """A file that stays out of reach is a silent log, which raises its own alarm."""
    with closing(LogTail(path.absolute())) as tail:
        try:
            yield from tail.poll()
        except OSError as error:
            tell(say("Waiting for {name}: {cause}.", name=path, cause=error.strerror))
        while not stopped.wait(POLL_SECONDS):
            with suppress(OSError):
                yield from tail.poll()


class _Splitter:
    """Bytes to lines. What follows the last line break waits for the rest of its line."""

    def __init__(self, encoding: str | None, name: str) -> None:
        self._encoding, self._name = encoding, name
        self._decoder: codecs.IncrementalDecoder | None = None
        self._opening, self._pending = b"", ""
        self._number, self._after_return, self._is_new = 0, False, False
        self.guessed: str | None = None

    def feed(self, block: bytes, final: bool = False) -> list[Line]:
        text = self._decoded(block, final)
        if not text:
            return []
        if self._after_return:
            text = text.removeprefix("\n")
        self._after_return = text.endswith("\r")
        *whole, pending = _LINE_END.split(self._pending + text)
        # A truncated file whose logger keeps its old place starts with a run of zero bytes.
        self._pending = pending.lstrip("\0")[: MAX_LINE + 1]
        return [self._line(text, "whole") for text in whole]

    def finish(self, ending: Literal["last", "cut"]) -> list[Line]:
        lines = self.feed(b"", final=True)
        if self._pending:
            lines.append(self._line(self._pending, ending))
        self._pending, self._number, self._after_return, self._is_new = "", 0, False, True
        return lines

    def _line(self, text: str, ending: Literal["whole", "last", "cut"]) -> Line:
        self._number += 1
        if len(text := text.lstrip("\0\ufeff")) > MAX_LINE:
            return Line(self._number, text[:MAX_LINE], "cut")
        return Line(self._number, text, ending)

    def _decoded(self, block: bytes, final: bool) -> str:
        if self._decoder is None:
            block = self._opening = self._opening + block
            if not block or not (final or len(block) > MAX_LINE or re.search(b"[\r\n]", block)):
                return ""
            # A power cut leaves zero bytes, and what follows them must not decide the encoding.
            encoding = sniff_encoding(_ZEROS.split(block, 1)[0], self._encoding, self._name)
            self.guessed = None if self._encoding or encoding.startswith("utf") else encoding
            self._decoder = codecs.getincrementaldecoder(encoding)(_KEEP_BAD_BYTES)
        elif self._is_new and block.startswith(codecs.BOM_UTF8):
            self._decoder = codecs.getincrementaldecoder("utf-8")(_KEEP_BAD_BYTES)
        self._is_new = self._is_new and not block
        return self._decoder.decode(block, final)
