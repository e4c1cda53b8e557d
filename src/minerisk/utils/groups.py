"""Groups of rows, held as a number for each row that the rows of one group share."""

from typing import Any

import numpy as np
import pandas as pd

from minerisk.utils.array_types import Bools, Ints


def codes(labels: Any) -> Ints:
    """Number the labels 0, 1, 2, ... in order of first appearance."""
    numbered: Ints = pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]
    return numbered


def identical_rows(X: Any) -> Ints:
    """A number for each row, shared by rows whose inputs are all equal."""
    return codes(pd.util.hash_pandas_object(pd.DataFrame(X), index=False))


def alone_if_empty(names: Ints) -> Ints:
    """Group numbers in which each row without a name (-1) stands alone."""
    return codes(np.where(names < 0, -1 - np.arange(len(names)), names))


def intersect(first: Ints, second: Ints) -> Ints:
    """The groups of rows that are together in both groupings. -1 counts as a group."""
    return codes(first * (second.max(initial=0) + 2) + second)


def join(first: Ints, second: Ints) -> Ints:
    """The smallest groups that keep together the rows of both groupings."""
    offset = int(first.max()) + 1
    return codes(components(offset + int(second.max()) + 1, first, second + offset)[first])


def components(count: int, first: Ints, second: Ints) -> Ints:
    """The groups of ``count`` rows in which each of ``first`` is linked to its ``second``."""
    # Imported here, since SciPy's graphs load slowly and grading does not need them.
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    component: Ints = csgraph.connected_components(links, directed=False)[1]
    return component


def varies(groups: Ints, values: Ints) -> Bools:
    """The rows whose group holds more than one value."""
    one = np.empty(groups.max(initial=0) + 1, dtype=values.dtype)
    one[groups] = values
    varied: Bools = np.bincount(groups, values != one[groups])[groups] > 0
    return varied
