"""What each job found, as plain data that feeds the terminal, JSON, the report and model files."""

from importlib import import_module
from typing import Any, Literal

from pydantic import BaseModel, Field, InstanceOf

from minerisk.audit.findings import Finding
from minerisk.evaluation.results import FewGroups, PromiseStatus, Rate, Scores
from minerisk.grading.conformal import Promise
from minerisk.messages import Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.workflow.results.row_details import RowDetails
from minerisk.workflow.results.rules import RuleResult
from minerisk.workflow.results.verdict import Trust, readiness, trust


class Provenance(BaseModel):
    """What is needed to repeat a run."""

    table: str
    sha256: str
    date: str
    seed: int | None
    versions: dict[str, str]
    command: str


class ColumnUse(BaseModel):
    name: str
    kind: str
    """How the column was read: number, category, text, date or empty."""
    unit: str | None
    empty: int
    role: Literal["input", "grade", "group", "site", "time", "coordinate", "carried"]
    why: Message | None = None
    """Why a column is no input."""


class CorrelationSummary(BaseModel):
    """Correlations and principal components of the numeric inputs."""

    factors: list[str]
    factors_left_out: int = 0
    """Numeric inputs past the first ones, in a very wide table."""
    rows: int | None = None
    """How many rows these figures come from; a long table is sampled."""
    correlations: list[list[float]]
    p_values: list[list[float]]
    eigenvalues: list[float]
    cumulative_variance: list[float]
    loadings: list[list[float]]
    """Factors by kept components."""
    formulas: list[str]
    sites: list[tuple[float, float, int]]
    """The first two component scores and the grade's position, for a sample of the sites.

    The position is 0 in a table without grades."""


class Summary(BaseModel):
    def plain(self, lang: str = "en") -> dict[str, Any]:
        """The summary as JSON values, with its messages as sentences."""
        return self.model_dump(mode="json", context={"lang": lang})

    def _repr_html_(self) -> str:
        """How it shows in a notebook. The report's code is loaded only then."""
        return str(import_module("minerisk.report.notebook").notebook_html(self))


class TableSummary(Summary):
    """How a table of past sites was understood. This is all that ``inspect`` reports."""

    rows: int
    features: list[str]
    grade_counts: dict[str, int]
    """Safest first, if ``ordered``."""
    target: str | None
    ordered: bool
    grade_order: Message | None
    """The order used and where it came from, or that it is unknown."""
    grade_names: dict[str, Message] = {}
    """A preset's words for its grades."""
    time_ordered: bool
    simulated: bool
    columns: list[ColumnUse]
    notes: list[Message]
    """Whatever reading skipped or reinterpreted."""
    findings: list[Finding]
    structure: CorrelationSummary | None
    provenance: Provenance
    details: InstanceOf[RowDetails] = Field(default_factory=RowDetails, exclude=True, repr=False)

    @property
    def group_column(self) -> str | None:
        """The header that the ``group`` option named."""
        return next((column.name for column in self.columns if column.role == "group"), None)

    @property
    def readiness(self) -> tuple[Trust, list[Message]]:
        return readiness(self.findings, self.rows)

    def plain(self, lang: str = "en") -> dict[str, Any]:
        """A summary with a verdict on a model keeps that, in place of the one on its table."""
        found, reasons = self.readiness
        verdict = [line.render(lang) for line in (found.sentence, *reasons)]
        return {"ready": found.level != "none", "verdict": verdict} | super().plain(lang)


class Tuning(BaseModel):
    """A search's result. Its scores chose the parameters, so they are not accuracy."""

    parameters: dict[str, float | str]
    paper_parameters: dict[str, float]
    """The same in the gas paper's terms: its gamma is the penalty, its sigma the width."""
    history: list[float]
    mean_history: list[float] = []
    """The population's mean score by generation. A grid has none, nor has an earlier release."""
    converged_generation: int

    @property
    def settings(self) -> dict[str, float | str]:
        """The parameters to show. The paper's gamma is left out, since it is only C again."""
        return self.parameters | {k: v for k, v in self.paper_parameters.items() if k != "gamma"}


