"""Numbers, labels and cells as text."""

import numpy as np
import pandas as pd


def number_text(number: float | np.floating) -> str:
    """The shortest text that reads back as the number: 2.0 is "2"."""
    return str(number + 0.0).removesuffix(".0")


def label(value: object) -> str:
    """A category or grade as text, the same for 2 and 2.0."""
    return number_text(value) if isinstance(value, float | np.floating) else str(value)


def shown(cell: object, digits: int = 6, length: int = 40) -> str:
    """A cell for a reader: a number rounded to ``digits``, or text cut to one short line."""
    if isinstance(cell, float):
        return f"{cell:.{digits}g}" if cell == cell else ""
    text = "" if cell is None or cell is pd.NA else " ".join(str(cell)[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """A table's text may hold codes that would move a cursor, or spoil an SVG file."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
