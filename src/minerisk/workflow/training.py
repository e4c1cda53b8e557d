"""From a table of past sites to a validated model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from minerisk.evaluation.few_groups import few_groups
from minerisk.evaluation.importance import permutation_importance
from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.persistence import persistence
from minerisk.evaluation.results import FewGroups, Scores
from minerisk.evaluation.validation import (
    NestedFits,
    Sites,
    fit_and_score,
    outer_splits,
    partitions,
    repeats_for,
)
from minerisk.grading.procedure import GraderFit, check_miss_rate
from minerisk.messages import Message, Progress, say
from minerisk.tables.table import Source, Table
from minerisk.utils.array_types import Floats, Ints, Split
from minerisk.workflow.inputs.directions import (
    contradictions,
    describe_directions,
    weak_contradictions,
    without_directions,
)
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import TrainingData, load_training_data
from minerisk.workflow.methods import (
    Method,
    check_directions,
    check_svm_options,
    drift_cautions,
    tuning_cautions,
    tuning_of,
)
from minerisk.workflow.model import Model
from minerisk.workflow.results.summaries import TrainSummary
from minerisk.workflow.results.verdict import cautions, verdict
from minerisk.workflow.rule_scores import score_rules
from minerisk.workflow.time_estimate import run_methods


def train(
    source: Source | Table,
    target: str | None = None,
    *,
    method: str = "auto",
    kernel: str | None = None,
    multiclass: str | None = None,
    miss_rate: float = 0.1,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Fit a model on all graded rows, and test the whole procedure on rows left out of it.

    The other options are those of ``TableOptions``.
    """
    chosen, miss_rate = Method(method, kernel, multiclass, seed), check_miss_rate(miss_rate)
    check_svm_options([chosen])
    extra: dict[str, object] = {"method": method, "kernel": kernel, "multiclass": multiclass}
    extra |= {"miss_rate": miss_rate, "seed": int(seed)}
    table_options = TableOptions(target=target, **options)
    data = load_training_data(source, table_options, extra=extra, progress=progress)
    check_directions([chosen], data)
    sites = sites_of(data)
    repeats = partitions(sites, seed)
    splits = outer_splits(repeats, sites.y)
    fits = NestedFits(chosen.grader(data, miss_rate), sites, repeats)
    test = partial(fit_and_score, fits, describe=partial(_importance, seed, len(splits)))
    jobs: list[Callable[[], Any]] = [fits, *(partial(test, split) for split in splits)]
    fitted, *folds = run_methods([chosen], data, jobs, progress, scheduler)

    scores, groups, held_out, importance = None, None, None, {}
    if folds:
        held_out = HeldOutPredictions.joined([fold.held_out for fold in folds])
        scores, groups = score_held_out(data, splits, held_out)
        data.summary.details.record_tests(method, [fold.held_out for fold in folds])
        if sites.time_ordered:
            scores.persistence = persistence(sites, splits, held_out)
            if scores.skill == "clear" and scores.persistence.skill != "clear":
                scores.skill = "weak"
        losses = np.mean([fold.described for fold in folds], axis=0)
        importance = {data.summary.features[j]: losses[j] for j in np.argsort(-losses)}
    fitted.fitted_.skill = scores.skill if scores else "unknown"
    pooled = held_out if not groups or groups.pooled else None
    rules, rule_cautions = score_rules(data, pooled, sites.clusters())
    directions, headers = fitted.directions_, data.summary.features
    summary = TrainSummary(
        **dict(data.summary),
        method=method,
        miss_rate=miss_rate,
        accuracy=scores.accuracy if scores else None,
        scores=scores,
        validation=describe_validation(sites, splits),
        few_groups=groups,
        verdict=verdict(scores, data.summary.findings, groups),
        directions=describe_directions(directions, headers, data.given_signs),
        direction_notes=[
            *without_directions([method]),
            *weak_contradictions(directions, headers, data.X, data.y),
        ],
        cautions=[
            *contradictions(directions, headers),
            *rule_cautions,
            *tuning_cautions(fitted),
            *drift_cautions(fitted, data.summary.features),
            *cautions(scores, groups, fitted.promises_, data.summary.grade_counts, miss_rate),
        ],
        promises=fitted.promises_,
        importance=importance,
        tuning=tuning_of(fitted),
        rules=rules,
    )
    return Model(fitted.fitted_, data.factors, data.preset, training=summary)


def _importance(seed: int, folds: int, grader: GraderFit, sites: Floats, truth: Ints) -> Floats:
    return permutation_importance(grader.fitted_, sites, truth, seed, folds)


def sites_of(data: TrainingData) -> Sites:
    """The graded rows, indexed by their numbers in the user's file."""
    X = data.X.set_axis(data.table.row_numbers[data.X.index])
    return Sites(X, data.y, data.grades, data.groups, data.time_ordered)


def score_held_out(
    data: TrainingData,
    splits: list[Split],
    held_out: HeldOutPredictions,
    most_rows: int | None = None,
) -> tuple[Scores, FewGroups | None]:
    """The scores of all rows together, and of each group if there are only a few."""
    sites, groups = sites_of(data), None
    scores = score(held_out, data.grades, sites.clusters(), most_rows)
    if data.group_names is not None:
        column = next(c.name for c in data.summary.columns if c.role == "group")
        groups = few_groups(column, data.group_names, sites, splits, held_out)
    if groups and not groups.pooled:
        scores.skill = "unknown"
    return scores, groups


def describe_validation(sites: Sites, splits: list[Split]) -> Message:
    if not splits:
        return say(
            "Not validated: every test row would share its group with a training row. Choose "
            "another --group, or add sites."
        )
    if sites.time_ordered:
        return say(
            "Validated in time order (blocks: {folds}): each block was graded by a model built "
            "only from earlier rows, with a gap between them.",
            folds=len(splits),
        )
    repeats = repeats_for(sites)
    return say(
        "Nested cross-validation (folds: {folds}, repeats: {repeats}): scaling, tuning, "
        "calibration and thresholds were all redone without the rows being tested.",
        folds=len(splits) // repeats,
        repeats=repeats,
    )
