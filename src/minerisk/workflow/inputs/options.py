"""The options that say what a table of past sites means."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The command line's options of the same names. A list may also be one text with commas."""

    target: str | None = None
    grades: Sequence[object] | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    time_ordered: bool = False
    preset: str | PathLike[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
