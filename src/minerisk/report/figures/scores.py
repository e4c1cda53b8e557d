"""Figures of held-out scores and of searches."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from minerisk.evaluation.results import Scores
from minerisk.messages import Message, say
from minerisk.report import palette
from minerisk.report.figures.kinds import AREA, Bar, Bars, Cell, Chart, Key, Matrix
from minerisk.report.figures.structure import MOST_FACTORS, marker_keys
from minerisk.report.palette import BLUE, GREY, INK, ORANGE
from minerisk.report.wording import count, labels
from minerisk.utils.array_types import Ints
from minerisk.workflow.results.summaries import CompareSummary, Tuning

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SAMPLES = 400
_SAMPLES_IN_A_COLUMN = 100
CONFUSION_KEYS = (
    Key(say("Right"), palette.CONFUSION["right"], AREA),
    Key(say("Too low: a missed hazard"), palette.CONFUSION["low"], AREA),
    Key(say("Too high: a false alarm"), palette.CONFUSION["high"], AREA),
)
_HEADING_LETTERS = 40
"""How many letters fit across a confusion matrix, in a journal's column or on a phone."""


def confusion(matrix: list[list[float]], grades: Sequence[str], given: Message) -> Matrix:
    def cell(truth: int, grade: int, sites: float) -> Cell:
        kind = "right" if grade == truth else "low" if grade < truth else "high"
        kind = kind if sites else "zero"
        return Cell(count(sites), palette.CONFUSION[kind], kind=kind)

    rows = columns = list(grades)
    if max(map(cell_len, grades)) * len(grades) > _HEADING_LETTERS:
        columns = [f"#{place}" for place in range(1, len(grades) + 1)]
        rows = [f"{short} {grade}" for short, grade in zip(columns, grades, strict=True)]
    cells = [[cell(i, j, sites) for j, sites in enumerate(row)] for i, row in enumerate(matrix)]
    return Matrix(rows, columns, cells, given, say("True grade"), CONFUSION_KEYS)


def accuracies(result: CompareSummary) -> Bars:
    bars = [
        Bar(
            name,
            own.accuracy.estimate,
            f"{own.accuracy.estimate:.1%}",
            own.accuracy,
            say("best") if name == result.best else say("within noise") if own.within_noise else "",
        )
        for name, own in result.methods.items()
    ]
    bars.sort(key=lambda bar: -bar.value)
    return Bars(bars, say("Accuracy of the likely grade"), 1, result.commonest_accuracy)


def importance(rises: Mapping[str, float]) -> Bars:
    bars = [Bar(name, rise, f"{rise:z.3f}") for name, rise in rises.items()]
    # The floor keeps noise from filling a bar.
    return Bars(bars[:MOST_FACTORS], say("Rise in RPS when shuffled"), max(0.02, *rises.values()))


def trade_off(scores: Scores) -> Chart:
    """Missed hazards against false alarms, with the likely and the action grade marked."""
    keys = [Key(say("Likely grade"), BLUE, "o"), Key(say("Action grade"), ORANGE, "s")]

    def draw(axes: "Axes") -> None:
        missed, over_graded = zip(*scores.trade_off, strict=True)
        axes.plot(over_graded, missed, color=GREY)
        for errors, key in zip((scores.likely, scores.action), keys, strict=True):
            if errors.missed and errors.over_graded:
                point = errors.over_graded.estimate, errors.missed.estimate
                axes.plot(*point, key.shape, color=key.colour, ms=8, mec="white")
        _both_in_percent(axes, *(min(1, max(0.1, 1.15 * end)) for end in axes.dataLim.max))

    return Chart(draw, say("False alarms"), say("Missed hazards"), keys)


def calibration(scores: Scores) -> Chart:
    def draw(axes: "Axes") -> None:
        stated, observed, cases = np.transpose(
            [(each.stated, each.observed, each.count) for each in scores.calibration]
        )
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
        sizes = 25 + 100 * cases / cases.max()
        axes.scatter(stated, observed, sizes, BLUE, edgecolors="white", zorder=3, clip_on=False)
        _both_in_percent(axes)

    return Chart(draw, say("Probability stated"), say("How often it came true"))


def _both_in_percent(axes: "Axes", right: float = 1, top: float = 1) -> None:
    axes.set(xlim=(-0.03 * right, 1.03 * right), ylim=(-0.03 * top, 1.03 * top))
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.yaxis.set_major_formatter("{x:.0%}")


def searched(tunings: Mapping[str, Tuning | None]) -> dict[str, Tuning]:
    """The searches that have a course to show."""
    return {name: own for name, own in tunings.items() if own and len(own.history) > 1}


def search_progress(tunings: Mapping[str, Tuning]) -> Chart:
    """Each search's best fitness so far. A single search also shows its population's mean."""
    keys = marker_keys(palette.colours(tunings, ordered=False))
    curves = [tuning.history for tuning in tunings.values()]
    if len(tunings) == 1 and (mean := next(iter(tunings.values())).mean_history):
        keys = [Key(say("Best fitness"), BLUE, "o"), Key(say("Mean fitness"), ORANGE, "^")]
        curves.append(mean)

    def draw(axes: "Axes") -> None:
        for curve, key, line in zip(curves, keys, cycle(["-", "--", ":", "-."])):
            axes.plot(curve, color=key.colour, marker=key.shape, ms=3, lw=1, ls=line)
        low, high = axes.get_ylim()
        axes.set_ylim(low - 0.005, high + 0.005)
        axes.locator_params(axis="x", nbins=6, integer=True, steps=[1, 2, 5, 10])
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter("{x:.1%}")

    return Chart(draw, say("Generation"), say("Fitness (search score)"), keys)


def predicted_and_actual(truth: Ints, likely: Ints, grades: Sequence[str]) -> Chart:
    """Test samples in the order of their true grade. Of many, evenly spaced ones are shown."""
    order, x = np.argsort(truth, kind="stable"), say("Test sample, by true grade")
    if len(order) > MOST_SAMPLES:
        order = order[np.linspace(0, len(order) - 1, MOST_SAMPLES).round().astype(int)]
        x = say(
            "Test sample, by true grade ({shown} of {total})", shown=len(order), total=len(truth)
        )
    actual, predicted, numbers = truth[order], likely[order], np.arange(1, len(order) + 1)
    is_wide = len(order) > _SAMPLES_IN_A_COLUMN

    def draw(axes: "Axes") -> None:
        size = float(np.clip(230 * (1 + is_wide) / len(order), 2.2, 5))
        axes.vlines(numbers, actual, predicted, color=GREY, linewidth=0.4)
        axes.plot(numbers, actual, "o", color=palette.PALE, mec=GREY, mew=0.3, ms=size * 1.3)
        axes.plot(numbers, predicted, "x", color=INK, mew=0.6, ms=size * 0.8)
        axes.set_yticks(range(len(grades)), labels(grades, 16, 2))
        axes.set_ylim(-0.4, len(grades) - 0.6)
        axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
        axes.grid(visible=False, axis="x")

    keys = [Key(say("True grade"), palette.PALE, "o"), Key(say("Likely grade"), INK, "x")]
    return Chart(draw, x, say("Grade"), keys, max(0.63, 0.1 * len(grades)), is_wide)
