import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from minerisk.messages import InputError
from minerisk.models.svm import lssvm, svm
from minerisk.models.svm.lssvm import LSSVMClassifier
from minerisk.models.svm.svm import SVMClassifier
from minerisk.solvers.kernels import KERNELS
from minerisk.solvers.svm import working_set

CLASSIFIERS = [SVMClassifier, LSSVMClassifier]


def simulated(rows=150, classes=4):
    X, y = make_classification(rows, 5, n_informative=3, n_classes=classes, random_state=1)
    return minmax_scale(X), y


def assert_matches_svc(X, y, draws):
    """Both solvers stop within 1e-3 of the optimum's conditions, so the margins may differ by a
    few times that. Compare with a reference that is solved much further."""
    rng, agreed = np.random.default_rng(0), []
    for _ in range(draws):
        params = {"C": 2 ** rng.uniform(-5, 15), "gamma": 2 ** rng.uniform(-10, 7)}
        train = rng.random(len(y)) < 0.8
        ours = SVMClassifier(**params).fit(X[train], y[train])
        theirs = SVC(**params, tol=1e-5, decision_function_shape="ovo").fit(X[train], y[train])
        expected = theirs.decision_function(X).reshape(len(X), -1)
        assert ours.converged_
        np.testing.assert_allclose(ours.pairwise_decision(X), expected, rtol=0.01, atol=0.01)
        clear = np.ones(len(X), dtype=bool)
        if len(ours.classes_) > 2:
            votes = np.sort(theirs.set_params(decision_function_shape="ovr").decision_function(X))
            clear = votes[:, -1].round() > votes[:, -2].round()
        agreed.extend((ours.predict(X) == theirs.predict(X))[clear])
    assert np.mean(agreed) >= 0.99


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_matches_svc(classes):
    assert_matches_svc(*simulated(classes=classes), draws=20)


@pytest.mark.parametrize("name", ["squeezing", "goaf", "rockburst", "stope", "liquefaction_cpt"])
def test_svm_matches_svc_on_real_tables(real_data, name):
    table = pd.read_csv(real_data / "tables" / f"{name}.csv")
    y = table.pop("grade").to_numpy()
    assert_matches_svc(minmax_scale(table.fillna(table.median())), y, draws=20)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_defaults_are_svcs(kernel):
    X, y = simulated()
    expected = SVC(kernel=kernel, decision_function_shape="ovo").fit(X, y).decision_function(X)
    margins = SVMClassifier(kernel=kernel).fit(X, y).pairwise_decision(X)
    np.testing.assert_allclose(margins, expected, atol=0.02)


