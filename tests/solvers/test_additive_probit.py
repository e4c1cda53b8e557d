import numpy as np

from minerisk.solvers.additive_probit import fit_additive_probit


def test_known_slopes_are_recovered_with_honest_standard_errors():
    fits = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1500, 2))
        latent = 0.6 * X[:, 0] + 0.5 * np.abs(X[:, 1]) + rng.normal(size=1500)
        fits.append(fit_additive_probit(X, np.digitize(latent, [0, 1])))
    slopes = np.array([fit.slopes for fit in fits])
    np.testing.assert_allclose(slopes.mean(0), [[0.6] * 4, [-0.5, -0.5, 0.5, 0.5]], atol=0.1)
    stated = np.sqrt(np.einsum("jss->js", fits[0].covariances))
    assert 0.8 < (slopes.std(axis=0) / stated).mean() < 1.1
