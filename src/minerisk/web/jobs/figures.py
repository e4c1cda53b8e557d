"""What the list of results shows of each one."""

from typing import Literal

from pydantic import BaseModel

from minerisk.evaluation.results import Rate, Scores
from minerisk.messages import Message
from minerisk.register.storage.documents import StoredResult

KINDS = ("train", "compare", "grade", "check")
State = Literal["running", "done", "failed", "cancelled", "interrupted"]


class Figures(BaseModel):
    state: State = "done"
    message: Message | None = None
    """What a running job is doing, or why it failed."""
    warning: Message | None = None
    share: float = 0.0
    rows: int | None = None
    accuracy: Rate | None = None
    missed: Rate | None = None
    method: str = ""
    """The one that was trained, or the best of those compared."""
    action_counts: dict[str, int] = {}
    flagged: int = 0
    promise_broken: bool = False


class Result(StoredResult):
    """A stored result, with its figures as they stand now."""

    now: Figures


def scored(rows: int, scores: Scores | None, method: str = "") -> Figures:
    accuracy, missed = (scores.accuracy, scores.action.missed) if scores else (None, None)
    return Figures(rows=rows, accuracy=accuracy, missed=missed, method=method)
