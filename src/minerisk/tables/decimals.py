"""Whether 1,234 and 1.234 are about one or about a thousand."""

from collections import Counter
from collections.abc import Iterable

from minerisk.tables.cells import Marks


def writes_decimal_commas(columns: Iterable[Counter[Marks]]) -> bool:
    """Whether more of a table's columns show decimal commas than decimal points."""
    leads = [
        marks["comma"] + marks["point groups"] - marks["point"] - marks["comma groups"]
        for marks in columns
    ]
    return sum(lead > 0 for lead in leads) > sum(lead < 0 for lead in leads)


def settle(marks: Counter[Marks], table_commas: bool, chosen: str | None) -> dict[Marks, str]:
    """The decimal mark in a column's cells like 1.234 and like 1,234, where it is beyond doubt.

    ``marks`` counts what the column's cells show, and ``chosen`` is the user's word.
    """
    points = marks["point"] + marks["comma groups"]
    commas = marks["comma"] + marks["point groups"]
    decimals: dict[Marks, str] = {}
    if points:
        decimals["either ."] = "."
    elif chosen or marks["point groups"]:
        decimals["either ."] = chosen or ","
    elif not commas and not table_commas:
        decimals["either ."] = "."

    if chosen:
        decimals["either ,"] = chosen
    elif marks["comma groups"] and not commas:
        decimals["either ,"] = "."
    elif commas > points or (table_commas and not points):
        decimals["either ,"] = ","
    return decimals
