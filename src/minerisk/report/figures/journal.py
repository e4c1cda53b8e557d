"""A figure with all its words, at the width of a journal's column."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text as TextArtist
from rich.cells import cell_len

from minerisk.messages import say
from minerisk.report.figures.fonts import fonts_for
from minerisk.report.figures.kinds import (
    AREA,
    MARKERS,
    MOST_COLUMNS,
    Bars,
    Chart,
    Key,
    Matrix,
    Plot,
    Text,
)
from minerisk.report.figures.style import styled
from minerisk.report.palette import BLUE, GREY, INK
from minerisk.report.wording import labels, rendered
from minerisk.tables.export.grade_colours import text_colour

COLUMN, TWO_COLUMNS = 85 / 25.4, 175 / 25.4
"""Widths in inches."""
_LINE = 0.125
_PRINT = {
    "font.size": 8,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.5,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "savefig.dpi": 600,
}
Words = Callable[[Text], str]


class JournalFigure(Figure):
    """A figure whose text stays editable wherever it is saved, and which shows in a notebook."""

    settings: dict[str, Any]
    missing_characters = ""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled(self.settings), warnings.catch_warnings():
            # Missing characters were reported once, when the figure was made.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        self.savefig(file := BytesIO(), format="png", dpi=150)
        return file.getvalue()


def journal_figure(plot: Plot, lang: str, is_simulated: bool = False) -> JournalFigure:
    words = partial(rendered, lang=lang)
    with styled(_PRINT):
        figure = JournalFigure(layout="constrained")
        axes = figure.add_subplot()
        if isinstance(plot, Matrix):
            width, height = _matrix(axes, plot, words)
        elif isinstance(plot, Bars):
            width, height = _bars(axes, plot, words)
        else:
            width, height = _chart(axes, plot, words)
        axes.set_xlabel(labels([words(plot.x)], 48, 2)[0])
        if is_simulated:
            axes.set_title(words(say("Simulated data")), loc="right", size=7, color=GREY)
        figure.set_size_inches(width, height + 1.5 * _LINE * is_simulated)
        texts = figure.findobj(TextArtist)
        fonts = fonts_for("".join(text.get_text() for text in texts))
    families = [*fonts.families, "sans-serif"]
    for text in texts:
        text.set_fontfamily(families)
    # Matplotlib embeds only TrueType fonts validly as Type 42. Type 3 text can still be searched.
    figure.settings = _PRINT | {
        "font.family": families,
        "pdf.fonttype": 42 if fonts.are_truetype else 3,
    }
    figure.missing_characters = fonts.missing
    return figure


def _chart(axes: Axes, chart: Chart, words: Words) -> tuple[float, float]:
    chart.draw(axes)
    axes.set_ylabel(labels([words(chart.y)], 32, 2)[0])
    width = TWO_COLUMNS if chart.is_wide else COLUMN
    return width, COLUMN * chart.aspect + 0.2 + _legend(axes, chart.keys, words)


def _legend(axes: Axes, keys: Sequence[Key], words: Words) -> float:
    """Put a legend under the axes. Returns its height."""
    if not keys:
        return 0
    names = labels([words(key.name) for key in keys], 44, 2)
    columns = max(1, min(len(keys), 5, 52 // (5 + max(map(cell_len, names)))))
    handles = [
        Patch(facecolor=colour, edgecolor=GREY, linewidth=0.3)
        if shape == AREA
        else Line2D([], [], color=colour, marker=shape, ls="", ms=5, mec=INK, mew=0.5)
        if shape in (*MARKERS, "x")
        else Line2D([], [], color=colour, ls=shape, lw=1)
        for _, colour, shape in keys
    ]
    # Names are set afterwards, since matplotlib may hide one that starts with an underscore.
    legend = axes.figure.legend(
        handles,
        ["name"] * len(keys),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    return 1.4 * _LINE * -(-len(keys) // columns) * _most_lines(names)


def _matrix(axes: Axes, matrix: Matrix, words: Words) -> tuple[float, float]:
    count = len(matrix.columns)
    is_wide, is_dense = count > MOST_COLUMNS, count > 6
    longest = max(len(cell.text) for row in matrix.cells for cell in row)
    is_wide |= count * longest > 5 * MOST_COLUMNS or (is_dense and len(matrix.rows) > 12)
    size = 6 if is_dense or count * longest > 30 else 8
    names = labels(
        matrix.rows, (44 if count < 13 else 28) if is_wide else 16 if is_dense else 22, 3
    )
    for i, row in enumerate(matrix.cells):
        for j, cell in enumerate(row):
            box = Rectangle((j - 0.5, i - 0.5), 1, 1, fc=cell.colour, ec="white", lw=0.6)
            axes.add_artist(box).set_in_layout(False)
            text = cell.text + ("\n" if is_dense and cell.stars else "") + cell.stars
            colour = text_colour(cell.colour)
            axes.text(
                j, i, text, ha="center", va="center", size=size, color=colour, in_layout=False
            )
    axes.set_xticks(range(count), labels(matrix.columns, 40, 1), size=max(size, 6.5))
    axes.set_yticks(range(len(names)), names, size=max(size, 6.5))
    axes.set(xlim=(-0.5, count - 0.5), ylim=(len(names) - 0.5, -0.5), ylabel=words(matrix.y))
    axes.set_frame_on(False)
    axes.tick_params(length=0)
    axes.grid(visible=False)
    row_height = max(0.26 if len(names) > 4 else 0.36, 0.04 + _most_lines(names) * size / 60)
    return TWO_COLUMNS if is_wide else COLUMN, 0.5 + row_height * len(names) + _legend(
        axes, matrix.keys, words
    )


def _bars(axes: Axes, plot: Bars, words: Words) -> tuple[float, float]:
    names = labels([bar.name for bar in plot.bars], 22, 3)
    for place, bar in enumerate(plot.bars):
        if bar.interval:
            axes.hlines(place, bar.interval.low, bar.interval.high, color=BLUE, linewidth=1)
            axes.plot(bar.value, place, "o", color=BLUE, ms=5, mec=INK, mew=0.5, clip_on=False)
        else:
            axes.barh(place, max(0, bar.value), 0.6, color=BLUE)
        axes.text(1.04, place, bar.text, va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0, plot.end), ylim=(len(names) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 2.5, 5, 10])
    axes.grid(visible=False, axis="y")
    keys = []
    if plot.guess is not None:
        axes.axvline(plot.guess, color=INK, linestyle="--", linewidth=1)
        axes.xaxis.set_major_formatter("{x:.0%}")
        keys = [Key(say("95% interval"), BLUE, "-"), Key(say("Guessing"), INK, "--")]
    rows = len(names) * (0.08 + _LINE * _most_lines(names))
    return COLUMN, 0.55 + rows + _legend(axes, keys, words)


def _most_lines(names: Sequence[str]) -> int:
    return 1 + max(name.count("\n") for name in names)