@pytest.mark.parametrize(
    ("estimator", "reference"),
    [
        (SVMClassifier(C=5.0, gamma=2.0), SVC(C=5.0, gamma=2.0)),
        (LSSVMClassifier(C=5.0, kernel="linear"), RidgeClassifier(alpha=1 / 5)),
    ],
)
def test_schemes_match_scikit_learns_wrappers(estimator, reference):
    X, y = simulated()
    expected = OneVsOneClassifier(reference).fit(X, y).predict(X)
    np.testing.assert_array_equal(
        estimator.set_params(multiclass="ovo").fit(X, y).predict(X), expected
    )
    expected = OneVsRestClassifier(reference).fit(X, y).decision_function(X)
    scores = estimator.set_params(multiclass="ova").fit(X, y).decision_function(X)
    np.testing.assert_allclose(scores, expected, atol=0.005)

    expected = np.full(len(y), 3)
    for grade in (2, 1, 0):
        expected[reference.fit(X[y >= grade], y[y >= grade] == grade).predict(X)] = grade
    np.testing.assert_array_equal(
        estimator.set_params(multiclass="tree").fit(X, y).predict(X), expected
    )

    left = np.tile([0, 3], (len(y), 1))
    for first, last in [(0, 3), (0, 2), (1, 3), (0, 1), (1, 2), (2, 3)]:
        here, pair = (left == [first, last]).all(axis=1), np.isin(y, [first, last])
        first_wins = reference.fit(X[pair], y[pair]).predict(X) == first
        left[here] += np.where(first_wins[here, None], [0, -1], [1, 0])
    np.testing.assert_array_equal(
        estimator.set_params(multiclass="dag").fit(X, y).predict(X), left[:, 0]
    )


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid", "exponential", "laplacian"])
def test_units_do_not_matter(estimator, kernel):
    X, y = simulated()
    X -= 0.5
    expected = estimator(kernel=kernel).fit(X, y).predict(X)
    tiny = X * 1e-12
    np.testing.assert_array_equal(estimator(kernel=kernel).fit(tiny, y).predict(tiny), expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_corner_ends_with_finite_margins(estimator, kernel):
    X, y = simulated(60, classes=2)
    for C, gamma, scale in np.ndindex(2, 2, 2):
        table = X * (1, 1e5)[scale]
        fitted = estimator((2**-5, 2**15)[C], kernel, (2**-10, 2**7)[gamma]).fit(table, y)
        assert np.isfinite(fitted.decision_function(table)).all()


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_an_unscaled_polynomial_reports_that_it_did_not_converge(estimator):
    rng = np.random.default_rng(0)
    X, y = rng.normal(100_000, 1000, (100, 2)), rng.integers(2, size=100)
    with pytest.warns(ConvergenceWarning, match="Scale the inputs"):
        assert not estimator(C=1000.0, kernel="poly", gamma=1.0).fit(X, y).converged_


@pytest.mark.parametrize(("C", "gamma"), [(0.05, 1.0), (10.0, 50.0), (3000.0, 2.0)])
def test_the_cached_svm_matches_the_whole_one(monkeypatch, C, gamma):
    X, y = simulated(1203, classes=2)
    expected = SVMClassifier(C, gamma=gamma).fit(X, y).decision_function(X)
    monkeypatch.setattr(svm, "EXACT_ROWS", 100)
    monkeypatch.setattr(working_set, "CACHE_BYTES", 300 * 4 * len(X))
    fitted = SVMClassifier(C, gamma=gamma).fit(X, y)
    assert fitted.converged_
    np.testing.assert_allclose(fitted.decision_function(X), expected, rtol=0.01, atol=0.01)


@pytest.mark.parametrize("multiclass", ["ovo", "ova", "tree"])
def test_the_low_rank_lssvm_is_close_to_the_exact_one(monkeypatch, multiclass):
    X, y = simulated(1200)
    estimator = LSSVMClassifier(10.0, gamma=2.0, multiclass=multiclass)
    expected = estimator.fit(X, y).pairwise_decision(X)
    monkeypatch.setattr(lssvm, "EXACT_ROWS", 100)
    assert len(estimator.fit(X, y).support_vectors_) == 500
    np.testing.assert_allclose(estimator.pairwise_decision(X), expected, atol=0.01)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_a_large_table_needs_no_full_kernel(monkeypatch, estimator):
    X, y = simulated(8000, classes=2)
    estimator().fit(X[:50], y[:50])
    monkeypatch.setattr(working_set, "CACHE_BYTES", 2**23)
    tracemalloc.start()
    try:
        accuracy = estimator().fit(X, y).score(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert accuracy > 0.85
    assert peak < len(X) ** 2  # A quarter of the kernel in single precision.


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": "gauss"}, "linear, poly, rbf"),
        ({"multiclass": "ovr"}, "ovo, ova, dag, tree"),
        ({"C": 0}, "C must be"),
        ({"gamma": "wide"}, "gamma must be"),
        ({"degree": 2.5}, "degree must be"),
        ({"coef0": np.nan}, "coef0 must be"),
    ],
)
def test_bad_parameters_are_refused(estimator, params, message):
    with pytest.raises(InputError, match=message):
        estimator(**params).fit(*simulated())
