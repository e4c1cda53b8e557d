"""Reasons as data: what set a site's action grade, and the inputs that moved it most."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import logit

from minerisk.grading import conformal
from minerisk.grading.fitted import LARGEST, FittedGrader, Predictions
from minerisk.utils.array_types import Floats, Ints

ReasonKind = Literal["legal limit", "flag", "caution", "raises", "lowers", "none"]
MOST_INPUTS = 3
_LEAST_EFFECT, _LEAST_SHARE = 0.05, 0.15
_TRIAL_CELLS = 2**17


class Reason(NamedTuple):
    """One reason, for all the sites that it concerns."""

    kind: ReasonKind
    rows: Ints
    factor: int | None = None


def find_reasons(grader: FittedGrader, sites: Floats, predicted: Predictions) -> list[Reason]:
    """Each site's reasons come in order: what raised it, if anything, and then its inputs."""
    reasons = [*_what_raised(grader, predicted), *_inputs(grader, sites, predicted)]
    unexplained = np.ones(len(sites), dtype=bool)
    for reason in reasons:
        unexplained[reason.rows] = False
    return [r for r in (*reasons, Reason("none", np.flatnonzero(unexplained))) if len(r.rows)]


def _what_raised(grader: FittedGrader, predicted: Predictions) -> Iterator[Reason]:
    """Why an action grade is above the likely one: its gravest flag, or else its threshold."""
    raised = predicted.action > predicted.likely
    above_model = predicted.action > conformal.actions(predicted.probabilities, grader.thresholds)
    for flag in predicted.flags:
        legal = flag.kind == "legal limit"
        decides = (flag.floor == predicted.action[flag.rows]) & (above_model[flag.rows] | legal)
        rows = flag.rows[decides & raised[flag.rows]]
        raised[rows] = False
        yield Reason("legal limit" if legal else "flag", rows, flag.factor)
    yield Reason("caution", np.flatnonzero(raised))


def _inputs(grader: FittedGrader, sites: Floats, predicted: Predictions) -> Iterator[Reason]:
    moved = effects(grader, sites.clip(-LARGEST, LARGEST), predicted.probabilities)
    for flag in predicted.flags:
        # A value in doubt is no ground for calling a site safer.
        if flag.factor is not None:
            moved[flag.rows, flag.factor] = moved[flag.rows, flag.factor].clip(0)
    sizes = np.abs(moved)
    told = sizes > np.maximum(_LEAST_EFFECT, _LEAST_SHARE * sizes.max(axis=1, keepdims=True))
    # The strongest input that pushes toward the action grade comes first.
    toward = np.where(predicted.action[:, None] > 0, moved, -moved) * told
    first = (toward == toward.max(axis=1, keepdims=True)) & (toward > 0)
    order = np.argsort(-np.where(first, np.inf, sizes), axis=1, kind="stable")
    everyone = np.arange(len(sites))
    for factors in order.T[:MOST_INPUTS]:
        signs = np.sign(moved[everyone, factors]) * told[everyone, factors]
        for j in np.unique(factors).tolist():
            yield Reason("raises", np.flatnonzero((factors == j) & (signs > 0)), j)
            yield Reason("lowers", np.flatnonzero((factors == j) & (signs < 0)), j)


def effects(grader: FittedGrader, sites: Floats, probabilities: Floats) -> Floats:
    """Sites x factors: how much more dangerous a site is than it would be with a typical value.

    Danger is the log odds of being above a boundary between grades, averaged over boundaries.
    """
    count, formulas = sites.shape[1], grader.formulas
    wrong = formulas.corrected(sites)[1]
    if formulas:
        # A formula factor follows its sources. Its rounding must not count as their effect.
        given, sites = sites, np.where(wrong, sites, formulas.recomputed(sites))
        if not np.array_equal(given, sites, equal_nan=True):
            probabilities = grader.probabilities(sites)
    own, result = log_odds(probabilities), np.empty(sites.shape)
    step = max(1, _TRIAL_CELLS // len(grader.encoder.column_to_factor))
    for start in range(0, len(sites), step):
        rows = slice(start, start + step)
        changed = log_odds(grader.ablated(sites[rows], wrong[rows])).reshape(count, -1).T
        result[rows] = own[rows, None] - changed
    # Through a formula factor, a source may act against its own direction. That is no reason.
    result[result * grader.signs * (sites - grader.encoder.typical) < 0] = 0
    return result.round(9)


def log_odds(probabilities: Floats) -> Floats:
    tails = conformal.exceedance(probabilities)[:, 1:]
    odds: Floats = logit(tails.clip(1e-9, 1 - 1e-9)).sum(axis=1) / max(1, tails.shape[1])
    return odds
