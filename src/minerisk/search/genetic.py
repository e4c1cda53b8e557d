"""A genetic algorithm, as in the gas paper (Zhou and Zhang, TELKOMNIKA 12(5), 2014)."""

import numpy as np

from minerisk.search.base import Objective, Populations, Search, no_cutoffs
from minerisk.search.space import Space
from minerisk.utils.array_types import Bools, Floats

BITS = 16
CROSSOVER_RATE = 0.8
FLIPS = 2
"""The mean number of bits that mutate in one child."""


class GeneticAlgorithm(Search):
    """Binary (Gray) coding, tournaments of two, two-point crossover and bit-flip mutation.

    The fittest individual is carried over unchanged. The paper gives no sizes or rates, so the
    defaults try as many points as `DifferentialEvolution` does.

    Parameters
    ----------
    population : int, default=20
    generations : int, default=30

    Examples
    --------
    >>> found = GeneticAlgorithm().minimize(lambda x: abs(x - 1), {"x": (-5, 5)}, 0)
    >>> round(found.params["x"], 1)
    1.0
    """

    def __init__(self, population: int = 20, generations: int = 30) -> None:
        self.population = population
        self.generations = generations

    def _explore(self, objective: Objective, space: Space, rng: np.random.Generator) -> Populations:
        self._require(population=2, generations=0)
        genes = rng.random((self.population, BITS * len(space.choices))) < 0.5
        scores = objective(_decode(genes), no_cutoffs(_decode(genes)))
        populations = [scores]
        for _ in range(self.generations):
            children = _breed(genes, scores, rng)
            points = _decode(children)
            results = objective(points, no_cutoffs(points))
            fittest, weakest = scores.argmax(), results.argmin()
            children[weakest], results[weakest] = genes[fittest], scores[fittest]
            genes, scores = children, results
            populations.append(scores)
        return populations


def _decode(genes: Bools) -> Floats:
    binary = np.logical_xor.accumulate(genes.reshape(len(genes), -1, BITS), axis=2)
    points: Floats = binary @ 2.0 ** np.arange(BITS)[::-1] / (2**BITS - 1)
    return points


def _breed(genes: Bools, scores: Floats, rng: np.random.Generator) -> Bools:
    count, length = genes.shape
    one, other = rng.integers(count, size=(2, 2, count))
    mothers, fathers = genes[np.where(scores[one] >= scores[other], one, other)]
    first, last = np.sort(rng.integers(length + 1, size=(2, count, 1)), axis=0)
    swapped = (first <= np.arange(length)) & (np.arange(length) < last)
    swapped &= rng.random((count, 1)) < CROSSOVER_RATE
    children: Bools = np.where(swapped, fathers, mothers) ^ (
        rng.random(genes.shape) < FLIPS / length
    )
    return children
