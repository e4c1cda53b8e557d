"""The inputs that moved a site's grade most, and the past cases most like it."""

import numpy as np
from scipy.special import logit

from minerisk.grading.conformal import exceedance
from minerisk.grading.explanation.factor_display import Wording
from minerisk.grading.fitted import FittedGrader, Predictions
from minerisk.messages import say
from minerisk.utils.array_types import Floats

MOST_REASONS = 3
_LEAST_EFFECT, _LEAST_SHARE = 0.05, 0.15
_TRIAL_CELLS = 2**21


def effects(grader: FittedGrader, sites: Floats, probabilities: Floats) -> Floats:
    """Sites x factors: how much more dangerous a site is than it would be with a typical value.

    Danger is the log odds of being above a boundary between grades, averaged over boundaries.
    """
    count = sites.shape[1]
    own, result = _log_odds(probabilities), np.empty(sites.shape)
    step = max(1, _TRIAL_CELLS // count**2)
    for start in range(0, len(sites), step):
        rows = slice(start, start + step)
        trials = np.where(np.eye(count, dtype=bool), grader.encoder.typical, sites[rows, None, :])
        changed = _log_odds(grader.probabilities(trials.reshape(-1, count)))
        result[rows] = own[rows, None] - changed.reshape(-1, count)
    return result.round(9)


def _log_odds(probabilities: Floats) -> Floats:
    odds: Floats = logit(exceedance(probabilities)[:, 1:].clip(1e-9, 1 - 1e-9)).mean(axis=1)
    return odds


def reasons(
    grader: FittedGrader, sites: Floats, predicted: Predictions, wording: Wording, lang: str
) -> list[list[str]]:
    """For each site, up to three inputs with the way they push, strongest first."""
    moved = effects(grader, sites.clip(-1e100, 1e100), predicted.probabilities)
    order = np.argsort(-np.abs(moved), axis=1, kind="stable")[:, :MOST_REASONS]
    sizes = np.abs(np.take_along_axis(moved, order, axis=1))
    told = sizes > np.maximum(_LEAST_EFFECT, _LEAST_SHARE * sizes[:, :1])
    phrases = np.full(order.shape, "", dtype=object)
    # Rendered once around a gap, since a long table has millions of reasons.
    ways = [
        say("{input} lowers the risk", input="\0").render(lang).split("\0"),
        say("{input} raises the risk", input="\0").render(lang).split("\0"),
    ]
    for j in np.unique(order[told]).tolist():
        rows, places = np.nonzero(told & (order == j))
        phrases[rows, places] = [
            f"{wording.names[j]} = {value}".join(ways[raises])
            for value, raises in zip(
                wording.values(j, rows), (moved[rows, j] > 0).tolist(), strict=True
            )
        ]
    nothing = [say("no single input moves the grade much").render(lang)]
    return [[phrase for phrase in row if phrase] or nothing for row in phrases.tolist()]


def similar_cases(grader: FittedGrader, sites: Floats, count: int, lang: str) -> list[list[str]]:
    past = grader.domain
    nearest = past.similar(sites, grader.encoder, count)
    named = {
        case: say(
            "row {row}: grade {grade}",
            row=past.case_names[case],
            grade=grader.grades[past.case_grades[case]],
        ).render(lang)
        for case in np.unique(nearest).tolist()
    }
    return [[named[case] for case in cases] for cases in nearest.tolist()]
