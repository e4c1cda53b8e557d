import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from minerisk import (
    Folds,
    GridSearch,
    InputError,
    Limit,
    LSSVMClassifier,
    RiskGrader,
    SVMClassifier,
    TunedClassifier,
)
from minerisk.grading import assessment
from minerisk.grading.conformal import likeliest

GRADES = ["low", "mid", "high"]
ESTIMATORS = [None] + [
    make_pipeline(StandardScaler(), last)
    for last in (
        SVMClassifier(),
        LSSVMClassifier(multiclass="tree"),
        SVC(),
        RandomForestClassifier(20, random_state=0),
        NearestCentroid(),
    )
]


@pytest.fixture(scope="module")
def X(past_sites):
    return past_sites.drop(columns="risk")


@pytest.fixture(scope="module")
def grader(X, past_sites):
    return RiskGrader(grades=GRADES).fit(X, past_sites["risk"])


def site(**changes):
    usual = {"span": 12.0, "strength": 95.0, "noise": 0.0, "rock": "granite"} | changes
    return pd.DataFrame([usual.values()], columns=["span (m)", "strength (MPa)", "noise", "rock"])


def with_counts(counts, seed=0):
    y = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + 1.5 * y[:, None], y


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_any_estimator_gives_calibrated_probabilities_and_cautious_grades(simulate, estimator):
    (X, y), (new, truth) = simulate(200), simulate(2000, seed=1)
    graded = RiskGrader(estimator).fit(X, y).assess(new, reasons=False)
    chances = graded.filter(like="p_").to_numpy()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert chances.max(axis=1).mean() == pytest.approx(
        (graded.likely_grade == truth).mean(), abs=0.07
    )
    assert (graded.action_grade >= graded.likely_grade).all()
    assert (graded.action_grade < truth)[truth > 0].mean() < 0.16
    assert graded["flags"].str.contains("outside").mean() < 0.05


def test_the_columns_follow_the_order_of_danger_and_keep_the_index(grader, X):
    graded = grader.assess(X.iloc[[5, 3]])
    names = ["likely_grade", "action_grade", "p_low", "p_mid", "p_high", "flags", "reasons"]
    names.append("cautions")
    assert (list(graded), list(graded.index)) == (names, [5, 3])
    by_label = graded[[f"p_{label}" for label in grader.classes_]]
    np.testing.assert_allclose(by_label, grader.predict_proba(X.iloc[[5, 3]]))


def test_text_labels_without_an_order_fit_but_cannot_be_assessed(X, past_sites):
    unordered = RiskGrader().fit(X, past_sites["risk"])
    assert unordered.score(X, past_sites["risk"]) > 0.75
    with pytest.raises(InputError, match="order of the grades is unknown: high, low, mid"):
        unordered.assess(X)


def test_it_works_in_a_pipeline(simulate):
    assert (
        cross_val_score(make_pipeline(StandardScaler(), RiskGrader()), *simulate(), cv=2).min()
        > 0.65
    )


def test_equal_probabilities_go_to_the_more_dangerous_grade():
    assert likeliest(np.array([[0.5, 0.5, 0], [0.4, 0.2, 0.4], [0.5, 0.3, 0.2]])).tolist() == [
        1,
        2,
        0,
    ]


@pytest.mark.parametrize("estimator", ESTIMATORS[:3])
@pytest.mark.parametrize("counts", [(30, 10, 1), (30, 10, 3), (2, 2, 2), (1, 1), (30, 1)])
def test_tiny_grades_are_kept_and_predict_agrees_with_probabilities(counts, estimator):
    X, y = with_counts(counts)
    fitted = RiskGrader(estimator).fit(X, y)
    chances = fitted.predict_proba(X)
    assert chances.shape == (len(y), len(counts))
    assert (fitted.predict(X) == chances.argmax(axis=1)).all()
    assert fitted.promises_[-1].rate == (1 if counts[-1] == 1 else 1 / (counts[-1] + 1))
    assert fitted.assess(X).action_grade.iloc[-1] == len(counts) - 1


