import numpy as np
import pytest

from minerisk import MultiKernelClassifier
from minerisk.grading.skill import ranked_probability_score


def graded(latent, rng):
    noisy = latent + 0.5 * rng.normal(size=len(latent))
    return np.digitize(noisy, np.quantile(noisy, [0.4, 0.75]))


@pytest.mark.parametrize("seed", range(4))
def test_clear_effects_get_a_direction_and_turning_or_absent_ones_none(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 7))
    turning = 0.6 * (X[:, 2] - 0.5) ** 2 + X[:, 3] * (X[:, 4] + 0.4)
    model = MultiKernelClassifier().fit(X, graded(X[:, 0] - X[:, 1] + turning, rng))
    assert model.signs_.tolist() == [1, -1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("seed", range(4))
def test_correlated_factors_teach_no_wrong_direction(seed):
    rng = np.random.default_rng(seed)
    cause, *own = rng.normal(size=(3, 300))
    protective, bystander = 0.8 * cause + 0.6 * np.array(own)
    X, y = np.column_stack([cause, protective, bystander]), graded(2 * cause - protective, rng)
    assert np.corrcoef(protective, y)[0, 1] > 0.2
    signs = MultiKernelClassifier().fit(X, y).signs_
    assert (signs[0], signs[2]) == (1, 0)
    assert signs[1] <= 0


def test_repeated_surveys_are_not_taken_for_evidence():
    rng = np.random.default_rng(0)
    sites = np.repeat(np.arange(25), 10)
    X = rng.normal(size=(25, 6))[sites] + 0.01 * rng.normal(size=(250, 6))
    model = MultiKernelClassifier().fit(X, rng.integers(0, 2, 25)[sites], groups=sites)
    assert not model.signs_.any()


def test_a_given_direction_is_kept_and_said_to_be_contradicted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 4))
    y = graded(X[:, 0] + X[:, 1] + X[:, 2] ** 2, rng)
    model = MultiKernelClassifier(monotonic_cst=[1, -1, 1, 1]).fit(X, y)
    assert model.signs_.tolist() == [1, -1, 1, 1]
    assert model.contradicted_.tolist() == [False, True, True, False]


def test_directions_cost_little_where_free_factors_interact():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2300, 5))
    y = graded(X[:, 0] - 0.7 * X[:, 1] + X[:, 2] * X[:, 3], rng)
    directed, free = (
        ranked_probability_score(model.fit(X[:300], y[:300]).predict_proba(X[300:]), y[300:]).mean()
        for model in (MultiKernelClassifier(), MultiKernelClassifier(monotonic_cst=None))
    )
    assert directed < 1.05 * free
