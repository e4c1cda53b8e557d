import numpy as np
import pandas as pd
import pytest

import minerisk

OPTIONS = {"target": "risk", "grades": ["low", "mid", "high"]}


@pytest.mark.slow
def test_compare_scores_a_method_as_train_does_and_tells_noise_from_difference(past_sites):
    compared = minerisk.compare(past_sites, methods=["auto", "grid-lssvm"], **OPTIONS)
    assert (
        compared.methods["auto"].accuracy == minerisk.train(past_sites, **OPTIONS).training.accuracy
    )
    assert compared.methods["grid-lssvm"].within_noise
    tuning = compared.methods["grid-lssvm"].tuning
    assert tuning.paper_parameters["gamma"] == tuning.parameters["C"]
    assert 1 / (2 * tuning.paper_parameters["sigma"] ** 2) == pytest.approx(
        tuning.parameters["gamma"]
    )

    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (160, 2)), columns=["a", "b"])
    crossed = X.assign(risk=1 * ((X.a - 2) * (X.b - 2) > 0))
    compared = minerisk.compare(
        crossed,
        "risk",
        grades="ascending",
        methods="de-svm,lssvm",
        kernel="linear+rbf",
        protocol="gas",
    )
    assert compared.methods["de-svm"].accuracy.rows == 60
    assert np.sum(compared.methods["de-svm"].confusion) == pytest.approx(60)
    compared = minerisk.compare(
        crossed, "risk", grades="ascending", methods="auto,lssvm", kernel="linear"
    )
    assert not compared.methods["lssvm"].within_noise
