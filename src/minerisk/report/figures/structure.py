"""Figures of the factors' correlations and principal components."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from minerisk.messages import say
from minerisk.report.figures.kinds import AREA, MARKERS, Cell, Chart, Key, Matrix
from minerisk.report.palette import BLUE, INK, PALE, shade
from minerisk.workflow.results.rules import ChartSite
from minerisk.workflow.results.summaries import CorrelationSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_FACTORS = 20


def most_correlated(structure: CorrelationSummary) -> list[int]:
    """The positions of the factors that are most strongly tied to another, in table order."""
    strength = np.abs(structure.correlations - np.eye(len(structure.factors))).max(axis=1)
    return sorted(np.argsort(-strength, kind="stable")[:MOST_FACTORS].tolist())


def correlations(structure: CorrelationSummary) -> Matrix:
    def cell(row: int, column: int) -> Cell:
        r, p = structure.correlations[row][column], structure.p_values[row][column]
        stars = "**" if p < 0.01 else "*" if p < 0.05 else ""
        return Cell("–", shade(0)) if row == column else Cell(f"{r:z.2f}", shade(r), stars)

    shown = most_correlated(structure)
    cells = [[cell(row, column) for column in shown] for row in shown]
    return Matrix(_numbered(structure, shown), [f"X{j + 1}" for j in shown], cells)


def loadings(structure: CorrelationSummary) -> Matrix:
    shown = most_correlated(structure)
    rows = (structure.loadings[j][:MOST_FACTORS] for j in shown)
    cells = [[Cell(f"{value:z.2f}", shade(value)) for value in row] for row in rows]
    return Matrix(_numbered(structure, shown), [f"Y{k + 1}" for k in range(len(cells[0]))], cells)


def _numbered(structure: CorrelationSummary, shown: list[int]) -> list[str]:
    return [f"X{j + 1} {structure.factors[j]}" for j in shown]


def scree(structure: CorrelationSummary) -> Chart:
    numbers, kept = range(1, len(structure.eigenvalues) + 1), len(structure.loadings[0])

    def draw(axes: "Axes") -> None:
        axes.bar(
            numbers, structure.eigenvalues, color=[PALE if n > kept else BLUE for n in numbers]
        )
        axes.set_xticks(numbers[:: 1 + len(numbers) // 13])
        axes.locator_params(axis="y", nbins=5)
        axes.grid(visible=False, axis="x")

    keys = [Key(say("Components kept"), BLUE, AREA), Key(say("Other components"), PALE, AREA)]
    return Chart(draw, say("Component"), say("Eigenvalue"), keys[: 1 + (kept < len(numbers))])


def component_scores(structure: CorrelationSummary, colours: Mapping[str, str]) -> Chart:
    keys = grade_keys(colours)

    def draw(axes: "Axes") -> None:
        mark_sites(axes, structure.sites, keys or [Key("", BLUE, "o")])
        axes.locator_params(nbins=5)

    return Chart(draw, say("First component, Y1"), say("Second component, Y2"), keys)


def grade_keys(colours: Mapping[str, str]) -> list[Key]:
    """A bare 2 or II in a legend does not say that it is a grade."""
    keys = marker_keys(colours)
    if any(len(grade) > 3 for grade in colours):
        return keys
    return [key._replace(name=say("Grade {grade}", grade=key.name)) for key in keys]


def marker_keys(colours: Mapping[str, str]) -> list[Key]:
    """A shape for each name, so that colour is not the only sign."""
    return [Key(name, colours[name], marker) for name, marker in zip(colours, cycle(MARKERS))]


def mark_sites(axes: "Axes", sites: Sequence[ChartSite], keys: Sequence[Key]) -> None:
    for position, (_, colour, marker) in enumerate(keys):
        if points := [(x, y) for x, y, grade in sites if grade == position]:
            axes.plot(*zip(*points, strict=True), marker, color=colour, ms=4, mec=INK, mew=0.35)
