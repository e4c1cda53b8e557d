"""An exhaustive grid: the gas paper's baseline."""

import math
from itertools import product

import numpy as np

from minerisk.search.base import Objective, Populations, Search
from minerisk.search.space import Space

BUDGET = 625
"""The default size of a grid: about as many points as the other searches try."""

BATCH = 25


class GridSearch(Search):
    """Try every choice, and evenly spaced values of each range. 25 points count as a generation.

    Parameters
    ----------
    points : int, optional
        The values of each range, ends included. By default the grid has about 625 points.

    Examples
    --------
    >>> found = GridSearch().minimize(lambda x: abs(x - 1), {"x": (-5, 5)}, 0)
    >>> round(found.params["x"], 1)
    1.0
    """

    def __init__(self, points: int | None = None) -> None:
        self.points = points

    def _explore(self, objective: Objective, space: Space, rng: np.random.Generator) -> Populations:
        if self.points is not None:
            self._require(points=2)
        per_choice = BUDGET / math.prod(count or 1 for count in space.choices)
        levels = self.points or max(2, round(per_choice ** (1 / max(1, space.choices.count(None)))))
        axes = [
            (np.arange(count) + 0.5) / count if count else np.linspace(0, 1, levels)
            for count in space.choices
        ]
        grid = np.array(list(product(*axes)))
        best = -np.inf
        for start in range(0, len(grid), BATCH):
            batch = grid[start : start + BATCH]
            best = max(best, objective(batch, np.full(len(batch), best)).max())
        return []
