"""A table of sites: its cells as they were, and what each column holds."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from minerisk.messages import InputError, Message, paragraph, say
from minerisk.tables.parsing.cells import NumberFormat, cell_text
from minerisk.tables.parsing.column_types import (
    ColumnSample,
    Kind,
    Labels,
    Numbers,
    kind_of,
    read_labels,
    read_numbers,
    sample_column,
)
from minerisk.tables.parsing.decimal_marks import resolve_decimal_mark, table_number_format
from minerisk.tables.parsing.normalisation import header_key, likeness, listed, shortened
from minerisk.tables.parsing.notes import cell_note, label_notes, number_notes
from minerisk.tables.parsing.units import bare_key, split_unit
from minerisk.utils.array_types import Ints

_DECIMAL_MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


@dataclass
class Upload:
    """A file that arrived as bytes."""

    name: str
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Upload
"""Where a table comes from. The path "-" is standard input."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user states when a file leaves it open."""

    sheet: str | int | None = None
    """A sheet's name, or its number counting from 1."""
    encoding: str | None = None
    decimal: str | None = None
    """The decimal mark: "." or "point", "," or "comma"."""

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in _DECIMAL_MARKS:
            raise InputError("--decimal takes point or comma, not '{mark}'.", mark=self.decimal)


@dataclass(eq=False)
class Table:
    """One row per site. A column is typed when it is first asked for."""

    name: str
    cells: pd.DataFrame
    """The cells as they were, for writing back."""
    row_numbers: Ints
    column_positions: Mapping[str, int]
    file_sha256: str | None = None
    """None for a DataFrame."""
    decimal: str | None = None
    stated_units: Mapping[str, str] = field(default_factory=dict)
    """Units that stood apart from their header, as in a units row."""
    other_names: Mapping[str, str] = field(default_factory=dict)
    """A second name for a column, from a header of two rows."""
    layout_notes: list[Message] = field(default_factory=list)
    """The notes on skipped rows and sheets, which need no column to be typed."""
    given_headers: Mapping[str, str] = field(default_factory=dict)
    """Headers as they were typed, with their spare spaces and line breaks."""
    delimiter: str | None = None
    """None unless the table came from a CSV or TSV file, or a log."""
    guessed_encoding: str | None = None
    """The text's encoding, if the user did not name it and it is not UTF-8 or UTF-16."""
    hidden_columns: Collection[str] = ()
    hidden_rows: Collection[int] = ()
    """The positions of the rows that a workbook hides or filters out."""
    earlier_formats: Mapping[str, Counter[NumberFormat]] = field(default_factory=dict)
    """In a log, what ``number_formats`` gave for the lines before these."""
    _numbers: dict[str, Numbers] = field(default_factory=dict, init=False, repr=False)
    _labels: dict[str, Labels] = field(default_factory=dict, init=False, repr=False)
    _kinds: dict[str, Kind] = field(default_factory=dict, init=False, repr=False)
    _samples: dict[str, ColumnSample] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def headers(self) -> list[str]:
        return list(self.column_positions)

    @cached_property
    def sha256(self) -> str:
        if self.file_sha256:
            return self.file_sha256
        digest = hashlib.sha256("\n".join(self.headers).encode(errors="replace"))
        for header in self.headers:
            cells = self.cells[header]
            cells = cells.map(cell_text) if cells.dtype == object else cells
            digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
        return digest.hexdigest()

    @cached_property
    def values(self) -> pd.DataFrame:
        """Numbers as float64, categories in one spelling each, and dates and text as text."""
        return pd.DataFrame({header: self._typed(header) for header in self.headers}, copy=False)

    @cached_property
    def notes(self) -> list[Message]:
        """Whatever was skipped or reinterpreted."""
        return self.notes_without(None)

    def notes_without(self, target: str | None) -> list[Message]:
        """The notes on all but hidden columns and the grade's, which is read in its own way."""
        notes = list(self.layout_notes)
        for header in (h for h in self.headers if h != target and h not in self.hidden_columns):
            quote = partial(self.quote, header)
            if self.kind(header) in ("number", "empty"):
                notes += number_notes(self.numbers(header), self.unit(header), quote)
            elif self.kind(header) == "category":
                notes += label_notes(self.labels(header), quote)
        return notes

    def take(self, rows: Ints) -> "Table":
        """The rows at these positions. The other rows still settle what 1,234 means."""
        return replace(
            self,
            cells=self.cells.iloc[rows].reset_index(drop=True),
            row_numbers=self.row_numbers[rows],
            hidden_rows=(),
            earlier_formats={header: self.number_formats(header) for header in self.headers},
        )

    def row_number(self, position: int) -> int:
        """The row's number as a spreadsheet shows it."""
        return int(self.row_numbers[position])

    def address(self, position: int, column: str) -> str:
        return f"{xl_col_to_name(self.column_positions[column])}{self.row_number(position)}"

    def text(self, position: int, column: str) -> str:
        return cell_text(self.cells[column].iloc[position])

    def quote(self, column: str, positions: Ints) -> Message:
        """Some cells of a column, for a message."""
        cells = (
            f"{self.address(p, column)} '{shortened(self.text(p, column))}'" for p in positions
        )
        return say(
            "Column '{column}', cells ({count}): {cells}.",
            column=column,
            count=len(positions),
            cells=listed(cells),
        )

    def find(self, name: str) -> str:
        """The header meant, whatever its case, spacing or width, with or without its unit."""
        if (name := str(name)) in self.column_positions:
            return name
        for found in (self.named(header_key(name)), self.named(bare_key(name), without_unit=True)):
            if len(found) == 1:
                return found[0]
        headers = listed(self.headers, shown=30)
        raise self.header_error(
            say("{table} has no column '{column}'.", table=self.name, column=name),
            *nearest_hint(name, [name], self.headers),
            say("Its headers were read as: {headers}.", headers=headers),
        )

    def header_error(self, *sentences: Message) -> InputError:
        """A refusal about headers. It names a guessed encoding, which may be the true cause."""
        return InputError("{name}", name=paragraph(*sentences, *self.encoding_hint))

    @property
    def encoding_hint(self) -> list[Message]:
        """The sentence that names a guessed encoding, if there is one."""
        hint = say(
            "The text was read as {encoding}. If it looks wrong, name the file's encoding "
            "with --encoding.",
            encoding=self.guessed_encoding,
        )
        return [hint] if self.guessed_encoding else []

    def named(self, key: str, without_unit: bool = False) -> list[str]:
        """The headers that have this ``header_key``, as they stand or without their unit."""
        return self._names.get((key, without_unit), [])

    @cached_property
    def _names(self) -> dict[tuple[str, bool], list[str]]:
        names: dict[tuple[str, bool], list[str]] = {}
        for header in self.headers:
            spellings = {header, self.other_names.get(header, header)}
            keys = {(header_key(name), False) for name in spellings}
            keys |= {(bare_key(name), True) for name in spellings}
            for key in keys:
                names.setdefault(key, []).append(header)
        return names

    def kind(self, column: str) -> Kind:
        if column not in self._kinds:
            self._kinds[column] = kind_of(self.cells[column], self._sample(column))
        return self._kinds[column]

    def header_unit(self, column: str, expected: str | None = None) -> str | None:
        """The unit in the column's header or units row: a known one, or the ``expected`` one."""
        if expected and self.other_names.get(column) == expected:
            return expected  # A row of units that are not known is taken for more names.
        return self.stated_units.get(column) or split_unit(column, expected)[1]

    def unit(self, column: str) -> str | None:
        """The unit of the column in ``values``."""
        if self.kind(column) != "number":
            return self.header_unit(column) if self.kind(column) == "empty" else None
        return self.header_unit(column) or self.numbers(column).usual_unit()

    def numbers(self, column: str) -> Numbers:
        """The column read as numbers, whatever its kind."""
        if column not in self._numbers:
            self._numbers[column] = read_numbers(self.cells[column], self.decimal_marks(column))
        return self._numbers[column]

    def labels(self, column: str) -> Labels:
        """The column read as labels, whatever its kind."""
        if column not in self._labels:
            self._labels[column] = read_labels(self.cells[column], {})
        return self._labels[column]

    def refuse_ambiguous(self, column: str) -> None:
        if len(rows := self.numbers(column).rows("ambiguous")):
            cause = cell_note("ambiguous", self.quote(column, rows))
            raise InputError("{table}: {cause}", table=self.name, cause=cause)

    def decimal_marks(self, column: str) -> dict[NumberFormat, str]:
        """The decimal mark in the column's cells like 1.234 and like 1,234, where it is known."""
        chosen = _DECIMAL_MARKS.get(self.decimal or "")
        if self.file_sha256 is None:
            # A DataFrame's rows may come from many hands, so none is evidence for another.
            return resolve_decimal_mark(Counter(), "point", chosen)
        # Programs that write decimal commas seldom split their files at commas.
        usual = self._number_format or ("point" if self.delimiter == "," else "")
        return resolve_decimal_mark(self.number_formats(column), usual, chosen)

    def point_is_assumed(self) -> bool:
        """Whether neither the user nor any cell says what the point in 1.234 means."""
        return not self.decimal and (self.file_sha256 is None or not self._number_format)

    def number_formats(self, column: str) -> Counter[NumberFormat]:
        """How many of the column's numbers show each way of writing decimals and thousands."""
        return self._sample(column).formats + self.earlier_formats.get(column, Counter())

    def _sample(self, column: str) -> ColumnSample:
        if column not in self._samples:
            self._samples[column] = sample_column(self.cells[column])
        return self._samples[column]

    @cached_property
    def _number_format(self) -> NumberFormat:
        # A graded table's probabilities have points, whatever its own columns have.
        own = (header for header in self.headers if not header.startswith("p_"))
        return table_number_format(map(self.number_formats, own))

    def _typed(self, column: str) -> object:
        kind = self.kind(column)
        if kind == "number":
            numbers, unit = self.numbers(column), self.unit(column)
            return numbers.in_unit(unit, unit)[0] if numbers.units else numbers.values
        if kind == "category":
            return self.labels(column).categorical()
        if kind == "empty":
            return np.full(len(self), np.nan)
        cells = self.cells[column]
        text = cells.map(cell_text) if cells.dtype == object else cells
        return text.astype("str").str.strip().replace("", None).array


def nearest_hint(
    column: str | Message, names: Iterable[str], headers: Iterable[str]
) -> list[Message]:
    """The sentence that names the header most like one of a column's names, if any is like it."""
    bare = [split_unit(name)[0] for name in names]
    scores = {h: max(likeness(name, split_unit(h)[0]) for name in bare) for h in headers}
    best = max(scores, key=scores.__getitem__, default="")
    hint = say("The nearest to '{column}' is '{nearest}'.", column=column, nearest=best)
    return [hint] if scores.get(best, 0) > 0.6 else []
