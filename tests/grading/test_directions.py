import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import minerisk
from minerisk import Folds, InputError, MultiKernelClassifier, RiskGrader
from minerisk.grading.conformal import exceedance
from minerisk.grading.directions import Direction


def awkward_sites(rows, seed):
    """Heavy tails, a category, empty cells, a near copy, and a factor that turns."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, 5))
    z[:, 4] = z[:, 0] + 0.05 * z[:, 4]
    X = pd.DataFrame(np.exp(z), columns=["span", "strength", "dip", "water", "area"])
    X["rock"] = rng.choice(["granite", "shale", "coal"], rows)
    latent = z[:, 0] - z[:, 1] + z[:, 2] ** 2 + z[:, 0] * z[:, 3] + (X.rock == "coal")
    X.loc[::7, "water"] = np.nan
    return X, np.digitize(latent + rng.normal(size=rows), [0, 1.5, 3])


def assert_directions_hold(fitted, seed, count=60):
    """Sweep random sites, which mix the factors of past ones and have gaps, within the range."""
    rng, past = np.random.default_rng(seed), fitted.domain
    sites = rng.permuted(past.cases, axis=0)[:count]
    sites[rng.random(sites.shape) < 0.25] = np.nan
    assert fitted.signs.any()
    for j in np.flatnonzero(fitted.signs):
        values = np.nanquantile(past.cases[:, j], np.linspace(0, 1, 13))[:: fitted.signs[j]]
        swept = np.repeat(sites, len(values), axis=0)
        swept[:, j] = np.tile(values, len(sites))
        predicted = fitted.predict(swept)
        tails = exceedance(predicted.probabilities).reshape(len(sites), len(values), -1)
        assert np.diff(tails, axis=1).min() > -1e-12
        assert np.diff(predicted.action.reshape(len(sites), -1)).min() >= 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_given_directions_hold_even_against_the_table(seed):
    signs = [*np.random.default_rng(seed).permutation([1, -1, 1, 0, 0]), 0]
    grader = RiskGrader(cv=3, monotonic_cst=signs).fit(*awkward_sites(120, seed))
    assert grader.fitted_.signs.tolist() == signs
    assert_directions_hold(grader.fitted_, seed)


@pytest.mark.slow
@pytest.mark.parametrize("cv", [2, Folds(2, time_ordered=True)])
def test_directions_hold_in_a_low_rank_fit_and_in_a_sequence(cv):
    given = {"span": 1, "strength": "auto", "dip": -1}
    grader = RiskGrader(cv=cv, monotonic_cst=given).fit(*awkward_sites(2600, 0))
    assert grader.fitted_.signs.tolist() == [1, -1, -1, 0, 0, 0]
    assert_directions_hold(grader.fitted_, 0)


def test_probabilities_keep_a_direction_far_outside_the_range():
    X, y = awkward_sites(120, 0)
    grader = RiskGrader(cv=2, monotonic_cst={"span": 1}).fit(X, y)
    spans = [-1e90, -5, 0, 1e-9, 0.5, 2, 50, 1e4, 1e90]
    tails = [exceedance(grader.predict_proba(X.assign(span=span))) for span in spans]
    assert np.diff(tails, axis=0).min() > -1e-12


def test_learned_directions_survive_saving(past_sites, tmp_path):
    model = minerisk.train(past_sites, "risk", grades=["low", "mid", "high"])
    model.save(tmp_path / "site.model")
    loaded = minerisk.load(tmp_path / "site.model").grader
    assert loaded.directions == model.grader.directions
    assert loaded.signs.tolist() == [1, -1, 0, 0]
    assert_directions_hold(loaded, 0)


def test_given_free_and_learned_factors_mix_and_follow_the_order_of_danger(simulate):
    X, y = simulate(150)
    given = {"span (m)": -1, "strength (MPa)": "auto"}
    grader = RiskGrader(grades=[2, 1, 0], cv=2, monotonic_cst=given).fit(X, 2 - y)
    assert grader.directions_ == [
        Direction("span (m)", -1, learned=False, contradicted=True),
        Direction("strength (MPa)", -1, learned=True, contradicted=False),
        Direction("noise", 0, learned=False, contradicted=False),
    ]


def test_none_frees_all_and_an_estimators_own_setting_is_used(simulate):
    X, y = simulate(60)
    assert not RiskGrader(cv=2, monotonic_cst=None).fit(X, y).fitted_.signs.any()
    own = MultiKernelClassifier(monotonic_cst={"noise": 1})
    assert RiskGrader(own, cv=2).fit(X, y).fitted_.signs.tolist() == [0, 0, 1]


def test_no_direction_is_learned_against_a_legal_limit(simulate):
    limits = {"span (m)": {40: 2}, "strength (MPa)": {100: 2}}
    assert RiskGrader(cv=2, limits=limits).fit(*simulate()).fitted_.signs.tolist() == [1, 0, 0]


def test_other_estimators_ignore_auto_and_refuse_a_given_direction(simulate):
    X, y = simulate(60)
    other = LogisticRegression(max_iter=2000)
    assert RiskGrader(other, cv=2).fit(X, y).directions_ == []
    with pytest.raises(InputError, match=r"LogisticRegression cannot .*: noise\."):
        RiskGrader(other, monotonic_cst={"noise": 1}).fit(X, y)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"spam": 1}, "names spam, but the factors are: span"),
        ({"rock": 1}, "hold categories: rock"),
        ([1, 0], "each of the 6 factors"),
        ({"span": 0.5}, "each of the 6 factors"),
        ("rising", "each of the 6 factors"),
        (1, "each of the 6 factors"),
    ],
)
def test_a_bad_setting_is_refused(setting, message):
    with pytest.raises(InputError, match=message):
        RiskGrader(monotonic_cst=setting).fit(*awkward_sites(30, 0))


def test_a_direction_needs_ordered_grades(simulate):
    X, y = simulate(40)
    words = np.array(["low", "mid", "high"])[y]
    assert not RiskGrader(cv=2).fit(X, words).fitted_.signs.any()
    with pytest.raises(InputError, match="order of the grades"):
        RiskGrader(monotonic_cst=[1, 0, 0]).fit(X, words)


@pytest.mark.parametrize("grades", [[0, 0, 0], [0, 0, 1], [2, 1, 0]])
def test_a_tiny_table_with_a_constant_factor_keeps_given_directions(grades):
    X = np.array([[1.0, 5], [2, 5], [3, 5]])
    grader = RiskGrader(monotonic_cst=[1, -1]).fit(X, grades)
    assert grader.fitted_.signs.tolist() == [1, -1]
    assert np.diff(exceedance(grader.predict_proba(X)), axis=0).min() > -1e-12
