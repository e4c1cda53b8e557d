"""Colours that stay apart for colour-blind readers. Grades take theirs from the workbooks."""

from collections.abc import Iterable
from itertools import cycle

from minerisk.tables.export.grade_colours import grade_colours, text_colour

BLUE, ORANGE, INK, GREY, RULE = "#1f66a8", "#c8500a", "#1b2733", "#5a6775", "#e1e6eb"
PALE = "#b9c2cc"
CONFUSION = {"right": "#a9cbe9", "low": "#b84606", "high": "#fbeec8", "zero": "#f8f9fb"}
# Okabe and Ito's qualitative palette, for things that have no order.
UNORDERED = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")


def colours(names: Iterable[str], ordered: bool = True) -> dict[str, str]:
    """A colour for each name. Only grades of a known order get colours that speak of danger."""
    names = list(names)
    scale = grade_colours(len(names)) if ordered and names else cycle(UNORDERED)
    return dict(zip(names, scale, strict=False))


def filled(colour: str) -> str:
    """The style of a box of this colour."""
    return f"background:{colour};color:{text_colour(colour)}"


def shade(strength: float) -> str:
    """The colour of a heat map's cell: blue up to 1, white at 0 and orange down to -1."""
    return tint(BLUE if strength > 0 else ORANGE, 0.9 * min(1.0, abs(strength)))


def tint(colour: str, depth: float) -> str:
    """From white at a depth of 0 to the full colour at 1."""
    full = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - depth * (255 - channel)) for channel in full).hex()
