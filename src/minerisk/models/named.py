"""The papers' methods and baselines, by name."""

from typing import Any

import numpy as np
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

_SVMS: dict[str, tuple[Any, Any, Any]] = {
    "pca-de-svm": (CorrelationPCA, SVMClassifier, DifferentialEvolution),
    "de-svm": (RangeScaler, SVMClassifier, DifferentialEvolution),
    "ga-lssvm": (MeanScaler, LSSVMClassifier, GeneticAlgorithm),
    "grid-lssvm": (MeanScaler, LSSVMClassifier, GridSearch),
    "lssvm": (MeanScaler, LSSVMClassifier, None),
}


def named_estimator(
    name: str, kernel: str, multiclass: str, seed: int, random_parameters: bool
) -> Any:
    if name == "random-forest":
        return Forest(random_state=seed)
    if name not in _SVMS:
        last = BackPropagation(random_state=seed) if "bp" in name else NaiveBayes()
        return Pipeline([("scale", CorrelationPCA()), ("model", last)])
    scaler, kind, search = _SVMS[name]
    model = kind(kernel=kernel, multiclass=multiclass)
    if search:
        model = TunedClassifier(model, search(), random_state=seed)
    elif random_parameters:
        penalty, sigma = 2 ** np.random.default_rng(seed).uniform(-3, [6, 4])
        model.set_params(C=penalty, gamma=1 / (2 * sigma**2))
    return Pipeline([("scale", scaler()), ("model", model)])
