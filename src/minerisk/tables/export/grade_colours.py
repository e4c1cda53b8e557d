"""The colours of grades, shared by workbooks and reports."""

import numpy as np

# Blue through yellow to dark red. It needs no telling of red from green, and the dangerous half
# darkens steadily, so that it also reads in grey print.
_STOPS = ("#b3d7ee", "#fff1a8", "#fdb04f", "#dd5a1f", "#8c1127")


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour.removeprefix("#")))


def grade_colours(count: int) -> list[str]:
    """A background colour for each of ``count`` grades, safest first."""
    places = np.linspace(0, len(_STOPS) - 1, count)
    stops = np.array([_channels(stop) for stop in _STOPS])
    mixed = np.column_stack([np.interp(places, range(len(stops)), part) for part in stops.T])
    return ["#" + bytes(colour.tolist()).hex() for colour in mixed.round().astype(int)]


def text_colour(background: str) -> str:
    """Black or white, whichever has the higher contrast by WCAG's relative luminance."""
    shares = np.array(_channels(background)) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return "#000000" if linear @ (0.2126, 0.7152, 0.0722) > 0.179 else "#ffffff"
