"""The methods by name: the default, the two papers' own, and the papers' baselines.

The default needs no scikit-learn, which takes a second to import, so the others import it late.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from minerisk.grading.out_of_fold import search_of
from minerisk.grading.procedure import GraderFit, GradingProcedure, check_miss_rate
from minerisk.messages import InputError, Message, say
from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.models.multi_kernel.model import MultiKernelModel
from minerisk.models.named import BASELINES, SVMS, named_estimator
from minerisk.splitting import Folds
from minerisk.tables.schema.factors import formulas_of
from minerisk.workflow.inputs.training_data import TrainingData
from minerisk.workflow.results.summaries import Tuning

METHODS = ("auto", *SVMS, *BASELINES)


@dataclass(frozen=True)
class Method:
    name: str = "auto"
    kernel: str | None = None
    multiclass: str | None = None
    seed: int = 0
    random_parameters: bool = False
    """Whether an untuned LS-SVM draws C and sigma at random, as the gas paper's baseline did."""
    variant: str = ""
    """Its kernel or scheme, where several are compared."""
    own: Any = None
    """The user's own estimator, under a name that is none of ``METHODS``."""

    def __post_init__(self) -> None:
        if self.name not in METHODS and self.own is None:
            raise InputError(
                "There is no method '{name}'. Choose from: {known}.",
                name=self.name,
                known=", ".join(METHODS),
            )
        if not (isinstance(self.seed, int | np.integer) and 0 <= self.seed < 2**31):
            raise InputError("The seed must be a whole number from 0 to 2147483647.")
        if self.kernel or self.multiclass:
            from minerisk.models.svm.base import check_kernel_and_scheme

            check_kernel_and_scheme(self.kernel or "rbf", self.multiclass or "ovo")

    @property
    def label(self) -> str:
        return f"{self.name} ({self.variant})" if self.variant else self.name

    @property
    def is_svm(self) -> bool:
        return self.name in SVMS

    @property
    def is_tuned(self) -> bool:
        return self.is_svm and SVMS[self.name].search is not None

    def grader(self, data: TrainingData, miss_rate: float = 0.1) -> GradingProcedure:
        cv = Folds(time_ordered=True) if data.time_ordered else None
        rate = check_miss_rate(miss_rate)
        grader = GradingProcedure(
            self.estimator(), data.grades, True, rate, data.limits, cv, self.seed
        )
        if self.own is not None and all(factor.kind == "number" for factor in data.factors):
            from sklearn.pipeline import Pipeline
            from sklearn.preprocessing import FunctionTransformer

            # A pipeline may pick its columns by name.
            named = FunctionTransformer(pd.DataFrame, kw_args={"columns": data.summary.features})
            grader.estimator = Pipeline([("name", named), ("own", self.own)])
        grader.formulas = formulas_of(data.factors).texts
        if self.name == "auto":
            grader.estimator = MultiKernelModel(True, data.time_ordered, self.seed)
            grader.monotonic_cst = (
                dict.fromkeys(data.X, "auto") | data.preset_signs | data.given_signs
            )
        return grader

    def estimator(self) -> Any:
        if self.name == "auto" or self.own is not None:
            return self.own
        kernel, multiclass = self.kernel or "rbf", self.multiclass or "ovo"
        return named_estimator(self.name, kernel, multiclass, self.seed, self.random_parameters)


def check_svm_options(methods: Sequence[Method]) -> None:
    """Refuse a kernel or scheme that none of these methods would use."""
    given = any(method.kernel or method.multiclass for method in methods)
    if given and not any(method.is_svm for method in methods):
        raise InputError(
            "--kernel and --multiclass apply to the SVM and LS-SVM methods, not to {method}.",
            method=", ".join(method.name for method in methods),
        )


def check_directions(methods: Sequence[Method], data: TrainingData) -> None:
    """Refuse directions that none of these methods would keep."""
    inputs = zip(data.X, data.summary.features, strict=True)
    directed = [header for name, header in inputs if data.given_signs.get(name)]
    if directed and all(method.name != "auto" for method in methods):
        raise InputError(
            "Only the method auto keeps directions, and {methods} cannot. Use auto, or give no "
            "direction to: {columns}.",
            methods=", ".join(method.name for method in methods),
            columns=", ".join(directed),
        )


def tuning_of(grader: GraderFit) -> Tuning | None:
    search = search_of(grader.estimator_)
    if not (search and search.best_params_ and (svm := svm_of(grader.estimator_))):
        return None
    return Tuning(
        parameters=search.best_params_ | {"kernel": svm.kernel, "scheme": svm.multiclass},
        paper_parameters=paper_parameters(grader),
        history=search.history_.tolist(),
        mean_history=search.mean_history_.tolist(),
        converged_generation=search.converged_generation_,
    )


def paper_parameters(grader: GraderFit) -> dict[str, float]:
    """An SVM's penalty and kernel width, under the gas paper's names. Empty for other models."""
    if not (svm := svm_of(grader.estimator_)):
        return {}
    has_width = svm.kernel in ("rbf", "exponential")
    return {"gamma": svm.C} | ({"sigma": math.sqrt(1 / (2 * svm.gamma_))} if has_width else {})


def svm_of(estimator: Any) -> Any:
    """The SVM or LS-SVM inside a fitted estimator, if there is one."""
    from minerisk.models.svm.lssvm import LSSVMClassifier
    from minerisk.models.svm.svm import SVMClassifier

    svm = estimator[-1] if hasattr(estimator, "steps") else estimator
    svm = getattr(svm, "best_estimator_", svm)
    return svm if isinstance(svm, SVMClassifier | LSSVMClassifier) else None


def drift_cautions(grader: GraderFit, features: list[str]) -> list[Message]:
    model, encoder = grader.fitted_.estimator, grader.fitted_.encoder
    if not isinstance(model, WeightedEnsemble):
        return []
    left_out = np.unique(encoder.column_to_factor[~model.used & (model.scale.spread > 0)])
    message = say(
        "The model gives no weight to these inputs, which drift slowly and did not help to grade "
        "other stretches of the sequence: {inputs}.",
        inputs=", ".join(features[j] for j in left_out),
    )
    return [message] if len(left_out) else []


def tuning_cautions(grader: GraderFit) -> list[Message]:
    if isinstance(grader.estimator_, MultiKernelModel):
        return []
    from minerisk.models.tuning.refit_objective import converged

    search = search_of(grader.estimator_)
    cautions = [
        say(
            "The best {parameter} lies on the edge of the search space, so a better value may lie "
            "beyond it.",
            parameter=name,
        )
        for name in (search.edge_params_ if search else ())
    ]
    if not converged(grader.fitted_.estimator):
        cautions.append(say("The solver did not converge, so the model is only approximate."))
    return cautions
