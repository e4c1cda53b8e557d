"""The papers' methods and baselines, by name.

The names are needed without scikit-learn, which takes a second to import, so it is imported late.
"""

from typing import Any, Literal, NamedTuple

import numpy as np


class SVMSteps(NamedTuple):
    scaler: Literal["pca", "range", "mean"]
    classifier: Literal["svm", "lssvm"]
    search: Literal["de", "ga", "grid"] | None


SVMS = {
    "pca-de-svm": SVMSteps("pca", "svm", "de"),
    "de-svm": SVMSteps("range", "svm", "de"),
    "ga-lssvm": SVMSteps("mean", "lssvm", "ga"),
    "grid-lssvm": SVMSteps("mean", "lssvm", "grid"),
    "lssvm": SVMSteps("mean", "lssvm", None),
}
BASELINES = ("pca-naive-bayes", "pca-bp", "random-forest")


def named_estimator(
    name: str, kernel: str, multiclass: str, seed: int, random_parameters: bool
) -> Any:
    from sklearn.pipeline import Pipeline

    from minerisk.models.baselines import BackPropagation, Forest, NaiveBayes
    from minerisk.models.preprocessing.pca import CorrelationPCA
    from minerisk.models.preprocessing.scalers import MeanScaler, RangeScaler
    from minerisk.models.svm.lssvm import LSSVMClassifier
    from minerisk.models.svm.svm import SVMClassifier
    from minerisk.models.tuning.classifier import TunedClassifier
    from minerisk.search.evolution import DifferentialEvolution
    from minerisk.search.genetic import GeneticAlgorithm
    from minerisk.search.grid import GridSearch

    if name == "random-forest":
        return Forest(random_state=seed)
    if name not in SVMS:
        last = BackPropagation(random_state=seed) if "bp" in name else NaiveBayes()
        return Pipeline([("scale", CorrelationPCA()), ("model", last)])
    steps = SVMS[name]
    scaler = {"pca": CorrelationPCA, "range": RangeScaler, "mean": MeanScaler}[steps.scaler]
    kind = SVMClassifier if steps.classifier == "svm" else LSSVMClassifier
    model = kind(kernel=kernel, multiclass=multiclass)
    if steps.search:
        search = {"de": DifferentialEvolution, "ga": GeneticAlgorithm, "grid": GridSearch}
        model = TunedClassifier(model, search[steps.search](), random_state=seed)
    elif random_parameters:
        penalty, sigma = 2 ** np.random.default_rng(seed).uniform(-3, [6, 4])
        model.set_params(C=penalty, gamma=1 / (2 * sigma**2))
    return Pipeline([("scale", scaler()), ("model", model)])