def test_rare_grades_are_still_caught():
    fitted = RiskGrader().fit(*with_counts((61, 91, 9, 9)))
    new, truth = with_counts((0, 0, 300, 300), seed=1)
    assert (fitted.assess(new, reasons=False).action_grade >= truth).mean() > 0.8


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_units_and_constant_columns_change_no_grade(simulate, estimator):
    (X, y), (new, _) = simulate(), simulate(200, seed=1)
    plain = RiskGrader(estimator).fit(X, y).assess(new)
    scaled = RiskGrader(estimator).fit(X * 1e-12, y).assess(new * 1e-12)
    pd.testing.assert_frame_equal(plain.iloc[:, :5], scaled.iloc[:, :5], atol=5e-3)
    if estimator is None:
        padded = RiskGrader().fit(X.assign(level=0.1), y).assess(new.assign(level=0.1))
        pd.testing.assert_frame_equal(plain, padded)


def test_a_column_constant_within_one_fold_gives_no_nan(simulate):
    X, y = simulate(60)
    X["rare"] = np.arange(60) == 7
    assert np.isfinite(RiskGrader().fit(X, y).predict_proba(X)).all()


def test_a_row_alone_equals_the_row_in_a_batch_or_a_chunk(grader, X, monkeypatch):
    batch = grader.assess(X[:12], similar=2)
    alone = pd.concat([grader.assess(X.iloc[[row]], similar=2) for row in range(12)])
    pd.testing.assert_frame_equal(batch, alone)
    monkeypatch.setattr(assessment, "CHUNK_ROWS", 5)
    pd.testing.assert_frame_equal(batch, grader.assess(X[:12], similar=2))


@pytest.mark.slow
def test_a_lower_miss_rate_never_lowers_an_action_grade(simulate):
    (X, y), (new, _) = simulate(), simulate(500, seed=1)
    actions = [
        RiskGrader(miss_rate=rate).fit(X, y).assess(new, reasons=False).action_grade
        for rate in (0.5, 0.2, 0.1, 0.03, 0.001)
    ]
    steps = np.diff(actions, axis=0)
    assert (steps.min(), steps.max()) == (0, 1)


def test_a_model_without_skill_says_so_in_its_cautions_and_flags_no_site(simulate):
    X, y = simulate()
    shuffled = RiskGrader().fit(X, np.random.default_rng(0).permutation(y))
    assert shuffled.assess(X)["cautions"].str.contains("no skill").all()
    assert (shuffled.assess(X)["flags"] == "").all()
    assert RiskGrader().fit(X[:20], y[:20]).assess(X)["cautions"].str.contains("too few rows").all()


def test_an_ordinary_safe_site_has_no_flag_and_its_reasons_name_the_causes(grader):
    safe, risky = (grader.assess(site(span=span)).iloc[0] for span in (12.0, 55.5))
    assert (safe.action_grade, safe["flags"]) == ("low", "")
    assert "strength (MPa) = 95 lowers the risk" in safe.reasons
    assert risky.reasons.startswith("span (m) = 55.5 raises the risk")


@pytest.mark.parametrize(
    ("changes", "flag"),
    [
        ({"strength": 900.0}, "far outside"),
        ({"noise": -1e300}, "far outside"),
        ({"span": None, "noise": None, "rock": None}, "most inputs are missing"),
    ],
)
def test_a_site_far_outside_or_mostly_empty_gets_the_highest_action_grade(grader, changes, flag):
    graded = grader.assess(site(**changes)).iloc[0]
    assert graded.action_grade == "high"
    assert flag in graded["flags"]


