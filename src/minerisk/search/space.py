"""A search space, as a map from the unit cube to named parameters."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from minerisk.messages import InputError
from minerisk.utils.array_types import Floats

EDGE = 0.02
"""A value within this share of its range from either end lies on the edge."""


def _is_range(values: Any) -> bool:
    return (
        isinstance(values, tuple)
        and len(values) == 2
        and all(isinstance(end, Real) and not isinstance(end, bool) for end in values)
    )


class Space:
    """Each name has a range ``(low, high)`` or a list of choices.

    A range of positive numbers is searched on a log scale, any other on a linear one.
    """

    def __init__(self, axes: Mapping[str, Any]) -> None:
        if not axes:
            raise InputError("The search space names no parameter.")
        self._axes = dict(axes)
        self._ranges = {name for name, values in axes.items() if _is_range(values)}
        for name, values in axes.items():
            if name in self._ranges:
                valid = -math.inf < values[0] <= values[1] < math.inf
            else:
                valid = isinstance(values, list | tuple | range | np.ndarray) and len(values) > 0
            if not valid:
                raise InputError(
                    "The search space of '{name}' must be a range (low, high) or a list of "
                    "choices, not {values}.",
                    name=name,
                    values=values,
                )

    @property
    def choices(self) -> list[int | None]:
        """For each axis, its number of choices, or None if it is a range."""
        return [None if name in self._ranges else len(v) for name, v in self._axes.items()]

    def decode(self, point: Floats) -> dict[str, Any]:
        """The parameters at a point of the unit cube."""
        return {name: values[0] for name, values in self.decode_columns(point[None]).items()}

    def decode_columns(self, points: Floats) -> dict[str, list[Any]]:
        """Each parameter's values at many points."""
        columns = zip(self._axes, points.T.tolist(), strict=True)
        return {name: self._values(name, shares) for name, shares in columns}

    def edges(self, point: Floats) -> list[str]:
        """The ranges at one of whose ends the point lies."""
        return [
            name
            for (name, ends), share in zip(self._axes.items(), point, strict=True)
            if name in self._ranges and ends[0] < ends[1] and min(share, 1 - share) <= EDGE
        ]

    def _values(self, name: str, shares: list[float]) -> list[Any]:
        axis = self._axes[name]
        if name not in self._ranges:
            chosen = (axis[min(int(share * len(axis)), len(axis) - 1)] for share in shares)
            return [each.item() if isinstance(each, np.generic) else each for each in chosen]
        low, high = map(float, axis)
        values = [low * (high / low) ** s if low > 0 else low + (high - low) * s for s in shares]
        return [value if value < high else high for value in values]
