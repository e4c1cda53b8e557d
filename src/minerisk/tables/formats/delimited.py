"""The cells of a CSV or TSV file, as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from minerisk.messages import InputError
from minerisk.tables.formats.dialect import PREFIX_BYTES, sniff_delimiter
from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.size_limits import check_shape
from minerisk.utils.array_types import Ints

FORMULA_START = r"'*[ \t\r\n]*[=+\-@＝＋－＠]"
"""Text that a spreadsheet would run. It is written after an apostrophe, and read without it."""
INNER_FORMULA = r"([;\r\n])", r"""(['" \t]*[=+\-@＝＋－＠])"""
"""The same inside a cell. Where Excel splits at semicolons, it ignores quotes after a comma."""
_BLOCK_BYTES = 1_000_000


def read_delimited(file: TableFile) -> Sheet:
    return split_cells(file.utf8(), sniff_delimiter(file.start), file.name)


def split_cells(text: bytes, delimiter: str, name: str) -> Sheet:
    """The cells of UTF-8 text. An empty line is a row too."""
    try:
        width = _usual_width(text[: 4 * PREFIX_BYTES].decode(errors="ignore"), delimiter)
        check_shape(name, (text.count(b"\n") or text.count(b"\r")) - 1, width)
        even, uneven = _parse(text, delimiter, width)
    except (csv.Error, pa.ArrowInvalid):
        raise InputError(
            '{name} has a line or cell that is too long. Look for a quotation mark (") that is '
            "never closed.",
            name=name,
        ) from None
    rows = len(even) + len(uneven)
    counts = np.full(rows, width, dtype=np.int32)
    counts[list(uneven)] = [len(cells) for cells in uneven.values()]
    check_shape(name, rows - 1, int(counts.max(initial=0)))
    columns = _rejoined(even, uneven, counts) if uneven else even.columns
    if b'"' in text:
        _refuse_open_quote(text, columns, delimiter, name)
    if b"'" in text:
        columns = [_unguarded(column) for column in columns]
    cells = [pd.Series(column, dtype="str") for column in columns]
    return Sheet(cells, field_counts=counts, delimiter=delimiter)


def _usual_width(prefix: str, delimiter: str) -> int:
    records = csv.reader(io.StringIO(prefix, newline=""), delimiter=delimiter)
    widths = Counter(len(record) for record in islice(records, 200) if record)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _parse(text: bytes, delimiter: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows of the usual width, and the others by their position."""
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    even = arrow_csv.read_csv(
        pa.BufferReader(text if text.endswith((b"\n", b"\r")) else text + b"\n"),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
        # Arrow's own pool is slower to grow, and keeps what it has taken.
        memory_pool=pa.system_memory_pool(),
    )
    return even, {
        row: next(csv.reader([line], delimiter=delimiter)) for row, line in uneven.items()
    }


def _rejoined(even: pa.Table, uneven: dict[int, list[str]], counts: Ints) -> list[pa.ChunkedArray]:
    is_uneven = counts != even.num_columns
    order = np.empty(len(counts), dtype=np.intp)
    order[~is_uneven] = np.arange(len(even))
    order[is_uneven] = np.arange(len(even), len(counts))
    columns = []
    for place in range(counts.max()):
        rest = [cells[place] or None if place < len(cells) else None for cells in uneven.values()]
        kind = pa.large_string()
        first = even[place].chunks if place < even.num_columns else [pa.nulls(len(even), kind)]
        columns.append(pa.chunked_array([*first, pa.array(rest, kind)]).take(order))
    return columns


def _refuse_open_quote(
    text: bytes, columns: list[pa.ChunkedArray], delimiter: str, name: str
) -> None:
    """A stray quotation mark swallows the sites below it into one cell."""
    spanning = [
        (int(row), column[row].as_py())
        for column in columns
        for row in np.flatnonzero(pc.match_substring_regex(column, "[\r\n]").fill_null(False))
    ]
    if not spanning:
        return
    # Two ditto marks, one above the other, make a well-formed cell of exactly one row's cells.
    # That cell holds the file's own line ending. A break typed in a cell is a bare line feed.
    ending = "\r\n" if text.count(b"\r\n") >= len(columns[0]) else "\n"
    strays = {
        row
        for row, cell in spanning
        if cell.count(delimiter) == cell.count(ending) * (len(columns) - 1) > 0
        and (cell.startswith(delimiter) or cell.endswith(delimiter))
    }
    strays |= {row for row, _ in spanning} & set(_malformed_rows(text, delimiter))
    if strays:
        raise InputError(
            'Row {row} of {name} opens a quotation mark (") that is not closed, and so takes in '
            "the rows below it. Close or remove the mark.",
            row=min(strays) + 1,
            name=name,
        )


def _malformed_rows(text: bytes, delimiter: str) -> Iterator[int]:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    records = csv.reader(lines, delimiter=delimiter, strict=True)
    for row in count():
        try:
            if next(records, None) is None:
                return
        except csv.Error:
            yield row


def _unguarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.match_substring(column, "'")).as_py():
        return column
    column = pc.replace_substring_regex(column, "'".join(INNER_FORMULA), r"\1\2")
    return pc.replace_substring_regex(column, f"^'({FORMULA_START})", r"\1")
