import itertools

import numpy as np
import pytest

from minerisk.workflow.treatment.search import PlanSearch

SHAPES = {"linear": lambda x: x, "concave": np.sqrt, "convex": np.square}


def problem(seed, shape, sizes, sites=30):
    """Danger falls by a known rule, so that every plan can be tried."""
    rng = np.random.default_rng(seed)
    costs, effects = rng.uniform(0.5, 2, (2, len(sizes)))
    levels = [cost * np.linspace(0, 1, size) for cost, size in zip(costs, sizes, strict=True)]
    start = rng.uniform(0, 0.7, (sites, len(sizes))) * costs
    start[0, 0] = np.nan
    base = np.nan_to_num(start)

    def safety(values):
        return SHAPES[shape](values / costs) @ effects

    needed = safety(base) + rng.uniform(0.05, 1.2, sites)

    def evaluate(rows, steps):
        gap = needed[rows] - safety(base[rows] + search.costs(rows, steps))
        return gap <= 0, gap

    search = PlanSearch(levels, start, evaluate, lambda rows, steps: np.ones(len(rows), dtype=bool))
    return search


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sizes", [(400,), (60, 60), (25, 25, 25), (2, 3, 80), (9, 9, 9, 9)])
def test_plans_agree_with_brute_force(shape, sizes):
    search = problem(len(sizes), shape, sizes)
    found, excess = search.run(), []
    for row, most in enumerate(search.most):
        steps = np.array(list(itertools.product(*(range(own + 1) for own in most))))
        steps = steps[search.evaluate(np.full(len(steps), row), steps)[0]]
        for j in range(len(sizes)):
            alone = steps[steps.sum(axis=1) == steps[:, j], j]
            assert found.singles[row, j] == (alone.min() if len(alone) else 0)
        assert found.best[row].any() == bool(len(steps))
        if len(steps):
            assert (steps == found.best[row]).all(axis=1).any()
            assert (steps <= found.best[row]).all(axis=1).sum() == 1, "a step can be spared"
            plans = np.vstack([found.best[row], steps])
            costs = search.costs(np.full(len(plans), row), plans).sum(axis=1)
            excess.append(costs[0] / costs.min() - 1)
            # The search is local. On a coarse grid, it may miss the best by part of one step.
            assert costs[0] - costs.min() < max(own[1] for own in search.levels)
    assert not found.best[0, 0]
    assert np.mean(excess) < (0.03 if len(sizes) > 3 else 0.01)


def test_steps_that_are_not_allowed_are_not_taken():
    search = problem(0, "linear", (50, 50))
    search.allowed = lambda rows, steps: steps.sum(axis=1) <= 12
    found = search.run()
    assert found.best.any()
    assert found.singles.max() <= 12
    assert found.furthest.sum(axis=1).max() == 12
