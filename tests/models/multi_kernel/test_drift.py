import numpy as np
from scipy.signal import lfilter

from minerisk.models.multi_kernel.drift import lasting_factors, rows_per_observation


def test_a_factor_that_only_drifts_is_left_out_of_a_sequence():
    rng = np.random.default_rng(0)
    cause, lurking = lfilter([0.2], [1, -0.98], rng.normal(size=(2, 4000)))
    X = np.column_stack([cause, np.linspace(-1.7, 1.7, 4000), rng.normal(size=4000)])
    grades = np.digitize(cause + 0.5 * lurking, [0, 1])
    assert lasting_factors(X, grades).tolist() == [True, False, True]
    assert rows_per_observation(X, grades) > 10
    shuffled = rng.permutation(4000)
    assert rows_per_observation(X[shuffled], grades[shuffled]) < 1.6
