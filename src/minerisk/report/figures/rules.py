"""The chart of a preset's rule."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from minerisk.messages import say
from minerisk.report.figures.kinds import AREA, Chart, Key
from minerisk.report.figures.structure import grade_keys, mark_sites
from minerisk.report.palette import INK, tint
from minerisk.utils.array_types import Floats
from minerisk.workflow.results.rules import ChartSite, RuleResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 220
_LOG_RATIO = 100
"""Positive values that span more than this ratio get a logarithmic axis."""


def rule_chart(rule: RuleResult, sites: Sequence[ChartSite], colours: Mapping[str, str]) -> Chart:
    """A rule of two factors as its zones, with sites marked in the ``colours`` of their grades.

    The axes also cover the past sites, so that even one new site is seen on the familiar chart.
    """
    marks = grade_keys(colours)
    # A zone has the colour of its most dangerous grade, made pale.
    zones = [
        Key(say("By the rule: {grades}", grades=" + ".join(own)), tint(colours[own[-1]], 0.3), AREA)
        for own in rule.groups
    ]

    def draw(axes: "Axes") -> None:
        from scipy.ndimage import gaussian_filter

        steps = _set_axes(axes, rule, np.array([*rule.sites, *sites])[:, :2].clip(-1e100, 1e100))
        grades = rule.grade(dict(zip(rule.factors, np.meshgrid(*steps), strict=True)))
        for grade, key in zip(rule.given, zones, strict=True):
            # Blurring takes the grid's steps out of the zone's edge.
            inside, known = (gaussian_filter(1.0 * (grades >= k), 1.5) for k in (grade, 0))
            zone = np.ma.masked_array(inside / known.clip(1e-9), grades < 0)
            if (zone > 0.5).filled(False).any():
                axes.contourf(*steps, zone, [0.5, 2], colors=[key.colour], zorder=0)
            if grade != rule.given[0] and len(np.unique(zone.compressed() > 0.5)) > 1:
                axes.contour(*steps, zone, [0.5], colors=[INK], linewidths=1, zorder=1)
        axes.grid(color="white", linewidth=0.6)
        mark_sites(axes, sites, marks)

    return Chart(draw, rule.headings[0], rule.headings[1], [*marks, *zones], aspect=0.78)


def _set_axes(axes: "Axes", rule: RuleResult, points: Floats) -> list[Floats]:
    """Scale both axes to hold the points. Returns even steps along each."""
    steps = []
    for name, values, side in zip(rule.factors, points.T, "xy", strict=True):
        wide = values.min() > 0 and values.max() > _LOG_RATIO * values.min()
        log = wide if rule.log_axes is None else name in rule.log_axes
        steps.append(_axis_steps(values, log))
        axes.set(**{f"{side}scale": "log" if log else "linear"})
        axes.set(**{f"{side}lim": steps[-1][[0, -1]]})
        axis = getattr(axes, f"{side}axis")
        if log and values.max() < _LOG_RATIO * values.min():
            axis.get_major_locator().set_params(subs=(1, 2, 5))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    axes.tick_params(axis="y", which="minor", length=0)
    return steps


def _axis_steps(values: Floats, log: bool) -> Floats:
    low, high = np.log10([values.min(), values.max()]) if log else (values.min(), values.max())
    margin = 0.05 * ((high - low) or abs(high) or 1)
    from_zero = not log and 0 < low < high / 2
    steps = np.linspace(0 if from_zero else low - margin, high + margin, _STEPS)
    return 10**steps if log else steps
