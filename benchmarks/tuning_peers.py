"""The usual ways to score one (C, gamma) on given folds, for `tuning.py` to time.

Each takes (X, y, splits), does any shared work, and returns a function of C and gamma.
"""

from itertools import combinations

import numpy as np
from scipy.optimize import differential_evolution
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from minerisk.solvers.multiclass import decode


def scikit_learn(X, y, splits):
    return lambda C, gamma: cross_val_score(SVC(C=C, gamma=gamma), X, y, cv=splits).mean()


def precomputed(X, y, splits):
    distances = cdist(X, X, "sqeuclidean")

    def score(C, gamma):
        kernel = np.exp(-gamma * distances)
        return cross_val_score(SVC(C=C, kernel="precomputed"), kernel, y, cv=splits).mean()

    return score


def intelex(X, y, splits):
    import daal4py
    from sklearnex.svm import SVC as IntelSVC

    daal4py.daalinit(1)
    return lambda C, gamma: cross_val_score(IntelSVC(C=C, gamma=gamma), X, y, cv=splits).mean()


def libsvm(X, y, splits):
    """The authors' own package, with every row converted once and no checks in between."""
    from libsvm import svm, svmutil

    threadpool_limits(1)  # It brings its own OpenMP, which no earlier limit reached.

    problems = [svm.svm_problem(y[train].tolist(), X[train].tolist()) for train, _ in splits]
    nodes = [svm.gen_svm_nodearray(row)[0] for row in X.tolist()]

    def score(C, gamma):
        options = svm.svm_parameter(f"-q -c {C} -g {gamma}")
        accuracies = []
        for problem, (_, test) in zip(problems, splits, strict=True):
            model = svmutil.svm_train(problem, options)
            predicted = [svm.libsvm.svm_predict(model, nodes[row]) for row in test]
            accuracies.append(np.mean(predicted == y[test]))
        return np.mean(accuracies)

    return score


def _refit_accuracy(kernel, test_kernel, y, truth, C):
    classes = np.unique(y)
    margins = []
    for first, second in combinations(classes, 2):
        rows = np.flatnonzero((y == first) | (y == second))
        system = np.ones((len(rows) + 1, len(rows) + 1))
        system[:-1, :-1] = kernel[rows][:, rows] + np.eye(len(rows)) / C
        system[-1, -1] = 0
        solution = np.linalg.solve(system, np.append(np.where(y[rows] == first, 1.0, -1.0), 0))
        margins.append(test_kernel[:, rows] @ solution[:-1] + solution[-1])
    margins = np.column_stack(margins) * (-1 if len(classes) == 2 else 1)
    return np.mean(classes[decode("ovo", len(classes), margins)] == truth)


def numpy_refits(X, y, splits):
    """An LS-SVM fitted afresh on each fold."""

    def fold(train, test, C, gamma):
        kernels = (
            np.exp(-gamma * cdist(X[rows], X[train], "sqeuclidean")) for rows in (train, test)
        )
        return _refit_accuracy(*kernels, y[train], y[test], C)

    return lambda C, gamma: np.mean([fold(train, test, C, gamma) for train, test in splits])


def scipy_search(score, space, population, generations, seed):
    """The best score of SciPy's DE/rand/1/bin, run for every generation and left unpolished."""
    found = differential_evolution(
        lambda logs: -score(*(2.0**logs)),
        [np.log2(space["C"]), np.log2(space["gamma"])],
        strategy="rand1bin",
        popsize=population // 2,
        maxiter=generations,
        mutation=(0, 1),
        tol=0,
        atol=-1,
        polish=False,
        updating="deferred",
        seed=seed,
    )
    assert found.nfev == population * (generations + 1)
    return -found.fun
