"""Each job's result, as it appears in the terminal."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from minerisk.cli.commands.forecast import print_forecast
from minerisk.cli.console import Cell, Console
from minerisk.evaluation.results import Rate, Scores
from minerisk.grading.conformal import Promise
from minerisk.grading.output_columns import (
    ACTION,
    CAUTIONS,
    FLAGS,
    SENTENCE_COLUMNS,
    TREATED_GRADE,
    TREATMENT,
)
from minerisk.messages import paragraph, say
from minerisk.report.column_labels import DIRECTION_SOURCES, DIRECTIONS, KINDS, ROLES
from minerisk.report.wording import short
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.graded import Graded
from minerisk.workflow.results.rules import RuleResult
from minerisk.workflow.results.summaries import (
    CheckSummary,
    CompareSummary,
    CorrelationSummary,
    TableSummary,
    TrainSummary,
    Tuning,
    ValidatedSummary,
)
from minerisk.workflow.results.verdict import percent
from minerisk.workflow.treatment.treated import Treated

if TYPE_CHECKING:
    from minerisk.workflow.forecasts.replay import Replay

_MOST_FACTORS = 10
_PAPER_TERMS = say(
    "The gas paper writes γ for the penalty C, and gives the kernel by its width, sigma."
)


def show(
    summary: TableSummary | CheckSummary | ForecastSummary,
    as_json: bool,
    lang: str,
    *written: object,
) -> None:
    """Print a summary, then name the files that were written."""
    out = Console(lang)
    if as_json:
        out.json(summary.plain(lang))
    elif isinstance(summary, ForecastSummary):
        print_forecast(out, summary)
    elif isinstance(summary, CheckSummary):
        print_check(out, summary)
    elif isinstance(summary, TrainSummary):
        print_training(out, summary)
    elif isinstance(summary, CompareSummary):
        print_comparison(out, summary)
    else:
        print_inspection(out, summary)
    Console(lang, sys.stderr).wrote(*written)


def print_inspection(out: Console, summary: TableSummary) -> None:
    _opening(out, summary)
    out.heading(say("Columns"))
    out.table(
        [say("Column"), say("Read as"), say("Unit"), say("Empty"), say("Use")],
        (
            [c.name, KINDS[c.kind], c.unit or "", str(c.empty), ROLES[c.role]]
            for c in summary.columns
        ),
    )
    if summary.structure:
        _structure(out, summary.structure)
    readiness, reasons = summary.readiness
    out.section(say("Verdict"), [readiness.sentence, *reasons])


def _structure(out: Console, found: CorrelationSummary) -> None:
    numbers = [str(j) for j in range(1, len(found.factors) + 1)]
    names = [f"{number} {name}" for number, name in zip(numbers, found.factors, strict=True)]
    out.heading(say("Correlations below the diagonal, two-tailed p-values above it"))
    rows = (
        [name, *(f"{r:+.3f}" for r in correlations[: i + 1]), *(f"p {p:.3f}" for p in ps[i + 1 :])]
        for i, (name, correlations, ps) in enumerate(
            zip(names, found.correlations, found.p_values, strict=True)
        )
    )
    out.table(["", *numbers], rows)
    out.heading(say("Principal components"))
    components = zip(numbers, found.eigenvalues, found.cumulative_variance, strict=False)
    out.table(
        ["", say("Eigenvalue"), say("Cumulative variance")],
        ([f"Y{k}", f"{value:.3f}", f"{share:.1%}"] for k, value, share in components),
    )
    out.heading(say("Loadings"))
    out.table(
        ["", *(f"Y{k}" for k in numbers[: len(found.formulas)])],
        (
            [name, *(f"{v:+.3f}" for v in row)]
            for name, row in zip(names, found.loadings, strict=True)
        ),
    )
    out.section(say("Component formulas, for factors scaled from 0 to 1"), found.formulas)


def print_training(out: Console, summary: TrainSummary) -> None:
    _opening(out, summary)
    out.heading(say("Validation of {method}", method=summary.method))
    out.lines(summary.validation)
    if summary.tuning:
        out.lines(
            say("Tuned parameters: {parameters}", parameters=_parameters(summary.tuning)),
            _PAPER_TERMS,
        )
    if summary.pooled_scores:
        _scores(out, summary.pooled_scores, summary.grade_counts, summary.promises)
    if summary.scores:
        out.heading(say("Factor importance: the rise in held-out RPS when a factor is shuffled"))
        leading = list(summary.importance.items())[:_MOST_FACTORS]
        out.table([say("Factor"), "RPS"], ([name, f"{rise:+.4f}"] for name, rise in leading))
    _directions(out, summary)
    for rule in summary.rules:
        _rule(out, rule)
    out.section(say("Cautions"), summary.cautions)
    out.section(say("Verdict"), summary.verdict)


def _rule(out: Console, rule: RuleResult) -> None:
    out.heading(say("The rule '{name}' beside the model", name=rule.name))
    out.lines(rule.formula, *rule.remarks)
    if rule.table:
        out.table(
            ["", say("Accuracy"), say("Hazardous sites missed"), say("Sites over-graded")],
            ([name, *(_rate(share) for _, share in scores)] for name, scores in rule.table),
        )


def print_check(out: Console, summary: CheckSummary) -> None:
    out.lines(say("Sites with a known grade: {rows}", rows=summary.rows))
    out.section(say("How the table was read"), summary.notes)
    if summary.scores:
        scored = {grade: own.rows if own else 0 for grade, own in summary.scores.recall.items()}
        _scores(out, summary.scores, scored, summary.promises)
    out.section(say("Verdict"), summary.verdict)


def print_comparison(out: Console, summary: CompareSummary) -> None:
    _opening(out, summary)
    out.heading(say("Confusion matrices: true grades down, likely grades across"))
    grades = list(summary.grade_counts)
    for name, result in summary.methods.items():
        counts = zip(grades, result.confusion, strict=True)
        out.table(
            [name, *grades], ([g, *(f"{round(n, 1):.10g}" for n in row)] for g, row in counts)
        )
        out.lines("")
    _methods(out, summary)
    _directions(out, summary)
    about = say("This is about {method}, the most accurate on this table.", method=summary.best)
    out.section(say("Verdict"), [*summary.verdict, paragraph(summary.trust.sentence, about)])


def _methods(out: Console, summary: CompareSummary) -> None:
    out.lines(summary.validation, "")
    header: list[Cell] = [say("Method"), say("Accuracy"), say("Kappa"), "RPS"]
    header += [say("Missed by the likely grade"), say("Missed by the action grade")]
    header += [say("Seconds a fit"), say("Against the best"), say("Generations"), say("Parameters")]
    rows: list[list[Cell]] = []
    for name, own in summary.methods.items():
        against = say("within noise") if own.within_noise else say("worse")
        rows.append([name, _rate(own.accuracy), f"{own.kappa:.2f}", f"{own.rps:.3f}"])
        rows[-1] += [percent(r.estimate) if r else "-" for r in (own.missed, own.action_missed)]
        rows[-1].append(f"{own.seconds:.2f}")
        rows[-1].append(say("best") if name == summary.best else against)
        tuning = own.tuning
        rows[-1] += [str(tuning.converged_generation), _parameters(tuning)] if tuning else ["", ""]
    out.table(header, rows)
    if any(own.tuning for own in summary.methods.values()):
        out.lines(_PAPER_TERMS)


def print_graded(out: Console, graded: "Graded | Replay") -> None:
    """A line for each site. The cautions are the same for all, and are left to the caller."""
    added = graded.columns(out.lang).drop(columns=CAUTIONS)
    header: list[Cell] = [say("Row")]
    columns = [[str(number) for number in graded.table.row_numbers]]
    if graded.roles.site:
        header.append(" / ".join(graded.roles.site))
        columns.append([short(name) for name in graded.roles.site_names(graded.table)])
    notes = [name for name in SENTENCE_COLUMNS if name in added]
    if isinstance(graded, Treated):
        added, notes = (
            added[[ACTION, TREATED_GRADE, TREATMENT, FLAGS]].fillna(""),
            [TREATMENT, FLAGS],
        )
        added[TREATMENT] = [
            " | ".join(out.text(line) for line in (*plan.sentences, *plan.alternatives))
            for plan in graded.plans
        ]
    for name, values in added.drop(columns=notes).items():
        header.append(name)
        columns.append([f"{v:.2f}" if isinstance(v, float) else v for v in values.tolist()])
    header.append(" | ".join(notes))
    columns.append([" | ".join(filter(None, row)) for row in added[notes].to_numpy().tolist()])
    out.table(header, zip(*columns, strict=True))


def print_tally(out: Console, graded: "Graded | Replay") -> None:
    action = graded.predictions.action
    tally = ", ".join(f"{g}: {(action == k).sum()}" for k, g in enumerate(graded.model.grades))
    out.lines(
        say(
            "Sites by action grade: {tally}. Flagged for review: {flagged} of {rows}.",
            tally=tally,
            flagged=graded.predictions.flagged().sum(),
            rows=len(graded),
        )
    )
    if isinstance(graded, Treated):
        out.lines(
            say(
                "Sites above their goal: {above}. A treatment was found for {planned}.",
                above=sum(plan.status != "not needed" for plan in graded.plans),
                planned=sum(plan.status == "planned" for plan in graded.plans),
            )
        )


def print_demo(out: Console, title: Cell, graded: Graded, comparison: CompareSummary) -> None:
    """A few lines on a model, its paper's method and its graded sites."""
    training = graded.model.training
    out.heading(title)
    out.lines(training.trust.headline)
    if (scores := training.scores) and scores.action.missed and scores.action.over_graded:
        figures = say(
            "The likely grade is right for {right} of sites. The action grade misses {missed} of "
            "hazardous sites, with {over} false alarms.",
            right=percent(scores.accuracy.estimate),
            missed=percent(scores.action.missed.estimate),
            over=percent(scores.action.over_graded.estimate),
        )
        out.lines(figures)
    each = (f"{name} {percent(own.accuracy.estimate)}" for name, own in comparison.methods.items())
    out.lines(say("Accuracy on splits like the paper's: {methods}.", methods=", ".join(each)))
    print_tally(out, graded)


