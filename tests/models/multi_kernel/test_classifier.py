import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from minerisk import MultiKernelClassifier, RiskGrader
from minerisk.grading.skill import ranked_probability_score
from minerisk.models.preprocessing.log_standardiser import LogStandardiser


@pytest.mark.slow
@parametrize_with_checks([MultiKernelClassifier(), RiskGrader(cv=2)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [150, 700, 2500])
def test_it_beats_a_forest_on_a_smooth_law_at_every_size(simulate, rows):
    (X, y), (new, truth) = simulate(rows), simulate(2000, seed=1)
    ours, forest = (
        ranked_probability_score(model.fit(X, y).predict_proba(new), truth).mean()
        for model in (MultiKernelClassifier(), RandomForestClassifier(50, random_state=0))
    )
    assert ours < 0.95 * forest


@pytest.mark.slow
@pytest.mark.parametrize("directions", ["auto", None])
def test_low_rank_grades_as_well_as_the_exact_kernels(monkeypatch, directions):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3200, 12))
    y = np.digitize(X[:, :6].sum(axis=1) + X[:, 0] * X[:, 1] + rng.normal(size=3200), [0, 2])

    def error():
        model = MultiKernelClassifier(monotonic_cst=directions).fit(X[:1100], y[:1100])
        return ranked_probability_score(model.predict_proba(X[1100:]), y[1100:]).mean()

    low_rank = error()
    monkeypatch.setattr("minerisk.models.multi_kernel.fitting.EXACT_ROWS", 1100)
    assert low_rank == pytest.approx(error(), rel=0.02)


def test_a_long_table_keeps_a_bounded_model_and_its_rare_grade(simulate):
    X, y = simulate(4000, cuts=(0, 3), blur=0.1)
    model = MultiKernelClassifier().fit(X, y)
    boundaries, ordinal, _ = model.ensemble_.members
    assert len(boundaries.interpolant.anchors) == len(ordinal.rest.anchors) == 750
    assert len(ordinal.free.centres) == 500
    assert np.sum(y == 2) < 30
    assert model.predict_proba(X[y == 2])[:, 2].mean() > 0.4


def test_it_finds_a_hazard_that_no_factor_shows_alone():
    X = np.random.default_rng(0).uniform(-1, 1, (700, 4))
    y = X[:, 0] * X[:, 1] > 0
    assert MultiKernelClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.88


def test_grades_set_by_thresholds_are_learned_as_well_as_a_forest_learns_them():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = np.digitize(X, [0.3, 0.9, 1.5]).max(axis=1)
    ours, forest = (
        model.fit(X[:500], y[:500]).score(X[500:], y[500:])
        for model in (MultiKernelClassifier(), RandomForestClassifier(100, random_state=0))
    )
    assert ours > forest - 0.01


def test_heavy_tails_are_logged_and_order_is_kept_beyond_them():
    z = np.random.default_rng(0).normal(size=(300, 2))
    X = np.column_stack([np.exp(3 * z[:, 0]), 100 - np.exp(z[:, 1])])
    scale = LogStandardiser.of(X)
    assert scale.logged.tolist() == [True, False]
    assert np.corrcoef(scale(X)[:, 0], z[:, 0])[0, 1] > 0.999
    probes = np.array([-5.0, 0, 1e-9, 1, 1e9, 1e12])[:, None] * [1, 1]
    assert (np.diff(scale(probes)[:, 0]) > 0).all()
