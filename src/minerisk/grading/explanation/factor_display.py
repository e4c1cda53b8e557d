"""How flags and reasons name a site's factors and quote their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from minerisk.messages import Message


class Remark(NamedTuple):
    """A flag for one cell, which takes the place of saying that it is missing."""

    row: int
    factor: int
    message: Message
    least: int = 0
    """The lowest action grade that the site may get."""


@dataclass
class Wording:
    """A name, a unit and a column of cells for each factor, as the user gave them."""

    names: Sequence[str]
    units: Sequence[str | None]
    """Of the model's numbers, which may not be the cells' own."""
    cells: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Wording":
        return cls([str(name) for name in table.columns], [None] * table.shape[1], table)

    def values(self, factor: int, rows: Iterable[int]) -> list[str]:
        return [shown(cell) for cell in self.cells.iloc[:, factor].array.take(rows).tolist()]

    def amount(self, factor: int, value: float) -> str:
        return f"{shown(value)} {self.units[factor] or ''}".strip()


def shown(cell: object) -> str:
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell).strip()