def _opening(out: Console, summary: TableSummary) -> None:
    if summary.simulated:
        out.lines(say("This table is simulated. It says nothing about any real mine."))
    out.lines(
        say("Rows of {table}: {rows}", table=summary.provenance.table, rows=summary.rows),
        say("Inputs: {inputs}", inputs=", ".join(summary.features)),
    )
    if summary.grade_order:
        tally = ", ".join(f"{grade}: {count}" for grade, count in summary.grade_counts.items())
        out.lines(summary.grade_order, say("Sites by grade: {tally}", tally=tally))
    out.section(say("How the table was read"), summary.notes)
    stops = [each.message for each in summary.findings if each.severity == "stop"]
    out.section(
        say("Audit"), [each.message for each in summary.findings if each.severity != "stop"]
    )
    out.section(say("To settle before training"), stops)


def _directions(out: Console, summary: ValidatedSummary) -> None:
    out.heading(say("Directions"))
    rows: list[list[Cell]] = [
        [name, DIRECTIONS[own.direction], DIRECTION_SOURCES[own.source]]
        for name, own in summary.directions.items()
    ]
    if rows:
        out.table([say("Factor"), say("As it grows"), say("Decided by")], rows)
    out.lines(*summary.direction_notes)


def _scores(
    out: Console, scores: Scores, counts: dict[str, int], promises: Sequence[Promise]
) -> None:
    kinds = (scores.likely, scores.action)
    rows: list[list[Cell]] = [
        [say("Accuracy"), _rate(scores.accuracy), ""],
        [say("Hazardous sites missed"), *(_rate(kind.missed) for kind in kinds)],
        [say("Sites over-graded"), *(_rate(kind.over_graded) for kind in kinds)],
        [say("Most dangerous called safest"), *(_rate(k.worst_called_safest) for k in kinds)],
    ]
    out.lines("")
    out.table([say("With 95% intervals"), say("Likely grade"), say("Action grade")], rows)
    promised = {
        promise.grade: say(
            "{rate}, at most {upper}", rate=percent(promise.rate), upper=percent(promise.upper)
        )
        for promise in promises
        if promise.rows
    }
    header: list[Cell] = [say("Grade"), say("Sites"), say("Recall"), say("By guessing")]
    rows = []
    for grade, count in counts.items():
        rows.append([grade, str(count), _rate(scores.recall[grade])])
        rows[-1].append(percent(grade == scores.commonest_grade))
        rows[-1] += [_rate(scores.action.missed_by_grade.get(grade)), promised.get(grade, "-")]
    out.lines("")
    out.table([*header, say("Missed by action grade"), say("Promised")], rows)
    out.lines(
        "",
        say(
            "RPS {rps} (guessing: {guess}; lower is better). Kappa {kappa}. Stated probabilities "
            "were off by {error} on average.",
            rps=f"{scores.rps:.3f}",
            guess=f"{scores.guess_rps:.3f}",
            kappa=f"{scores.kappa:.2f}",
            error=percent(scores.calibration_error),
        ),
    )


def _rate(rate: Rate | None) -> str:
    return f"{rate.estimate:.1%} ({rate.low:.1%}-{rate.high:.1%})" if rate else "-"


def _parameters(tuning: Tuning) -> str:
    return ", ".join(f"{name} {short(value)}" for name, value in tuning.settings.items())
