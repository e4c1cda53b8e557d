"""What a run found about each row, for its figures and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from minerisk.utils.array_types import Floats, Ints

if TYPE_CHECKING:
    from minerisk.evaluation.metrics import HeldOutPredictions


@dataclass(repr=False)
class RowDetails:
    """It grows with the table, so it is in no model file or JSON, and plays no part in ``==``."""

    names: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)
    """The columns that name each site, indexed by the row's number in its file."""
    grades: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp), compare=False)
    component_scores: Floats | None = field(default=None, compare=False)
    tests: dict[str, pd.DataFrame] = field(default_factory=dict, compare=False)
    """By method: the ``split``, ``position``, and ``likely`` and ``action`` grade of test rows."""

    def record_tests(self, method: str, splits: Sequence["HeldOutPredictions"]) -> None:
        parts = (
            {"split": number, "position": own.rows, "likely": own.likely, "action": own.action}
            for number, own in enumerate(splits, start=1)
        )
        self.tests[method] = pd.concat(map(pd.DataFrame, parts), ignore_index=True).astype("int32")
