"""The one way in: a file, an upload or a DataFrame becomes a Table."""

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from minerisk.messages import InputError, say
from minerisk.tables.formats.arff import is_arff, read_arff
from minerisk.tables.formats.delimited import read_delimited
from minerisk.tables.formats.dialect import PREFIX_BYTES, as_utf8, sniff_encoding
from minerisk.tables.formats.workbook import is_workbook, read_workbook
from minerisk.tables.layout.find_table import Layout, find_table
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.normalisation import column_letters, header_key, tidy
from minerisk.tables.schema.factors import factors_of
from minerisk.tables.schema.matching import Matched, match_factors
from minerisk.tables.size_limits import MAX_FILE_BYTES, check_bytes, check_shape
from minerisk.tables.table import ReadOptions, Source, Table, Upload

_MARKUP = re.compile(r"\s*(<(!doctype|html|\?xml|table|meta)\b|%PDF|\[?\s*\{\s*\")", re.IGNORECASE)
_DEFAULTS = ReadOptions()


def read_table(
    path: Source,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, xls, ods or ARFF file into typed columns, one row per site.

    What was skipped or reinterpreted is listed in the result's ``attrs["notes"]``. Its ``attrs``
    also keep the units, and cells such as ``>5``, for when the result is trained on or graded.
    """
    table = open_table(path, ReadOptions(sheet, encoding, decimal))
    numeric = [column.name for column in table.columns if column.kind == "number"]
    matched = match_factors(table, factors_of(table, numeric))
    values = table.values
    values[numeric] = matched.values
    values.attrs["notes"] = [str(note) for note in (*table.notes, *matched.notes)]
    values.attrs["units"] = {column.name: column.unit for column in table.columns if column.unit}
    values.attrs["odd_cells"] = _odd_cells(table, matched)
    return values


def _odd_cells(table: Table, matched: Matched) -> dict[str, dict[int, tuple[str, float]]]:
    """The cells that say more than their number does, such as >5, each with that number."""
    values = {header: column.to_numpy() for header, column in matched.values.items()}
    odd: dict[str, dict[int, tuple[str, float]]] = {header: {} for header in matched.headers}
    for row, header, kind, text, low, high in matched.odd:
        # Written anew, since the file's decimal mark is not known when they are read again.
        if kind == "range":
            text = f"{low:.15g}~{high:.15g}"
        elif kind == "placeholder":
            text = cell_text(table.numbers(header).values[row])
        if kind != "approximate":
            odd[header][row] = text, float(values[header][row])
    return odd


def _with_odd_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Put back what ``read_table`` kept, where a cell still holds the number that it was given."""
    restored = {}
    for header, odd in frame.attrs.get("odd_cells", {}).items():
        if odd and list(frame.columns).count(header) == 1 and frame[header].dtype.kind == "f":
            cells = restored[header] = frame[header].to_numpy(dtype=object, copy=True)
            for place in np.flatnonzero(frame.index.isin(list(odd))):
                text, number = odd[frame.index[place]]
                if np.array_equal(cells[place], number, equal_nan=True):
                    cells[place] = text
    return frame.assign(**restored) if restored else frame


def open_table(source: Source, options: ReadOptions = _DEFAULTS) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options)
    if not isinstance(source, str | os.PathLike | Upload):
        raise InputError(
            "Give a table as a path or a DataFrame, not a {kind}.", kind=type(source).__name__
        )
    try:
        return _from_file(source if isinstance(source, Upload) else _load(source), options)
    except MemoryError:
        raise InputError(
            "There is not enough memory to read {name}. Split it into several files.",
            name=source.name if isinstance(source, Upload) else source,
        ) from None


def _from_file(upload: Upload, options: ReadOptions) -> Table:
    check_bytes(upload.name, len(upload.data))
    layout = _find_layout(upload, options)
    if not len(layout.row_numbers):
        raise InputError("{name} has a header but no rows under it.", name=upload.name)
    return table_from_layout(layout, upload.name, options, hashlib.sha256(upload.data).hexdigest())


def table_from_layout(layout: Layout, name: str, options: ReadOptions, file_sha256: str) -> Table:
    names = _headers(layout.names, name)
    return Table(
        name,
        pd.DataFrame({names[place]: cells for place, cells in layout.columns.items()}, copy=False),
        layout.row_numbers,
        {header: place for place, header in names.items()},
        file_sha256,
        options.decimal,
        {names[place]: unit for place, unit in layout.units.items() if place in names},
        {names[place]: other for place, other in layout.other_names.items()},
        layout.notes,
        _as_typed(names, layout.given_names),
        delimiter=layout.delimiter,
        guessed_encoding=layout.guessed_encoding,
        hidden_columns=[names[place] for place in layout.hidden_columns],
        hidden_rows=layout.hidden_rows,
    )


