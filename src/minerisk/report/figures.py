"""The charts that have two numeric axes, as inline SVG.

They hold marks and numbers only. Titles, legends and users' names are HTML around them, which
wraps on a phone, is translated with the page, and needs no font of ours.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from io import StringIO
from itertools import cycle
from threading import Lock
from typing import TYPE_CHECKING, Concatenate, ParamSpec

import numpy as np
from markupsafe import Markup

from minerisk.evaluation.results import Errors, Scores
from minerisk.report.palette import BLUE, GREY, INK, ORANGE, RULE, tint
from minerisk.utils.array_types import Floats
from minerisk.workflow.forecasts.summaries import Trace
from minerisk.workflow.results.rules import ChartSite, RuleResult
from minerisk.workflow.results.summaries import CorrelationSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "*": "★"}
"""Matplotlib's markers in the order of use, and the characters that show them in a legend."""

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "minerisk",
    "font.size": 9.5,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": RULE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.major.size": 0,
}
_STYLE_LOCK = Lock()  # Matplotlib's style is global, and the web app draws on many threads.
_MOST_COMPONENTS = 20
_CHART_STEPS = 220
_LOG_RATIO = 100
"""Positive values that span more than this ratio get a logarithmic axis."""
_Data = ParamSpec("_Data")


def _chart(draw: Callable[Concatenate["Axes", _Data], None]) -> Callable[_Data, Markup]:
    @wraps(draw)
    def as_svg(*args: _Data.args, **kwargs: _Data.kwargs) -> Markup:
        with _styled():
            figure, axes = _blank()
            draw(axes, *args, **kwargs)
        return inline_svg(figure)

    return as_svg


@contextmanager
def _styled() -> Iterator[None]:
    from matplotlib import style

    with _STYLE_LOCK, style.context(_STYLE, after_reset=True):
        yield


def _blank(height: float = 2.9) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6, height))
    return figure, figure.add_axes((0.13, 0.09, 0.83, 0.87))


def inline_svg(figure: "Figure") -> Markup:
    svg = StringIO()
    with _styled():
        figure.savefig(svg, format="svg", transparent=True)
    return _inline(svg.getvalue())


def _inline(svg: str) -> Markup:
    """Drop what only a file of its own needs: its size, metadata, page style, fonts and names."""
    opening = r'^.*?(viewBox="[^"]*").*?</style>\s*</defs>'
    svg = re.sub(opening, r'<svg \1 aria-hidden="true">', svg, flags=re.DOTALL)
    return Markup(re.sub(r'(?<=<g) id="[^"]*"|font-family:[^;"]*;?|(?<=\n) +', "", svg))


def _both_in_percent(axes: "Axes", right: float = 1, top: float = 1) -> None:
    axes.set(xlim=(-0.03 * right, 1.03 * right), ylim=(-0.03 * top, 1.03 * top))
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.yaxis.set_major_formatter("{x:.0%}")


@_chart
def trade_off(axes: "Axes", scores: Scores) -> None:
    """Missed hazards against false alarms, with the likely and the action grade marked."""

    def mark(errors: Errors, marker: str, colour: str) -> None:
        if errors.missed and errors.over_graded:
            point = errors.over_graded.estimate, errors.missed.estimate
            axes.plot(*point, marker, color=colour, markersize=9, markeredgecolor="white")

    missed, over_graded = zip(*scores.trade_off, strict=True)
    axes.plot(over_graded, missed, color=GREY)
    mark(scores.likely, "o", BLUE)
    mark(scores.action, "s", ORANGE)
    _both_in_percent(axes, *(min(1, max(0.1, 1.15 * end)) for end in axes.dataLim.max))


@_chart
def calibration(axes: "Axes", scores: Scores) -> None:
    bins = scores.calibration
    most = max(each.count for each in bins)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    axes.scatter(
        [each.stated for each in bins],
        [each.observed for each in bins],
        s=[30 + 130 * each.count / most for each in bins],
        color=BLUE,
        edgecolors="white",
        zorder=3,
    )
    _both_in_percent(axes)


