"""Fitting the distribution of the rise. Only this file needs scikit-learn."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

from minerisk.forecasting.history import OWN_INPUTS, Past
from minerisk.forecasting.rise import LinearRise, RiseModel
from minerisk.solvers.forest.trees import Tree, Trees
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.parallel import usable_cores

_MOST_ROWS = 30_000
_MOST_OTHER_INPUTS = 24
_LOW_ROW_WEIGHT = 0.1
_PENALTIES = (200.0, 2000.0)
"""On the slopes of the log-odds, and on those of the steepness."""
_TREES, _LEAF_ROWS, _MOST_LEAVES = 50, 15, 600


def fit_rise(past: Past, rows: Ints, peaks: Floats, seed: int) -> RiseModel:
    """Learn from some rows of a log. ``peaks`` holds every row's peak within the horizon."""
    levels = np.unique(past.reading[rows])
    resolution = float(np.median(np.diff(levels))) if len(levels) > 1 else 1e-6
    rows = _sampled(rows, past.reading[rows])
    inputs = past.inputs(rows).astype(float)
    rises = np.round((peaks[rows] - past.reading[rows]) / resolution) * resolution
    knots = _knots(rises, resolution)
    passed = rises[:, None] > knots
    columns = _useful_columns(inputs, rises, past.held.shape[1] - 1)
    centres, spreads = inputs.mean(axis=0)[columns], inputs.std(axis=0)[columns]
    linear = LinearRise(columns, centres, spreads, np.empty(0), float(max(rises.std(), resolution)))
    # A limit is reached from the higher readings, so those rows count for more.
    counts = np.where(inputs[:, 0] >= np.median(inputs[:, 0]), 1, _LOW_ROW_WEIGHT)
    scaled = linear.standardised(inputs)
    linear.weights = _logistic_weights(scaled, linear.sizes(knots), passed, counts[:, None])
    # Large rises are rare, and would otherwise have little say in the splits.
    weights = (passed.std(axis=0) + 0.02) ** -0.5
    forest = ExtraTreesRegressor(
        _TREES,
        min_samples_leaf=max(_LEAF_ROWS, len(rows) // _MOST_LEAVES),
        max_features=0.25,
        n_jobs=usable_cores(),
        random_state=seed,
    ).fit(linear(inputs), passed * weights, counts)
    trees = [
        Tree(
            tree.feature,
            tree.threshold,
            np.column_stack([tree.children_left, tree.children_right]),
            (tree.value[:, :, 0] / weights).astype(np.float32),
        )
        for tree in (each.tree_ for each in forest.estimators_)
    ]
    return RiseModel(linear, Trees.of(trees), knots, resolution)


def _sampled(rows: Ints, readings: Floats) -> Ints:
    """The highest readings, and an even spread of the rest. The outcome plays no part."""
    if len(rows) <= _MOST_ROWS:
        return rows
    highest = rows[np.argsort(readings, kind="stable")[-_MOST_ROWS // 3 :]]
    spread = rows[np.linspace(0, len(rows) - 1, 2 * _MOST_ROWS // 3, dtype=np.intp)]
    return np.union1d(highest, spread)


def _useful_columns(inputs: Floats, rises: Floats, others: int) -> Ints:
    centres, spreads = inputs.mean(axis=0), inputs.std(axis=0)
    useful = spreads > 1e-6 * np.abs(centres)
    for level in range(OWN_INPUTS, OWN_INPUTS + others):
        # Levels drift, as air pressure does. Only those of switches mean the same next month.
        useful[level] &= len(np.unique(inputs[:, level])) < 5
    own, rest = (
        np.flatnonzero(useful[:OWN_INPUTS]),
        OWN_INPUTS + np.flatnonzero(useful[OWN_INPUTS:]),
    )
    if len(rest) > _MOST_OTHER_INPUTS:
        # Keep those that best explain what the sensor's own past leaves open.
        scaled = (inputs - centres) / np.where(useful, spreads, np.inf)
        past = scaled[:, :OWN_INPUTS]
        errors = rises - Ridge(0.02 * len(rises)).fit(past, rises).predict(past)
        unexplained = np.column_stack([errors, np.abs(errors) - np.abs(errors).mean()])
        strength = np.abs(scaled.T @ unexplained).max(axis=1)[rest]
        rest = np.sort(rest[np.argsort(-strength, kind="stable")[:_MOST_OTHER_INPUTS]])
    return np.append(own, rest)


def _logistic_weights(scaled: Floats, sizes: Floats, passed: Bools, counts: Floats) -> Floats:
    """One logistic regression for all knots: the log-odds fall in a line with a knot's size."""
    design = np.column_stack([np.ones(len(scaled)), scaled])
    basis = np.array([np.ones(len(sizes)), -sizes])
    penalties = np.vstack([[0.01, 0.1], np.tile(_PENALTIES, (scaled.shape[1], 1))])
    start = np.zeros(penalties.shape)
    start[0, 1] = 3

    def loss(flat: Floats) -> tuple[float, Floats]:
        away = flat.reshape(start.shape) - start
        odds = design @ (start + away) @ basis
        total = (counts * (np.logaddexp(0, odds) - odds * passed)).sum()
        total += (penalties * away**2).sum() / 2
        gradient = design.T @ (counts * (expit(odds) - passed) @ basis.T) + penalties * away
        return total / len(design), gradient.ravel() / len(design)

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", tol=1e-7)
    weights: Floats = found.x.reshape(start.shape)
    return weights


def _knots(rises: Floats, resolution: float) -> Floats:
    """Quantiles of the usual rises, then even ratios up to the largest that were seen often."""
    steps = np.sort(np.append(rises[rises > 0] / resolution, [1, 2]))
    usual = np.quantile(steps, [0, 0.25, 0.5, 0.7])
    large = np.geomspace(usual[-1], max(steps[-min(10, len(steps))], usual[-1], 2), 9)
    knots: Floats = (np.unique(np.round([*usual, *large])) - 0.5) * resolution
    return knots
