"""Finding a model's or preset's factors in a table, and reading them in its units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from minerisk.grading.placeholders import is_code, looks_like_code
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.cells import Sense, cell_text
from minerisk.tables.parsing.column_types import Labels, Numbers, distinct, read_labels
from minerisk.tables.parsing.normalisation import (
    header_key,
    label_key,
    listed,
    nearest,
    spellings_of,
)
from minerisk.tables.parsing.notes import code_note, label_notes, number_notes
from minerisk.tables.parsing.units import convertible, is_signed, same_unit, split_unit
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints

OddKind = Literal[
    "approximate", "range", "below", "above", "unreadable", "impossible", "placeholder"
]
"""A cell that is of several kinds is reported as the last of them."""
_ODD_SENSES: dict[Sense, OddKind] = {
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
    """The header for each factor: its own name, then that name with any unit, then an alias."""
    headers = {
        factor.name: factor.name
        for factor in factors
        if factor.name in table.cells and not _is_bare(factor)
    }
    for stage in ("own", "any unit", "alias"):
        for factor in factors:
            if factor.name not in headers and (
                header := _header_for(table, factor, stage, set(headers.values()))
            ):
                headers[factor.name] = header
    missing = [factor.name for factor in factors if factor.name not in headers]
    if missing:
        spare = [header for header in table.headers if header not in headers.values()]
        raise InputError(
            "{table} lacks needed columns: {columns}. The nearest to '{column}' is '{nearest}'. "
            "Add or rename the columns.",
            table=table.name,
            columns=listed((f"'{name}'" for name in missing), len(missing), shown=30),
            column=missing[0],
            nearest=nearest(missing[0], spare or table.headers),
        )
    return {factor.name: headers[factor.name] for factor in factors}


def _is_bare(factor: Factor) -> bool:
    """A preset keeps a name and its unit apart, so "Gas" is no closer a match than "Gas (%)"."""
    return bool(factor.aliases and factor.unit and not split_unit(factor.name)[1])


def _header_for(table: Table, factor: Factor, stage: str, taken: set[str]) -> str | None:
    found: set[str] = set()
    for name in factor.aliases if stage == "alias" else [factor.name]:
        found.update(table.named(header_key(name)))
        if stage != "own" or _is_bare(factor):
            found.update(table.named(header_key(split_unit(name)[0]), without_unit=True))
    if len(found := found - taken) > 1:
        raise InputError(
            "Several columns of {table} could be '{factor}': {columns}. Keep one of them.",
            table=table.name,
            factor=factor.name,
            columns=", ".join(f"'{header}'" for header in sorted(found)),
        )
    return found.pop() if found else None


class _FactorReader:
    """One column, read as one factor."""

    def __init__(self, table: Table, factor: Factor, header: str, past: Floats | None) -> None:
        self.table, self.factor, self.header, self.past = table, factor, header, past
        self.unit = table.header_unit(header)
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
        self._mark_senses(numbers)
        self._mark("unreadable", refused)
        if self.factor.codes:
            self._decode(values)
        self._mark("placeholder", self._remove_placeholders(values, numbers))
        self._mark("impossible", self._remove_impossible(values))
        return values

    def _refuse_other_unit(self) -> None:
        if self.unit and self.factor.unit and not convertible(self.unit, self.factor.unit):
            raise InputError(
                "Column '{column}' of {table} is in {unit}, but {needed} is needed, and there is "
                "no exact conversion. Convert the column and change its header.",
                column=self.header,
                table=self.table.name,
                unit=self.unit,
                needed=self.factor.unit,
            )

    def _mark(self, kind: OddKind, rows: Ints) -> None:
        if len(rows):
            self.odd.setdefault(kind, []).append(rows)

    def _mark_senses(self, numbers: Numbers) -> None:
        for sense, rows in numbers.senses.items():
            if sense in _ODD_SENSES:
                self._mark(_ODD_SENSES[sense], rows)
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
        for rows in numbers.senses.values():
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
        elif self.unit_is_assumed():
            note = say(
                "Column '{column}' names no unit, and was read as {unit}.",
                column=column,
                unit=needed,
            )
        else:
            return []
        return [note]
