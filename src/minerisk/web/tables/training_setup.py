"""What a table of past sites means under the user's choices."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from minerisk.messages import InputError, Message
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import Table
from minerisk.web.tables.choices import TrainingForm
from minerisk.web.workspace import Workspace
from minerisk.workflow.inputs.column_roles import find_target
from minerisk.workflow.inputs.directions import SIGNS
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.target import read_target
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.summaries import TableSummary


class Directed(NamedTuple):
    """An input that can have a direction."""

    factor: Factor
    by_preset: str
    """The preset's direction. It is empty if the past sites decide."""

    @property
    def scale(self) -> list[Message]:
        """A word for each of its codes, from the lowest."""
        first = {code: word for word, code in reversed(self.factor.codes.items())}
        return [self.factor.words(first[code]) for code in sorted(first)]


class _Audit(NamedTuple):
    summary: TableSummary
    directions: dict[str, Directed]


@dataclass
class Setup:
    """As much as could be made of a table, and what stopped the next step."""

    choices: TrainingForm
    """Those that apply to the table as it now reads."""
    preset: Preset | None = None
    grade_column: str | None = None
    grade_counts: dict[str, int] = field(default_factory=dict)
    grade_names: dict[str, Message] = field(default_factory=dict)
    summary: TableSummary | None = None
    directions: dict[str, Directed] = field(default_factory=dict)
    """By header."""
    refusals: dict[str, Message] = field(default_factory=dict)
    """By step: "file", "grades" or "columns"."""

    def options(self, job: str) -> dict[str, Any]:
        """The options of ``train`` or ``compare``, unless something must be settled first."""
        for refusal in self.refusals.values():
            raise InputError("{cause}", cause=refusal)
        if not self.choices.confirmed:
            raise InputError("Choose the grade column, order its grades, and confirm the order.")
        for finding in self.summary.findings if self.summary else ():
            if finding.severity == "stop":
                raise InputError("{cause}", cause=finding.message)
        return self.table_options() | self.choices.job_options(job)

    def table_options(self) -> dict[str, Any]:
        # A built-in preset goes by its name, as in the command that repeats the run.
        preset = self.choices.preset if self.choices.preset in BUILT_IN else self.preset
        return self.choices.table_options(self.grade_column) | {"preset": preset} | self.given()

    def given(self) -> dict[str, list[str]]:
        """The user's directions, for the columns that are inputs now."""
        chosen = self.choices.directions
        return {way: [h for h in self.directions if chosen.get(h) == way] for way in SIGNS}


def set_up(workspace: Workspace, table_id: int) -> Setup:
    setup, step = Setup(TrainingForm(**workspace.register.tables.get(table_id).choices)), "file"
    try:
        table = workspace.table(table_id)
        step, setup.choices = "grades", setup.choices.within(table.headers)
        if setup.choices.preset:
            setup.preset = workspace.preset(setup.choices.preset)
        _read_grades(setup, table)
        step = "columns"

        def audited() -> _Audit:
            options = TableOptions(**setup.table_options())
            key = "audit", table_id, repr(options)
            return workspace.remembered(key, lambda: _audit(table, options))

        # Only the first audit tells which of the chosen directions belong to inputs.
        setup.summary, setup.directions = audited()
        setup.summary = audited().summary
    except InputError as error:
        setup.refusals[step] = error.message
    return setup


def _audit(table: Table, options: TableOptions) -> _Audit:
    data = load_training_data(table, options, job="inspect", strict=False)
    ways = {sign: way for way, sign in SIGNS.items()}
    by_preset = {name: ways[sign] for name, sign in data.preset_signs.items()}
    directions = {
        header: Directed(factor, by_preset.get(factor.name, ""))
        for header, factor in zip(data.summary.features, data.factors, strict=True)
        if factor.kind == "number"
    }
    # The page shows nothing of single rows, and they would make the summary large.
    return _Audit(data.summary.model_copy(update={"details": None}), directions)


def _read_grades(setup: Setup, table: Table) -> None:
    choices, preset = setup.choices, setup.preset
    setup.grade_column = find_target(table, choices.target or None, preset)
    try:
        target = read_target(table, setup.grade_column, choices.grades or None, preset)
    except InputError:
        # The order was given for other grades, such as another sheet's.
        choices.grades, choices.confirmed = [], False
        target = read_target(table, setup.grade_column, None, preset)
    setup.grade_counts, setup.grade_names = target.counts, target.names
