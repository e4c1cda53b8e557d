"""Which rows of a table of past sites are surveys of the same site."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.header_words import subject_of
from minerisk.audit.identifier_columns import holds_whole_numbers, is_name_column
from minerisk.audit.roles import looks_like_code, name_codes, names_in
from minerisk.audit.statistics import SLIGHT, intraclass_correlation
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.groups import alone_if_empty, codes, intersect

_FEW, _MANY = 5, 10
"""Fewer than ``_FEW`` names are mines. ``_MANY`` under a header such as Site are sites."""
_ALIKE, _UNCHANGED = 0.75, 0.9
_REPEATED, _BY_CHANCE = 0.7, 0.25
_SOMEWHAT_ALIKE = 0.3
_PART, _MOST_PARTS = "(?:[0-9]+|[a-z]+|[^0-9a-z ]+)", 3
"""A name's parts are its numbers and words. A date is three of them."""
_SAMPLE, _MOST_ROWS, _MOST_COLUMNS = 20_000, 100_000, 20


class Surveys(NamedTuple):
    sites: Ints
    """A number for each row, shared by the rows of one site."""
    columns: tuple[str, ...]
    """The headers that name the sites, or the inputs that stay the same at a site."""
    known_by: Literal["names", "stems", "inputs"]
    """A stem is the part that several names share, such as P3 in P3-1 and P3-2."""


def find_surveys(
    table: Table,
    X: pd.DataFrame,
    y: Ints,
    site: tuple[str, ...],
    carried: Collection[str],
    free: list[str],
) -> Surveys | None:
    """The sites that were surveyed several times, if there are any.

    The ``site`` columns are tried first, then the other ``free`` ones, then the stems of names,
    then the inputs' values.
    """
    numbers, named = X.select_dtypes("float").iloc[:, :_MOST_COLUMNS], None
    for columns in _candidates(table, site, carried, free):
        names = name_codes(table, columns)[X.index]
        sites = alone_if_empty(names)
        if sites.max() + 1 < len(sites) and _are_sites(table, columns[-1], names, numbers, carried):
            named = Surveys(sites, columns, "names")
            break
    if len(X) > _MOST_ROWS or (named and _repeated(named.sites) >= _REPEATED):
        return named
    # A few names that repeat may be slips among names that number the surveys.
    for columns in _candidates(table, site, carried, [h for h in free if h in carried]):
        for sites in _stems(table, columns, X.index):
            if _stems_are_sites(sites, numbers, y):
                return Surveys(sites, columns, "stems")
    return named or _unchanged_inputs(numbers) or _unchanged_input(table, numbers, free)


def _candidates(
    table: Table, site: tuple[str, ...], carried: Collection[str], free: list[str]
) -> Iterator[tuple[str, ...]]:
    if site:
        yield site
    for header in free:
        if (header,) == site or subject_of(header) == "remark" or table.kind(header) == "date":
            continue
        if table.kind(header) != "number" or (
            holds_whole_numbers(table, header) and (header in carried or _in_a_row(table, header))
        ):
            yield (header,)


def _in_a_row(table: Table, header: str) -> bool:
    """Whether a column uses nearly every whole number in its range, as IDs do."""
    values = np.sort(table.values[header].dropna().unique())
    return len(values) >= _MANY and bool(np.mean(np.diff(values) == 1) >= 0.9)


