"""Differential evolution, as in the goaf paper (Yuan et al., Water 14(24), 4075, 2022)."""

import numpy as np

from minerisk.search.base import Objective, Populations, Search, no_cutoffs
from minerisk.search.space import Space
from minerisk.utils.array_types import Floats


class DifferentialEvolution(Search):
    """DE/rand/1/bin with real coding.

    A trial made from three other members replaces a member if it scores no worse than it. The
    scale factor and the crossover rate are drawn from (0, 1) for each trial, and a value that
    leaves its range is drawn afresh. The first population is a Latin hypercube, and population x
    (generations + 1) points are tried in all.

    Parameters
    ----------
    population : int, default=20
    generations : int, default=30

    Examples
    --------
    >>> found = DifferentialEvolution().minimize(lambda x: abs(x - 1), {"x": (-5, 5)}, 0)
    >>> round(found.params["x"], 1)
    1.0
    """

    def __init__(self, population: int = 20, generations: int = 30) -> None:
        self.population = population
        self.generations = generations

    def _explore(self, objective: Objective, space: Space, rng: np.random.Generator) -> Populations:
        self._require(population=4, generations=0)
        shape = (self.population, len(space.choices))
        members = (rng.random(shape).argsort(axis=0) + rng.random(shape)) / self.population
        scores = objective(members, no_cutoffs(members))
        populations = [scores.copy()]
        for _ in range(self.generations):
            trials = _trials(members, rng)
            results = objective(trials, scores)
            kept = results >= scores
            members[kept], scores[kept] = trials[kept], results[kept]
            populations.append(scores.copy())
        return populations


def _trials(members: Floats, rng: np.random.Generator) -> Floats:
    count, dimensions = members.shape
    others = (rng.random((count, count)) + np.eye(count)).argsort(axis=1)[:, :3]
    base, plus, minus = members[others.T]
    mutants = base + rng.random((count, 1)) * (plus - minus)
    mutants = np.where(mutants == mutants.clip(0, 1), mutants, rng.random(members.shape))
    # High rates are favoured: good values of C and gamma lie on a diagonal, and must move together.
    crossed = rng.random(members.shape) < np.sqrt(rng.random((count, 1)))
    crossed[np.arange(count), rng.integers(dimensions, size=count)] = True
    return np.where(crossed, mutants, members)
