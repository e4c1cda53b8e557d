"""The three kinds of figure, as descriptions that a page or matplotlib can show."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from minerisk.evaluation.results import Rate
from minerisk.messages import Message

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Text = Message | str
MARKERS = dict(zip("os^Dv*<>Ph", "●■▲◆▼★◀▶✚⬢", strict=True))
"""Matplotlib's markers in the order of use, and the characters that show them on a page."""
MOST_COLUMNS = 10
AREA = "area"
_SYMBOLS = MARKERS | {"x": "×", "-": "━", "--": "╌", AREA: "█"}


class Key(NamedTuple):
    """An entry of a legend."""

    name: Text
    colour: str
    shape: str
    """A marker, a line style, or ``AREA``."""

    @property
    def symbol(self) -> str:
        return _SYMBOLS[self.shape]


class Chart(NamedTuple):
    """Marks on two axes. The words are kept apart, so that a page can set them as its own text."""

    draw: Callable[["Axes"], None]
    x: Text
    y: Text
    keys: Sequence[Key] = ()
    aspect: float = 0.63
    """The height, as a share of the width."""
    is_wide: bool = False
    """Whether it needs both columns of a journal's page."""


class Cell(NamedTuple):
    text: str
    colour: str
    stars: str = ""
    kind: str = ""
    """In a confusion matrix: right, low, high or zero."""


class Matrix(NamedTuple):
    """A table of numbers on colours."""

    rows: list[str]
    columns: list[str]
    """Short. Where they stand for longer names, ``rows`` gives both."""
    cells: list[list[Cell]]
    x: Text = ""
    y: Text = ""
    keys: Sequence[Key] = ()

    @property
    def block_size(self) -> int:
        """How many columns a page shows at a time. More would not fit a phone or a sheet of A4."""
        return math.ceil(len(self.columns) / math.ceil(len(self.columns) / MOST_COLUMNS))


class Bar(NamedTuple):
    name: str
    value: float
    text: str
    interval: Rate | None = None
    """With an interval, the value is a dot on a line."""
    remark: Text = ""


class Bars(NamedTuple):
    """A value for each name, on an axis from 0 to ``end``."""

    bars: list[Bar]
    x: Text
    end: float
    guess: float | None = None
    """The accuracy of guessing. If it is given, the values are shares."""


Plot: TypeAlias = Chart | Matrix | Bars
