"""Finding a model's or preset's factors in a table, and reading them in its units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from minerisk.grading.safety.placeholders import is_code, looks_like_code
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.cells import CellStatus, cell_text, read_number
from minerisk.tables.parsing.column_types import Labels, Numbers, distinct, read_labels
from minerisk.tables.parsing.normalisation import (
    header_key,
    label_key,
    listed,
    spellings_of,
)
from minerisk.tables.parsing.notes import code_note, label_notes, number_notes
from minerisk.tables.parsing.units import convertible, is_signed, same_unit, split_unit
from minerisk.tables.schema.factors import Factor, headers_for
from minerisk.tables.table import Table, nearest_hint
from minerisk.utils.array_types import Floats, Ints

OddKind = Literal[
    "approximate", "range", "below", "above", "unreadable", "impossible", "placeholder"
]
"""A cell that is of several kinds is reported as the last of them."""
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
    """The table's header for each factor."""
    odd: list[OddCell]
    """In order of row, with at most one entry for a cell."""
    assumed_units: list[str]
    """The factors with numbers that name no unit, and were taken to be in the factor's."""
    _readers: "list[_FactorReader]" = field(repr=False)

    @property
    def unlisted(self) -> dict[str, Ints]:
        """By factor, the rows with a word that is not among its codes or categories."""
        found = {reader.factor.name: reader.unlisted() for reader in self._readers}
        return {name: rows for name, rows in found.items() if len(rows)}

    @cached_property
    def notes(self) -> list[Message]:
        """What ``Table.notes`` does not already say."""
        return [note for reader in self._readers for note in reader.notes()]


def match_factors(
    table: Table, factors: Sequence[Factor], past: Mapping[str, Floats] | None = None
) -> Matched:
    """Read each factor's column by the factor's kind.

    ``past`` holds the past sites' values of each factor, in its unit. Placeholders such as -999
    are told from these, so that a row is read the same alone or among others. Without ``past``,
    as in training, they are told from the column's own values.
    """
    headers = match_headers(table, factors)
    readers = [_FactorReader(table, f, headers[f.name], (past or {}).get(f.name)) for f in factors]
    values = pd.DataFrame(
        {reader.factor.name: reader.values for reader in readers},
        index=pd.RangeIndex(len(table)),
        copy=False,
    )
    odd = sorted((cell for reader in readers for cell in reader.odd_cells()), key=lambda c: c.row)
    assumed = [reader.factor.name for reader in readers if reader.unit_is_assumed()]
    return Matched(values, headers, odd, assumed, readers)


def match_headers(table: Table, factors: Sequence[Factor]) -> dict[str, str]:
    """The header for each factor. A factor that no column fits, or that several fit, is refused."""
    # A column that bears one factor's whole name is no other factor's.
    owners: dict[str, set[str]] = {}
    for factor in factors:
        for header in table.named(header_key(factor.name)):
            owners.setdefault(header, set()).add(factor.name)
    owners |= {factor.name: {factor.name} for factor in factors}
    headers: dict[str, str] = {}
    for factor in factors:
        free = (
            h for h in headers_for(table, factor) if factor.name in owners.get(h, [factor.name])
        )
        found = _likeliest(table, factor, sorted(free, key=table.column_positions.__getitem__))
        if len(found) > 1:
            raise InputError(
                "Several columns of {table} could be '{factor}': {columns}. Keep one of them.",
                table=table.name,
                factor=factor.name,
                columns=", ".join(f"'{header}'" for header in found),
            )
        if found:
            headers[factor.name], owners[found[0]] = found[0], {factor.name}
    if missing := [factor for factor in factors if factor.name not in headers]:
        first, names = missing[0], listed((f"'{f.name}'" for f in missing), len(missing), shown=30)
        spare = set(table.headers) - set(headers.values())
        raise table.header_error(
            say("{table} lacks needed columns: {columns}.", table=table.name, columns=names),
            *nearest_hint(first.name, [first.name, *first.aliases], sorted(spare)),
            say("Add or rename the columns."),
        )
    return headers


