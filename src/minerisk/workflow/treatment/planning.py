"""From graded sites to a plan for each, or the reason why there is none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from minerisk.grading import conformal
from minerisk.grading.explanation.sentences import VALUE, flag_sentence
from minerisk.grading.safety.flags import SENSOR_FAULTS, Flag
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.schema.grades import grade_position
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.graded import Graded
from minerisk.workflow.inputs.directions import contradictions
from minerisk.workflow.model import Model
from minerisk.workflow.treatment.changeable import Changes, Costs, as_options, changeable_factors
from minerisk.workflow.treatment.plans import ESTIMATE, Change, Option, Plan, Status
from minerisk.workflow.treatment.treated import Treated
from minerisk.workflow.treatment.trials import Trials

_MISSING = {*SENSOR_FAULTS, "mostly missing", "placeholder", "missing", "unseen category"}
_WORTH_TELLING = {"unusual combination", "rule"}
"""The flags on a treated site that its plan repeats."""


def why_untreatable(model: Model) -> Message | None:
    """Why this model can give no treatments at all, if that is so."""
    if not model.grader.directions:
        return say(
            "Treatments need a model with directions, trained by the method auto. {cause}",
            cause=next(iter(model.training.direction_notes), ""),
        )
    if model.grader.skill == "none":
        return say(
            "This model showed no skill, so it cannot say what would make a site safer. Train it "
            "on more sites, or on other factors."
        )
    return None


def plan_treatments(
    graded: Graded, change: Changes = None, to: object = None, costs: Costs = None
) -> Treated:
    """A plan for every site. The options are those of ``Model.treat``."""
    planner = _Planner(graded, change, to, costs)
    trials, directions = planner.trials, graded.grader.directions
    doubted = contradictions(
        [directions[j] for j in trials.changed], [graded.inputs[j] for j in trials.changed]
    )
    own = {field.name: getattr(graded, field.name) for field in fields(Graded)}
    own["cautions"] = [*graded.cautions, *doubted, ESTIMATE]
    own["options"] = {"change": as_options(change), "to": to, "cost": as_options(costs)}
    return Treated(
        **own,
        plans=planner.plans(np.arange(len(graded))),
        treated_columns=[column.header for column in trials.columns],
        has_costs=planner.has_costs,
    )


def preset_plans(
    graded: Graded, rows: Ints | None = None, change: Changes = None
) -> list[Plan] | None:
    """Plans by the preset's treatments or by ``change``; None if this model can give none."""
    try:
        planner = _Planner(graded, change, None, None)
    except InputError:
        return None
    return planner.plans(np.arange(len(graded)) if rows is None else rows)


