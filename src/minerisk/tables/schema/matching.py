"""Reading a table's columns as a model's or preset's factors, in its units."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.grading.safety.placeholders import is_code, looks_like_code
from minerisk.messages import Message, say
from minerisk.tables.parsing.cells import CellStatus, cell_text, read_number
from minerisk.tables.parsing.column_types import Labels, Numbers, distinct, read_labels
from minerisk.tables.parsing.normalisation import label_key, spellings_of
from minerisk.tables.parsing.notes import cell_note, label_notes, number_notes
from minerisk.tables.parsing.units import convertible, same_unit
from minerisk.tables.schema.factors import Factor, formulas_of
from minerisk.tables.schema.header_matching import match_headers
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Floats, Ints

OddKind = Literal[
    "approximate", "range", "below", "above", "unreadable", "impossible", "placeholder"
]
_KINDS: tuple[OddKind, ...] = get_args(OddKind)
_ODD_STATUSES: dict[CellStatus, OddKind] = {
    "unreadable": "unreadable",
    "ambiguous": "unreadable",
    "range": "range",
    "above": "above",
    "below": "below",
    "approximate": "approximate",
    "footnoted": "approximate",
}


class OddCell(NamedTuple):
    row: int
    """The row's position in the table."""
    factor: str
    kind: OddKind
    text: str
    low: float = math.nan
    high: float = math.nan
    """The ends of a range, in the factor's unit and within its possible values."""


@dataclass(eq=False)
class Matched:
    values: pd.DataFrame
    """A column per factor, in its unit. A range is its middle. Unreadable and impossible cells
    and placeholders are NaN."""
    headers: dict[str, str]
    """The table's header for each factor, or the name of a formula factor that it lacks."""
    odd: list[OddCell]
    """In order of row, with at most one entry for a cell."""
    assumed_units: list[str]
    """The factors with numbers that name no unit, and were taken to be in the factor's."""
    computed: dict[str, Bools]
    """For each factor with a formula, the cells that were computed."""
    _formulas: Formulas = field(repr=False)
    _readers: "list[_FactorReader]" = field(repr=False)

    @property
    def unlisted(self) -> dict[str, Ints]:
        """By factor, the rows with a word that is not among its codes or categories."""
        found = {reader.factor.name: reader.unlisted() for reader in self._readers}
        return {name: rows for name, rows in found.items() if len(rows)}

    @cached_property
    def notes(self) -> list[Message]:
        """What ``Table.notes`` does not already say."""
        computed = (
            say(
                "'{column}' was computed as {formula}. Cells: {count}.",
                column=self.headers[name],
                formula=self._formulas.texts[name],
                count=cells.sum(),
            )
            for name, cells in self.computed.items()
            if cells.any()
        )
        return [*(note for reader in self._readers for note in reader.notes()), *computed]

    def mismatches(self) -> dict[str, Ints]:
        """For each factor with a formula, the rows whose value disagrees with it."""
        formulas = self._formulas
        if not formulas:
            return {}
        wrong = formulas.corrected(_numbers_of(self.values))[1]
        return {formulas.names[j]: np.flatnonzero(wrong[:, j]) for j in formulas.sources}


def _numbers_of(values: pd.DataFrame) -> Floats:
    """A column for each factor; a category's is empty."""
    return np.asarray(values.select_dtypes("float").reindex(columns=values.columns), dtype=float)


