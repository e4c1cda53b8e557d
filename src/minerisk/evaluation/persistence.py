"""The baseline for a sequence: what the current reading or the last grade tells by itself."""

from collections.abc import Sequence

import numpy as np

from minerisk.evaluation.intervals import by_site
from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.evaluation.results import Persistence
from minerisk.evaluation.validation import Sites
from minerisk.grading.skill import ranked_probability_score, skill_level
from minerisk.utils.array_types import Floats, Ints, Split

_MOST_ROWS = 20_000


def persistence(sites: Sites, splits: Sequence[Split], held_out: HeldOutPredictions) -> Persistence:
    """The better of two plain rules, each set on the same training rows as the model."""
    numbers, count = sites.X.select_dtypes("number"), len(sites.grades)
    rules: dict[str | None, Floats] = {None: np.zeros((len(sites.y), count))}
    for train, test in splits:
        rules[None][test] = _after_last_grade(sites.y, count, train, test)
    if numbers.shape[1]:
        # The factor is chosen once, on the most training rows. That can only favour the rule.
        most, largest = splits[-1][0], np.finfo(np.float32).max
        columns = {
            name: own.to_numpy(dtype=float).clip(-largest, largest) for name, own in numbers.items()
        }
        name = min(columns, key=lambda own: _error(columns[own], sites.y, count, most))
        by_factor = rules[str(name)] = np.zeros((len(sites.y), count))
        for train, test in splits:
            by_factor[test] = _by_thresholds(columns[name], sites.y, count, train, test)
    rows, truth = held_out.rows, held_out.truth
    errors = {name: ranked_probability_score(own[rows], truth) for name, own in rules.items()}
    best = min(errors, key=lambda name: errors[name].mean())
    own, places = by_site(ranked_probability_score(held_out.probabilities, truth), rows)
    plain, _ = by_site(errors[best], rows)
    return Persistence(
        factor=best,
        accuracy=(rules[best][rows].argmax(axis=1) == truth).mean(),
        rps=plain.mean(),
        skill=skill_level(own, plain, sites.clusters()[places]),
    )


def _after_last_grade(y: Ints, count: int, train: Ints, test: Ints) -> Floats:
    """The shares of the grades that followed the last one. An unseen grade follows itself."""
    followed, later = np.eye(count), train[train > 0]
    np.add.at(followed, (y[later - 1], y[later]), 1)
    shares: Floats = followed / followed.sum(axis=1, keepdims=True)
    return shares[y[test - 1]]


def _by_thresholds(values: Floats, y: Ints, count: int, train: Ints, test: Ints) -> Floats:
    """The grades' shares in the bands that one threshold between each two grades gives."""
    from sklearn.tree import DecisionTreeRegressor  # Slow to import, and only sequences need it.

    train = train[:: 1 + len(train) // _MOST_ROWS]
    tree = DecisionTreeRegressor(max_leaf_nodes=max(2, count), random_state=0)
    tree.fit(values[train, None], y[train, None] <= np.arange(count))
    shares: Floats = np.diff(tree.predict(values[test, None]).reshape(len(test), -1), prepend=0)
    return shares


def _error(values: Floats, y: Ints, count: int, train: Ints) -> float:
    rows = train[:: 1 + 4 * len(train) // _MOST_ROWS]
    return float(
        ranked_probability_score(_by_thresholds(values, y, count, rows, rows), y[rows]).mean()
    )