def _likeliest(table: Table, factor: Factor, headers: list[str]) -> list[str]:
    """Of several headers that fit a factor, those that are not plainly something else."""
    name, needed = split_unit(factor.name, factor.unit)[0], factor.unit

    def same_quantity(header: str) -> bool:
        unit = table.header_unit(header, needed)
        # %LEL does not convert to %, but measures the same gas.
        return not unit or not needed or convertible(unit.replace("%LEL", "%"), needed)

    def same_symbol(header: str) -> bool:
        """Engineers' symbols differ by case alone, as d and D do."""
        own = split_unit(header, needed)[0]
        return len(name) > 2 or own == name or own.casefold() != name.casefold()

    for fits in (lambda header: header not in factor.other_columns, same_quantity, same_symbol):
        headers = list(filter(fits, headers)) or headers
    return headers


class _FactorReader:
    """One column, read as one factor."""

    def __init__(self, table: Table, factor: Factor, header: str, past: Floats | None) -> None:
        self.table, self.factor, self.header, self.past = table, factor, header, past
        self.unit = table.header_unit(header, factor.unit)
        self.lowest = -math.inf if factor.lowest is None else factor.lowest
        self.highest = math.inf if factor.highest is None else factor.highest
        self.odd: dict[OddKind, list[Ints]] = {}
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
        self._mark_statuses(numbers)
        self._mark("unreadable", refused)
        if self.factor.codes:
            self._decode(values)
        self._mark("unreadable", self._remove_possible_thousands(values, numbers))
        self._mark("placeholder", self._remove_placeholders(values, numbers))
        self._mark("impossible", self._remove_impossible(values))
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

    def _mark(self, kind: OddKind, rows: Ints) -> None:
        if len(rows):
            self.odd.setdefault(kind, []).append(rows)

    def _mark_statuses(self, numbers: Numbers) -> None:
        for status, rows in numbers.statuses.items():
            if status in _ODD_STATUSES:
                self._mark(_ODD_STATUSES[status], rows)
        if not self.factor.unit and not self.unit:
            # Nothing says that the cell's unit is the one that the model learned.
            for unit, rows in numbers.units.items():
                if unit != "%":
                    self._mark("approximate", rows)

    def _decode(self, values: Floats) -> None:
        """Put in the numbers that words stand for."""
        codes = {label_key(word): number for word, number in self.factor.codes.items()}
        places, cells = distinct(self.table.cells[self.header])
        decoded = np.array([codes.get(label_key(cell_text(cell)), np.nan) for cell in cells])[
            places
        ]
        is_word = ~np.isnan(decoded)
        values[is_word] = decoded[is_word]
        earlier, self.odd = self.odd, {}
        for kind, groups in earlier.items():
            for rows in groups:
                self._mark(kind, rows[~is_word[rows]])

    def _remove_possible_thousands(self, values: Floats, numbers: Numbers) -> Ints:
        """A DataFrame's text such as 16.000, where the past sites speak for sixteen thousand."""
        table, cells = self.table, self.table.cells[self.header]
        is_open = table.file_sha256 is None and not table.decimal and cells.dtype.kind == "O"
        if not is_open or self.past is None or not (self.past > 0).any():
            return np.empty(0, dtype=np.intp)
        least, usual = np.quantile(self.past[self.past > 0], [0.02, 0.5])
        rows = np.flatnonzero(
            (numbers.values >= 1) & (values > 0) & (values < min(least, usual / 10))
        )
        typed = cells.array.take(rows).tolist()
        rows = rows[[isinstance(c, str) and read_number(c).form == "either ." for c in typed]]
        values[rows] = np.nan
        return rows

    def _remove_placeholders(self, values: Floats, numbers: Numbers) -> Ints:
        factor, reference = self.factor, self.past
        if not (suspect := looks_like_code(numbers.values)).any():
            return np.flatnonzero(suspect)
        if factor.codes:
            reference = np.array(list(factor.codes.values()))
        elif reference is None:
            reference = np.where(suspect, numbers.values, values)
        signed = is_signed(factor.unit or self.unit) or (factor.lowest or 0) < 0
        found = is_code(values, reference, written=numbers.values, signed=signed)
        found |= suspect & ((values < self.lowest) | (values > self.highest))
        found &= ~np.isin(values, list(factor.codes.values()))
        for rows in numbers.statuses.values():
            found[rows] = False  # ">999" is a reading.
        values[found] = np.nan
        return np.flatnonzero(found)

    def _remove_impossible(self, values: Floats) -> Ints:
        impossible = (values < self.lowest) | (values > self.highest)
        if self.factor.codes:
            impossible |= ~np.isnan(values) & ~np.isin(values, list(self.factor.codes.values()))
        values[impossible] = np.nan
        return np.flatnonzero(impossible)

    def odd_cells(self) -> list[OddCell]:
        kinds: dict[int, OddKind] = {}
        for kind in get_args(OddKind):
            for rows in self.odd.get(kind, ()):
                kinds.update(dict.fromkeys(rows.tolist(), kind))
        if not kinds:
            return []
        cells = self.table.cells[self.header].array.take(list(kinds)).tolist()
        texts = [cell_text(cell).strip() for cell in cells]
        factor, numbers = self.factor, self.table.numbers(self.header)
        ends = numbers.ends_in_unit(self.unit, factor.unit or self.unit)
        ends = ends.clip(self.lowest, self.highest)
        ranges = dict(zip(numbers.rows("range").tolist(), ends.tolist(), strict=True))
        return [
            OddCell(row, factor.name, kind, text, *(ranges[row] if kind == "range" else ()))
            for (row, kind), text in zip(kinds.items(), texts, strict=True)
        ]

    def unlisted(self) -> Ints:
        if self.labels and self.factor.categories:
            return np.flatnonzero(self.labels.codes >= len(self.factor.categories))
        groups = self.odd.get("unreadable", []) if self.factor.codes else []
        return np.unique(np.concatenate([np.empty(0, dtype=np.intp), *groups]))

    def unit_is_assumed(self) -> bool:
        if self.unit or not self.factor.unit or self.labels:
            return False
        numbers = self.table.numbers(self.header)
        return bool(sum(map(len, numbers.units.values())) < np.isfinite(numbers.values).sum())

    def notes(self) -> list[Message]:
        quote = partial(self.table.quote, self.header)
        if self.labels:
            notes = label_notes(self.labels, quote)
        elif self.factor.codes:
            notes = []
        else:
            notes = number_notes(self.table.numbers(self.header), self.factor.unit, quote)
            notes += self._unit_notes()
        notes += [code_note(quote(rows)) for rows in self.odd.get("placeholder", ())]
        for rows in self.odd.get("impossible", ()):
            notes.append(say("Impossible values were read as empty. {cells}", cells=quote(rows)))
        return [note for note in notes if note not in self.table.notes]

    def _unit_notes(self) -> list[Message]:
        column, unit, needed = self.header, self.unit, self.factor.unit
        if unit and needed and not same_unit(unit, needed):
            note = say(
                "Column '{column}' was converted from {unit} to {needed}.",
                column=column,
                unit=unit,
                needed=needed,
            )
        elif unit and not needed:
            note = say(
                "Column '{column}' is in {unit}. The model knows no unit for it, so check that "
                "its past sites were in {unit} too.",
                column=column,
                unit=unit,
            )
        elif self.unit_is_assumed() and not self.table.unit(column):
            note = say(
                "Column '{column}' names no unit, and was read as {unit}.",
                column=column,
                unit=needed,
            )
        else:
            return []
        return [note]
