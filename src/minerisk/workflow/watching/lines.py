"""The whole lines of a log or stream, in batches, without ever waiting past a deadline."""

import codecs
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

from minerisk.messages import InputError
from minerisk.tables.formats.dialect import sniff_encoding
from minerisk.workflow.watching.tail import BLOCK_BYTES, NEW_FILE, LogTail

POLL_SECONDS = 0.02
MAX_LINE = 100_000
_WAITING_BLOCKS = 64
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LINE_END = re.compile(r"\r\n?|\n")

Log: TypeAlias = str | PathLike[str] | BinaryIO
"""A file's path, "-" for standard input, or a binary stream."""


class Line(NamedTuple):
    number: int
    """Counted from 1 in each file."""
    text: str
    ending: Literal["whole", "last", "cut"] = "whole"
    """A line without a line break is the "last" of the input, or was "cut" off by a new file."""


def log_name(log: Log) -> str:
    return str(log) if isinstance(log, str | PathLike) and log != "-" else "<stdin>"


def batches(log: Log, encoding: str | None, once: bool) -> Generator[list[Line]]:
    """The lines as they arrive, and an empty batch whenever a moment passes without any."""
    splitter = _Splitter(encoding, log_name(log))
    arrived: Queue[bytes | Exception | None] = Queue(_WAITING_BLOCKS)
    stopped = Event()
    # Reading goes on while a batch is graded, so that a rotation is seen in time.
    Thread(target=_pump, args=(_blocks(log, once, stopped), arrived, stopped), daemon=True).start()
    try:
        while True:
            lines: list[Line] = []
            with suppress(Empty):
                while len(lines) < 2_000:
                    block = arrived.get(not lines, POLL_SECONDS * 5)
                    if isinstance(block, EOFError):
                        yield lines + splitter.finish("last")
                        return
                    if isinstance(block, Exception):
                        raise block
                    lines += splitter.finish("cut") if block is NEW_FILE else splitter.feed(block)
                    if not lines:
                        break
            yield lines
    finally:
        stopped.set()


def _pump(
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


def _blocks(log: Log, once: bool, stopped: Event) -> Generator[bytes | None]:
    try:
        if not isinstance(log, str | PathLike):
            yield from _streamed(log)
        elif log == "-":
            yield from _streamed(sys.stdin.buffer)
        elif Path(log).is_file():
            yield from _followed(Path(log), once, stopped)
        else:
            with Path(log).open("rb") as pipe:
                yield from _streamed(pipe)
    except OSError as error:
        raise InputError(
            "Cannot read {name}: {cause}.", name=log_name(log), cause=error.strerror
        ) from error


def _streamed(stream: BinaryIO) -> Iterator[bytes]:
    # A buffered read waits for a full block, and its lock would hold up the program's exit.
    raw = getattr(stream, "raw", stream)
    while block := raw.read(BLOCK_BYTES):
        yield block


def _followed(path: Path, once: bool, stopped: Event) -> Iterator[bytes | None]:
    with closing(LogTail(path.absolute())) as follower:
        yield from follower.poll()
        while not once and not stopped.wait(POLL_SECONDS):
            # A file that stays locked or out of reach is a silent log, which raises its own alarm.
            with suppress(OSError):
                yield from follower.poll()


class _Splitter:
    """Bytes to lines. What follows the last line break waits for the rest of its line."""

    def __init__(self, encoding: str | None, name: str) -> None:
        self._encoding, self._name = encoding, name
        self._decoder: codecs.IncrementalDecoder | None = None
        self._opening, self._pending = b"", ""
        self._number, self._after_return, self._is_new = 0, False, False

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
        if self._decoder:
            self._decoder.reset()
        self._pending, self._number, self._after_return = "", 0, False
        self._is_new = True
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
            self._decoder = codecs.getincrementaldecoder(self._sniffed(block))("replace")
        elif self._is_new and block.startswith(codecs.BOM_UTF8):
            self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._is_new = self._is_new and not block
        return self._decoder.decode(block, final)

    def _sniffed(self, opening: bytes) -> str:
        # Damage further down must not decide how the header is read.
        top = b"".join(opening.splitlines(keepends=True)[:3])
        if b"\0" not in top.splitlines()[0] and not top.startswith(_WIDE_MARKS):
            # It is no UTF-16, whatever zero bytes or byte-order marks lie below.
            top = top.translate(None, b"\0\xff")
        encoding = sniff_encoding(top, self._encoding, self._name)
        if encoding in ("utf-16", "utf-32"):
            # The next file may lack the mark that gives the byte order.
            return encoding + ("-be" if opening.lstrip(b"\0")[:2] == b"\xfe\xff" else "-le")
        return encoding
