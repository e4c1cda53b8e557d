"""The one way out: a graded table as CSV, TSV or xlsx, in which users' text stays text."""

import codecs
import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.grading.output_columns import ACTION, SENTENCE_COLUMNS
from minerisk.messages import InputError
from minerisk.tables.export.chunks import encoded_chunks
from minerisk.tables.export.xlsx import write_sheets
from minerisk.tables.formats.delimited import FORMULA_START, INNER_FORMULA
from minerisk.tables.formats.sheet import GRADED_SHEET
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.normalisation import header_key
from minerisk.tables.parsing.units import split_unit
from minerisk.tables.table import Table
from minerisk.utils.files import OwnOutputTest, atomic_write

MAX_SHEET_ROWS = 1_048_575
DELIMITERS = {".csv": ",", ".tsv": "\t"}
# A signed number, or a dash for "not known", runs nothing.
_HARMLESS = r"^ *(-+|[+-][0-9.,]+([eE][+-]?[0-9]+)?%?) *$"


class Style(NamedTuple):
    """How a graded table is shown. Only a workbook shows ``grades`` as colours, and ``about``."""

    grades: Sequence[str] = ()
    about: Sequence[tuple[str, str]] = ()
    source: Table | None = None
    """The table that ``graded_frame`` was given. What it hides stays out of sight."""
    lang: str = "en"
    """The language of the sheets' titles."""


_PLAIN = Style()


def graded_frame(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """The table's cells, then the added columns.

    A column of the table that has an added column's name is kept as "name (earlier)". A unit from
    a units row joins its header, since that row is not written.
    """
    new = {header_key(name) for name in added.columns}
    taken = new | {header_key(header) for header in table.headers}
    names = []
    for header in table.headers:
        name = header
        if header in table.stated_units and not split_unit(header)[1]:
            name = f"{header} ({table.stated_units[header]})"
        if header_key(name) in (new if name == header else taken):
            name = _earlier(name, taken)
        taken.add(header_key(name))
        names.append(table.given_headers.get(header, name) if name == header else name)
    doubtful = {header: object for header in table.headers if _may_mean_thousands(table, header)}
    cells = table.cells.astype(doubtful) if doubtful else table.cells
    cells = cells.set_axis(names, axis="columns")
    return pd.concat([cells, added.set_axis(cells.index)], axis="columns")


def _may_mean_thousands(table: Table, header: str) -> bool:
    """Whether a column's 1.234 must stay text in a workbook, and not become a number near one."""
    if table.decimal_marks(header).get("either .") == ".":
        return False
    cells = table.cells[header]
    return isinstance(cells.dtype, pd.StringDtype) and cells.str.contains(".", regex=False).any()


def _earlier(name: str, taken: set[str]) -> str:
    renamed, count = f"{name} (earlier)", 1
    while header_key(renamed) in taken:
        count += 1
        renamed = f"{name} (earlier {count})"
    return renamed


def check_table_output(path: str | PathLike[str], rows: int | None = None) -> None:
    """Refuse, before the work starts, a kind of file that cannot hold the table."""
    suffix, name = Path(path).suffix.lower(), str(path)
    if suffix != ".xlsx" and suffix not in DELIMITERS:
        raise InputError("Cannot write {path}: end its name in .csv, .tsv or .xlsx.", path=name)
    if suffix == ".xlsx" and rows is not None and rows > MAX_SHEET_ROWS:
        raise InputError(
            "Cannot write {path}: a sheet holds at most {limit} rows. Write a .csv file instead.",
            path=name,
            limit=f"{MAX_SHEET_ROWS:,}",
        )


def write_table(
    path: str | PathLike[str],
    frame: pd.DataFrame,
    style: Style = _PLAIN,
    is_own: OwnOutputTest | None = None,
    kind: str | None = None,
) -> None:
    """Write a table atomically. ``is_own`` and ``kind`` are as in ``atomic_write``."""
    check_table_output(path, len(frame))
    with atomic_write(path, is_own, kind) as file:
        _write(file, frame, Path(path).suffix.lower(), style)


def table_bytes(frame: pd.DataFrame, suffix: str, style: Style = _PLAIN) -> bytes:
    """What ``write_table`` would write to a file with this suffix."""
    check_table_output(f"*{suffix}", len(frame))
    _write(file := io.BytesIO(), frame, suffix.lower(), style)
    return file.getvalue()


def _write(file: BinaryIO, frame: pd.DataFrame, suffix: str, style: Style) -> None:
    grades, about, source, lang = style
    columns = {source.headers.index(name) for name in source.hidden_columns} if source else set()
    if suffix in DELIMITERS:
        shown = [place for place in range(frame.shape[1]) if place not in columns]
        _write_delimited(file, frame.iloc[:, shown], DELIMITERS[suffix])
        return
    # A hidden site that calls for action must be seen.
    actions = frame[ACTION].tolist() if source and source.hidden_rows else []
    rows = {row for row in source.hidden_rows if actions[row] == grades[0]} if source else set()
    write_sheets(file, {GRADED_SHEET: frame}, grades, about, lang, rows, columns)


def _without_semicolons(frame: pd.DataFrame) -> pd.DataFrame:
    """In some countries Excel splits at semicolons, whatever the quotes. Our flags stay whole."""
    ours = {name: frame[name].astype("str") for name in SENTENCE_COLUMNS if name in frame}
    return frame.assign(**{name: text.str.replace(";", ",") for name, text in ours.items()})


def _write_delimited(file: BinaryIO, frame: pd.DataFrame, delimiter: str) -> None:
    file.write(codecs.BOM_UTF8)  # Without it, Excel reads the locale's encoding.
    header = _fields(pd.Series(frame.columns, dtype=object)).to_pylist()
    file.write(f"{delimiter.join(header)}\r\n".encode())

    def lines(chunk: pd.DataFrame, start: int) -> bytes:
        fields = [_fields(cells) for _, cells in _without_semicolons(chunk).items()]
        joined = pc.binary_join_element_wise(*fields, delimiter).cast(pa.binary())
        return b"\r\n".join([*joined.to_pylist(), b""])

    file.writelines(encoded_chunks(frame, lines))


def _fields(cells: pd.Series) -> pa.Array:
    """A column as it stands in a text file."""
    if cells.dtype.kind in "fiu":
        return pa.array(cells).cast(pa.string()).fill_null("")
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = [cell_text(cell) for cell in cells.tolist()]
    text = pa.array(cells).cast(pa.string()).fill_null("")
    runs = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if pc.any(runs).as_py():
        runs = pc.and_not(runs, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    splits = pc.match_substring_regex(text, '[,;\t|"\r\n]')
    if pc.any(splits).as_py():
        text = pc.replace_substring_regex(text, "".join(INNER_FORMULA), r"\1'\2")
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(splits, quoted, text)
    return text