@_chart
def scree(axes: "Axes", structure: CorrelationSummary) -> None:
    """The leading eigenvalues, with the kept components in blue."""
    eigenvalues = structure.eigenvalues[:_MOST_COMPONENTS]
    numbers = range(1, len(eigenvalues) + 1)
    kept = len(structure.loadings[0])
    axes.bar(numbers, eigenvalues, color=[BLUE if n <= kept else "#b9c2cc" for n in numbers])
    axes.set_xticks(numbers[:: 1 + len(numbers) // 13])
    axes.grid(visible=False, axis="x")


@_chart
def component_space(axes: "Axes", structure: CorrelationSummary, colours: Sequence[str]) -> None:
    _mark_sites(axes, structure.sites, colours)


def _mark_sites(axes: "Axes", sites: Sequence[ChartSite], colours: Sequence[str]) -> None:
    for position, (colour, marker) in enumerate(zip(colours, cycle(MARKERS))):
        points = [(x, y) for x, y, grade in sites if grade == position]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, ms=4.5, mec=INK, mew=0.35)


def rule_chart(rule: RuleResult, sites: Sequence[ChartSite], colours: Sequence[str]) -> "Figure":
    """A rule of two factors as its zones, with sites marked in the ``colours`` of their grades.

    The axes also cover the past sites, so that even one new site is seen on the familiar chart.
    """
    from scipy.ndimage import gaussian_filter

    points = np.array([*rule.sites, *sites])[:, :2].clip(-1e100, 1e100)
    with _styled():
        figure, axes = _blank(height=3.6)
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
        grades = rule.grade(dict(zip(rule.factors, np.meshgrid(*steps), strict=True)))
        for grade, colour in zip(rule.given, zone_colours(rule, colours), strict=True):
            # Blurring takes the grid's steps out of the zone's edge.
            inside, known = (gaussian_filter(1.0 * (grades >= k), 1.5) for k in (grade, 0))
            zone = np.ma.masked_array(inside / known.clip(1e-9), grades < 0)
            if (zone > 0.5).filled(False).any():
                axes.contourf(*steps, zone, [0.5, 2], colors=[colour], zorder=0)
            if grade != rule.given[0] and len(np.unique(zone.compressed() > 0.5)) > 1:
                axes.contour(*steps, zone, [0.5], colors=[INK], linewidths=1, zorder=1)
        axes.grid(color="white", linewidth=0.6)
        _mark_sites(axes, sites, colours)
    return figure


def zone_colours(rule: RuleResult, colours: Sequence[str]) -> list[str]:
    """A pale colour for each group of grades: that of its most dangerous."""
    worst = np.cumsum([len(group) for group in rule.groups]) - 1
    return [tint(colours[grade], 0.3) for grade in worst]


def _axis_steps(values: Floats, log: bool) -> Floats:
    """Even steps along an axis that holds the values, with a margin."""
    low, high = np.log10([values.min(), values.max()]) if log else (values.min(), values.max())
    margin = 0.05 * ((high - low) or abs(high) or 1)
    from_zero = not log and 0 < low < high / 2
    steps = np.linspace(0 if from_zero else low - margin, high + margin, _CHART_STEPS)
    return 10**steps if log else steps


@_chart
def convergence(
    axes: "Axes", histories: Mapping[str, Sequence[float]], colours: Mapping[str, str]
) -> None:
    """Each search's best score so far, by generation."""
    for (name, history), marker in zip(histories.items(), cycle(MARKERS)):
        axes.step(
            range(len(history)), history, where="post", color=colours[name], marker=marker, ms=3.5
        )
    low, high = axes.get_ylim()
    axes.set_ylim(low - 0.005, high + 0.005)
    axes.locator_params(axis="x", integer=True)
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter("{x:.1%}")


@_chart
def event_trace(axes: "Axes", trace: Trace) -> None:
    """A sensor around one event, with the times in alarm shaded and the warning marked."""
    minutes = [second / 60 for second in trace.seconds]
    for on, off in trace.alarms:
        axes.axvspan(on / 60, off / 60, color=ORANGE, alpha=0.2, linewidth=0)
    axes.axhline(trace.limit, color=INK, linestyle="--", linewidth=1)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.plot(minutes, trace.readings, color=BLUE)
    if trace.lead_seconds is not None:
        # A warning that came before the first point is shown at the edge, pointing back.
        at = -trace.lead_seconds / 60
        marker, top = "v" if at >= minutes[0] else "<", axes.get_xaxis_transform()
        axes.plot(max(at, minutes[0]), 0.96, marker, color=ORANGE, markersize=10, transform=top)
    axes.margins(y=0.15)
    axes.locator_params(nbins=5)