class FactorDirection(BaseModel):
    direction: Literal["rising", "falling"] | None
    source: Literal["given", "preset", "learned"]


class ValidatedSummary(TableSummary):
    """A table, and how a model of it did on rows that it did not learn from."""

    validation: Message
    """How the scores were obtained."""
    scores: Scores | None = None
    """None when there are too few rows to hold any out. In a comparison, the best method's."""
    few_groups: FewGroups | None = None
    verdict: list[Message]
    """How often it is right, what it misses, what caution costs, and whether to trust it."""
    directions: dict[str, FactorDirection] = {}
    """By header. Empty if the method keeps no directions. In a comparison, those of auto."""
    direction_notes: list[Message] = [
        say(
            "This model is from an earlier release, and has no directions. Train it again to get "
            "directions and treatments."
        )
    ]
    """Why there are no directions, or which are in slight doubt. Format 1 has the default."""

    @property
    def pooled_scores(self) -> Scores | None:
        """The scores to show: none if only each group's own mean anything."""
        return None if self.few_groups and not self.few_groups.pooled else self.scores

    @property
    def trust(self) -> Trust:
        return trust(self.scores, self.findings, self.few_groups)


class TrainSummary(ValidatedSummary):
    method: str
    miss_rate: float
    accuracy: Rate | None
    cautions: list[Message]
    promises: list[Promise]
    importance: dict[str, float]
    """How much held-out RPS rises when a factor is shuffled; largest first."""
    tuning: Tuning | None
    rules: list[RuleResult] = []
    """The preset's rules, each scored beside the model."""

    @property
    def current_verdict(self) -> list[Message]:
        """The verdict to show. That of an earlier release ended with the skill alone."""
        if self.scores and self.trust.level != self.scores.skill:
            return [*self.verdict[:-1], self.trust.sentence]
        return self.verdict


class GradeSummary(BaseModel):
    """What a report of graded sites needs beside the graded table."""

    rows: int
    not_names: list[str]
    """The headers that cannot name a site: the factors, the grade and hidden columns."""
    notes: list[Message]
    cautions: list[Message]
    provenance: Provenance
    training: TrainSummary
    model_sha256: str
    factors: list[Factor] = []
    """The model's, if a rule's chart needs them to read the table again."""


class SplitResult(BaseModel):
    """One method on one split: a line of the gas paper's comparison table."""

    accuracy: float
    seconds: float
    paper_parameters: dict[str, float]
    converged_generation: int | None


class MethodResult(BaseModel):
    accuracy: Rate
    kappa: float
    rps: float
    missed: Rate | None
    """By the likely grade."""
    action_missed: Rate | None = None
    action_over_graded: Rate | None = None
    confusion: list[list[float]]
    tuning: Tuning | None
    seconds: float
    """The mean time of one fit, tuning included."""
    p_value: float | None
    """Of its difference in accuracy from the best method; None for the best itself."""
    within_noise: bool
    splits: list[SplitResult] = []


class CompareSummary(ValidatedSummary):
    best: str
    commonest_accuracy: float
    methods: dict[str, MethodResult]


class CheckSummary(Summary):
    """A saved model against later, known outcomes."""

    rows: int
    """The sites with a known grade."""
    seen_before: int
    """How many of them are near-duplicates of past sites, and so left out of the scores."""
    grade_counts: dict[str, int]
    accuracy: Rate | None
    scores: Scores | None
    """None if every site was left out."""
    promises: list[Promise]
    promise_status: dict[str, PromiseStatus]
    """For each hazardous grade."""
    promise_holds: dict[str, bool | None]
    """The same in short: None unless the promise holds or is broken."""
    verdict: list[Message]
    notes: list[Message]
