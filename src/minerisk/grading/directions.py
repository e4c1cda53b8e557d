"""The direction of each factor: from the grader's setting to the estimator's columns, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import InputError
from minerisk.utils.array_types import Floats


@dataclass
class Direction:
    factor: str
    sign: int
    """1 if danger never falls as the factor grows, -1 if it never rises, and 0 if it is free."""
    learned: bool
    """Whether the sign was left to the table, even if the table showed none."""
    contradicted: bool
    """Whether the table clearly opposes a given sign. The sign is kept all the same."""


def column_constraints(given: Floats, encoder: FeatureEncoder) -> list[Any]:
    """``monotonic_cst`` for the encoded matrix. ``given`` is NaN where a sign is to be learned."""
    if names := _named(np.where(encoder.numeric, 0, given), encoder):
        raise InputError(
            "Only numbers can have a direction, and these factors hold categories: {names}.",
            names=names,
        )
    signs = np.where(encoder.numeric, given, 0)[encoder.column_to_factor]
    return ["auto" if np.isnan(sign) else int(sign) for sign in signs]


def refuse_directions(given: Floats, encoder: FeatureEncoder, estimator: Any) -> None:
    if names := _named(given, encoder):
        steps = getattr(estimator, "steps", [("", estimator)])
        raise InputError(
            "{estimator} cannot keep a direction, but these factors were given one: {names}. Leave "
            "the directions out, or use the default model.",
            estimator=type(steps[-1][1]).__name__,
            names=names,
        )


def fitted_directions(
    given: Floats, encoder: FeatureEncoder, limits: list[Limit], fitted: Any
) -> list[Direction]:
    """What a fitted ``MultiKernelClassifier`` keeps. ``fitted`` is None for a single grade."""
    first = np.searchsorted(encoder.column_to_factor, np.arange(len(given)))
    signs = np.nan_to_num(given) if fitted is None else fitted.signs_[first] * encoder.numeric
    for limit in limits:
        # A limit raises the action grade on its own side, so the other way cannot be promised.
        j = encoder.names.index(limit.column)
        if np.isnan(given[j]) and signs[j] == (1 if limit.at_least is None else -1):
            signs[j] = 0
    opposed = np.zeros(len(given)) if fitted is None else fitted.contradicted_[first]
    return [
        Direction(name, int(signs[j]), bool(np.isnan(given[j])), bool(opposed[j]))
        for j, name in enumerate(encoder.names)
    ]


def _named(given: Floats, encoder: FeatureEncoder) -> str:
    return ", ".join(encoder.names[j] for j in np.flatnonzero(np.abs(given) == 1))
