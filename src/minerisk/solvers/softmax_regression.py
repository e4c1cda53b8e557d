"""Turn scores into probabilities by softmax (multinomial logistic) regression.

The classes share a few coefficients. Projected Newton steps find their most probable values.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from minerisk.utils.array_types import Floats, Ints


def score_terms(scores: Floats, support: Floats, ordered: bool) -> Floats:
    """The terms (rows x classes x terms) of each class's logit.

    They are its own score; how near it lies to the classes that have ``support``, if classes are
    ordered; and a constant of its own.
    """
    rows, classes = scores.shape
    steps = np.abs(np.arange(classes)[:, None] - np.arange(classes))
    terms = np.empty((rows, classes, classes + 2))
    terms[:, :, 0] = scores
    terms[:, :, 1] = -support @ steps if ordered and classes > 2 else 0
    terms[:, :, 2:] = np.eye(classes)
    return terms


def probabilities(terms: Floats, coefficients: Floats) -> Floats:
    logits = (terms.reshape(-1, terms.shape[2]) @ coefficients).reshape(terms.shape[:2])
    result: Floats = softmax(np.asfortranarray(logits), axis=1)  # Far quicker than row by row.
    return result


def fit_softmax(terms: Floats, labels: Ints, prior: Floats, spread: Floats) -> Floats:
    """The most probable coefficients under a normal prior, by Newton's method.

    The first two are held from going negative, so that a higher score never means a less likely
    class.
    """
    flat = terms.reshape(-1, terms.shape[2])
    rows = np.arange(len(labels))
    observed = terms[rows, labels].sum(axis=0)

    def loss(point: Floats) -> float:
        fit = log_softmax(terms @ point, axis=1)[rows, labels].sum()
        return float(np.square((point - prior) / spread).sum() / 2 - fit)

    point, floor = prior.copy(), np.full(len(prior), -np.inf)
    floor[:2] = prior[0] / 50, 0
    current = loss(point)
    for _ in range(50):
        chance = probabilities(terms, point)
        expected = np.einsum("rc,rct->rt", chance, terms)
        gradient = expected.sum(axis=0) - observed + (point - prior) / spread**2
        hessian = (flat.T * chance.ravel()) @ flat - expected.T @ expected + np.diag(spread**-2.0)
        free = (point > floor) | (gradient < 0)
        step = np.zeros_like(point)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        while True:
            trial = np.maximum(point - step, floor)
            gain = current - loss(trial)
            if gain > -1e-9 * (1 + current):
                break
            step /= 2
        point, current = trial, current - gain
        if gain < 1e-8 * (1 + current):
            break
    return point
