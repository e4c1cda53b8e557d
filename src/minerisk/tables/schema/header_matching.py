"""Finding the column of each of a model's or preset's factors."""

from collections.abc import Sequence

from minerisk.messages import LANGUAGES, InputError, say, verbatim
from minerisk.tables.parsing.normalisation import header_key, listed, quoted
from minerisk.tables.parsing.units import convertible, split_unit
from minerisk.tables.schema.factors import Factor, headers_for
from minerisk.tables.table import Table, nearest_hint


def match_headers(table: Table, factors: Sequence[Factor]) -> dict[str, str]:
    """The header for each factor. A factor that no column fits, or that several fit, is refused.

    A factor with a formula needs no column. It is then given its own name.
    """
    headers: dict[str, str] = {}
    taken, keys = {factor.name for factor in factors}, {header_key(f.name) for f in factors}
    for factor in factors:
        # A column that bears another factor's whole name is not this factor's.
        free = {h for h in headers_for(table, factor) if h == factor.name or h not in taken}
        others = keys - {header_key(factor.name)}
        free = {h for h in free if header_key(h) not in others}
        found = _likeliest(table, factor, sorted(free, key=table.column_positions.__getitem__))
        if len(found) > 1:
            raise InputError(
                "Several columns of {table} could be '{factor}': {columns}. Keep one of them.",
                table=table.name,
                factor=factor.name,
                columns=quoted(found),
            )
        if found:
            headers[factor.name] = found[0]
            taken.add(found[0])
        elif factor.formula:
            headers[factor.name] = factor.name
    if missing := [factor for factor in factors if factor.name not in headers]:
        lists = {
            lang: listed((f"'{f.words().render(lang)}'" for f in missing), shown=30)
            for lang in LANGUAGES
        }
        first, names = missing[0], verbatim(lists["en"], lists)
        spare = set(table.headers) - set(headers.values())
        raise table.header_error(
            say("{table} lacks needed columns: {columns}.", table=table.name, columns=names),
            *nearest_hint(first.words(), [first.name, *first.aliases], sorted(spare)),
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
