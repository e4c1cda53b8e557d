"""Every method on the same folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from minerisk.evaluation.intervals import SIGNIFICANCE, lead_p_values, overlap_factor
from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.evaluation.results import FewGroups, Scores
from minerisk.evaluation.validation import (
    FoldResult,
    NestedFits,
    Sites,
    fit_and_score,
    outer_splits,
    paper_splits,
    partitions,
)
from minerisk.grading.directions import Direction
from minerisk.grading.procedure import GraderFit
from minerisk.messages import InputError, Message, Progress, say
from minerisk.tables.table import Source
from minerisk.utils.array_types import Ints, Split
from minerisk.workflow.inputs.directions import (
    contradictions,
    describe_directions,
    without_directions,
)
from minerisk.workflow.inputs.method_choice import Choices, choose_methods
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import TrainingData, load_training_data
from minerisk.workflow.methods import METHODS, Method, check_directions, paper_parameters, tuning_of
from minerisk.workflow.results.summaries import CompareSummary, MethodResult, SplitResult, Tuning
from minerisk.workflow.results.verdict import group_figures, percent, ranged
from minerisk.workflow.time_estimate import run_methods
from minerisk.workflow.training import describe_validation, score_held_out, sites_of

PROTOCOLS = {"goaf": (1, 3, 1), "gas": (3, 8, 4)}
"""Of so many parts, how many are tested, and how often: 80/40 once, and 125/75 four times."""


def compare(
    source: Source,
    target: str | None = None,
    *,
    grades: Sequence[object] | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    time_ordered: bool = False,
    preset: str | PathLike[str] | None = None,
    rising: Sequence[str] = (),
    falling: Sequence[str] = (),
    free: Sequence[str] = (),
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    protocol: str | None = None,
    kernel: Choices = None,
    multiclass: Choices = None,
    seed: int = 0,
    scheduler: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    progress: Progress | None = None,
) -> CompareSummary:
    """Validate each method on the same splits, and say which differences are more than noise.

    Parameters
    ----------
    source : path or DataFrame
        The past sites, one a row.
    target, grades, ignore, keep, group, time_ordered, preset
        What the table means, as in `train`.
    rising, falling, free : list of str
        Directions for the method "auto", as in `train`. The other methods have none.
    methods : list or dict, optional
        The methods to compare; by default, all. Give a scikit-learn classifier or pipeline of your
        own with its name, as in ``["auto", ("mine", SVC())]`` or ``{"mine": SVC()}``.
    protocol : {"goaf", "gas"}, optional
        Use that paper's own splits, and score each method's raw vote.
    kernel, multiclass : str or list of str, optional
        Each SVM and LS-SVM method is run with each of these kernels and schemes.
    seed, scheduler, sheet, encoding, decimal, progress
        As in `train`.

    Returns
    -------
    CompareSummary
        Its ``methods`` hold each one's figures, and ``best`` names the most accurate.

    Examples
    --------
    >>> sites = minerisk.simulate_gas(rows=80)
    >>> result = minerisk.compare(sites, preset="gas", methods=["lssvm", "pca-naive-bayes"])
    >>> result.methods[result.best].within_noise
    True
    """
    if protocol is not None and protocol not in PROTOCOLS:
        raise InputError("There is no protocol '{name}'. Choose goaf or gas.", name=protocol)
    chosen = choose_methods(methods, kernel, multiclass, seed, protocol == "gas")
    names = [*dict.fromkeys(method.name for method in chosen)]
    extra = {
        "methods": methods and names,
        "protocol": protocol,
        "kernel": kernel,
        "multiclass": multiclass,
    }
    options, recorded = TableOptions.among(locals()), extra | {"seed": seed}
    data = load_training_data(source, options, job="compare", extra=recorded, progress=progress)
    check_directions(chosen, data)
    sites = sites_of(data)
    repeats = [] if protocol else partitions(sites, seed)
    splits = (
        paper_splits(sites, *PROTOCOLS[protocol], seed)
        if protocol
        else outer_splits(repeats, sites.y)
    )
    if not splits:
        raise InputError("{table} has too few rows or groups to split.", table=data.table.name)
    jobs = [job for method in chosen for job in _jobs(method, data, sites, splits, repeats)]
    done = iter(run_methods(chosen, data, jobs, progress, scheduler))
    runs = {method.label: (next(done), [next(done) for _ in splits]) for method in chosen}
    directions, headers = (
        runs["auto"][0].directions if "auto" in runs else [],
        data.summary.features,
    )

    held_out = {
        name: HeldOutPredictions.joined([fold.held_out for fold in folds])
        for name, (_, folds) in runs.items()
    }
    most_rows = len(splits[0][1]) if protocol else None
    scored = {name: score_held_out(data, splits, own, most_rows) for name, own in held_out.items()}
    scores = {name: own for name, (own, _) in scored.items()}
    best = max(scores, key=lambda name: (scores[name].accuracy.estimate, -scores[name].rps))
    hits = np.array([own.likely == own.truth for own in held_out.values()])
    rows, overlap = held_out[best].rows, overlap_factor(len(splits), scores[best].skill)
    chances = lead_p_values(hits, rows, sites.clusters(), list(runs).index(best), overlap)
    p_values = {name: p for name, p in zip(runs, chances, strict=True) if name != best}
    results = {name: _result(scores[name], *runs[name], p_values.get(name)) for name in runs}
    for result in results.values() if protocol else ():
        # As in the papers, a matrix counts the test rows of one split.
        counts = np.array(result.confusion)
        result.confusion = (counts * (len(splits[0][1]) / counts.sum())).round(9).tolist()
    for name, (_, folds) in runs.items():
        data.summary.details.record_tests(name, [fold.held_out for fold in folds])
    return CompareSummary(
        **dict(data.summary),
        validation=_describe_paper(splits) if protocol else describe_validation(sites, splits),
        scores=scores[best],
        few_groups=scored[best][1],
        verdict=[*_verdict(results, best, *scored[best]), *contradictions(directions, headers)],
        directions=describe_directions(directions, headers, data.given_signs),
        direction_notes=without_directions([name for name in names if name in METHODS]),
        best=best,
        commonest_accuracy=scores[best].commonest_accuracy,
        methods=results,
    )


def _jobs(
    method: Method,
    data: TrainingData,
    sites: Sites,
    splits: list[Split],
    repeats: list[list[Split]],
) -> list[Callable[[], Any]]:
    """The fit whose parameters or directions are shown, then a fit for each split.

    Without ``repeats`` the splits are a paper's, and each has a seed of its own.
    """
    fits, paper = NestedFits(method.grader(data), sites, repeats), not repeats
    shown = fits if method.is_tuned or method.name == "auto" else None
    jobs: list[Callable[[], Any]] = [partial(_learned, shown, splits[0][0] if paper else None)]
    for repeat, split in enumerate(splits):
        if paper:
            grader = replace(method, seed=(method.seed + repeat) % 2**31).grader(data)
            fits = NestedFits(grader, sites, repeats)
        jobs.append(partial(fit_and_score, fits, split, raw_vote=paper, describe=_chosen))
    return jobs if method.own is None else [partial(_explained, job, method.name) for job in jobs]


def _explained(job: Callable[[], Any], name: str) -> Any:
    """Run a fit of the user's own estimator, and name it if it fails."""
    try:
        return job()
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            "The method '{name}' failed. It is given numbers only, with no empty cells, a column "
            "for each category, and grades numbered from 0. Its error: {cause}",
            name=name,
            cause=error,
        ) from error


