"""Choose an estimator's parameters by a search over cross-validated scores."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import get_scorer_names
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from minerisk.messages import InputError
from minerisk.models.svm.lssvm import LSSVMClassifier
from minerisk.models.svm.svm import SVMClassifier
from minerisk.models.tuning.cv_results import results_table
from minerisk.models.tuning.refit_objective import RefitObjective, converged
from minerisk.search.base import Search, no_cutoffs
from minerisk.search.space import Space
from minerisk.solvers.kernels import EXACT_ROWS, kernel_terms
from minerisk.splitting import make_splits
from minerisk.utils.array_types import Floats, Split
from minerisk.utils.parallel import CancellablePool

PRECOMPUTED_ROWS: dict[type, int] = {SVMClassifier: 5000, LSSVMClassifier: EXACT_ROWS}
"""The most rows at which a search holds all distances. Past that, each fold is fitted afresh."""

_Method = TypeVar("_Method", bound=Callable[..., Any])
_KERNEL_PARAMS = {"C", "gamma", "degree", "coef0"}


class _Trials(NamedTuple):
    """What a search tried, and the data that finishing its scores needs."""

    X: Any
    y: Any
    splits: list[Split]
    axes: Mapping[str, Any]
    points: Floats
    fold_scores: dict[bytes, Floats]


def default_space(kernel: str = "rbf") -> dict[str, Any]:
    """C, and whatever parameters the kernel has. The terms of a sum share them."""
    names = {name for _, name in kernel_terms(kernel)}
    space: dict[str, Any] = {"C": (2.0**-5, 2.0**15)}
    if names != {"linear"}:
        space["gamma"] = (2.0**-10, 2.0**7)
    if "sigmoid" in names:
        space["coef0"] = (-2.0, 1.0)
    if "poly" in names:
        # Another positive constant would only rescale gamma and C.
        space |= {"degree": [2, 3, 4], "coef0": [1.0]}
    return space


def _space_of(estimator: Any) -> dict[str, Any]:
    """The default space of a kernel classifier, alone or at the end of a pipeline."""
    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": values for name, values in _space_of(last).items()}
    params = estimator.get_params()
    if not {"C", "gamma", "kernel"} <= params.keys():
        raise InputError(
            "{estimator} has no default search space. Give one as space={example}.",
            estimator=type(estimator).__name__,
            example="{'name': (low, high)}",
        )
    return default_space(str(params["kernel"]))


def _if_offered(method: _Method) -> _Method:
    """Make a method exist only when the tuned estimator has it."""

    def offered(tuned: Any) -> bool:
        return hasattr(getattr(tuned, "best_estimator_", tuned.estimator), method.__name__)

    return cast(_Method, available_if(offered)(method))


class TunedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Search for the parameters with the best mean score of the folds, then refit on all rows.

    Parameters
    ----------
    estimator : classifier or Pipeline
    search : DifferentialEvolution, GeneticAlgorithm or GridSearch
    space : dict, optional
        Each parameter's range ``(low, high)`` or list of choices. By default, C and the kernel's.
    cv : int, splitter or list of splits, default=5
        With no splits, nothing is tuned.
    n_jobs : int, optional
        Threads: one by default, or -1 for all cores. It changes no result.
    random_state : int, optional
        The seed of the folds and of the search.
    scoring : str or callable, optional
        A scikit-learn scorer, such as "balanced_accuracy". By default accuracy, the only one for
        which an SVM or LS-SVM is not fitted afresh on each fold.

    Attributes
    ----------
    best_estimator_ : classifier
        Fitted on all rows, with `best_params_` (a dict).
    best_score_ : float or None
        The best mean score. As the best of many tries, it overstates that on new sites.
    cv_results_ : dict of arrays
        Each candidate's parameters, scores and rank, as ``GridSearchCV`` gives them.
    history_ : ndarray
        The best score so far after each generation, the first population included.
    mean_history_ : ndarray
        The population's mean score in each generation. Empty for a grid.
    converged_generation_ : int
        The first generation that reached the best score, counted from 0.
    edge_params_ : list of str
        The parameters whose best value lies at an end of their range.
    converged_ : bool
        Whether the solver converged in the final fit.

    Examples
    --------
    >>> from minerisk import GridSearch, LSSVMClassifier
    >>> tuned = TunedClassifier(LSSVMClassifier(), GridSearch(5), cv=2, random_state=0)
    >>> tuned.fit([[0], [1], [8], [9]], [0, 0, 1, 1]).best_score_
    1.0
    """

    def __init__(
        self,
        estimator: Any,
        search: Search,
        space: Mapping[str, Any] | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: int | None = None,
        scoring: Any = None,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.space = space
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.scoring = scoring

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        # A frame or a pipeline may hold text and gaps, which are the estimator's to check.
        anything = hasattr(X, "columns") or hasattr(self.estimator, "steps")
        dtype = None if anything else "numeric"
        checked, y = validate_data(self, X, y, dtype=dtype, ensure_all_finite=False)
        check_classification_targets(y)
        X = X if hasattr(X, "columns") else checked
        axes = _space_of(self.estimator) if self.space is None else self.space
        space = Space(axes)
        splits = make_splits(self.cv, checked, y, groups, self.random_state)
        splits = [(train, test) for train, test in splits if len(train) and len(test)]

        self._check_scoring()

        self._trials = None
        self.best_params_: dict[str, Any] = {}
        self.best_score_: float | None = None
        self.history_: Floats = np.zeros(0)
        self.mean_history_: Floats = np.zeros(0)
        self.edge_params_: list[str] = []
        if splits:
            with CancellablePool(effective_n_jobs(self.n_jobs or 1)) as pool:
                objective = self._objective(X, y, splits, axes, pool)
                found = self.search.run(objective, space, self.random_state)
            self.best_params_, self.best_score_, self.history_, self.edge_params_ = found[:4]
            self.mean_history_ = found.mean_history
            self._trials = _Trials(
                X.copy(), y.copy(), splits, axes, found.points, objective.fold_scores
            )
        self.converged_generation_ = int(self.history_.argmax()) if splits else 0
        self.best_estimator_ = clone(self.estimator).set_params(**self.best_params_).fit(X, y)
        self.classes_ = self.best_estimator_.classes_
        self.converged_ = converged(self.best_estimator_)
        return self

    @property
    def cv_results_(self) -> dict[str, Any]:
        """The search drops a candidate that must lose, so its scores are finished only here."""
        check_is_fitted(self, "best_estimator_")
        if self._trials is None:
            return results_table([], np.zeros((0, 1)))
        X, y, splits, axes, points, scores = self._trials
        if len(dropped := points[[point.tobytes() not in scores for point in points]]):
            with CancellablePool(effective_n_jobs(self.n_jobs or 1)) as pool:
                objective = self._objective(X, y, splits, axes, pool)
                objective(dropped, no_cutoffs(dropped))
            scores |= objective.fold_scores
        folds = np.array([scores[point.tobytes()] for point in points])
        return results_table([*map(Space(axes).decode, points)], folds)

    def _check_scoring(self) -> None:
        if self.scoring is None or callable(self.scoring):
            return
        if not isinstance(self.scoring, str) or self.scoring not in get_scorer_names():
            raise InputError(
                "scoring must be a function, or one name from sklearn.metrics.get_scorer_names(), "
                "not {value}.",
                value=self.scoring,
            )

    def _objective(
        self,
        X: Any,
        y: Any,
        splits: Sequence[Split],
        axes: Mapping[str, Any],
        pool: CancellablePool,
    ) -> Any:
        kind, space = type(self.estimator), Space(axes)
        scoring = None if self.scoring == "accuracy" else self.scoring
        if (
            scoring is not None
            or len(y) > PRECOMPUTED_ROWS.get(kind, 0)
            or self.estimator.class_weight is not None
            or not axes.keys() <= _KERNEL_PARAMS
            or any(isinstance(value, str) for value in axes.get("gamma", ()))
            or any(len(np.unique(train)) < len(train) for train, _ in splits)
        ):
            return RefitObjective(self.estimator, X, y, splits, space, pool, scoring)
        # Imported here, so that grading with a saved model does not load the compiler.
        from minerisk.models.tuning.kernel_objective import LSSVMObjective, SVMObjective

        objective = SVMObjective if kind is SVMClassifier else LSSVMObjective
        return objective(self.estimator, check_array(X, dtype=np.float64), y, splits, space, pool)

    def _ask(self, method: str, X: Any) -> Any:
        check_is_fitted(self, "best_estimator_")
        return getattr(self.best_estimator_, method)(X)

    def predict(self, X: Any) -> Any:
        return self._ask("predict", X)

    @_if_offered
    def predict_proba(self, X: Any) -> Any:
        return self._ask("predict_proba", X)

    @_if_offered
    def decision_function(self, X: Any) -> Any:
        return self._ask("decision_function", X)

    @_if_offered
    def pairwise_decision(self, X: Any) -> Any:
        return self._ask("pairwise_decision", X)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.allow_nan, tags.input_tags.pairwise = inner.allow_nan, inner.pairwise
        return tags
