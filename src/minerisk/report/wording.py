"""Numbers and users' names as text that fits a page or a figure."""

import textwrap
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from minerisk.messages import Message
from minerisk.utils.text import printable, shown

LONGEST_NAME = 300


def rendered(value: Any, lang: str) -> Any:
    """A message in this language. Any other value stays as it is."""
    return value.render(lang) if isinstance(value, Message) else value


def count(sites: float) -> str:
    """A number of sites, which is fractional when averaged over repeats."""
    return f"{sites:,.1f}".removesuffix(".0")


def short(value: object, length: int = LONGEST_NAME) -> str:
    """A parameter, or a name. A long one loses its middle, since names often differ at the end."""
    if not isinstance(value, str):
        return shown(value, 4, length)
    text = " ".join(value.split())
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 2) :]}"


def labels(names: Sequence[str], width: int, lines: int) -> list[str]:
    """Names wrapped for a figure. If cutting makes two alike, all are numbered."""

    def wrapped(name: str) -> str:
        name = printable(name)
        letters = width * len(name) // (cell_len(name) or 1) or width
        for length in range(letters * lines, 0, -2):
            if len(parts := textwrap.wrap(short(name, length), letters)) <= lines:
                break
        return "\n".join(parts)

    if len(set(cut := list(map(wrapped, names)))) == len(set(names)):
        return cut
    return [wrapped(f"#{place} {name}") for place, name in enumerate(names, start=1)]
