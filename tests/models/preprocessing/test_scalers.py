import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler

from minerisk.models.preprocessing.scalers import MeanScaler, RangeScaler

X = np.random.default_rng(0).normal(size=(7, 4)) * [1, 10, 100, 1000]


def test_mean_scaler_takes_the_mean_absolute_value():
    assert MeanScaler().fit_transform([[1, -2], [3, 2]]).tolist() == [[0.5, -1], [1.5, 1]]


def test_range_scaler_is_min_max():
    expected = MinMaxScaler().fit(X).transform(2 * X)
    np.testing.assert_allclose(RangeScaler().fit(X).transform(2 * X), expected)


@pytest.mark.parametrize("scaler", [MeanScaler(), RangeScaler()])
def test_units_do_not_matter(scaler):
    table = np.c_[X, np.zeros(len(X))]
    expected = scaler.fit_transform(table)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(scaler.fit_transform(table * [1e-12, 1, 1e12, 1, 1]), expected)
