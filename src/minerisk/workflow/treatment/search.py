"""The cheapest point of a grid that reaches a goal, for many sites at once.

Each factor has a list of ever safer values. A plan is a number of steps along each list, where 0
leaves the factor as it is. The model is monotone, so a plan that reaches the goal still does with
more steps. Bisection therefore finds the best plan of one factor exactly. For a mix, a local search
moves cost from one factor to another for as long as that makes the plan cheaper.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minerisk.utils.array_types import Bools, Floats, Ints

_SHARES = 0.5 ** np.arange(6)
"""The shares of a plan's cost that are tried on another factor."""
_ROUNDS = 12
_FEW_LEVELS = 4
"""A factor with so few values, such as a coded one, has the search start from each."""
_STAGES = 256
"""The stages from no change to the largest change of all factors together."""
_PROBES = 256
"""A call of the model costs as much as this many rows, so few sites try many steps at once."""
_TIE = 1e-9


class Found(NamedTuple):
    """Steps, as sites x factors. A site without a plan has zeros."""

    best: Ints
    singles: Ints
    """The steps that each factor needs alone."""
    furthest: Ints
    """The largest change that is allowed."""


@dataclass
class PlanSearch:
    levels: list[Floats]
    """For each factor, its values in ascending order, scaled so that a difference is a cost."""
    start: Floats
    """Sites x factors: the present values on the same scale. NaN if one may not be changed."""
    evaluate: Callable[[Ints, Ints], tuple[Bools, Floats]]
    """For some sites and their steps: whether the goal is reached, and a measure of danger."""
    allowed: Callable[[Ints, Ints], Bools]
    """Whether these steps may be taken. If they may, then so may fewer."""

    def __post_init__(self) -> None:
        self.skipped = self._count(self.start)
        self.most = np.array([len(own) for own in self.levels]) - self.skipped

    def places(self, rows: Ints, steps: Ints) -> Ints:
        """The place in each factor's list, or -1 where the factor is unchanged."""
        return np.where(steps > 0, self.skipped[rows] + steps - 1, -1)

    def costs(self, rows: Ints, steps: Ints) -> Floats:
        places = self.places(rows, steps).T
        ends = np.column_stack([own[at] for own, at in zip(self.levels, places, strict=True)])
        return np.where(steps > 0, ends - self.start[rows], 0)

    def run(self) -> Found:
        everyone, count = np.arange(len(self.start)), len(self.levels)
        rows, factors = np.nonzero(self.most)
        alone = np.eye(count, dtype=np.intp)[factors]
        self.most[rows, factors] = self._last_allowed(
            rows, lambda i, steps: alone[i] * steps[:, None], self.most[rows, factors]
        )
        works = self.evaluate(rows, alone * self.most[rows])[0]
        rows, factors, alone = rows[works], factors[works], alone[works]
        least = self._fewest(rows, alone * self.most[rows], factors)
        singles = np.zeros_like(self.most)
        singles[rows, factors] = least[np.arange(len(rows)), factors]

        stages = self._last_allowed(
            everyone, lambda i, at: _share(self.most[i], at), np.full(len(everyone), _STAGES)
        )
        furthest = _share(self.most, stages)
        if count > 1:
            kept = self._cheapest(rows, least)
            starts = [(rows[kept], least[kept]), self._even_mix(furthest, {})]
            for j in (j for j, own in enumerate(self.levels) if len(own) <= _FEW_LEVELS):
                starts += [self._even_mix(furthest, {j: own}) for own in range(len(self.levels[j]))]
            rows, least = (np.concatenate(own) for own in zip(*starts, strict=True))
            least = self._improved(rows, least)
        best, kept = np.zeros_like(singles), self._cheapest(rows, least)
        best[rows[kept]] = least[kept]
        return Found(best, singles, furthest)

    def _even_mix(self, furthest: Ints, fixed: dict[int, int]) -> tuple[Ints, Ints]:
        """The sites, and their plans, in which each factor goes the same share of its way.

        A factor in ``fixed`` takes that many steps.
        """

        def steps(rows: Ints, stages: Ints) -> Ints:
            mix = _share(furthest[rows], stages)
            for j, own in fixed.items():
                mix[:, j] = np.minimum(own, furthest[rows, j])
            return mix

        everyone, last = np.arange(len(furthest)), np.full(len(furthest), _STAGES)
        rows = np.flatnonzero(self.evaluate(everyone, steps(everyone, last))[0])
        stages = _first(lambda i, at: self.evaluate(rows[i], steps(rows[i], at))[0], last[rows])
        return rows, steps(rows, stages)

    def _count(self, values: Floats) -> Ints:
        """How many of each factor's levels lie at or before these values; all of them for NaN."""
        padded = (values + _TIE * np.abs(values)).T
        pairs = zip(self.levels, padded, strict=True)
        return np.column_stack([np.searchsorted(own, at, side="right") for own, at in pairs])

    def _affordable(self, rows: Ints, costs: Floats) -> Ints:
        steps: Ints = self._count(self.start[rows] + costs) - self.skipped[rows]
        return steps.clip(0, self.most[rows])

    def _last_allowed(self, rows: Ints, steps_of: Callable[[Ints, Ints], Ints], most: Ints) -> Ints:
        over = ~self.allowed(rows, steps_of(np.arange(len(rows)), most))
        own, last = np.flatnonzero(over), most.copy()
        refused = _first(lambda i, at: ~self.allowed(rows[own[i]], steps_of(own[i], at)), most[own])
        last[own] = np.maximum(refused - 1, 0)
        return last

    def _fewest(self, rows: Ints, steps: Ints, factors: Ints) -> Ints:
        """Plans that reach the goal, each with one factor taken back as far as it can be."""

        def with_steps(i: Ints, own: Ints) -> Ints:
            trial = steps[i]
            trial[np.arange(len(i)), factors[i]] = own
            return trial

        plans = np.arange(len(rows))
        least = _first(
            lambda i, at: self.evaluate(rows[i], with_steps(i, at))[0], steps[plans, factors]
        )
        return with_steps(plans, least)

    def _tightened(self, rows: Ints, steps: Ints, first: Floats) -> Ints:
        """Take back factors, those highest in ``first`` first, until no step can be spared."""
        steps, loose = steps.copy(), steps > 0
        while loose.any():
            plans, factors = np.nonzero(loose)
            trial = steps[plans]
            trial[np.arange(len(plans)), factors] -= 1
            loose[plans, factors] = self.evaluate(rows[plans], trial)[0]
            plans = np.flatnonzero(loose.any(axis=1))
            factors = np.where(loose, first, -np.inf)[plans].argmax(axis=1)
            steps[plans] = self._fewest(rows[plans], steps[plans], factors)
            loose[plans, factors] = False
        return steps

    def _improved(self, rows: Ints, steps: Ints) -> Ints:
        steps = self._tightened(rows, steps, self.costs(rows, steps))
        untreated = self.evaluate(rows, np.zeros_like(steps))[1]
        active = np.flatnonzero(steps.any(axis=1))
        for _ in range(_ROUNDS):
            if not len(active):
                break
            own, now = rows[active], steps[active]
            costs, danger = self.costs(own, now), self.evaluate(own, now)[1]
            total = costs.sum(axis=1)
            plans, trial = self._exchanges(own, now, costs)
            reached, after = self.evaluate(own[plans], trial)
            # Danger that a trial removes beyond need is worth what the plan pays to remove it.
            price = total / np.maximum(untreated[active] - danger, _TIE)
            saved = total[plans] - self.costs(own[plans], trial).sum(axis=1)
            gain = saved + price[plans] * (danger[plans] - after)
            better = np.flatnonzero(reached & (gain > _TIE * total[plans]))
            better = better[_least_of_each(plans[better], -gain[better])]
            active, trial = active[plans[better]], trial[better]
            given_up = costs[plans[better]] - self.costs(rows[active], trial)
            steps[active] = self._tightened(rows[active], trial, given_up)
        return steps

    def _exchanges(self, rows: Ints, steps: Ints, costs: Floats) -> tuple[Ints, Ints]:
        """Trials that move cost from one factor to another, and the plan that each came from."""
        count = steps.shape[1]
        pairs = (steps > 0)[:, :, None] & (steps < self.most[rows])[:, None, :]
        found = np.nonzero(pairs & ~np.eye(count, dtype=bool))
        plans, giver, taker = (np.repeat(own, len(_SHARES)) for own in found)
        each, rows, costs = np.arange(len(plans)), rows[plans], costs[plans]
        next_step = self.costs(rows, np.minimum(steps[plans] + 1, self.most[rows])) - costs
        room = self.costs(rows, self.most[rows]) - costs
        moved = costs.sum(axis=1) * np.tile(_SHARES, len(found[0]))
        budget = costs.copy()
        budget[each, giver] -= moved.clip(next_step[each, taker], room[each, taker])
        budget = self.costs(rows, self._affordable(rows, budget))
        budget[each, taker] += costs[each, giver] - budget[each, giver]
        trials = np.column_stack([plans, self._affordable(rows, budget)])
        distinct = np.append(True, np.diff(trials, axis=0).any(axis=1))[: len(trials)]
        return trials[distinct, 0], trials[distinct, 1:]

    def _cheapest(self, rows: Ints, steps: Ints) -> Ints:
        return _least_of_each(rows, self.costs(rows, steps).sum(axis=1))


def _share(steps: Ints, stages: Ints) -> Ints:
    """So many stages of the way to these steps, rounded up."""
    share: Ints = -(-steps * stages[:, None] // _STAGES)
    return share


def _least_of_each(groups: Ints, values: Floats) -> Ints:
    """For each group, the position of its least value."""
    order = np.lexsort((values, groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def _first(passes: Callable[[Ints, Ints], Bools], high: Ints) -> Ints:
    """By bisection, the least whole number that passes in each of several searches.

    ``passes`` takes searches and a number for each. The numbers in ``high`` are known to pass.
    """
    low, high = np.zeros_like(high), high.copy()
    while len(active := np.flatnonzero(low < high)):
        width = (high - low)[active, None]
        count = min(max(1, _PROBES // len(active)), int(width.max()))
        probes = low[active, None] + width * np.arange(1, count + 1) // (count + 1)
        passed = passes(np.repeat(active, count), probes.ravel()).reshape(probes.shape)
        high[active] = np.where(passed, probes, high[active, None]).min(axis=1)
        failed = ~passed & (probes < high[active, None])
        low[active] = np.where(failed, probes + 1, low[active, None]).max(axis=1)
    return high
