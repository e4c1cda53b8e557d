"""What the user has chosen for one uploaded file. It is kept with that file in the register."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from minerisk.messages import InputError, Message
from minerisk.register.entries import Added
from minerisk.tables.table import ReadOptions
from minerisk.web.settings import Text
from minerisk.workflow.methods import METHODS


class ReadForm(BaseModel):
    """Fields hold what was typed, so that a mistake can be shown again beside its message."""

    sheet: Text = ""
    encoding: Text = ""
    decimal: Literal["", "point", "comma"] = ""

    def read_options(self) -> ReadOptions:
        return ReadOptions(self.sheet or None, self.encoding or None, self.decimal or None)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with these changes. A choice by column changes only the columns that it names."""
        fields = self.model_dump()
        for name, value in changes.items():
            if isinstance(value, dict) and isinstance(fields.get(name), dict):
                value = {key: own for key, own in (fields[name] | value).items() if own}
            fields[name] = value
        try:
            return self.model_validate(fields)
        except ValidationError:
            raise InputError("The app cannot keep this choice. Reload the page.") from None


class GradingForm(ReadForm):
    """For a table that a model grades, or is checked against."""

    model: int = 0
    target: Text = ""
    refusal: Message | None = None
    """Why the last try failed, until a choice changes."""

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return super().changed({**changes, "refusal": None})


class SurveyForm(GradingForm):
    """For a survey or a table of outcomes. A column that is "" is found, and " " is not used."""

    site: Text = ""
    """The column of IDs. A field called "id" would hide its form's own ID from scripts."""
    within: Text = ""
    """A second column of the ID, such as the area."""
    date: Text = ""
    day: Text = ""
    """One date for all rows, in place of the column ``date``."""
    x: Text = ""
    y: Text = ""
    level: Text = ""
    consequence: Text = ""
    similar_ids: Literal["", "same", "different"] = ""
    added: Added | None = None
    """What adding it did."""

    def changed(self, changes: Mapping[str, Any]) -> Self:
        other = {"day": ""} if "date" in changes else {"date": ""} if changes.get("day") else {}
        return super().changed({**changes, **other})


class TrainingForm(ReadForm):
    preset: Text = ""
    """The name of a built-in or stored preset. It is never taken as a path."""
    target: Text = ""
    grades: list[Text] = []
    confirmed: bool = False
    """Whether the user has said that ``grades`` runs from safest to most dangerous."""
    uses: dict[Text, Literal["keep", "ignore"]] = {}
    directions: dict[Text, Literal["rising", "falling", "free"]] = {}
    group: Text = ""
    time_ordered: bool = False
    method: Text = "auto"
    miss_percent: Text = "10"
    seed: Text = "0"
    skipped: dict[Text, bool] = {}
    """The methods that a comparison leaves out."""
    protocol: Literal["", "goaf", "gas"] = ""

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """An order holds for one grade column and preset, and is confirmed only along with it."""
        chosen = super().changed(changes)
        if "grades" in changes:
            chosen.confirmed = changes.get("confirmed") is True and bool(chosen.grades)
        elif (chosen.preset, chosen.target) != (self.preset, self.target):
            chosen.grades, chosen.confirmed = [], False
        else:
            chosen.confirmed &= self.confirmed
        return chosen

    def within(self, headers: Collection[str]) -> Self:
        """The choices that apply to these columns. The others wait for their columns to return."""
        chosen = self.model_copy()
        if self.target and self.target not in headers:
            chosen.target, chosen.grades, chosen.confirmed = "", [], False
        chosen.group = self.group if self.group in headers else ""
        chosen.uses = {name: use for name, use in self.uses.items() if name in headers}
        return chosen

    def table_options(self, grade_column: str | None) -> dict[str, Any]:
        uses = {name: use for name, use in self.uses.items() if name != grade_column}
        return vars(self.read_options()) | {
            "target": self.target or None,
            "grades": self.grades or None,
            "keep": [name for name, use in uses.items() if use == "keep"],
            "ignore": [name for name, use in uses.items() if use == "ignore"],
            "group": self.group or None,
            "time_ordered": self.time_ordered,
        }

    def job_options(self, job: str) -> dict[str, Any]:
        """The options of ``train`` or ``compare``, apart from those of the table."""
        try:
            miss_rate, seed = float(self.miss_percent) / 100, int(self.seed)
        except ValueError:
            raise InputError("The miss rate must be a number, and the seed a whole one.") from None
        if job == "train":
            if not 0 < miss_rate < 1:
                raise InputError("The miss rate must be above 0% and below 100%.")
            return {"method": self.method, "miss_rate": miss_rate, "seed": seed}
        if not (methods := [name for name in METHODS if name not in self.skipped]):
            raise InputError("Tick at least one method to compare, under “More options”.")
        return {"methods": methods, "protocol": self.protocol or None, "seed": seed}


FORMS: dict[str, type[ReadForm]] = {
    "training": TrainingForm,
    "grade": GradingForm,
    "check": GradingForm,
    "survey": SurveyForm,
    "outcomes": SurveyForm,
}
"""By kind of table. Any other kind has only the reading options."""
