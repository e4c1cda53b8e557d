"""What all searches share: each proposes batches of points and is told their scores."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from minerisk.messages import InputError
from minerisk.search.space import Space
from minerisk.utils.array_types import Floats

Objective = Callable[[Floats, Floats], Floats]
"""Scores a batch of points in the unit cube; higher is better.

Its second argument is a cutoff for each point. A score below it does not affect the search, so the
objective may stop early on such a point and give minus infinity.
"""

Populations = list[Floats]
"""The scores of the members that each generation ends with."""


class SearchResult(NamedTuple):
    """The result of a search."""

    params: dict[str, Any]
    score: float
    history: Floats
    """The best score so far after each generation, the first population included."""
    edges: list[str]
    """The parameters whose best value lies at an end of their range."""
    mean_history: Floats
    """The population's mean score in each generation. Empty for a search without a population."""
    points: Floats
    """Every point that was tried, in the unit cube and in order."""


def no_cutoffs(points: Floats) -> Floats:
    """Cutoffs that ask for every score in full."""
    return np.full(len(points), -np.inf)


class Search(BaseEstimator):
    """The base of the searches. A subclass says which points to try."""

    def _explore(self, objective: Objective, space: Space, rng: np.random.Generator) -> Populations:
        """Call the objective once for each generation."""
        raise NotImplementedError

    def _require(self, **least: int) -> None:
        for name, smallest in least.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < smallest:
                raise InputError(
                    "{name} must be a whole number of at least {least}, not {value}.",
                    name=name,
                    least=smallest,
                    value=value,
                )

    def run(self, objective: Objective, space: Space, random_state: Any = None) -> SearchResult:
        """Maximise an objective. Of equally good points, the most central one is taken."""
        batches: list[tuple[Floats, Floats]] = []

        def recorded(points: Floats, cutoffs: Floats) -> Floats:
            scores = np.fmax(objective(points, cutoffs), -np.inf)  # NaN counts as the worst score.
            batches.append((points.copy(), scores.copy()))
            return scores

        populations = self._explore(recorded, space, np.random.default_rng(random_state))
        points, scores = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        best = np.lexsort((np.square(points - 0.5).sum(axis=1), -scores))[0]
        history = np.maximum.accumulate([batch.max() for _, batch in batches])
        # A point that could not be scored is left out of its generation's mean.
        means = np.array([np.mean(own[own > -np.inf].tolist() or -np.inf) for own in populations])
        point = points[best]
        return SearchResult(
            space.decode(point), float(scores[best]), history, space.edges(point), means, points
        )

    def maximize(
        self, function: Callable[..., float], space: Mapping[str, Any], random_state: Any = None
    ) -> SearchResult:
        """Find the keyword arguments within `space` for which a function is largest."""
        axes = Space(space)

        def objective(points: Floats, cutoffs: Floats) -> Floats:
            return np.array([function(**axes.decode(point)) for point in points], dtype=float)

        return self.run(objective, axes, random_state)

    def minimize(
        self, function: Callable[..., float], space: Mapping[str, Any], random_state: Any = None
    ) -> SearchResult:
        """Find the keyword arguments within `space` for which a function is smallest."""
        found = self.maximize(lambda **params: -function(**params), space, random_state)
        return found._replace(
            score=-found.score, history=-found.history, mean_history=-found.mean_history
        )