class _Planner:
    def __init__(self, graded: Graded, change: Changes, to: object, costs: Costs) -> None:
        if cause := why_untreatable(graded.model):
            raise InputError("{name}", name=cause)
        self.graded, self.grades = graded, graded.model.grades
        self.factors, self.has_costs = changeable_factors(graded, change, costs)
        self.trials, self.action = Trials(graded, self.factors), graded.predictions.action
        self.goals = np.maximum(self.action - 1, 0)
        if to is not None:
            self.goals[:] = _grade_number(graded.model, to)
        self.unflagged = conformal.actions(
            graded.predictions.probabilities, graded.grader.thresholds
        )

    def plans(self, rows: Ints) -> list[Plan]:
        plans = {}
        flags = self._flags_in_the_way(rows)
        for row in rows.tolist():
            if self.action[row] <= self.goals[row]:
                grade = self.grades[self.action[row]]
                note = say(
                    "no treatment is needed: the action grade is already {grade}", grade=grade
                )
                plans[row] = self._plan(row, "not needed", note)
            elif (flag := self._deciding(row, flags[row])) and flag.kind in _MISSING:
                plans[row] = self._held_by(row, flag)
        wanted = np.array([row for row in rows.tolist() if row not in plans], dtype=np.intp)
        if not len(wanted):
            return [plans[row] for row in rows.tolist()]

        found = self.trials.search(wanted, self.goals)
        count = len(self.factors)
        alone = [np.where(np.arange(count) == k, found.singles, -1) for k in range(count)]
        mixes = np.where((found.best >= 0).sum(axis=1, keepdims=True) > 1, found.best, -1)
        offers: dict[int, list[tuple[float, bool, Option, list[Message]]]] = defaultdict(list)
        for places in (*alone, mixes):
            for row, size, option, notes in self._regraded(wanted, places):
                offers[row].append((size, places is mixes, option, notes))
        at_best = self.trials.predict(wanted, found.furthest)
        unflagged = conformal.actions(at_best.probabilities, self.graded.grader.thresholds)
        for i, row in enumerate(wanted.tolist()):
            if not (own := sorted(offers[row], key=lambda offer: offer[:2])):
                plans[row] = self._no_plan(row, flags[row], at_best.action[i], unflagged[i])
                continue
            flag = self._deciding(row, flags[row])
            notes = self._held_by(row, flag).notes if flag else []
            plans[row] = Plan(
                status="planned",
                goal=self.grades[self.goals[row]],
                best=own[0][2],
                options=[option for _, is_mix, option, _ in own if not is_mix],
                notes=[*notes, *self._gaps(row, flags[row]), *own[0][3]],
            )
        return [plans[row] for row in rows.tolist()]

    def _regraded(
        self, rows: Ints, places: Ints
    ) -> Iterator[tuple[int, float, Option, list[Message]]]:
        """The row, size, option and notes of each plan that holds when it is typed in."""
        if not (changed := (places >= 0).any(axis=1)).any():
            return
        values = self.trials.values(rows, places)
        after = self.trials.typed_in(rows, values)
        moves = self.trials.scaled(values) - self.trials.scaled(self.trials.present(rows))
        sizes = np.nansum(moves, axis=1)
        notes = defaultdict(list)
        for flag in (flag for flag in after.predictions.flags if flag.kind in _WORTH_TELLING):
            for i in flag.rows.tolist():
                notes[i].append(say("after it, {flag}", flag=_flag_words(after, flag, i)))
        action = after.predictions.action
        held = np.flatnonzero(changed & (action <= self.goals[rows]))
        changes = self._changes(rows[held], values[held])
        for i, own in zip(held.tolist(), changes, strict=True):
            size = float(f"{sizes[i]:.9g}")
            cost = size if self.has_costs else None
            option = Option(changes=own, grade=self.grades[action[i]], cost=cost)
            yield int(rows[i]), size, option, notes[i]

    def _changes(self, rows: Ints, values: Floats) -> list[list[Change]]:
        changes: list[list[Change]] = [[] for _ in rows]
        for k, column in enumerate(self.trials.columns):
            moved = np.flatnonzero(~np.isnan(values[:, k]))
            olds = self.graded.display.values(column.place, rows[moved])
            for i, old, value in zip(moved.tolist(), olds, values[moved, k].tolist(), strict=True):
                value = value if k < len(self.factors) or column.in_table else float(f"{value:.4g}")
                words = self._change_words(k, old or "0", column.words(value))
                changes[i].append(
                    Change(column=column.header, value=column.cell(value), words=words)
                )
        return changes

    def _change_words(self, k: int, old: str, new: Message | str) -> Message:
        column = self.trials.columns[k].header
        if k >= len(self.factors):
            return say("{column} becomes {new}", column=column, new=new)
        own, parts = self.factors[k], {"column": column, "old": old, "new": new}
        if own.column.factor.codes:
            words = say("change {column} from {old} to {new}", **parts)
        elif own.sign > 0:
            words = say("raise {column} from {old} to {new}", **parts)
        else:
            words = say("lower {column} from {old} to {new}", **parts)
        return say("{change} ({work})", change=words, work=own.work) if own.work else words

    def _flags_in_the_way(self, rows: Ints) -> dict[int, list[Flag]]:
        """By row, gravest first: the flags that demand more than the goal or stop a change.

        Each has its own site's floor.
        """
        flags, wanted = defaultdict(list), np.isin(np.arange(len(self.action)), rows)
        for flag in self.graded.predictions.flags:
            floors = np.broadcast_to(flag.floor, flag.rows.shape)
            matters = floors > self.goals[flag.rows]
            if flag.factor in self.trials.changed:
                matters |= self.trials.unknown[flag.rows, flag.factor]
            matters &= wanted[flag.rows]
            for row, floor in zip(
                flag.rows[matters].tolist(), floors[matters].tolist(), strict=True
            ):
                flags[row].append(flag._replace(floor=floor))
        return flags

    def _deciding(self, row: int, flags: list[Flag]) -> Flag | None:
        """The flag that sets a site's action grade, if it is not the model's own."""
        raised = self.action[row] > self.unflagged[row]
        deciding = (f for f in flags if f.floor == self.action[row])
        return next((f for f in deciding if raised or f.kind == "legal limit"), None)

    def _no_plan(self, row: int, flags: list[Flag], lowest: int, unflagged: int) -> Plan:
        """``lowest`` is the grade after the largest change, and ``unflagged`` the model's own."""
        blocking = (f for f in flags if f.kind == "legal limit" or unflagged <= self.goals[row])
        if flag := self._deciding(row, flags) or next(blocking, None):
            return self._held_by(row, flag)
        notes = [
            say(
                "no allowed change of {columns} within what past sites cover reaches grade {goal}",
                columns=", ".join(own.column.header for own in self.factors),
                goal=self.grades[self.goals[row]],
            )
        ]
        if self.goals[row] < lowest < self.action[row]:
            notes.append(say("grade {grade} can be reached", grade=self.grades[lowest]))
        return self._plan(row, "unreachable", *notes, *self._gaps(row, flags))

    def _gaps(self, row: int, flags: list[Flag]) -> list[Message]:
        return [
            say(
                "{flag}, and measuring it may change this", flag=_flag_words(self.graded, flag, row)
            )
            for flag in flags
            if flag.kind in _MISSING
        ]

    def _held_by(self, row: int, flag: Flag) -> Plan:
        words = _flag_words(self.graded, flag, row)
        if flag.kind == "legal limit":
            note = say("a legal limit sets the grade ({flag})", flag=words)
            return self._plan(row, "legal limit", note)
        if flag.kind in _MISSING:
            note = say("a missing value sets the grade, so measure first ({flag})", flag=words)
            return self._plan(row, "missing value", note)
        note = say("a flag sets the grade, so check the site's values first ({flag})", flag=words)
        return self._plan(row, "flag", note)

    def _plan(self, row: int, status: Status, *notes: Message) -> Plan:
        return Plan(status=status, goal=self.grades[self.goals[row]], notes=list(notes))


def _flag_words(graded: Graded, flag: Flag, row: int) -> Message:
    words = flag_sentence(flag, graded.grader, graded.display)
    if flag.factor is None:
        return words
    (cell,) = graded.display.values(flag.factor, np.array([row]))
    values = {name: cell if value == VALUE else value for name, value in words.values.items()}
    return words.model_copy(update={"values": values})


def _grade_number(model: Model, grade: object) -> int:
    if (position := grade_position(grade, model.grades, model.grade_spellings)) is None:
        raise InputError(
            "There is no grade '{grade}' to reach. The grades, safest first, are: {grades}.",
            grade=cell_text(grade),
            grades=", ".join(model.grades),
        )
    return position
