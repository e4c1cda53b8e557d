"""The charts that have two numeric axes, as inline SVG.

They hold marks and numbers only. Titles, legends and users' names are HTML around them, which
wraps on a phone, is translated with the page, and needs no font of ours.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from io import StringIO
from itertools import cycle
from threading import Lock
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from markupsafe import Markup

from minerisk.evaluation.results import Errors, Scores
from minerisk.report.palette import BLUE, GREY, INK, ORANGE, RULE
from minerisk.workflow.results.summaries import CorrelationSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
_Data = ParamSpec("_Data")


def _chart(draw: Callable[Concatenate["Axes", _Data], None]) -> Callable[_Data, Markup]:
    @wraps(draw)
    def as_svg(*args: _Data.args, **kwargs: _Data.kwargs) -> Markup:
        from matplotlib import style
        from matplotlib.figure import Figure

        svg = StringIO()
        with _STYLE_LOCK, style.context(_STYLE, after_reset=True):
            figure = Figure(figsize=(4.6, 2.9))
            draw(figure.add_axes((0.13, 0.09, 0.83, 0.87)), *args, **kwargs)
            figure.savefig(svg, format="svg", transparent=True)
        return _inline(svg.getvalue())

    return as_svg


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
    for position, (colour, marker) in enumerate(zip(colours, cycle(MARKERS))):
        points = [(x, y) for x, y, grade in structure.sites if grade == position]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, ms=4.5, mec=INK, mew=0.35)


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
