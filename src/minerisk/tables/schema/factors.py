"""What a model or a preset needs of a column."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from minerisk.messages import InputError
from minerisk.tables.size_limits import MAX_CATEGORIES
from minerisk.tables.table import Table


class Factor(BaseModel, extra="forbid", allow_inf_nan=False):
    """An input of a model. It is stored in model files."""

    name: str
    kind: Literal["number", "category"]
    unit: str | None = None
    aliases: list[str] = []
    """Other headers that mean this factor."""
    categories: list[str] = []
    codes: dict[str, float] = {}
    """Words that stand for a number factor's values. No other values are then possible."""
    lowest: float | None = None
    highest: float | None = None


def factors_of(table: Table, names: Iterable[str]) -> list[Factor]:
    """Describe a table's own columns as factors. Dates and text count as categories."""
    return [_factor(table, table.find(name)) for name in names]


def _factor(table: Table, header: str) -> Factor:
    aliases = [table.other_names[header]] if header in table.other_names else []
    if table.kind(header) in ("number", "empty"):
        table.refuse_ambiguous(header)
        return Factor(name=header, kind="number", unit=table.unit(header), aliases=aliases)
    categories = table.labels(header).labels
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            "Column '{column}' of {table} has more than the limit of {limit} categories. "
            "Leave it out with --ignore.",
            column=header,
            table=table.name,
            limit=f"{MAX_CATEGORIES:,}",
        )
    return Factor(name=header, kind="category", categories=categories, aliases=aliases)
