"""Whether 1,234 and 1.234 are about one or about a thousand."""

from collections import Counter
from collections.abc import Iterable

from minerisk.tables.parsing.cells import NumberFormat


def table_number_format(columns: Iterable[Counter[NumberFormat]]) -> NumberFormat:
    """What a table's columns, taken together, show of how its author writes numbers."""
    columns = list(columns)
    leads = [_commas(formats) - _points(formats) for formats in columns]
    total: Counter[NumberFormat] = sum(columns, Counter())
    commas, points = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    if commas > points:
        return "point groups" if total["point groups"] else "comma"
    if total["comma groups"] and not _commas(total):
        return "comma groups"
    return "point" if points > commas else ""


def _points(formats: Counter[NumberFormat]) -> int:
    return formats["point"] + formats["comma groups"]


def _commas(formats: Counter[NumberFormat]) -> int:
    return formats["comma"] + formats["point groups"]


def resolve_decimal_mark(
    formats: Counter[NumberFormat], usual: NumberFormat, chosen: str | None
) -> dict[NumberFormat, str]:
    """The decimal mark in a column's cells like 1.234 and like 1,234, where it is beyond doubt.

    ``formats`` counts what the column's cells show, ``usual`` is the table's format, and ``chosen``
    is the user's word.
    """
    points, commas = _points(formats), _commas(formats)
    decimals: dict[NumberFormat, str] = {}
    if points:
        decimals["either ."] = "."
    elif chosen or formats["point groups"] or (commas and usual == "point groups"):
        decimals["either ."] = chosen or ","
    elif not commas and usual in ("point", "comma groups"):
        decimals["either ."] = "."

    if chosen:
        decimals["either ,"] = chosen
    elif not commas and (formats["comma groups"] or usual == "comma groups"):
        decimals["either ,"] = "."
    elif commas > points or (usual in ("comma", "point groups") and not points):
        decimals["either ,"] = ","
    return decimals