def match_factors(
    table: Table, factors: Sequence[Factor], past: Mapping[str, Floats] | None = None
) -> Matched:
    """Read each factor's column by the factor's kind, and compute formula factors' gaps.

    ``past`` holds the past sites' values of each factor, in its unit. Placeholders such as -999
    are told from these, so that a row is read the same alone or among others. Without ``past``,
    as in training, they are told from the column's own values.
    """
    headers = match_headers(table, factors)
    present = (factor for factor in factors if headers[factor.name] in table.column_positions)
    readers = [_FactorReader(table, f, headers[f.name], (past or {}).get(f.name)) for f in present]
    columns = dict.fromkeys(headers, np.nan) | {own.factor.name: own.values for own in readers}
    values = pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)
    odd = sorted((cell for reader in readers for cell in reader.odd_cells()), key=lambda c: c.row)
    computed = {}
    if formulas := formulas_of(factors):
        given = _numbers_of(values)
        filled = formulas.filled(given)
        for j in formulas.sources:
            # A code for "not measured" is an empty cell. An unreadable one stays a fault.
            name, gaps = factors[j].name, np.isnan(given[:, j]) & ~np.isnan(filled[:, j])
            gaps[[c.row for c in odd if c.factor == name and c.kind != "placeholder"]] = False
            odd = [cell for cell in odd if cell.factor != name or not gaps[cell.row]]
            computed[name], values[name] = gaps, np.where(gaps, filled[:, j], given[:, j])
    assumed = [reader.factor.name for reader in readers if reader.unit_is_assumed()]
    return Matched(values, headers, odd, assumed, computed, formulas, readers)


