"""Whether 1,234 and 1.234 are about one or about a thousand."""

from collections import Counter
from collections.abc import Iterable

from minerisk.tables.parsing.cells import Marks


def habit(columns: Iterable[Counter[Marks]], delimiter: str | None) -> Marks:
    """What a table's columns and delimiter show of how its author writes numbers."""
    columns = list(columns)
    leads = [_commas(marks) - _points(marks) for marks in columns]
    total: Counter[Marks] = sum(columns, Counter())
    commas, points = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    if commas > points:
        return "point groups" if total["point groups"] else "comma"
    if total["comma groups"] and not _commas(total):
        return "comma groups"
    # Programs that write decimal commas do not split their files at commas.
    return "point" if points > commas or delimiter == "," else ""


def _points(marks: Counter[Marks]) -> int:
    return marks["point"] + marks["comma groups"]


def _commas(marks: Counter[Marks]) -> int:
    return marks["comma"] + marks["point groups"]


def settle(marks: Counter[Marks], usual: Marks, chosen: str | None) -> dict[Marks, str]:
    """The decimal mark in a column's cells like 1.234 and like 1,234, where it is beyond doubt.

    ``marks`` counts what the column's cells show, ``usual`` is the table's habit, and ``chosen``
    is the user's word.
    """
    points, commas = _points(marks), _commas(marks)
    decimals: dict[Marks, str] = {}
    if points:
        decimals["either ."] = "."
    elif chosen or marks["point groups"] or (commas and usual == "point groups"):
        decimals["either ."] = chosen or ","
    elif not commas and usual in ("point", "comma groups"):
        decimals["either ."] = "."

    if chosen:
        decimals["either ,"] = chosen
    elif not commas and (marks["comma groups"] or usual == "comma groups"):
        decimals["either ,"] = "."
    elif commas > points or (usual in ("comma", "point groups") and not points):
        decimals["either ,"] = ","
    return decimals
