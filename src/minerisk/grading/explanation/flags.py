"""Why a site needs an engineer's review."""

from collections.abc import Iterator

import numpy as np

from minerisk.grading.explanation.factor_display import Wording, shown
from minerisk.grading.fitted import FittedGrader, Predictions
from minerisk.grading.legal_limits import Limit
from minerisk.grading.skill import Skill
from minerisk.messages import Message, say
from minerisk.utils.array_types import Bools, Floats

SKILL_FLAGS: dict[Skill, Message] = {
    "none": say("the model showed no skill, so do not rely on this grade"),
    "unknown": say("the model has too few rows to tell whether it has skill"),
}
Flag = tuple[Bools, Message]


def flags(
    grader: FittedGrader, sites: Floats, predicted: Predictions, wording: Wording, lang: str
) -> list[list[str]]:
    """Each site's flags, gravest first."""
    found: list[list[str]] = [[] for _ in sites]
    kinds = (
        _legal(grader, sites, wording),
        _strange(grader, predicted, wording),
        _gaps(sites, predicted, wording),
    )
    for marked, message in (flag for kind in kinds for flag in kind):
        text = message.render(lang)
        for row in np.flatnonzero(marked):
            found[row].append(text)
    return found


def _legal(grader: FittedGrader, sites: Floats, wording: Wording) -> Iterator[Flag]:
    for column in dict.fromkeys(limit.column for limit in grader.limits):
        j = grader.encoder.names.index(column)
        unnamed = np.ones(len(sites), dtype=bool)
        limits = [limit for limit in grader.limits if limit.column == column]
        for limit in sorted(limits, key=lambda limit: -grader.grades.index(limit.grade)):
            if (reached := limit.reached(sites[:, j]) & unnamed).any():
                yield reached, _limit_flag(limit, j, wording)
                unnamed &= ~reached
        if (empty := np.isnan(sites[:, j])).any():
            yield empty, say("sensor fault: no usable reading of {column}", column=wording.names[j])


def _limit_flag(limit: Limit, factor: int, wording: Wording) -> Message:
    sign, threshold = ("≤", limit.at_most) if limit.at_least is None else ("≥", limit.at_least)
    rule = f"{wording.names[factor]} {sign} {wording.amount(factor, threshold or 0.0)}"
    rule += f" ({limit.source})" if limit.source else ""
    if not limit.name:
        return say("legal limit reached: {rule}", rule=rule)
    return say("legal limit reached: {rule}, {name}", rule=rule, name=limit.words())


def _strange(grader: FittedGrader, predicted: Predictions, wording: Wording) -> Iterator[Flag]:
    beyond, combination, far = predicted.novelty
    if far.any():
        yield far, say("far outside the training experience, so given the highest action grade")
    for j in np.flatnonzero(beyond.any(axis=0)).tolist():
        message = say(
            "{column} is outside the training experience ({low} to {high})",
            column=wording.names[j],
            low=shown(float(grader.domain.low[j])),
            high=wording.amount(j, float(grader.domain.high[j])),
        )
        yield beyond[:, j], message
    if combination.any():
        yield combination, say("this combination of inputs is outside the training experience")


def _gaps(sites: Floats, predicted: Predictions, wording: Wording) -> Iterator[Flag]:
    if predicted.mostly_empty.any():
        yield (
            predicted.mostly_empty,
            say("most inputs are missing, so given the highest action grade"),
        )
    for j in np.flatnonzero(predicted.gaps.any(axis=0)).tolist():
        empty, column = np.isnan(sites[:, j]), wording.names[j]
        yield predicted.gaps[:, j] & empty, say("{column} is missing", column=column)
        unseen = say(
            "{column} has a category unseen or very rare in training, graded as missing",
            column=column,
        )
        yield predicted.gaps[:, j] & ~empty, unseen
