"""Say early that a method will take long, from fits that are timed on this computer."""

import logging
import time
import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from minerisk.evaluation.executors import run_fits
from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.messages import Progress, say
from minerisk.solvers.kernels import EXACT_ROWS
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.workflow.inputs.training_data import TrainingData
from minerisk.workflow.methods import Method

T = TypeVar("T")
SLOW_SECONDS = 600
SAMPLE_ROWS = 1000

TIMED_ROWS = 1000
"""On a smaller table, a long first fit means only that the solver was being compiled."""


def run_methods(
    methods: Sequence[Method],
    data: TrainingData,
    jobs: Sequence[Callable[[], T]],
    progress: Progress | None,
    scheduler: str | None,
) -> list[T]:
    """Run the jobs, of which each method in turn has equally many. Warn once of a slow method."""
    rows, fits = len(data.y), len(jobs) // len(methods)
    watched = [method for method in methods if method.name != "auto" and rows >= TIMED_ROWS]

    def warn_if_slow(method: Method, seconds: float) -> None:
        if method in watched and seconds * fits > SLOW_SECONDS:
            watched.remove(method)
            message = say(
                "{method} is slow on {rows} rows: expect roughly {hours} hours of one core's time. "
                "The method auto takes minutes at most.",
                method=method.label,
                rows=f"{rows:,}",
                hours=f"{seconds * fits / 3600:,.1f}",
            )
            logging.getLogger("minerisk").warning("%s", message)

    for method in watched.copy():
        from minerisk.models.tuning.classifier import PRECOMPUTED_ROWS

        # On a larger table the first fit may itself take hours, so a sample is timed before it.
        if rows > max(PRECOMPUTED_ROWS.values()):
            warn_if_slow(method, seconds_from_sample(method, data))
    return run_fits(jobs, progress, scheduler, lambda i, s: warn_if_slow(methods[i // fits], s))


def seconds_from_sample(method: Method, data: TrainingData) -> float:
    """A rough time for one fit to a large table, on one core."""
    # Imported late, since the default method needs no scikit-learn.
    from sklearn.pipeline import make_pipeline

    from minerisk.models.svm.lssvm import LSSVMClassifier
    from minerisk.models.svm.svm import SVMClassifier
    from minerisk.search.evolution import DifferentialEvolution
    from minerisk.search.grid import BUDGET

    estimator = method.estimator()
    last = estimator[-1] if hasattr(estimator, "steps") else estimator
    classifier = last.estimator if method.is_tuned else last
    # An LS-SVM's sample must be large enough to get the low-rank solver, as the table does.
    size = SAMPLE_ROWS + EXACT_ROWS * isinstance(classifier, LSSVMClassifier)
    rows = choose_landmarks(data.y, size)
    encoder, y = FeatureEncoder.of(data.X), data.y[rows]
    X = encoder.expand(encoder.read(data.X.iloc[rows]))
    growth, repeats = len(data.y) / len(y), 1
    if method.is_tuned:
        # Four candidates and the final fit stand for the five folds of one candidate. Inside a
        # pipeline the classifier is fitted afresh each time, as it is on a large table.
        split = np.arange(len(y)), np.arange(len(y) // 4)
        last.set_params(estimator=make_pipeline(classifier), search=DifferentialEvolution(4, 0))
        last.cv, growth, repeats = [split], growth * 4 / 5, BUDGET
    if isinstance(classifier, SVMClassifier):
        SVMClassifier().fit([[0], [1]], [0, 1])  # Compile before the clock starts.
        growth **= 2
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.thread_time()
        estimator.fit(X, y)
        return (time.thread_time() - start) * repeats * growth
