"""A site's treatment as data, which can be stored, and shown in any language."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from minerisk.grading.output_columns import SEPARATOR
from minerisk.messages import Message, say

ESTIMATE = say("a treatment is the model's estimate from past sites, and no engineering design")

Status = Literal["planned", "not needed", "unreachable", "legal limit", "missing value", "flag"]


class Change(BaseModel):
    column: str
    """The table's header."""
    value: float | str
    """What to type in that column: a number in the table's unit, or text."""
    words: Message


class Option(BaseModel):
    """Changes that together reach the goal."""

    changes: list[Change]
    """The factors to change, then those that follow from them by a formula."""
    grade: str
    """The action grade after them."""
    cost: float | None
    """None unless costs were given."""

    @property
    def words(self) -> Message:
        words = _joined([change.words for change in self.changes])
        if self.cost is None:
            return words
        cost = f"{self.cost:,.0f}" if self.cost >= 100 else f"{self.cost:.3g}"
        return say("{changes}, at a cost of {cost}", changes=words, cost=cost)


class Plan(BaseModel):
    status: Status
    goal: str
    """The action grade to reach."""
    best: Option | None = None
    """The least change, or the cheapest. It is there only if the status is "planned"."""
    options: list[Option] = []
    """Each factor that reaches the goal alone, the least change first."""
    notes: list[Message] = []
    """Why there is no plan, or what to know about it."""

    @property
    def sentences(self) -> list[Message]:
        return [self.best.words, *self.notes] if self.best else self.notes

    @property
    def alternatives(self) -> list[Message]:
        """The options other than the best."""
        return [say("or {option}", option=own.words) for own in self.options if own != self.best]

    def text(self, lang: str = "en") -> str:
        return SEPARATOR.join(sentence.render(lang) for sentence in self.sentences)


def _joined(parts: Sequence[Message]) -> Message:
    first, *others = parts
    return say("{first}, and {second}", first=first, second=_joined(others)) if others else first
