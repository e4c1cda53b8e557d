"""Reading a table of new sites as a model's factors."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from minerisk.grading import conformal
from minerisk.grading.explanation.factor_display import Remark, Wording, shown
from minerisk.grading.fitted import FittedGrader
from minerisk.messages import Message, say
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.normalisation import shortened
from minerisk.tables.parsing.units import split_unit
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import Matched, OddCell, match_factors
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Floats

_BARE_NUMBER = re.compile(r"[-+\d.,eE ]+")


@dataclass
class _CellWording(Wording):
    """Quotes the cells as typed, adding the unit if neither they nor their header hold it."""

    cell_units: Sequence[str | None]

    def values(self, factor: int, rows: Iterable[int]) -> list[str]:
        cells = self.cells.iloc[:, factor].array.take(rows).tolist()
        texts = [shown(cell if type(cell) is float else cell_text(cell)) for cell in cells]
        if not (unit := self.cell_units[factor]):
            return texts
        return [f"{text} {unit}" if _BARE_NUMBER.fullmatch(text) else text for text in texts]


@dataclass
class NewSites:
    matched: Matched
    sites: Floats
    wording: Wording
    remarks: list[Remark]
    doubts: list[Message]
    """What is doubtful about every site."""
    faults: Bools
    """The sites with an unreadable or impossible cell, or without a reading that has a limit."""


def read_sites(table: Table, factors: list[Factor], grader: FittedGrader) -> NewSites:
    matched = match_factors(table, factors)
    headers = list(matched.headers.values())
    cell_units = [
        None if split_unit(header)[1] or factor.codes else table.header_unit(header) or factor.unit
        for header, factor in zip(headers, factors, strict=True)
    ]
    wording = _CellWording(headers, [f.unit for f in factors], table.cells[headers], cell_units)
    sites = grader.encoder.read(matched.values)
    faults = grader.lacks_readings(sites)
    faults[[cell.row for cell in matched.odd if cell.kind in ("unreadable", "impossible")]] = True
    worst = _worst_within_bounds(matched.odd, sites, grader)
    remarks = [
        _remark(c, matched.headers[c.factor], grader, worst.get(c.row, 0)) for c in matched.odd
    ]
    doubts = [
        say(
            "{column} is in {unit}, but its unit in training is not known", column=header, unit=unit
        )
        for header, factor in zip(headers, factors, strict=True)
        if factor.kind == "number" and not factor.unit and (unit := table.header_unit(header))
    ]
    return NewSites(matched, sites, wording, remarks, doubts, faults)


def _worst_within_bounds(odd: list[OddCell], sites: Floats, grader: FittedGrader) -> dict[int, int]:
    """By row, the action grade with each bound, such as >30, at the end of its training range."""
    bounds = [cell for cell in odd if cell.kind in ("above", "below")]
    if not bounds:
        return {}
    rows, places = np.unique([cell.row for cell in bounds], return_inverse=True)
    trial, past = sites[rows], grader.domain
    for place, cell in zip(places, bounds, strict=True):
        j = grader.encoder.names.index(cell.factor)
        further, end = (np.fmax, past.high) if cell.kind == "above" else (np.fmin, past.low)
        trial[place, j] = further(trial[place, j], end[j])
    actions = conformal.actions(grader.probabilities(trial), grader.thresholds)
    return dict(zip(rows.tolist(), actions.tolist(), strict=True))


def _remark(cell: OddCell, column: str, grader: FittedGrader, worst: int) -> Remark:
    highest = len(grader.grades) - 1
    text, place = shortened(cell.text), (cell.row, grader.encoder.names.index(cell.factor))
    if cell.kind == "unreadable":
        return Remark(
            *place, say("{column} is unreadable: '{text}'", column=column, text=text), highest
        )
    if cell.kind == "impossible":
        return Remark(
            *place, say("{column} is impossible: '{text}'", column=column, text=text), highest
        )
    # A reading known only to be above some value may be past every limit above that value.
    sides = {
        "below" if limit.at_least is None else "above"
        for limit in grader.limits
        if limit.column == cell.factor
    }
    message = say("{column} is not an exact value: '{text}'", column=column, text=text)
    return Remark(*place, message, highest if cell.kind in sides else worst)
