import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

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


@pytest.fixture(scope="module")
def numbers(past_sites):
    return past_sites.drop(columns="rock")


def test_each_kernel_and_scheme_scores_as_it_would_alone(numbers):
    options = OPTIONS | {"methods": "lssvm,pca-naive-bayes", "protocol": "goaf"}
    compared = minerisk.compare(numbers, kernel="rbf,linear", multiclass=["ovo", "ova"], **options)
    variants = ["rbf, ovo", "rbf, ova", "linear, ovo", "linear, ova"]
    assert list(compared.methods) == [*(f"lssvm ({v})" for v in variants), "pca-naive-bayes"]
    alone = minerisk.compare(numbers, kernel="linear", multiclass="ova", **options)
    assert compared.methods["lssvm (linear, ova)"].rps == alone.methods["lssvm"].rps
    assert len({own.rps for own in compared.methods.values()}) == 5


@pytest.mark.slow
def test_a_users_own_pipeline_runs_on_the_same_folds(numbers):
    same = make_pipeline(minerisk.MeanScaler(), minerisk.LSSVMClassifier())
    by_name = make_pipeline(make_column_transformer(("passthrough", ["noise"])), GaussianNB())
    methods = ["lssvm", ("same", same), {"noise only": by_name}, GaussianNB()]
    compared = minerisk.compare(numbers, methods=methods, **OPTIONS)
    assert list(compared.methods) == ["lssvm", "same", "noise only", "GaussianNB"]
    assert compared.methods["same"].rps == pytest.approx(compared.methods["lssvm"].rps)
    assert not compared.methods["noise only"].within_noise


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": "auto", "kernel": "rbf,poly"}, "--kernel and --multiclass .* not to auto"),
        ({"methods": "lssvm", "kernel": "rbf,cubic"}, "no kernel 'cubic'"),
        ({"methods": {"auto": GaussianNB()}}, "Two methods are called 'auto'"),
        ({"methods": [GaussianNB(), GaussianNB()]}, "Two methods are called 'GaussianNB'"),
        ({"methods": {"scale": minerisk.MeanScaler()}}, "'scale' is not a scikit-learn classifier"),
        ({"methods": [3]}, "'3' is not a scikit-learn classifier"),
        ({"methods": {"bad": GaussianNB(var_smoothing=-1)}}, "'bad' failed.*var_smoothing"),
    ],
)
def test_a_method_or_option_that_cannot_apply_is_refused_by_name(numbers, options, cause):
    with pytest.raises(minerisk.InputError, match=cause):
        minerisk.compare(numbers, **OPTIONS, **options)
