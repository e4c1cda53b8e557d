"""How flags and reasons name a site's factors and quote their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from minerisk.utils.array_types import Ints
from minerisk.utils.text import shown

_BARE_NUMBER = re.compile(r"[-+\d.,eE ]+")


@dataclass
class FactorDisplay:
    """A name, a unit and a column of cells for each factor, as the user gave them."""

    names: Sequence[str]
    cells: pd.DataFrame
    units: Sequence[str | None]
    """Of the model's numbers, which may not be the cells' own."""
    cell_units: Sequence[str | None]
    """Added to a cell's bare number, where the factor's name does not hold the unit."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "FactorDisplay":
        no_units = [None] * table.shape[1]
        return cls([str(name) for name in table.columns], table, no_units, no_units)

    def values(self, factor: int, rows: Ints) -> list[str]:
        texts = list(map(shown, self.cells.iloc[:, factor].array.take(rows).to_numpy(object)))
        if not (unit := self.cell_units[factor]):
            return texts
        return [f"{text} {unit}" if _BARE_NUMBER.fullmatch(text) else text for text in texts]

    def amount(self, factor: int, value: float) -> str:
        return f"{shown(float(value))} {self.units[factor] or ''}".strip()
