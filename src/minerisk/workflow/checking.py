"""Scoring a saved model against later, known outcomes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import overload

import numpy as np
import pandas as pd

from minerisk.audit.dependence.alike_sets import with_alike_sets
from minerisk.audit.dependence.near_duplicates import near_duplicate_groups, near_past_cases
from minerisk.audit.dependence.repeated_surveys import find_surveys
from minerisk.audit.roles import find_roles
from minerisk.evaluation.intervals import promise_statuses
from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.results import PromiseStatus, Scores
from minerisk.grading.conformal import Promise
from minerisk.messages import InputError, Message, say
from minerisk.splitting import dependence_groups, repeats_by_chance
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Source, Table
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.groups import identical_rows, join
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.graded import Graded
from minerisk.workflow.inputs.column_roles import find_target
from minerisk.workflow.inputs.target import read_target
from minerisk.workflow.inputs.training_data import stated_groups
from minerisk.workflow.model import Model
from minerisk.workflow.results.summaries import CheckSummary
from minerisk.workflow.results.verdict import overall_figures, percent, ranged, trust

_HOLDS = {"holds": True, "broken": False}


@overload
def check(
    model: Model,
    source: Source,
    target: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> CheckSummary: ...
@overload
def check(
    model: ForecastModel,
    source: Source,
    target: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> ForecastSummary: ...
def check(
    model: Model | ForecastModel,
    source: Source,
    target: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> CheckSummary | ForecastSummary:
    """Score a model on later sites with known grades, and test its promised miss rate.

    Near-duplicates of the model's past sites are counted and left out. Repeated surveys of one
    site count as one group.

    Parameters
    ----------
    model : Model or ForecastModel
        From `train`, `forecast` or `load`. A forecast is replayed over a later log, which needs
        no grades, and gives a summary by events as its training does.
    source : path or DataFrame
        The later sites, with their grades.
    target : str, optional
        The grade column. By default, the one that the model was trained on.
    sheet, encoding, decimal : str, optional
        As in `Model.grade`.

    Returns
    -------
    CheckSummary
        Its ``promise_status`` is "holds", "broken", "too few to tell" or "no promise" for each
        hazardous grade. Its ``scores`` are None if every site was left out.

    Examples
    --------
    >>> model = minerisk.load("minerisk-demo/goaf.model")
    >>> result = minerisk.check(model, minerisk.simulate_goafs(40, seed=1))
    >>> list(result.promise_status)
    ['2', '3']
    """
    reading = ReadOptions(sheet, encoding, decimal)
    if isinstance(model, ForecastModel):
        return model.check(source, reading)
    table = open_table(source, reading)
    column = target_column(model, table, target)
    known = read_target(table, column, model.grades, model.preset)
    if not sum(known.counts.values()):
        raise InputError("{table} has no row with a known grade.", table=table.name)
    graded = model.assess(table, reasons=False)
    truth = np.zeros(len(table), dtype=np.intp)
    truth[known.rows] = known.y
    every_row = HeldOutPredictions.of(
        graded.predictions, np.arange(len(table)), truth, model.grader.shares, np.zeros(0)
    )
    ungraded = [finding.message for finding in known.findings if finding.kind == "no grade"]
    return summarise_check(
        model,
        every_row.take(known.rows),
        graded.sites[known.rows],
        lambda kept: _clusters(graded, column, known.rows[kept], known.y[kept]),
        [*table.notes_without(column), *known.notes, *graded.matched.notes, *ungraded],
    )


def summarise_check(
    model: Model,
    given: HeldOutPredictions,
    sites: Floats,
    clusters_of: Callable[[Ints], Ints],
    notes: list[Message],
) -> CheckSummary:
    """Score the grades given to some sites. ``clusters_of`` groups the rows that are kept."""
    # In a sequence, a reading that is only close to an earlier one is new evidence.
    past, exact = model.grader.domain.cases, model.training.time_ordered
    seen, promises = near_past_cases(past, sites, exact), model.training.promises
    rows = np.flatnonzero(~seen)
    held_out = given.take(rows)._replace(rows=np.arange(len(rows)))
    clusters = clusters_of(rows) if len(rows) else rows
    scores = score(held_out, model.grades, clusters) if len(rows) else None
    statuses = promise_statuses(promises, held_out.truth, held_out.action, clusters)
    counts = np.bincount(given.truth, minlength=len(model.grades)).tolist()
    missed = given.action < given.truth
    return CheckSummary(
        rows=len(sites),
        seen_before=seen.sum(),
        grade_counts=dict(zip(model.grades, counts, strict=True)),
        accuracy=scores.accuracy if scores else None,
        scores=scores,
        promises=promises,
        promise_status=statuses,
        promise_holds={grade: _HOLDS.get(status) for grade, status in statuses.items()},
        verdict=[*_left_out(seen, missed), *_verdict(scores, promises, statuses)],
        notes=notes,
    )


def target_column(model: Model, table: Table, given: str | None) -> str:
    by_preset = None if given or not model.preset else find_target(table, None, model.preset)
    return by_preset or table.find(given or model.training.target or "")


def _clusters(graded: Graded, target: str, rows: Ints, y: Ints) -> Ints:
    """A number for each of the rows, shared by those that are not independent evidence."""
    table, training, sites = graded.table, graded.model.training, graded.sites[rows]
    roles = find_roles(table, taken=[*graded.inputs, target])
    free = [header for header in table.headers if header not in (*graded.inputs, target)]
    surveys = find_surveys(table, graded.matched.values.iloc[rows], y, roles.site, free, free)
    clusters = surveys.sites if surveys else np.arange(len(rows))
    if training.time_ordered:
        times = roles.times(table)
        order = np.arange(len(rows)) if times is None else np.argsort(times[rows], kind="stable")
        stretches = dependence_groups(sites, None, time_ordered=True)[np.argsort(order)]
        # Joining the two would leave one cluster, so the one with fewer is taken.
        return clusters if clusters.max() < stretches.max() else stretches
    clusters = with_near_duplicates(clusters, sites)
    if surveys is None:
        clusters = with_alike_sets(clusters, graded.matched.values.iloc[rows], y)
    group = training.group_column
    stated = stated_groups(table, group if group in table.headers else None, rows)
    return clusters if stated is None else join(clusters, stated)


def with_near_duplicates(clusters: Ints, sites: Floats) -> Ints:
    """These groups, joined where their sites are near-duplicates."""
    if repeats_by_chance(sites):
        return clusters
    return join(clusters, near_duplicate_groups(pd.DataFrame(sites), identical_rows(sites)))


def _left_out(seen: Bools, missed: Bools) -> Iterator[Message]:
    if seen.any():
        yield say(
            "Near-duplicates of the model's past sites, left out of the score: {count} of {rows} "
            "rows. The action grade was too low for {missed} of them.",
            count=seen.sum(),
            rows=len(seen),
            missed=missed[seen].sum(),
        )


def _verdict(
    scores: Scores | None, promises: Sequence[Promise], statuses: Mapping[str, PromiseStatus]
) -> Iterator[Message]:
    if scores is None:
        yield say("No site is left to score. Check the model on sites that it was not trained on.")
        return
    for promise in promises:
        grade, status = promise.grade, statuses[promise.grade]
        if not (seen := scores.action.missed_by_grade[grade]):
            continue
        if status == "no promise":
            yield say(
                "No miss rate was promised for grade {grade}, and {missed} of its sites were "
                "missed.",
                grade=grade,
                missed=ranged(seen),
            )
        else:
            yield say(
                "Grade {grade}: {answer}. The action grade missed {missed} of its sites, against "
                "{rate} promised and a bound of {upper}.",
                grade=grade,
                answer={
                    "holds": say("the promise still holds"),
                    "broken": say("the promise is broken"),
                    "too few to tell": say("too few sites to tell whether the promise holds"),
                }[status],
                missed=ranged(seen),
                rate=percent(promise.rate),
                upper=percent(promise.upper),
            )
    if absent := [grade for grade, seen in scores.action.missed_by_grade.items() if not seen]:
        yield say(
            "There is no site to test the promise on for: {grades}.", grades=", ".join(absent)
        )
    yield from overall_figures(scores)
    broken, trusted = "broken" in statuses.values(), trust(scores)
    if not (broken and trusted.level == "clear"):
        yield trusted.sentence
    if broken or "no promise" in statuses.values():
        yield say("Train again, with these sites included.")
