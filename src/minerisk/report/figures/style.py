"""How every chart looks, and its SVG for a page."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import StringIO
from threading import RLock
from typing import Any

from markupsafe import Markup

from minerisk.report.figures.kinds import Chart
from minerisk.report.palette import GREY, RULE

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "minerisk",
    "text.parse_math": False,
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
_LOCK = RLock()  # Matplotlib's style is global, and the web app draws on many threads.
_PAGE_WIDTH = 4.6


@contextmanager
def styled(changes: Mapping[str, Any]) -> Iterator[None]:
    from matplotlib import style

    with _LOCK, style.context(_STYLE | dict(changes), after_reset=True):
        yield


def inline_svg(chart: Chart) -> Markup:
    """A chart's marks and numbers. The page adds its words, which then wrap on a phone."""
    from matplotlib.figure import Figure

    with styled({}):
        figure = Figure(figsize=(_PAGE_WIDTH, _PAGE_WIDTH * chart.aspect))
        chart.draw(figure.add_axes((0.13, 0.09, 0.83, 0.87)))
        figure.savefig(file := StringIO(), format="svg", transparent=True)
    # Drop what only a file of its own needs: its size, metadata, page style, fonts and names.
    opening = r'^.*?(viewBox="[^"]*").*?</style>\s*</defs>'
    svg = re.sub(opening, r'<svg \1 aria-hidden="true">', file.getvalue(), flags=re.DOTALL)
    return Markup(re.sub(r'(?<=<g) id="[^"]*"|font-family:[^;"]*;?|(?<=\n) +', "", svg))
