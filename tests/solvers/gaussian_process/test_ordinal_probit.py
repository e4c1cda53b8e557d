import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from minerisk.solvers.gaussian_process.ordinal_probit import match_moments


@pytest.mark.parametrize(("grade", "low", "high"), [(0, -50, -1), (1, -1, 0.5), (2, 0.5, 50)])
def test_a_pseudo_observation_gives_the_moments_that_the_grade_gives(grade, low, high):
    latent, variance = 0.8, 1.7

    def moment(power):
        def density(f):
            return norm.pdf(f, latent, variance**0.5) * (norm.cdf(high - f) - norm.cdf(low - f))

        return quad(lambda f: f**power * density(f), -15, 15)[0]

    given = np.array([grade]), np.array([latent]), np.array([variance]), np.array([-1, 0.5])
    [[target]], [weight] = match_moments(*given)
    precision, mean = 1 / variance + weight, moment(1) / moment(0)
    assert (latent / variance + weight * target) / precision == pytest.approx(mean)
    assert 1 / precision == pytest.approx(moment(2) / moment(0) - mean**2)


def test_a_wildly_mislabelled_row_stays_finite():
    observed = match_moments(np.array([0, 1]), np.array([60.0, -60]), np.zeros(2), np.zeros(1))
    assert np.isfinite(observed.targets).all()
    assert observed.targets[0, 0] < 60
