"""The tables are those of Yuan, Cao, Xiong, Li and Wang, Water 14(24), 4075, 2022."""

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler

from minerisk.messages import InputError
from minerisk.models.preprocessing.pca import CorrelationPCA
from minerisk.solvers.principal_components import principal_components

CORRELATIONS = np.array(
    [
        [1.0, -0.366, -0.389, 0.001, -0.325, -0.05, -0.342, -0.046, 0.104],
        [-0.366, 1.0, 0.273, -0.432, -0.045, -0.465, 0.163, -0.15, 0.01],
        [-0.389, 0.273, 1.0, -0.084, 0.512, 0.097, 0.296, 0.098, 0.153],
        [0.001, -0.432, -0.084, 1.0, 0.089, 0.695, 0.086, 0.594, -0.039],
        [-0.325, -0.045, 0.512, 0.089, 1.0, 0.227, 0.236, 0.019, -0.309],
        [-0.05, -0.465, 0.097, 0.695, 0.227, 1.0, 0.103, 0.37, -0.093],
        [-0.342, 0.163, 0.296, 0.086, 0.236, 0.103, 1.0, 0.11, -0.005],
        [-0.046, -0.15, 0.098, 0.594, 0.019, 0.37, 0.11, 1.0, 0.061],
        [0.104, 0.01, 0.153, -0.039, -0.309, -0.093, -0.005, 0.061, 1.0],
    ]
)
EIGENVALUES = [2.444, 2.208, 1.233, 0.911, 0.733, 0.584, 0.402, 0.290, 0.196]
LOADINGS = np.array(
    [
        [-0.059, -0.751, -0.031, 0.296, 0.117],
        [-0.565, 0.519, 0.219, -0.363, -0.251],
        [0.1, 0.766, 0.211, 0.451, -0.182],
        [0.884, -0.158, 0.11, -0.173, -0.043],
        [0.321, 0.638, -0.454, 0.367, -0.067],
        [0.858, -0.019, -0.065, 0.103, 0.06],
        [0.188, 0.583, 0.191, -0.246, 0.697],
        [0.664, -0.001, 0.405, -0.288, -0.343],
        [-0.118, -0.123, 0.846, 0.413, 0.096],
    ]
)
SITES = np.array(
    [
        [130.0, 1.0, 35.0, 3589.0, 35.0, 39.0, 0.0, 57481.1, 0.0],
        [130.0, 1.0, 20.0, 1208.0, 0.99, 24.0, 1.0, 12141.3, 94.4],
        [130.0, 1.0, 35.0, 1735.0, 5.97, 28.0, 0.0, 31595.7, 96.3],
        [130.0, 1.0, 35.0, 1644.0, 35.0, 32.0, 2.0, 17144.4, 100.0],
        [130.0, 1.0, 25.0, 2489.5, 25.0, 39.0, 2.0, 19377.7, 100.0],
        [220.0, 1.0, 15.0, 349.0, 15.0, 17.0, 0.0, 3200.0, 0.0],
        [220.0, 1.0, 15.0, 259.0, 15.0, 10.0, 0.0, 2867.0, 0.0],
    ]
)
SCORES = np.array(
    [
        [0.9692, 1.8113, 0.1422, 0.3396, -0.6124],
        [-0.1286, 1.0236, 1.2293, 0.1273, 0.0872],
        [0.0849, 1.2046, 1.2507, 0.5023, -0.4067],
        [0.5255, 2.3128, 1.05, 0.614, 0.2771],
        [0.6189, 1.847, 1.116, 0.3447, 0.3573],
        [-0.2744, 0.6973, 0.0772, 0.0678, -0.2842],
        [-0.4014, 0.7017, 0.0838, 0.0565, -0.291],
    ]
)
# The paper does not give the ranges. These were fitted to its scores, so they check the formula.
LOWEST = np.array([120, -1, 6, 152, 0, 10, 0, 744, 0])
HIGHEST = np.array([350, 1, 35, 8107, 35, 62, 2, 147850, 100])


@pytest.fixture(scope="module")
def fitted():
    """Fitted on simulated rows with exactly the paper's correlations and those ranges."""
    noise = np.random.default_rng(0).normal(size=(120, 9))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0]
    unit = MinMaxScaler().fit_transform(white @ np.linalg.cholesky(CORRELATIONS).T)
    return CorrelationPCA().fit(LOWEST + unit * (HIGHEST - LOWEST))


def test_the_papers_eigenvalues_and_loadings():
    eigenvalues, loadings = principal_components(CORRELATIONS)
    np.testing.assert_allclose(eigenvalues, EIGENVALUES, atol=0.001)
    np.testing.assert_allclose(loadings[:, :5], LOADINGS, atol=0.003)


def test_the_papers_five_components_are_kept(fitted):
    np.testing.assert_allclose(fitted.correlation_, CORRELATIONS, atol=1e-12)
    assert fitted.n_components_ == 5
    assert fitted.explained_[4] == pytest.approx(0.8364, abs=0.001)
    np.testing.assert_allclose(fitted.loadings_, LOADINGS, atol=0.003)


def test_the_papers_scores_from_its_printed_loadings():
    components = CorrelationPCA().fit([LOWEST, HIGHEST])
    components.loadings_ = LOADINGS
    np.testing.assert_allclose(components.transform(SITES), SCORES, atol=0.001)


def test_the_papers_scores_from_its_correlations(fitted):
    np.testing.assert_allclose(fitted.transform(SITES), SCORES, atol=0.005)


def test_units_do_not_matter():
    X = np.c_[SITES, np.zeros(len(SITES))]
    expected = CorrelationPCA().fit_transform(X)
    assert np.isfinite(expected).all()
    units = 10.0 ** np.resize([-12, 0, 12], X.shape[1])
    np.testing.assert_allclose(CorrelationPCA().fit_transform(X * units), expected, atol=1e-9)


def test_a_constant_factor_changes_no_score():
    X = np.c_[SITES, np.resize([0.3, 0.1 + 0.2], len(SITES))]
    new = np.c_[SITES, np.arange(len(SITES))]
    expected = CorrelationPCA().fit_transform(SITES)
    np.testing.assert_allclose(CorrelationPCA().fit(X).transform(new), expected, atol=1e-12)
    assert CorrelationPCA().fit_transform(np.ones((4, 2))).tolist() == [[0]] * 4


@pytest.mark.parametrize("variance", [0, 80, "all"])
def test_a_bad_share_is_refused(variance):
    with pytest.raises(InputError, match="at most 1"):
        CorrelationPCA(variance).fit(SITES)


def test_a_number_of_components_takes_the_place_of_a_share():
    X = np.random.default_rng(0).normal(size=(40, 4))
    whole = CorrelationPCA(variance=1).fit_transform(X)
    np.testing.assert_allclose(CorrelationPCA(n_components=2).fit_transform(X), whole[:, :2])
    for bad in (0, 5, 0.9):
        with pytest.raises(ValueError, match="n_components"):
            CorrelationPCA(n_components=bad).fit(X)
