"""The options that say what a table of past sites means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Self

from minerisk.tables.table import ReadOptions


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
    rising: Sequence[str] = ()
    falling: Sequence[str] = ()
    free: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The table options among a public function's arguments."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(self.sheet, self.encoding, self.decimal)
