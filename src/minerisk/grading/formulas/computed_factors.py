"""Factors that are computed from others, as N is from Q, A, B and C."""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import numpy as np

from minerisk.grading.formulas.expression import parse, refusal
from minerisk.messages import say
from minerisk.utils.array_types import Bools, Floats

_SLACK = 0.01
"""A value may always differ from its formula's by this share, as when decimals were cut off."""
_MOST_ROUNDING, _MOST_EFFECT = 0.02, 0.1
"""The largest share of a source, and of the result, that the sources' rounding may account for."""


@dataclass
class Formulas:
    """The formulas among some factors. In ``sites``, the last axis runs over these factors."""

    names: list[str] = field(default_factory=list)
    """Each factor's name, or "" for a category."""
    texts: dict[str, str] = field(default_factory=dict)
    """By factor."""

    def __post_init__(self) -> None:
        place = {name: j for j, name in enumerate(self.names) if name}
        parsed = {name: parse(text, name, place) for name, text in self.texts.items()}
        for name in parsed.keys() - place.keys():
            raise refusal(name, self.texts[name], say("Only a numeric factor can have one."))
        try:
            order = TopologicalSorter({name: own.factors for name, own in parsed.items()})
            self._parsed = {place[n]: parsed[n] for n in order.static_order() if n in parsed}
        except CycleError as error:
            circle = error.args[1]
            cause = say("It depends on itself: {circle}.", circle=" → ".join(circle[:10]))
            raise refusal(circle[0], self.texts[circle[0]], cause) from error
        self.sources = {j: [place[n] for n in own.factors] for j, own in self._parsed.items()}
        """For each formula factor's position, those of its sources. A source comes first."""

    def __bool__(self) -> bool:
        return bool(self.texts)

    def compute(self, factor: int, sites: Floats) -> Floats:
        return self._parsed[factor]({self.names[j]: sites[..., j] for j in self.sources[factor]})

    def filled(self, sites: Floats) -> Floats:
        """The sites, with the empty cells of formula factors computed."""
        sites = sites.copy()
        for j in self.sources:
            sites[..., j] = np.where(np.isnan(sites[..., j]), self.compute(j, sites), sites[..., j])
        return sites

    def recomputed(self, sites: Floats) -> Floats:
        """The sites, with each formula factor computed wherever its sources allow."""
        sites = sites.copy()
        for j in self.sources:
            computed = self.compute(j, sites)
            sites[..., j] = np.where(np.isnan(computed), sites[..., j], computed)
        return sites

    def follow(self, before: Floats, after: Floats) -> Floats:
        """``after``, with each formula factor computed anew where a source has changed.

        A value that was given although its sources could not give it is kept.
        """
        after = np.array(np.broadcast_arrays(before, after)[1]) if self else after
        for j, sources in self.sources.items():
            old, new = before[..., sources], after[..., sources]
            changed = ((old != new) & ~(np.isnan(old) & np.isnan(new))).any(axis=-1)
            given = np.isnan(self.compute(j, before)) & ~np.isnan(before[..., j])
            after[..., j] = np.where(changed & ~given, self.compute(j, after), after[..., j])
        return after

    def corrected(self, sites: Floats) -> tuple[Floats, Bools]:
        """The sites with each value that disagrees with its formula replaced, and those cells."""
        wrong, sites = np.zeros(sites.shape, dtype=bool), sites.copy() if self else sites
        for j in self.sources:
            computed = self.compute(j, sites)
            excess = np.abs(sites[:, j] - computed) - _SLACK * np.abs(computed)
            if len(rows := np.flatnonzero(excess > 0)):
                rows = rows[excess[rows] > self._rounding(j, sites[rows], computed[rows])]
                wrong[rows, j], sites[rows, j] = True, computed[rows]
        return sites, wrong

    def confirmed(self, sites: Floats) -> Bools:
        """The cells that their formula gives."""
        cells = np.zeros(sites.shape, dtype=bool)
        for j in self.sources:
            cells[:, j] = ~np.isnan(self.compute(j, sites))
        confirmed: Bools = cells & ~self.corrected(sites)[1]
        return confirmed

    def _rounding(self, factor: int, sites: Floats, computed: Floats) -> Floats:
        """How far from its formula a value may be, if it and its sources were rounded."""
        effect = np.zeros(len(sites))
        for j in self.sources[factor]:
            moved = sites.copy()
            moved[:, j] += np.minimum(_half_step(sites[:, j]), _MOST_ROUNDING * np.abs(sites[:, j]))
            effect += np.nan_to_num(np.abs(self.compute(factor, moved) - computed))
        return _half_step(sites[:, factor]) + np.minimum(effect, _MOST_EFFECT * np.abs(computed))


def _half_step(values: Floats) -> Floats:
    """Half a unit of each value's last decimal place. A zero is taken to be exact to 0.005."""
    step = np.zeros(len(values))
    for places in range(8, -1, -1):
        step[values.round(places) == values] = 0.5 * 10.0**-places
    return np.where(values == 0, 0.005, step)