def _from_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """Every row of a DataFrame is a site. Rows are numbered as if under a header in row 1."""
    name = "DataFrame"
    check_shape(name, *frame.shape)
    if not frame.shape[1]:
        raise InputError("{name} is empty.", name=name)
    given = frame.columns.tolist()
    names = _headers({place: tidy(cell_text(title)) for place, title in enumerate(given)}, name)
    cells = _with_odd_cells(frame).reset_index(drop=True)
    if list(names.values()) != given:
        cells.columns = list(names.values())
    units = frame.attrs.get("units", {})
    cells.attrs = {}
    return Table(
        name,
        cells,
        np.arange(2, len(cells) + 2),
        {header: place for place, header in names.items()},
        decimal=options.decimal,
        stated_units={header: units[header] for header in names.values() if header in units},
        given_headers=_as_typed(names, dict(enumerate(given))),
    )


def _as_typed(names: dict[int, str], given: dict[int, object]) -> dict[str, str]:
    typed = {names[place]: title for place, title in given.items() if isinstance(title, str)}
    return {name: title for name, title in typed.items() if tidy(title) == name}


def _load(path: str | os.PathLike[str]) -> Upload:
    name = os.fspath(path)
    if name == "-":
        return Upload("<stdin>", _read_within_limit(sys.stdin.buffer, "<stdin>"))
    if Path(name).is_dir():
        raise InputError("{name} is a folder, not a table.", name=name)
    try:
        with Path(name).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_bytes(name, size)
            return Upload(name, file.read() if size else _read_within_limit(file, name))
    except FileNotFoundError:
        raise InputError("There is no file {name}.", name=name) from None
    except OSError as error:
        raise InputError("Cannot read {name}: {cause}.", name=name, cause=error.strerror) from None


def _read_within_limit(stream: BinaryIO, name: str) -> bytes:
    blocks: list[bytes] = []
    size = 0
    while block := stream.read(MAX_FILE_BYTES // 100):
        blocks.append(block)
        size += len(block)
        check_bytes(name, size)
    return b"".join(blocks)


def _find_layout(upload: Upload, options: ReadOptions) -> Layout:
    name, data = upload.name, upload.data
    if is_workbook(data):
        return find_table(read_workbook(data, name, options.sheet), name)
    encoding = sniff_encoding(data, options.encoding, name)
    prefix = data[: 4 * PREFIX_BYTES].decode(encoding, "ignore").lstrip("\ufeff")
    if _MARKUP.match(prefix):
        raise InputError(
            "{name} holds a web page, XML, JSON or PDF, not a table that minerisk reads. "
            "Open it in Excel and save it as xlsx.",
            name=name,
        )
    if is_arff(prefix):
        headers, columns, lines = read_arff(as_utf8(data, encoding, name), name)
        layout = Layout(dict(enumerate(headers)), dict(enumerate(columns)), lines, delimiter=",")
    else:
        layout = find_table(read_delimited(data, encoding, prefix, name), name)
    if not options.encoding and not encoding.startswith("utf"):
        layout.guessed_encoding = encoding
        layout.notes.append(
            say(
                "The text was read as {encoding}. If it looks wrong, name the file's encoding "
                "with --encoding.",
                encoding=encoding,
            )
        )
    return layout


def _headers(given: dict[int, str], name: str) -> dict[int, str]:
    """A distinct name for each column. One without a name is called after its letter."""
    headers = {
        place: title or f"(column {column_letters(place)})" for place, title in given.items()
    }
    seen: dict[str, int] = {}
    for place, header in headers.items():
        # Engineers' symbols differ by case alone, as d and D do; words do not.
        is_word = re.match(r"[^\W\d]{3}", header)
        first = seen.setdefault(header_key(header) if is_word else header, place)
        if first != place:
            raise InputError(
                "Columns {first} and {second} of {name} have the same header: '{one}' and "
                "'{other}'. Rename or remove one.",
                first=column_letters(first),
                second=column_letters(place),
                name=name,
                one=headers[first],
                other=header,
            )
    return headers