class _FactorReader:
    """One column, read as one factor."""

    def __init__(self, table: Table, factor: Factor, header: str, past: Floats | None) -> None:
        self.table, self.factor, self.header, self.past = table, factor, header, past
        self.unit = table.header_unit(header, factor.unit)
        self.lowest = -math.inf if factor.lowest is None else factor.lowest
        self.highest = math.inf if factor.highest is None else factor.highest
        self.kinds = np.full(len(table), -1, dtype=np.int8)
        """Each cell's place in ``OddKind``; -1 if it is not odd."""
        self.labels: Labels | None = None
        self.values = self._numbers() if factor.kind == "number" else self._categories()

    def _categories(self) -> pd.Categorical:
        known = spellings_of(self.factor.categories)
        self.labels = read_labels(self.table.cells[self.header], known)
        return self.labels.categorical()

    def _numbers(self) -> Floats:
        self._refuse_other_unit()
        if self.table.file_sha256:
            self.table.refuse_ambiguous(self.header)
        numbers = self.table.numbers(self.header)
        values, refused = numbers.in_unit(self.unit, self.factor.unit or self.unit)

        def mark(kind: OddKind, rows: Ints | Bools) -> None:
            self.kinds[rows] = _KINDS.index(kind)
            if kind in ("unreadable", "impossible", "placeholder"):
                values[rows] = np.nan

        for unit, rows in numbers.units.items():
            # Nothing says that the cell's unit is the one that the model learned.
            if unit != "%" and not self.factor.unit and not self.unit:
                mark("approximate", rows)
        for status, rows in numbers.statuses.items():
            if status in _ODD_STATUSES:
                mark(_ODD_STATUSES[status], rows)
        mark("unreadable", refused)
        mark("unreadable", self._possible_thousands(values, numbers))
        impossible = (values < self.lowest) | (values > self.highest)
        mark("placeholder", self._placeholders(values, numbers, impossible))
        if self.factor.codes:
            self._decode(values)
            impossible = ~np.isin(values, list(self.factor.codes.values()))
        mark("impossible", impossible & ~np.isnan(values))
        return values

    def _refuse_other_unit(self) -> None:
        if self.unit and self.factor.unit and not convertible(self.unit, self.factor.unit):
            raise self.table.header_error(
                say(
                    "Column '{column}' of {table} is in {unit}, but {needed} is needed, and there "
                    "is no exact conversion. Convert the column and change its header.",
                    column=self.header,
                    table=self.table.name,
                    unit=self.unit,
                    needed=self.factor.unit,
                )
            )

    def _decode(self, values: Floats) -> None:
        """Put in the numbers that words stand for."""
        codes = {label_key(word): number for word, number in self.factor.codes.items()}
        places, cells = distinct(self.table.cells[self.header])
        decoded = np.array([codes.get(label_key(cell_text(cell)), np.nan) for cell in cells])
        is_word = ~np.isnan(decoded)[places]
        values[is_word], self.kinds[is_word] = decoded[places[is_word]], -1

    def _possible_thousands(self, values: Floats, numbers: Numbers) -> Ints:
        """Text such as 16.000, where only the past sites speak, and for sixteen thousand."""
        cells = self.table.cells[self.header]
        past = np.empty(0) if self.past is None else self.past[self.past > 0]
        if not len(past) or cells.dtype.kind != "O" or not self.table.point_is_assumed():
            return np.empty(0, dtype=np.intp)
        least, usual = np.quantile(past, [0.02, 0.5])
        rows = np.flatnonzero((numbers.values >= 1) & (values < min(least, usual / 10)))
        typed = cells.array.take(rows).tolist()
        return rows[[isinstance(c, str) and read_number(c).form == "either ." for c in typed]]

    def _placeholders(self, values: Floats, numbers: Numbers, impossible: Bools) -> Bools:
        if not (suspect := looks_like_code(numbers.values)).any():
            return suspect
        codes, reference = np.array(list(self.factor.codes.values())), self.past
        if reference is None or len(codes):
            reference = codes if len(codes) else np.where(suspect, numbers.values, values)
        signed = (self.factor.unit or self.unit) in ("°C", "°F") or -math.inf < self.lowest < 0
        found, written = suspect.copy(), numbers.values[suspect]
        found[suspect] = is_code(values[suspect], reference, written=written, signed=signed)
        suspect &= self.kinds <= _KINDS.index("approximate")  # ">999" is a reading.
        return suspect & (found | impossible) & ~np.isin(values, codes)

    def rows(self, kind: OddKind) -> Ints:
        return np.flatnonzero(self.kinds == _KINDS.index(kind))

    def odd_cells(self) -> Iterator[OddCell]:
        if not len(rows := np.flatnonzero(self.kinds >= 0)):
            return
        numbers = self.table.numbers(self.header)
        ends = numbers.ends_in_unit(self.unit, self.factor.unit or self.unit)
        possible = ends.clip(self.lowest, self.highest).tolist()
        ranges = dict(zip(numbers.rows("range").tolist(), possible, strict=True))
        cells = self.table.cells[self.header].array.take(rows).tolist()
        for row, cell in zip(rows.tolist(), cells, strict=True):
            kind, text = _KINDS[self.kinds[row]], cell_text(cell).strip()
            yield OddCell(
                row, self.factor.name, kind, text, *ranges[row] if kind == "range" else ()
            )

    def unlisted(self) -> Ints:
        if self.labels and self.factor.categories:
            return np.flatnonzero(self.labels.codes >= len(self.factor.categories))
        return self.rows("unreadable") if self.factor.codes else np.empty(0, dtype=np.intp)

    def unit_is_assumed(self) -> bool:
        if self.unit or not self.factor.unit or self.labels:
            return False
        numbers = self.table.numbers(self.header)
        return bool(sum(map(len, numbers.units.values())) < np.isfinite(numbers.values).sum())

    def notes(self) -> list[Message]:
        quote = partial(self.table.quote, self.header)
        notes = list(label_notes(self.labels, quote)) if self.labels else []
        if not self.labels and not self.factor.codes:
            notes += number_notes(self.table.numbers(self.header), self.factor.unit, quote)
            notes += self._unit_notes()
        for kind in ("placeholder", "impossible"):
            if len(rows := self.rows(kind)):
                notes.append(cell_note(kind, quote(rows)))
        return [note for note in notes if note not in self.table.notes]

    def _unit_notes(self) -> Iterator[Message]:
        column, unit, needed = self.header, self.unit, self.factor.unit
        if unit and needed and not same_unit(unit, needed):
            yield say(
                "Column '{column}' was converted from {unit} to {needed}.",
                column=column,
                unit=unit,
                needed=needed,
            )
        elif unit and not needed:
            yield say(
                "Column '{column}' is in {unit}. The model knows no unit for it, so check that "
                "its past sites were in {unit} too.",
                column=column,
                unit=unit,
            )
        elif self.unit_is_assumed() and not self.table.unit(column):
            yield say(
                "Column '{column}' names no unit, and was read as {unit}.",
                column=column,
                unit=needed,
            )