def test_a_broken_correlation_is_outside_though_each_factor_is_in_range():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1)) + 0.1 * rng.normal(size=(150, 2))
    flags = RiskGrader().fit(X, X[:, 0] > 0).assess([[1.2, -1.2], [1.2, 1.2]])["flags"]
    assert flags.str.contains("combination").tolist() == [True, False]


def test_an_unseen_category_is_flagged_and_graded_as_if_missing(grader):
    unseen, missing = (grader.assess(site(rock=rock)).iloc[0] for rock in ("salt", None))
    assert "rock has a category unseen" in unseen["flags"]
    assert missing["flags"] == "rock is missing"
    assert unseen.drop("flags").equals(missing.drop("flags"))


def test_a_site_is_not_cleared_when_the_reading_that_matters_is_missing():
    X = np.random.default_rng(0).uniform(size=(150, 3))
    graded = (
        RiskGrader().fit(X, 1 * (X[:, 0] > 0.8)).assess([[np.nan, 0.5, 0.5], [0.2, np.nan, 0.5]])
    )
    assert graded.action_grade.tolist() == [1, 0]


def test_similar_cases_are_named_by_their_index(grader, X, past_sites):
    nearest = grader.assess(X.iloc[[40]], similar=3).similar_cases.iloc[0].split(" | ")
    assert (len(nearest), nearest[0]) == (3, f"row 40: grade {past_sites.risk[40]}")


@pytest.mark.parametrize(
    "limits", [{"noise": {1.0: "worst"}}, [Limit(column="noise", grade="worst", at_least=1)]]
)
def test_a_limit_can_demand_a_grade_that_training_never_saw(X, past_sites, limits):
    fitted = RiskGrader(grades=[*GRADES, "worst"], limits=limits).fit(X, past_sites["risk"])
    graded = fitted.assess(pd.concat([site(noise=value) for value in (0.99, 1.0, np.nan)]))
    assert graded.action_grade.tolist() == ["low", "worst", "worst"]
    assert graded["flags"].iloc[1] == "legal limit reached: noise ≥ 1"


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        ({"miss_rate": 10}, {}, "between 0 and 1"),
        ({"grades": [0, 1]}, {}, "labels are: 0, 1, 2"),
        ({"limits": {"depth": {1: 2}}}, {}, "'depth'"),
        ({}, {"noise": ["n/a"] + [1] * 119}, "'noise' holds text among its numbers"),
        ({}, {"noise": np.inf}, "'noise' holds infinity"),
    ],
)
def test_bad_input_names_its_cause(simulate, options, change, cause):
    X, y = simulate()
    with pytest.raises(InputError, match=cause):
        RiskGrader(**options).fit(X.assign(**change), y)


class Spy(ClassifierMixin, BaseEstimator):
    """Records the first column of the rows that each fit learned from and was asked about."""

    seen = []  # noqa: RUF012

    def __init__(self, knob=1):
        self.knob = knob

    def fit(self, X, y):
        self.classes_, self.learned_ = np.unique(y), X[:, 0]
        return self

    def predict(self, X):
        self.seen.append((self.learned_, X[:, 0]))
        return np.full(len(X), self.classes_[0])


@pytest.mark.parametrize("time_ordered", [False, True])
def test_groups_and_time_order_reach_tuning_and_calibration(time_ordered):
    Spy.seen.clear()
    rows = np.arange(300)
    groups = None if time_ordered else rows // 10
    tuned = make_pipeline(TunedClassifier(Spy(), GridSearch(), {"knob": [1, 2]}))
    cv = Folds(time_ordered=True) if time_ordered else None
    RiskGrader(tuned, cv=cv).fit(rows[:, None], rows % 2, groups)
    assert len(Spy.seen) >= 10
    for learned, asked in Spy.seen:
        assert not set(learned // 10) & set(asked // 10) or time_ordered
        assert learned.max() + 1 < asked.min() or not time_ordered


def test_a_table_of_categories_alone_is_graded():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"rock": rng.choice(["shale", "granite"], 80), "water": rng.choice(["a", "b"], 80)}
    )
    graded = RiskGrader().fit(X, 1 * (X.rock == "shale")).assess(X)
    assert (graded.action_grade == (X.rock == "shale")).all()
    assert (graded["flags"] == "").all()


