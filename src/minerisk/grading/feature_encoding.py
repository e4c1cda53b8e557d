"""From a table of numbers, categories and empty cells to the matrix that an estimator needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from minerisk.messages import InputError
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.text import label

UNSEEN = -1.0
MOST_CATEGORIES = 100
"""Rarer categories than these count as unseen."""
MOST_COLUMNS, MOST_CELLS = 3000, 100_000_000


@dataclass
class FeatureEncoder:
    """What was learned of each factor.

    ``read`` gives *sites*: a row of floats for each site, holding a number, a category's place or
    ``UNSEEN``, or NaN where the cell is empty. ``expand`` turns sites into a complete matrix.
    """

    names: list[str]
    categories: list[list[str] | None]
    """Commonest first; None for a numeric factor."""
    fill_values: list[Floats]
    """What stands in for an empty cell: the median, the share of each category, or no tick."""
    empty_share: Floats
    tick_boxes: Bools
    """The factors in which an empty cell means "no"."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "FeatureEncoder":
        categories: list[list[str] | None] = []
        fill_values: list[Floats] = []
        tick_boxes = np.array([is_tick_box(column) for _, column in table.items()])
        for (name, column), tick_box in zip(table.items(), tick_boxes, strict=True):
            if _is_numeric(str(name), column):
                numbers = _numbers(str(name), column)
                known = numbers[~np.isnan(numbers)]
                categories.append(None)
                fill_values.append(
                    np.array([np.median(known) if len(known) and not tick_box else 0.0])
                )
            else:
                counts = _labels(column).value_counts(normalize=True, sort=False).sort_index()
                shares = counts.sort_values(ascending=False, kind="stable").iloc[:MOST_CATEGORIES]
                categories.append(list(shares.index))
                fill_values.append(shares.to_numpy() * (not tick_box))
        _check_size(len(table), sum(map(len, fill_values)))
        names = [str(name) for name in table.columns]
        return cls(names, categories, fill_values, table.isna().mean().to_numpy(), tick_boxes)

    @property
    def numeric(self) -> Bools:
        return np.array([categories is None for categories in self.categories])

    @property
    def column_to_factor(self) -> Ints:
        """The factor that each column of the matrix comes from."""
        return np.repeat(np.arange(len(self.names)), [len(filling) for filling in self.fill_values])

    @property
    def typical(self) -> Floats:
        """The site that every factor's filling describes."""
        pairs = zip(self.fill_values, self.numeric, strict=True)
        return np.array([filling[0] if numeric else np.nan for filling, numeric in pairs])

    def read(self, table: pd.DataFrame) -> Floats:
        sites = np.empty(table.shape)
        for j, (_, column) in enumerate(table.items()):
            if (categories := self.categories[j]) is None:
                # A column that was empty in training may turn out to hold categories.
                own = pd.to_numeric(column, errors="coerce") if self.empty_share[j] == 1 else column
                sites[:, j] = _numbers(self.names[j], own)
            else:
                labels = _labels(column)
                places = pd.Index(categories, dtype="str").get_indexer(labels)
                sites[:, j] = np.where(labels.isna(), np.nan, places)
        return sites

    def missing(self, sites: Floats) -> Bools:
        """The cells that tell the model nothing: empty, or of an unseen category."""
        gaps: Bools = (np.isnan(sites) & ~self.tick_boxes) | ((sites == UNSEEN) & ~self.numeric)
        return gaps

    def expand(self, sites: Floats) -> Floats:
        gaps = self.missing(sites) | np.isnan(sites)
        if self.numeric.all():
            return np.where(gaps, self.typical, sites) if gaps.any() else sites
        blocks = []
        for j, filling in enumerate(self.fill_values):
            column = sites[:, j, None]
            given = column if self.categories[j] is None else column == np.arange(len(filling))
            blocks.append(np.where(gaps[:, j, None], filling, given))
        return np.hstack(blocks)


def is_tick_box(column: pd.Series) -> bool:
    """One word, or a 1, in some rows and nothing in the others is how people tick a box."""
    if not 1 < column.count() < 0.9 * len(column) or column.nunique() > 1:
        return False
    return column.dtype.kind not in "fiu" or bool(column.max() == 1)


def declared_order(labels: Any) -> list[Any] | None:
    """The categories of an ordered pandas Categorical."""
    kind = getattr(labels, "dtype", None)
    return list(kind.categories) if isinstance(kind, pd.CategoricalDtype) and kind.ordered else None


def _check_size(rows: int, width: int) -> None:
    if width > MOST_COLUMNS or rows * width > MOST_CELLS:
        raise InputError(
            "With a column for each category, the inputs span {rows} rows by {width} columns, past "
            "the limit of {columns} columns or {cells} cells. Leave some columns or rows out.",
            rows=f"{rows:,}",
            width=f"{width:,}",
            columns=f"{MOST_COLUMNS:,}",
            cells=f"{MOST_CELLS:,}",
        )


def _is_numeric(name: str, column: pd.Series) -> bool:
    if column.dtype.kind in "biuf" or column.isna().all():
        return True
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if column.dtype.kind in "cmM":
        raise InputError("Column '{column}' holds neither numbers nor categories.", column=name)
    # Mostly numbers means numbers, so that a stray cell is refused and not made a category.
    return bool(pd.to_numeric(column, errors="coerce").count() > column.count() / 2)


def _numbers(name: str, column: pd.Series) -> Floats:
    try:
        numbers: Floats = column.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise InputError(
            "Column '{column}' holds text among its numbers: {cause}. Read the file with "
            "read_table, or make the column categorical.",
            column=name,
            cause=error,
        ) from error
    if np.isinf(numbers).any():
        raise InputError("Column '{column}' holds infinity.", column=name)
    return numbers


def _labels(column: pd.Series) -> Any:
    places, distinct = pd.factorize(column)
    texts = pd.array([label(value) for value in distinct], dtype="str")
    return pd.Series(texts.take(places, allow_fill=True))
