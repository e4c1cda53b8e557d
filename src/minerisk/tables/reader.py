"""The one way in: a file, an upload or a DataFrame becomes a Table."""

import hashlib
import io
import os
import sys
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from minerisk.messages import InputError
from minerisk.tables.formats.registry import read_sheet
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.layout.find_table import find_table
from minerisk.tables.layout.headers import distinct_names, names_as_typed
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.normalisation import tidy
from minerisk.tables.schema.factors import factors_of
from minerisk.tables.schema.matching import Matched, match_factors
from minerisk.tables.size_limits import MAX_FILE_BYTES, check_bytes, check_shape
from minerisk.tables.table import ReadOptions, Source, Table, Upload
from minerisk.utils.files import read_errors_explained

_DEFAULTS = ReadOptions()


def read_table(
    path: Source,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, xls, ods or ARFF file into typed columns, one row per site.

    Parameters
    ----------
    path : path or DataFrame
        The table. "-" is standard input.
    sheet : str or int, optional
        A workbook's sheet, by name or by its number counting from 1.
    encoding : str, optional
        A text file's encoding, such as "gbk". By default it is detected.
    decimal : {"point", "comma"}, optional
        The decimal mark, for a table in which 1,234 could be read both ways.

    Returns
    -------
    DataFrame
        ``attrs["notes"]`` lists what was skipped or reinterpreted. ``attrs`` also keeps the
        units, and cells such as ``>5``, for when the result is trained on or graded.

    Examples
    --------
    >>> import pandas as pd
    >>> sites = minerisk.read_table(pd.DataFrame({"Depth": ["120 m", "340 m"]}))
    >>> sites["Depth"].tolist(), sites.attrs["units"]
    ([120.0, 340.0], {'Depth': 'm'})
    """
    table = open_table(path, ReadOptions(sheet, encoding, decimal))
    numeric = [header for header in table.headers if table.kind(header) == "number"]
    matched = match_factors(table, factors_of(table, numeric))
    values = table.values
    values[numeric] = matched.values
    values.attrs["notes"] = [str(note) for note in (*table.notes, *matched.notes)]
    values.attrs["units"] = {
        header: unit for header in table.headers if (unit := table.unit(header))
    }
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
        return _from_file(source if isinstance(source, Upload) else load_upload(source), options)
    except MemoryError:
        raise InputError(
            "There is not enough memory to read {name}. Split it into several files.",
            name=source.name if isinstance(source, Upload) else source,
        ) from None


def _from_file(upload: Upload, options: ReadOptions) -> Table:
    check_bytes(upload.name, len(upload.data))
    file = TableFile(upload.name, upload.data, options)
    sheet = read_sheet(file)
    table = find_table(sheet, file.name)
    if not len(table):
        raise InputError("{name} has a header but no rows under it.", name=file.name)
    table.file_sha256, table.decimal = hashlib.sha256(file.data).hexdigest(), options.decimal
    table.delimiter, table.guessed_encoding = sheet.delimiter, file.guessed_encoding
    table.layout_notes += table.encoding_hint
    return table


def _from_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """Every row of a DataFrame is a site. Rows are numbered as if under a header in row 1."""
    name = str(frame.attrs.get("table", "DataFrame"))
    check_shape(name, *frame.shape)
    if not frame.shape[1]:
        raise InputError("{name} is empty.", name=name)
    given = frame.columns.tolist()
    names = distinct_names({p: tidy(cell_text(title)) for p, title in enumerate(given)}, name)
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
        given_headers=names_as_typed(names, dict(enumerate(given))),
    )


def load_upload(path: str | os.PathLike[str]) -> Upload:
    name = os.fspath(path)
    if name == "-":
        return Upload("<stdin>", _read_within_limit(sys.stdin.buffer, "<stdin>"))
    with read_errors_explained(name):
        if not Path(name).exists():
            raise InputError("There is no file {name}.", name=name)
        if Path(name).is_dir():
            raise InputError("{name} is a folder, not a table.", name=name)
        with Path(name).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_bytes(name, size)
            return Upload(name, file.read() if size else _read_within_limit(file, name))


def _read_within_limit(stream: BinaryIO, name: str) -> bytes:
    data = io.BytesIO()
    while data.write(stream.read(MAX_FILE_BYTES // 100)):
        check_bytes(name, data.tell())
    return data.getvalue()
