"""Reading a table of new sites as a model's factors."""

from typing import NamedTuple

import numpy as np

from minerisk.grading.explanation.factor_display import FactorDisplay
from minerisk.grading.fitted import FittedGrader
from minerisk.grading.safety.flags import DoubtfulCell
from minerisk.messages import Message, say
from minerisk.tables.parsing.units import split_unit
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import Matched, OddCell, match_factors
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats
from minerisk.workflow.inputs.unit_slips import unit_slips


class NewSites(NamedTuple):
    matched: Matched
    sites: Floats
    display: FactorDisplay
    cells: list[DoubtfulCell]
    cautions: list[Message]
    """What is doubtful about every site."""


def read_sites(
    table: Table, factors: list[Factor], grader: FittedGrader, live: bool, independent: bool = False
) -> NewSites:
    past = dict(zip(grader.encoder.names, grader.domain.cases.T, strict=True))
    matched = match_factors(table, factors, past)
    sites, headers = grader.encoder.read(matched.values), list(matched.headers.values())
    cell_units = [
        None if split_unit(header)[1] or factor.codes else table.header_unit(header) or factor.unit
        for header, factor in zip(headers, factors, strict=True)
    ]
    typed = table.cells.reindex(columns=headers)
    for name, computed in matched.computed.items():
        header, values = matched.headers[name], matched.values[name].to_numpy()
        typed[header] = np.where(computed, values, typed[header].to_numpy())
    display = FactorDisplay(headers, typed, [f.unit for f in factors], cell_units)
    place = {factor.name: j for j, factor in enumerate(factors)}
    cells = [
        *(_doubtful(cell, place[cell.factor], sites) for cell in matched.odd),
        *unit_slips(
            table.name, sites, factors, matched, grader, not live, together=not independent
        ),
    ]
    cautions = [
        say(
            "{column} is in {unit}, but its unit in training is not known", column=header, unit=unit
        )
        for header, factor in zip(headers, factors, strict=True)
        if factor.kind == "number" and not factor.unit and (unit := table.header_unit(header))
    ]
    return NewSites(matched, sites, display, cells, cautions)


def _doubtful(cell: OddCell, factor: int, sites: Floats) -> DoubtfulCell:
    row, value = cell.row, sites[cell.row, factor]
    match cell.kind:
        case "unreadable" | "impossible" | "placeholder":
            return DoubtfulCell(row, factor, cell.kind)
        case "above":
            return DoubtfulCell(row, factor, "inexact", value, np.inf)
        case "below":
            return DoubtfulCell(row, factor, "inexact", -np.inf, value)
    return DoubtfulCell(row, factor, "inexact", cell.low, cell.high)
