import math

import numpy as np
import pytest

from minerisk.messages import InputError
from minerisk.search.evolution import DifferentialEvolution
from minerisk.search.genetic import GeneticAlgorithm
from minerisk.search.grid import GridSearch
from minerisk.search.space import Space

SEARCHES = [DifferentialEvolution(), GeneticAlgorithm(), GridSearch()]
SQUARE = {"x": (-5, 5), "y": (-5, 5)}


def sphere(x, y):
    return (x - 1) ** 2 + (y + 2) ** 2


def rastrigin(x, y):
    return 20 + sum(v * v - 10 * math.cos(2 * math.pi * v) for v in (x - 1, y + 2))


def ackley(x, y):
    x, y = x - 1, y + 2
    batches = (math.cos(2 * math.pi * x) + math.cos(2 * math.pi * y)) / 2
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt((x * x + y * y) / 2)) - math.exp(batches)


def booth(x, y):
    return (x + 2 * y + 3) ** 2 + (2 * x + y) ** 2


@pytest.mark.parametrize("search", [DifferentialEvolution(40, 100), GeneticAlgorithm(60, 150)])
@pytest.mark.parametrize("function", [sphere, rastrigin, ackley, booth])
@pytest.mark.parametrize("seed", range(3))
def test_standard_optima_are_found(search, function, seed):
    found = search.minimize(function, SQUARE, seed)
    assert found.params == pytest.approx({"x": 1, "y": -2}, abs=0.02)
    assert found.score == function(**found.params) == found.history[-1]
    assert len(found.history) == search.generations + 1
    assert (np.diff(found.history) <= 0).all()
    assert found.edges == []


def test_evolution_follows_rosenbrocks_valley():
    found = DifferentialEvolution(30, 200).minimize(
        lambda x, y: 100 * (y - x * x) ** 2 + (1 - x) ** 2, SQUARE, 0
    )
    assert found.params == pytest.approx({"x": 1, "y": 1}, abs=1e-3)


def points_tried(search, space):
    tried = []
    search.maximize(lambda **params: tried.append(params) or 0.0, space, 0)
    return tried


@pytest.mark.parametrize(("search", "count"), list(zip(SEARCHES, [620, 620, 625], strict=True)))
def test_default_budgets_and_bounds(search, count):
    tried = points_tried(search, {"C": (2**-5, 2**15), "shift": (-1, 1)})
    assert len(tried) == count
    assert all(2**-5 <= p["C"] <= 2**15 and -1 <= p["shift"] <= 1 for p in tried)


def test_a_grid_is_logarithmic_and_tries_every_choice():
    tried = points_tried(GridSearch(3), {"C": (1, 100), "kernel": ["a", "b"]})
    assert [(round(p["C"]), p["kernel"]) for p in tried] == [
        (C, kernel) for C in (1, 10, 100) for kernel in "ab"
    ]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_best_value_on_the_edge_is_named(search):
    assert search.maximize(lambda x, y: 5 * x - y * y, SQUARE, 0).edges == ["x"]
    assert search.maximize(lambda x, y: 1.0, SQUARE, 0).edges == []


@pytest.mark.parametrize("search", SEARCHES)
def test_scores_below_the_bar_do_not_change_the_result(search):
    def full(points, cutoffs):
        return np.sin(9 * points).sum(axis=1).round(1)

    def dropping(points, cutoffs):
        return np.where(full(points, cutoffs) < cutoffs, -np.inf, full(points, cutoffs))

    whole, dropped = (search.run(objective, Space(SQUARE), 3) for objective in (full, dropping))
    assert whole.params == dropped.params
    np.testing.assert_array_equal(whole.history, dropped.history)


@pytest.mark.parametrize("search", SEARCHES)
def test_nan_never_wins(search):
    found = search.maximize(lambda x, y: x if x < 0 else math.nan, SQUARE, 0)
    assert -0.5 < found.score < 0


@pytest.mark.parametrize("space", [{}, {"C": (2, 1)}, {"C": []}, {"C": 1}, {"C": (1, math.inf)}])
def test_a_bad_space_is_refused(space):
    with pytest.raises(InputError, match="search space"):
        Space(space)


@pytest.mark.parametrize(
    "search", [DifferentialEvolution(3), GeneticAlgorithm(generations=1.5), GridSearch(1)]
)
def test_a_bad_size_is_refused(search):
    with pytest.raises(InputError, match="whole number"):
        search.minimize(sphere, SQUARE)


@pytest.mark.parametrize("kind", [DifferentialEvolution, GeneticAlgorithm])
def test_the_mean_is_that_of_the_members_that_survive(kind):
    tried = []

    def loss(x):
        tried.append(abs(x - 1))
        return tried[-1]

    found = kind(population=6, generations=1).minimize(loss, {"x": (-5, 5)}, 0)
    first, second = np.reshape(tried, (2, 6))
    if kind is DifferentialEvolution:
        survivors = np.minimum(first, second)
    else:
        survivors = [*np.sort(second)[:-1], first.min()]
    np.testing.assert_allclose(found.mean_history, [first.mean(), np.mean(survivors)])