class _Learned(NamedTuple):
    tuning: Tuning | None
    directions: list[Direction]


def _learned(fits: NestedFits | None, rows: Ints | None) -> _Learned:
    if fits is None:
        return _Learned(None, [])
    fitted = fits(rows)
    return _Learned(tuning_of(fitted), fitted.directions_)


def _chosen(grader: GraderFit, *_: object) -> dict[str, Any]:
    tuning = tuning_of(grader)
    generation = tuning.converged_generation if tuning else None
    return {"paper_parameters": paper_parameters(grader), "converged_generation": generation}


def _result(
    scores: Scores, learned: _Learned, folds: list[FoldResult], p_value: float | None
) -> MethodResult:
    return MethodResult(
        accuracy=scores.accuracy,
        kappa=scores.kappa,
        rps=scores.rps,
        missed=scores.likely.missed,
        action_missed=scores.action.missed,
        action_over_graded=scores.action.over_graded,
        confusion=scores.likely.confusion,
        tuning=learned.tuning,
        seconds=float(np.mean([fold.seconds for fold in folds])),
        p_value=p_value,
        within_noise=p_value is None or p_value >= SIGNIFICANCE,
        splits=[
            SplitResult(
                accuracy=np.mean(fold.held_out.likely == fold.held_out.truth),
                seconds=fold.seconds,
                **fold.described,
            )
            for fold in folds
        ],
    )


def _describe_paper(splits: list[Split]) -> Message:
    return say(
        "The paper's protocol (splits: {splits}): {train} rows to train and {test} to test, scored "
        "on the raw vote. The intervals are those that {test} test rows give.",
        splits=len(splits),
        train=len(splits[0][0]),
        test=len(splits[0][1]),
    )


def _verdict(
    results: dict[str, MethodResult], best: str, scores: Scores, groups: FewGroups | None
) -> list[Message]:
    lines = [
        say(
            "{method} was the most accurate: {accuracy}. Always guessing {grade} would be right "
            "for {guess}.",
            method=best,
            accuracy=ranged(scores.accuracy),
            grade=scores.commonest_grade,
            guess=percent(scores.commonest_accuracy),
        )
    ]
    if tied := [name for name, own in results.items() if own.within_noise and name != best]:
        lines.append(say("Its lead is within noise over: {methods}.", methods=", ".join(tied)))
    if behind := [name for name, own in results.items() if not own.within_noise]:
        lines.append(say("Its lead is more than noise over: {methods}.", methods=", ".join(behind)))
    lowest_rps = min(results, key=lambda name: results[name].rps)
    lines.append(say("{method} gave the best probabilities (the lowest RPS).", method=lowest_rps))
    if scores.skill == "none":
        lines.append(say("Even the most accurate method has not shown skill on this table."))
    if scores.skill == "unknown" and not groups:
        lines.append(say("Too few rows were tested to tell whether any method has skill."))
    return [*lines, *group_figures(groups)]
