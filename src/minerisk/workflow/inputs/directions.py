"""The directions that the user and the preset give to factors, and how they are reported."""

from collections.abc import Mapping, Sequence

import pandas as pd

from minerisk.grading.directions import Direction
from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import InputError, Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints
from minerisk.workflow.inputs.column_roles import named_headers
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.results.summaries import FactorDirection

SIGNS = {"rising": 1, "falling": -1, "free": 0}
_LEAST_TREND = 0.05


def given_signs(
    table: Table, options: TableOptions, inputs: Mapping[str, Factor], limits: Sequence[Limit]
) -> dict[str, int]:
    """By factor name, what --rising, --falling and --free say. ``inputs`` is by header."""
    signs: dict[str, int] = {}
    for option, sign in SIGNS.items():
        for header in sorted(named_headers(table, getattr(options, option))):
            if (factor := inputs.get(header)) is None:
                raise InputError(
                    "'{column}' is no input, so it has no direction. The inputs are: {inputs}.",
                    column=header,
                    inputs=", ".join(inputs),
                )
            if factor.name in signs:
                raise InputError(
                    "'{column}' is in more than one of --rising, --falling and --free.",
                    column=header,
                )
            if sign and factor.kind == "category":
                raise InputError("'{name}' holds categories, so it has no direction.", name=header)
            if -sign in (_side(limit) for limit in limits if limit.column == factor.name):
                raise InputError(
                    "'{column}' cannot have this direction, since its legal limit raises the "
                    "action grade the other way.",
                    column=header,
                )
            signs[factor.name] = sign
    return signs


def preset_signs(
    factors: Sequence[Factor], limits: Sequence[Limit], given: Mapping[str, int]
) -> dict[str, int]:
    """What the preset says of the other factors. A legal limit on one side is a direction too."""
    signs = {}
    for factor in (factor for factor in factors if factor.name not in given):
        sides = {_side(limit) for limit in limits if limit.column == factor.name}
        if factor.direction:
            sides.add(SIGNS[factor.direction])
        if sides:
            signs[factor.name] = sides.pop() if len(sides) == 1 else 0
    return signs


def _side(limit: Limit) -> int:
    return -1 if limit.at_least is None else 1


def describe_directions(
    fitted: Sequence[Direction], headers: Sequence[str], given: Mapping[str, int]
) -> dict[str, FactorDirection]:
    """By header. It is empty for a method that keeps no directions."""
    return {
        header: FactorDirection(
            direction="rising" if own.sign > 0 else "falling" if own.sign < 0 else None,
            source="learned" if own.learned else "given" if own.factor in given else "preset",
        )
        for own, header in zip(fitted, headers, strict=False)
    }


def without_directions(methods: Sequence[str]) -> list[Message]:
    message = say(
        "These methods are as published, and have no directions: {methods}. Their grade may fall "
        "as a site gets worse.",
        methods=", ".join(name for name in methods if name != "auto"),
    )
    return [message] if set(methods) - {"auto"} else []


def contradictions(fitted: Sequence[Direction], headers: Sequence[str]) -> list[Message]:
    return [
        say(
            "The past sites contradict the direction of '{column}'. The model keeps it. Check the "
            "column and the order of the grades, or leave its direction free.",
            column=header,
        )
        for own, header in zip(fitted, headers, strict=False)
        if own.contradicted
    ]


def weak_contradictions(
    fitted: Sequence[Direction], headers: Sequence[str], X: pd.DataFrame, y: Ints
) -> list[Message]:
    """Given directions that are not clearly contradicted, but that the rank correlation opposes."""
    opposed = []
    for own, header in zip(fitted, headers, strict=False):
        values = X[own.factor]
        if own.sign and not (own.learned or own.contradicted) and values.nunique() > 1:
            pairs = pd.DataFrame({"factor": values.to_numpy(), "grade": y})
            trend = own.sign * pairs.corr("spearman").to_numpy()[0, 1]
            opposed += [header] if trend < -max(_LEAST_TREND, values.count() ** -0.5) else []
    message = say(
        "The past sites weakly contradict the direction of: {columns}. That may be chance, or the "
        "effect of other factors. The model keeps the direction.",
        columns=", ".join(opposed),
    )
    return [message] if opposed else []
