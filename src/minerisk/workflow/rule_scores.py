"""Scoring a preset's rules beside the model, on the same rows."""

import numpy as np

from minerisk.evaluation.intervals import rate
from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.evaluation.results import Rate
from minerisk.grading.formulas.grade_rule import GradeRule
from minerisk.messages import Message, say
from minerisk.utils.array_types import Bools, Ints
from minerisk.workflow.inputs.training_data import TrainingData
from minerisk.workflow.results.rules import GroupedScores, RuleResult, chart_sites


def score_rules(
    data: TrainingData, held_out: HeldOutPredictions | None, clusters: Ints
) -> tuple[list[RuleResult], list[Message]]:
    """The scores of each rule that fits the table, and a caution for each that does not."""
    results, cautions = [], []
    for rule in data.preset.grade_rules() if data.preset else ():
        if len(rule.grade_numbers) == len(data.grades) and set(rule.factors) <= set(data.X):
            results.append(_score(rule, data, held_out, clusters))
        else:
            caution = say(
                "The rule '{name}' is left out: it needs all of the preset's {count} grades, and "
                "these inputs: {columns}.",
                name=rule.name,
                count=len(rule.grade_numbers),
                columns=", ".join(rule.factors),
            )
            cautions.append(caution)
    return results, cautions


def _score(
    rule: GradeRule, data: TrainingData, held_out: HeldOutPredictions | None, clusters: Ints
) -> RuleResult:
    values = {name: data.X[name].to_numpy(dtype=float) for name in rule.factors}
    by_rule = rule.grade(values)
    held_out = held_out.take(by_rule[held_out.rows] >= 0) if held_out else None
    rows = held_out.rows if held_out else np.flatnonzero(by_rule >= 0)
    truth = rule.group(data.y[rows])
    lowest, highest = rule.group(np.array([data.y.min(), data.y.max()]))

    def share(hits: Bools, among: Bools) -> Rate | None:
        return rate(hits[among], rows[among], clusters) if among.any() else None

    def scores(grades: Ints) -> GroupedScores:
        given = rule.group(grades)
        return GroupedScores(
            accuracy=share(given == truth, truth >= lowest),
            missed=share(given < truth, truth > lowest),
            over_graded=share(given > truth, truth < highest),
        )

    group_of = rule.group(np.arange(len(data.grades)))
    factors = {factor.name: factor for factor in data.factors}
    return RuleResult(
        **{name: getattr(rule, name) for name in GradeRule.model_fields},
        groups=[np.array(data.grades)[group_of == k].tolist() for k in range(len(rule.given))],
        rows=len(np.unique(rows)),
        rule=scores(by_rule[rows]),
        likely=scores(held_out.likely) if held_out else None,
        action=scores(held_out.action) if held_out else None,
        headings=[factors[name].heading() for name in rule.factors],
        sites=chart_sites(rule, values, data.y),
    )
