"""A graded table with a plan for each site, and the columns that show the plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from minerisk.grading.output_columns import (
    CAUTIONS,
    SEPARATOR,
    TREATED_GRADE,
    TREATED_PREFIX,
    TREATMENT,
    TREATMENT_COST,
    TREATMENT_OPTIONS,
)
from minerisk.tables.parsing.normalisation import header_key
from minerisk.workflow.graded import DECIMALS, Graded
from minerisk.workflow.treatment.plans import Plan


@dataclass(eq=False, repr=False, kw_only=True)
class Treated(Graded):
    command: ClassVar[str] = "treat"

    plans: list[Plan]
    treated_columns: list[str]
    """The headers of the factors that may change, and of those that follow them."""
    has_costs: bool

    def columns(self, lang: str = "en", decimals: int | None = DECIMALS) -> pd.DataFrame:
        graded, best = super().columns(lang, decimals), [plan.best for plan in self.plans]
        added = plan_columns(self.plans, lang)
        new = [{c.column: c.value for c in option.changes} if option else {} for option in best]
        for header in self.treated_columns:
            name, values = TREATED_PREFIX + header, [own.get(header) for own in new]
            name += " (factor)" * (header_key(name) == header_key(TREATED_GRADE))
            is_text = any(isinstance(value, str) for value in values)
            added[name] = pd.Series(values, dtype="str" if is_text else float)
        if self.has_costs:
            added[TREATMENT_COST] = pd.Series([own and own.cost for own in best], dtype=float)
        last = [added.pop(TREATMENT_OPTIONS), graded.pop(CAUTIONS)]
        return pd.concat([graded, added, *last], axis="columns")


def plan_columns(plans: Sequence[Plan], lang: str) -> pd.DataFrame:
    """Each plan in words, the grade that it reaches, and the options of one factor."""
    options = [SEPARATOR.join(own.words.render(lang) for own in plan.options) for plan in plans]
    columns = {
        TREATMENT: [plan.text(lang) for plan in plans],
        TREATED_GRADE: [plan.best.grade if plan.best else None for plan in plans],
        TREATMENT_OPTIONS: options,
    }
    return pd.DataFrame(columns, dtype="str")
