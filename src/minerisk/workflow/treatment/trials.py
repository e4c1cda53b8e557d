"""Grading sites with some factors changed: quickly in the search, and as typed at the end."""

from collections import defaultdict

import numpy as np
from scipy.special import logit

from minerisk.grading.conformal import exceedance
from minerisk.grading.fitted import Predictions
from minerisk.grading.safety.flags import DoubtfulCell
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.graded import Graded
from minerisk.workflow.treatment.changeable import Changeable, FactorColumn
from minerisk.workflow.treatment.search import Found, PlanSearch

_FORMULA_DIGITS = 4
_SEARCH_SIZE = 20_000
"""Sites times pairs of factors that are searched at once."""


class Trials:
    """A trial is a site's row, and a place in each changeable factor's values; -1 for no change."""

    def __init__(self, graded: Graded, factors: list[Changeable]) -> None:
        self.graded, self.factors, self.grader = graded, factors, graded.grader
        self.changed = [own.column.place for own in factors]
        self.followers: list[FactorColumn] = []
        """The factors that a formula computes from the changeable ones."""
        for j, sources in self.grader.formulas.sources.items():
            if set(sources) & {*self.changed, *(own.place for own in self.followers)}:
                self.followers.append(FactorColumn(graded, j))
        self.columns = [*(own.column for own in factors), *self.followers]
        self.doubts: dict[int, list[DoubtfulCell]] = defaultdict(list)
        self.unknown = np.isnan(graded.sites) & ~self.grader.encoder.tick_boxes
        """The cells that cannot be changed, since their present value is not known."""
        for cell in graded.doubtful_cells:
            self.doubts[cell.row].append(cell)
            self.unknown[cell.row, cell.factor] |= cell.kind != "inexact"

    def present(self, rows: Ints) -> Floats:
        """The changeable factors in the table's units. An empty tick box is 0."""
        values = [
            own.column.to_table(self.graded.sites[rows, own.column.place]) for own in self.factors
        ]
        return np.where(self.unknown[rows][:, self.changed], np.nan, np.nan_to_num(values).T)

    def scaled(self, values: Floats) -> Floats:
        """Values of the changeable factors, scaled so that a difference is a change's size."""
        return np.column_stack([own.scaled(values[:, k]) for k, own in enumerate(self.factors)])

    def search(self, rows: Ints, goals: Ints) -> Found:
        """Each site's plans, as places. ``goals`` has an entry for every row of the table."""
        chunks = np.array_split(rows, 1 + len(rows) * len(self.factors) ** 2 // _SEARCH_SIZE)
        found = [self._search(chunk, goals[chunk]) for chunk in chunks]
        return Found(*map(np.vstack, zip(*found, strict=True)))

    def _search(self, rows: Ints, goals: Ints) -> Found:
        def allowed(own: Ints, steps: Ints) -> Bools:
            return self._within_range(rows[own], search.places(own, steps))

        def evaluate(own: Ints, steps: Ints) -> tuple[Bools, Floats]:
            if not len(own):
                return np.zeros(0, dtype=bool), np.zeros(0)
            predicted = self.predict(rows[own], search.places(own, steps))
            worse = exceedance(predicted.probabilities)[np.arange(len(own)), goals[own] + 1]
            reached = (predicted.action <= goals[own]) & allowed(own, steps)
            return reached, logit(worse.clip(1e-12, 1 - 1e-12))

        levels = [own.scaled(own.values) for own in self.factors]
        search = PlanSearch(levels, self.scaled(self.present(rows)), evaluate, allowed)
        return Found(*(search.places(np.arange(len(rows)), steps) for steps in search.run()))

    def values(self, rows: Ints, places: Ints) -> Floats:
        """Trials x ``columns``: the new values in the table's units, or NaN for no change."""
        before, after = self.graded.sites[rows], self.graded.sites[rows]
        values = np.full((len(rows), len(self.columns)), np.nan)
        for k, own in enumerate(self.factors):
            moved = np.flatnonzero(places[:, k] >= 0)
            values[moved, k] = own.values[places[moved, k]]
            after[moved, own.column.place] = own.column.to_model(values[moved, k])
        after = self.grader.formulas.follow(before, after)
        for k, column in enumerate(self.followers, len(self.factors)):
            moved = np.flatnonzero(after[:, column.place] != before[:, column.place])
            values[moved, k] = column.to_table(after[moved, column.place])
            if column.in_table:
                values[:, k] = _significant(values[:, k])
        return values

    def predict(self, rows: Ints, places: Ints) -> Predictions:
        sites = self.graded.sites[rows]
        replaced = np.zeros(sites.shape, dtype=bool)
        for column, values in zip(self.columns, self.values(rows, places).T, strict=True):
            replaced[:, column.place] = moved = ~np.isnan(values)
            sites[moved, column.place] = column.to_model(values[moved])
        cells = [
            cell._replace(row=trial)
            for trial, row in enumerate(rows.tolist() if self.doubts else [])
            for cell in self.doubts.get(row, ())
            if not replaced[trial, cell.factor]
        ]
        return self.grader.predict(sites, cells)

    def _within_range(self, rows: Ints, places: Ints) -> Bools:
        """Whether no formula takes its factor beyond the past sites, or further beyond them."""
        within, past = np.ones(len(rows), dtype=bool), self.grader.domain
        if self.followers:
            values = self.values(rows, places)[:, len(self.factors) :]
            for column, own in zip(self.followers, values.T, strict=True):
                j, after = column.place, column.to_model(own)
                before = self.graded.sites[rows, j]
                within &= ~(after < np.fmin(past.low[j], before))
                within &= ~(after > np.fmax(past.high[j], before))
        return within

    def typed_in(self, rows: Ints, values: Floats) -> Graded:
        """Write the new values into a copy of the user's own cells, and grade that."""
        copy = self.graded.table.take(rows)
        for column, own in zip(self.columns, values.T, strict=True):
            if column.in_table and len(moved := np.flatnonzero(~np.isnan(own))):
                typed = copy.cells[column.header].to_numpy(dtype=object, copy=True)
                typed[moved] = [column.cell(value) for value in own[moved].tolist()]
                copy.cells[column.header] = typed
        return self.graded.model.assess(copy, reasons=False, live=True)


def _significant(values: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        powers = np.nan_to_num(np.floor(np.log10(np.abs(values))), neginf=0) + 1 - _FORMULA_DIGITS
    up, down = 10 ** np.maximum(-powers, 0), 10 ** np.maximum(powers, 0)
    rounded: Floats = np.round(values * up / down) * down / up
    return rounded