def _are_sites(
    table: Table, header: str, names: Ints, numbers: pd.DataFrame, carried: Collection[str]
) -> bool:
    count, rows = len(pd.unique(names[names >= 0])), int((names >= 0).sum())
    subject = subject_of(header) if is_name_column(table, header) else None
    short = count >= _FEW and count**2 >= rows
    if (subject == "site" and count >= _MANY) or (subject in ("site", "place", "name") and short):
        return True
    if subject in ("record", "counter") and header in carried and count > 0.9 * rows:
        return False  # A serial number with a slip in it.
    coded = subject is None and count >= _FEW and looks_like_code(table, header)
    if not (short or coded or (subject in ("site", "name") and count > 2)):
        return False
    # The header leaves it open, so the rows of one name must be alike.
    chosen = (names >= 0) & (names <= count * _SAMPLE // rows)
    ranks = numbers.drop(columns=header, errors="ignore")[chosen].rank()
    if table.kind(header) == "number" and subject is None:
        # What changes smoothly with a number is computed from it. An ID is not a quantity.
        means = ranks.groupby(table.numbers(header).values[ranks.index]).mean()
        rough = (means.diff() ** 2).mean() > means.var()
        ranks = ranks.loc[:, rough]
    alike = _likeness(ranks, names[chosen])
    if subject not in ("mine", "source") and (alike >= _UNCHANGED).sum() >= 2:
        return True
    return len(alike) > 1 and bool(np.median(alike) >= _ALIKE)


def _likeness(ranks: pd.DataFrame, names: Ints) -> Floats:
    return np.array([intraclass_correlation(ranks[[column]], names) for column in ranks])


def _stems(table: Table, columns: tuple[str, ...], rows: pd.Index) -> Iterator[Ints]:
    """The rows' names without their last parts, and then without their first ones."""
    if table.kind(columns[-1]) == "date" or holds_whole_numbers(table, columns[-1]):
        return
    names = pd.Series(names_in(table, columns[-1:])).iloc[rows].str.normalize("NFKC").str.lower()
    names = names.str.replace(r"[\s\-–—_./#:,()\[\]]+", " ", regex=True).str.strip()
    if names.nunique() < _REPEATED * (names != "").sum():
        return
    wider = name_codes(table, columns[:-1])[rows]
    for part in (f" ?{_PART}$", f"^{_PART} ?"):
        stems = names
        for _ in range(_MOST_PARTS):
            shorter = stems.str.replace(part, "", regex=True)
            # The first survey may have the site's bare name: P3, then P3-2.
            stems = shorter.where(~stems.isin(shorter), stems)
            yield alone_if_empty(np.where(stems == "", -1, intersect(codes(stems), wider)))


def _stems_are_sites(sites: Ints, numbers: pd.DataFrame, y: Ints) -> bool:
    """Separate sites are also named P3-1 and P3-2, so the rows of one stem must be alike."""
    count = sites.max() + 1
    if count < _FEW or count**2 < len(sites) / 2 or _repeated(sites) < _REPEATED:
        return False
    chosen = sites <= count * _SAMPLE // len(sites)
    alike = _likeness(numbers[chosen].rank(), sites[chosen])
    same_grade = intraclass_correlation(pd.get_dummies(y, dtype=float), sites)
    if not len(alike) or same_grade < SLIGHT:
        return False
    needed = _SOMEWHAT_ALIKE if same_grade >= _ALIKE else _ALIKE
    return bool(np.median(alike) >= needed or (alike >= _UNCHANGED).sum() >= 2)


def _unchanged_inputs(numbers: pd.DataFrame) -> Surveys | None:
    """Sites known by several inputs, such as depth and span, that recur together exactly."""
    values = {name: alone_if_empty(pd.factorize(numbers[name])[0]) for name in numbers}
    names = [n for n, v in values.items() if v.max() >= _FEW and _repeated(v) >= _REPEATED]
    names.sort(key=lambda name: -values[name].max())
    # A column computed from another, such as an area from a diameter, is no further evidence.
    related = numbers[names].iloc[:_SAMPLE].rank().corr().abs().to_numpy() > 0.95
    names = [name for k, name in enumerate(names) if not related[k, :k].any()]
    rng = np.random.default_rng(0)
    for first in names[:3]:
        used, sites, shuffled = [first], values[first], values[first]
        for name in names:
            finer = intersect(sites, values[name])
            # Once chance is ruled out, a column that splits the sets changes between surveys.
            splits_sites = _repeated(shuffled) <= _BY_CHANCE and _pairs(finer) < 0.7 * _pairs(sites)
            if name != first and _repeated(finer) >= _REPEATED and not splits_sites:
                used, sites = [*used, name], finer
                shuffled = intersect(shuffled, rng.permutation(values[name]))
        count = sites.max() + 1
        if _repeated(shuffled) <= _BY_CHANCE and count >= _MANY and len(used) < numbers.shape[1]:
            return Surveys(sites, tuple(name for name in numbers if name in used), "inputs")
    return None


def _unchanged_input(table: Table, numbers: pd.DataFrame, free: list[str]) -> Surveys | None:
    """Sites known by one number, such as a depth or an ID, whose rows are otherwise alike."""
    for header in (header for header in free if header in numbers):
        names = pd.factorize(numbers[header])[0]
        sites = alone_if_empty(names)
        # A value that many rows share, such as 0 for "no event", is no site.
        recurs = _repeated(sites) >= _REPEATED and np.bincount(sites).max() <= len(sites) / _MANY
        if recurs and _are_sites(table, header, names, numbers, ()):
            return Surveys(sites, (header,), "inputs")
    return None


def _repeated(groups: Ints) -> float:
    """The share of the rows that are not alone in their group."""
    return float(np.mean(np.bincount(groups)[groups] > 1))


def _pairs(groups: Ints) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1))
