"""A log's files as tables. A large text file comes in pieces, so that memory stays small."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Source, Table, Upload
from minerisk.utils.files import read_errors_explained

PIECE_BYTES = 16_000_000
_LINE_END = re.compile(rb"\r\n?|\n")


def tables_of(source: Source | Table, options: ReadOptions) -> Iterator[Table]:
    """Each piece has the file's header and row numbers. The last has the whole file's hash."""
    if isinstance(source, Table):
        yield source
    elif isinstance(source, str | PathLike) and _is_large_text(Path(source)):
        with read_errors_explained(str(source)):
            yield from _pieces(Path(source), options)
    else:
        yield open_log(source, options)


def open_log(source: Source, options: ReadOptions) -> Table:
    """A whole log. A DataFrame may have its times as its index."""
    if isinstance(source, pd.DataFrame) and isinstance(source.index, pd.DatetimeIndex):
        name = source.index.name or "Time"
        source = source if name in source else source.reset_index(names=name)
    return open_table(source, options)


def _is_large_text(path: Path) -> bool:
    """Workbooks and UTF-16 hold zero bytes, and cannot be cut at a line's end."""
    with read_errors_explained(str(path)):
        if not path.is_file() or path.stat().st_size <= PIECE_BYTES:
            return False
        with path.open("rb") as file:
            opening = file.read(65_536)
    return b"\n" in opening and b"\0" not in opening


def _pieces(path: Path, options: ReadOptions) -> Iterator[Table]:
    header, lines, digest = b"", 0, hashlib.sha256()
    with path.open("rb") as file:
        while body := file.read(PIECE_BYTES) + file.readline(PIECE_BYTES):
            # A few last lines may be only notes, which are no table by themselves.
            if path.stat().st_size - file.tell() < PIECE_BYTES // 10:
                body += file.read()
            digest.update(body)
            table = open_table(Upload(str(path), header + body), options)
            table.file_sha256, table.row_numbers = digest.hexdigest(), table.row_numbers + lines
            lines += body.count(b"\n")
            if not header:
                above = table.row_number(0) - 1
                header = body[: -len(_LINE_END.split(body, maxsplit=above)[-1])]
                lines -= above
                options = replace(options, encoding=options.encoding or table.guessed_encoding)
            yield table