def test_too_many_category_columns_are_refused():
    X = pd.DataFrame(np.tile(np.arange(30)[:, None], 101)).astype("category")
    with pytest.raises(InputError, match="3,030 columns"):
        RiskGrader().fit(X, np.arange(30) % 2)


@pytest.mark.parametrize("tick", ["yes", 1.0])
def test_an_empty_tick_box_means_no(tick):
    X = pd.DataFrame(
        {"span": np.random.default_rng(0).uniform(size=200), "fault": [tick, *[np.nan] * 19] * 10}
    )
    fitted = RiskGrader().fit(X, 1 * ((X.span > 0.7) | X.fault.notna()))
    graded = fitted.assess(pd.DataFrame({"span": 0.2, "fault": [tick, np.nan]}))
    assert (graded.action_grade.tolist(), graded["flags"].tolist()) == ([1, 0], ["", ""])


def test_a_gap_is_filled_with_the_worst_category_the_far_tail_and_with_other_gaps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(400, 5)), columns=list("abcde"))
    X["rock"] = rng.choice(list("ABCDEFG"), 400, p=[0.155] * 6 + [0.07])
    fitted = RiskGrader().fit(X, 1 * ((X.a > 0.6) & (X.b > 0.6) | (X.c > 0.965) | (X.rock == "G")))
    safe = {"a": 0.2, "b": 0.2, "c": 0.5, "d": 0.5, "e": 0.5, "rock": "A"}
    gaps = [{}, {"a": None, "b": None}, {"c": None}, {"rock": None}, {"rock": "Gg"}]
    graded = fitted.assess(pd.DataFrame([safe | gap for gap in gaps]))
    assert graded.action_grade.tolist() == [0, 1, 1, 1, 1]


@pytest.mark.parametrize("columns", [20, 50, 100])
def test_ordinary_sites_of_a_wide_table_are_not_outside(columns):
    X = np.random.default_rng(0).normal(size=(660, columns))
    flags = RiskGrader(cv=2).fit(X[:60], X[:60, 0] > 0).assess(X[60:], reasons=False)["flags"]
    assert flags.str.contains("outside").mean() < 0.05


def test_a_value_shrunk_by_a_slip_of_units_is_far_outside(grader):
    assert "far outside" in grader.assess(site(span=0.02))["flags"].iloc[0]


def test_an_ordered_categorical_gives_the_order_of_the_grades(simulate):
    X, y = simulate()
    assert RiskGrader(cv=2).fit(X, pd.Categorical(3 - y, [3, 2, 1], ordered=True)).grades_ == [
        3,
        2,
        1,
    ]


def test_numbered_categories_and_columns_are_matched_by_name(simulate):
    X, y = simulate()
    X = X.set_axis([0, 1, 2], axis=1).assign(k=pd.Categorical(y % 2)).rename(columns={"k": 3})
    fitted = RiskGrader(limits={2: {9: 2.0}}).fit(X, y)
    new = X[:2].astype(float)
    new.iloc[1, 3] = np.nan
    assert fitted.assess(new.iloc[:, ::-1]).iloc[0].equals(fitted.assess(X[:2]).iloc[0])


def test_splits_given_as_a_generator_serve_the_search_and_the_thresholds(simulate):
    X, y = simulate()
    tuned = TunedClassifier(LSSVMClassifier(), GridSearch(2))
    assert RiskGrader(tuned, cv=Folds(3).split(X, y)).fit(X, y).promises_[0].rows == np.sum(y == 1)
    with pytest.raises(InputError, match="at least 2 folds"):
        RiskGrader(cv=1).fit(X, y)
