"""Summaries made by hand, so that the page can be checked against known figures."""

import numpy as np
import pytest

from minerisk.evaluation.results import CalibrationBin, Errors, Rate, Scores
from minerisk.grading.conformal import Promise
from minerisk.messages import say
from minerisk.workflow.results import summaries
from minerisk.workflow.results.provenance import provenance

GRADES = {"Stable": 60, "Unstable": 30, "Failure": 10}
TUNING = summaries.Tuning(
    parameters={"C": 145.5, "gamma": 0.26},
    paper_parameters={"gamma": 145.5, "sigma": 1.387},
    history=[0.81, 0.84, 0.84, 0.97, 0.97],
    converged_generation=3,
)


def rate(estimate):
    return Rate(estimate=estimate, low=estimate * 0.8, high=min(1, estimate + 0.07), rows=100)


def errors(missed, over_graded, confusion):
    return Errors(
        missed=rate(missed),
        over_graded=rate(over_graded),
        worst_called_safest=rate(0.002),
        missed_by_grade={"Unstable": rate(missed), "Failure": None},
        confusion=confusion,
    )


def structure(factors):
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, len(factors)))
    rows[:, -1] -= rows[:, -2]
    correlations = np.corrcoef(rows.T)
    eigenvalues, vectors = (part[..., ::-1] for part in np.linalg.eigh(correlations))
    kept = 1 + len(factors) // 2
    return summaries.CorrelationSummary(
        factors=factors,
        correlations=correlations.tolist(),
        p_values=np.exp(-40 * abs(correlations)).tolist(),
        eigenvalues=eigenvalues.tolist(),
        cumulative_variance=(eigenvalues.cumsum() / len(factors)).tolist(),
        loadings=vectors[:, :kept].tolist(),
        formulas=[" + ".join(f"0.123 {name}" for name in factors)] * kept,
        sites=[(x, y, index % 3) for index, (x, y) in enumerate(rows[:, :2])],
    )


def table_summary(factors=("Depth (m)", "Span (m)", "RQD")):
    return summaries.TableSummary(
        rows=100,
        features=list(factors),
        grade_counts=GRADES,
        target="State",
        ordered=True,
        grade_order=say("Grades as given."),
        time_ordered=False,
        simulated=True,
        columns=[
            summaries.ColumnUse(name=name, kind="number", unit=None, empty=0, role="input")
            for name in factors
        ],
        notes=[say("Skipped {name}.", name=factors[0])],
        findings=[summaries.Finding(kind="wild", severity="warning", message=say("A wild value."))],
        structure=structure(list(factors)),
        provenance=provenance("train", "stopes.xlsx", "ab" * 32, {"target": "State", "seed": 7}),
    )


def train_summary(factors=("Depth (m)", "Span (m)", "RQD"), skill="clear"):
    scores = Scores(
        accuracy=rate(0.78),
        commonest_grade="Stable",
        commonest_accuracy=0.6,
        recall={"Stable": rate(0.9), "Unstable": rate(0.63), "Failure": None},
        kappa=0.58,
        rps=0.1,
        guess_rps=0.2,
        skill=skill,
        likely=errors(0.35, 0.09, [[54, 6, 0], [9, 19, 2], [0, 5, 5]]),
        action=errors(0.08, 0.36, [[36, 20.3, 3.7], [2, 20, 8], [0, 1, 9]]),
        calibration=[CalibrationBin(stated=p, observed=p**1.1, count=50) for p in (0.1, 0.5, 0.9)],
        calibration_error=0.04,
        trade_off=[(1, 0), (0.35, 0.09), (0.08, 0.36), (0, 1)],
        outside=0.02,
    )
    return summaries.TrainSummary(
        **dict(table_summary(factors)),
        method="ga-lssvm",
        miss_rate=0.1,
        accuracy=scores.accuracy,
        scores=scores,
        validation=say("Five folds."),
        verdict=[say("The verdict.")],
        cautions=[say("A caution.")],
        promises=[Promise(grade="Unstable", rows=30, rate=0.1, upper=0.19)],
        importance={name: 0.05 / (1 + place) - 0.002 for place, name in enumerate(factors)},
        tuning=TUNING,
    )


def compare_summary():
    def result(accuracy, p_value, tuning):
        return summaries.MethodResult(
            accuracy=rate(accuracy),
            kappa=0.5,
            rps=0.1,
            missed=rate(0.2),
            confusion=[[54, 6, 0], [9, 19, 2], [0, 5, 5]],
            tuning=tuning,
            seconds=0.3,
            p_value=p_value,
            within_noise=p_value is None or p_value > 0.05,
        )

    return summaries.CompareSummary(
        **dict(table_summary()),
        validation=say("Five folds."),
        verdict=[say("The verdict.")],
        best="auto",
        commonest_accuracy=0.6,
        methods={
            "pca-bp": result(0.62, 0.0004, None),
            "auto": result(0.81, None, None),
            "ga-lssvm": result(0.78, 0.4, TUNING),
        },
    )


@pytest.fixture
def inspected():
    return table_summary


@pytest.fixture
def trained():
    return train_summary


@pytest.fixture
def compared():
    return compare_summary
