import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import minerisk
from minerisk import (
    GridSearch,
    InputError,
    LSSVMClassifier,
    RiskGrader,
    SVMClassifier,
    TunedClassifier,
)
from minerisk.utils import parallel
from minerisk.workflow.methods import METHODS, tuning_cautions

OPTIONS = {"target": "risk", "grades": ["low", "mid", "high"]}


@pytest.fixture(scope="module")
def model(past_sites):
    return minerisk.train(past_sites, **OPTIONS)


def table(X, y):
    return X.assign(risk=y)


@pytest.mark.slow
def test_the_summary_holds_the_account(model, past_sites):
    summary = model.summary
    assert summary["grade_counts"] == past_sites.risk.value_counts()[OPTIONS["grades"]].to_dict()
    assert summary["features"] == ["span (m)", "strength (MPa)", "noise", "rock"]
    assert summary["accuracy"]["rows"] == summary["rows"] == 90
    assert summary["accuracy"]["low"] > summary["scores"]["commonest_accuracy"]
    assert list(summary["importance"])[:2] == ["span (m)", "strength (MPa)"]
    assert "clear skill" in summary["verdict"][-1]


def test_the_number_of_cores_changes_nothing(model, past_sites, monkeypatch):
    monkeypatch.setattr(parallel, "MOST_THREADS", 1)
    assert minerisk.train(past_sites, **OPTIONS).to_bytes() == model.to_bytes()


def test_a_graded_frame_keeps_its_rows_columns_and_index(model, past_sites):
    new = past_sites.iloc[[7, 2], ::-1]
    graded = model.grade(new)
    pd.testing.assert_frame_equal(graded.iloc[:, :5], new)
    np.testing.assert_allclose(graded.filter(like="p_").sum(axis=1), 1, atol=1e-12)


def test_reasons_quote_the_users_own_header_and_cell(model, past_sites):
    new = past_sites.iloc[[1]].drop(columns="span (m)").assign(**{"Span (ft)": 180})
    assert model.grade(new).reasons.iloc[0].startswith("Span (ft) = 180 raises the risk")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "de-svm", "ga-lssvm"])
def test_shuffled_grades_score_near_chance_and_show_no_skill(simulate, method):
    X, y = simulate(160, cuts=(-0.5, 0.5))
    shuffled = minerisk.train(
        table(X, np.random.default_rng(0).permutation(y)), "risk", grades="ascending", method=method
    )
    assert shuffled.training.accuracy.low < 1 / 3 < shuffled.training.accuracy.high
    assert "no skill" in shuffled.summary["verdict"][-1]
    assert shuffled.grade(X)["cautions"].str.contains("no skill").all()


@pytest.mark.slow
def test_grouping_by_mine_exposes_a_model_that_only_knows_the_mine():
    rng = np.random.default_rng(0)
    mines = np.repeat(np.arange(20), 5)
    X = pd.DataFrame(
        rng.normal(size=(20, 4))[mines] + rng.normal(size=(100, 4)) / 5, columns=list("abcd")
    )
    sites = table(X, mines % 2).assign(mine=mines).sample(frac=1, random_state=0)
    unnamed = minerisk.train(sites.drop(columns="mine"), "risk", grades="ascending")
    assert unnamed.training.accuracy.estimate > 0.85
    assert (
        minerisk.train(sites, "risk", grades="ascending", group="mine").training.accuracy.low < 0.5
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "caution"),
    [((30, 10, 1), "Grade 2 cannot be validated"), ((30, 10, 3), "Grade 2 has too few sites (3)")],
)
def test_a_rare_grade_is_kept_and_its_limits_are_said(counts, caution):
    y = np.repeat([0, 1, 2], counts)
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None], columns=list("abc")
    )
    summary = minerisk.train(table(X, y), "risk", grades="ascending").summary
    assert list(summary["grade_counts"].values()) == list(counts)
    assert any(caution in line for line in summary["cautions"])


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_on_two_rows_a_grade(method):
    sites = pd.DataFrame({"a": [1.5, 2.2, 3.9, 3.1], "b": [5, 3.5, 4, 1], "risk": [0, 1, 0, 1]})
    trained = minerisk.train(sites, "risk", grades="ascending", method=method, keep="a,b")
    assert trained.grade(sites)["cautions"].str.contains("too few rows").all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "svm"}, "no method 'svm'"),
        ({"kernel": "poly"}, "not to auto"),
        ({"method": "lssvm", "kernel": "cubic"}, "no kernel 'cubic'"),
        ({"miss_rate": 10}, "between 0 and 1"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_option_is_refused(past_sites, options, cause):
    with pytest.raises(InputError, match=cause):
        minerisk.train(past_sites, **OPTIONS, **options)


def test_a_best_value_on_the_edge_and_a_solver_that_gave_up_are_said(simulate):
    X, y = simulate(40)
    tuned = TunedClassifier(
        SVMClassifier(kernel="poly", gamma=1.0), GridSearch(), {"C": (1e3, 1e4)}
    )
    with pytest.warns(ConvergenceWarning):
        said = [str(line) for line in tuning_cautions(RiskGrader(tuned).fit(X + 1e5, y))]
    assert any("did not converge" in line for line in said)
    narrow = TunedClassifier(LSSVMClassifier(), GridSearch(2), {"C": (1e-4, 1.0)})
    [edge] = tuning_cautions(RiskGrader(narrow).fit((X - X.mean()) / X.std(), y))
    assert "best C lies on the edge" in str(edge)


@pytest.mark.slow
def test_the_cause_of_a_single_event_in_a_sequence_is_kept_and_mere_drift_is_named():
    rng = np.random.default_rng(1)
    log = pd.DataFrame({"span": rng.uniform(1, 9, 400), "water": rng.uniform(0, 5, 400)})
    log.loc[355:395, "water"] += 50
    log["pressure"] = np.cumsum(rng.normal(size=400))
    log["risk"] = 1 * ((log.span > 5) | (log.water > 30))
    model = minerisk.train(log, "risk", grades="ascending", time_ordered=True)
    assert model.grade(log.iloc[[360]].assign(span=1.2)).likely_grade.item() == "1"
    assert any(line.endswith("sequence: pressure.") for line in model.summary["cautions"])
