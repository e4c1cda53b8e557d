"""What the register answers, as plain data. Dates and times are ISO text."""

from typing import Literal

from pydantic import BaseModel, Field

from minerisk.messages import Message
from minerisk.workflow.results.summaries import CheckSummary, Summary

Direction = Literal["worse", "better", "new", "rescaled"]
"""A site is "rescaled" if its model has other grades than before, and nothing else is known."""
Status = Literal["standing", "corrected", "regraded", "withdrawn"]
Cause = Literal["ground", "missing", "model", "both", "unknown"]
"""It is "missing" if no measured value moved, and "unknown" if the later model cannot read the
earlier survey."""


class Decision(BaseModel):
    id: int
    by: str
    time: str
    note: str
    due: str | None
    grade: str | None
    """The overriding grade that it gave."""
    done: bool
    """Whether it closed the site's open decision."""
    override: Literal["in force", "lapsed", "ended"] | None
    """A worse survey makes an override lapse, and a later grade ends it."""


class Outcome(BaseModel):
    site: str
    date: str
    grade: str
    """The grade that the site turned out to have."""
    action_grade: str
    """The grade that a model had given."""
    missed: bool
    surveyed: str
    model: str
    by: str
    note: str
    time: str


class Entry(BaseModel):
    """A line of the worklist."""

    rank: int
    """From 1, in the whole worklist, whatever the filter."""
    site: str
    action_grade: str
    """The model's, unless an override or a worse outcome is in force."""
    model_grade: str
    likely_grade: str
    override: Decision | None
    date: str
    age_days: int
    left_out: bool
    """Whether later surveys left it out."""
    direction: Direction | None
    severity: float
    """The action grade's place from 0 (safest) to 1."""
    danger: float
    """The expected grade, on the same scale."""
    consequence: float | None
    level: str | None
    x: float | None
    y: float | None
    reasons: str
    flags: str
    treatment: str | None = None
    """The least change that lowers the model's grade by one, or why there is none."""
    treated_grade: str | None = None
    """The model's action grade after that change."""
    decision: Decision | None
    """The latest one, unless the work is done."""
    due: str | None
    overdue: bool
    model: str
    record: int = Field(exclude=True)


class GradeCount(BaseModel):
    grade: str
    name: Message | None
    severity: float
    colour: str
    sites: int


class Worklist(Summary):
    sites: list[Entry]
    total: int
    """How many sites pass the filter."""
    mine: str
    date: str | None
    """Of the latest survey."""
    grades: list[GradeCount]
    """Of the whole register, worst first."""
    levels: list[str]
    cautions: list[Message]


class MovedFactor(BaseModel):
    factor: str
    before: str
    after: str
    """With its unit; "" if it is missing."""


class Change(BaseModel):
    site: str
    before: str | None
    """The model's action grade; None for a new site."""
    after: str
    direction: Direction
    cause: Cause | None
    regraded_before: str | None = None
    """What the later model gives the earlier survey, if the model changed."""
    before_date: str | None
    date: str
    level: str | None
    factors: list[MovedFactor] = []
    """Largest relative change first."""


class Changes(Summary):
    sites: list[Change]
    """Worse sites first, then new ones, each from the most dangerous."""
    total: int
    counts: dict[Direction, int]
    """Whatever the filter."""
    levels: list[str]


class Record(BaseModel):
    """A site on one date, as one model graded it."""

    site: str
    date: str
    action_grade: str
    likely_grade: str
    probabilities: dict[str, float]
    reasons: str
    flags: str
    factors: dict[str, str]
    moved: list[MovedFactor]
    """Since the survey before."""
    model: str
    survey: int
    table: str
    status: Status


class History(Summary):
    """Each list runs from the earliest."""

    site: str
    entry: Entry | None
    """None if all of its surveys were withdrawn."""
    sites: list[Record]
    """The site on each date."""
    replaced: list[Record]
    """Those that were corrected, regraded or withdrawn."""
    decisions: list[Decision]
    outcomes: list[Outcome]
    cautions: list[Message]
    """On its last survey, and on the model that graded it."""


class Survey(BaseModel):
    id: int
    name: str
    first_date: str
    last_date: str
    rows: int
    model: str
    added: str
    withdrawn: str | None


class Added(Summary):
    """What adding a survey did. The four counts make up its rows."""

    survey: int | None
    """None if nothing was stored."""
    added: int = 0
    corrected: int = 0
    regraded: int = 0
    unchanged: int = 0
    new_sites: int = 0
    notes: list[Message]
    cautions: list[Message]


class Adoption(Summary):
    """What another model makes of each site's last survey."""

    adopted: bool
    """False for a preview."""
    sites: list[Change]
    """Those whose action grade differs. Lowered ones come first, since they need most care."""
    counts: dict[Direction, int]
    unchanged: int
    kept: int
    """Sites that keep their grade, because the model cannot read their survey."""
    cautions: list[Message]


class OutcomeCheck(CheckSummary):
    model: str
    sites: list[Outcome]
    """Missed hazards first."""


class Label(BaseModel):
    x: float
    y: float
    text: str


class Plan(Summary):
    """The mine's drawing in plan, simplified."""

    name: str
    lines: list[list[float]]
    """Each is x, y, x, y, ..."""
    labels: list[Label]
    bounds: tuple[float, float, float, float]
    """West, south, east and north."""
    notes: list[Message]


class Map(Summary):
    """The sites that have a position, as columns, worst first. X is east and Y is north."""

    site: list[str]
    x: list[float]
    y: list[float]
    action_grade: list[str]
    severity: list[float]
    level: list[str | None]
    direction: list[Direction | None]
    unplaced: int
    """Sites that pass the filter and have no position."""
    grades: list[GradeCount]
    levels: list[str]
    notes: list[Message]
    date: str | None
    """Of the latest survey."""
    plan: str | None
    """The name of the mine's plan."""
    plan_notes: list[Message]
