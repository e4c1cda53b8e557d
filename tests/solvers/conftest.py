import numpy as np
import pytest

from minerisk.solvers.compiled.fold_problems import make_fold_problems, pad_rows
from minerisk.solvers.compiled.lazy_kernel import LazyKernel
from minerisk.solvers.kernels import KernelTable
from minerisk.solvers.multiclass import code_matrix
from minerisk.splitting import Folds


@pytest.fixture
def problem():
    def make(seed, scheme="ovo", time_ordered=False):
        """Overlapping classes of uneven size, some rows repeated, and their folds."""
        rng = np.random.default_rng(seed)
        rows, classes = rng.integers(60, 140), rng.integers(2, 5)
        labels = rng.permutation(np.arange(rows) % classes)
        labels = labels if time_ordered else np.sort(labels)
        X = rng.random((rows, rng.integers(1, 6))) + 0.2 * labels[:, None]
        X[rng.integers(rows, size=8)] = X[rng.integers(rows, size=8)]
        splits = list(Folds(time_ordered=time_ordered, random_state=seed).split(X, labels))
        C, gamma = 2 ** rng.uniform(-5, 15), 2 ** rng.uniform(-10, 7)
        return (
            X,
            labels,
            splits,
            make_fold_problems(code_matrix(scheme, classes), labels, splits),
            C,
            gamma,
        )

    return make


@pytest.fixture
def lazy_kernel():
    def make(X, gamma, dtype):
        distances = KernelTable("rbf", X, pad_rows(X), dtype).distances()
        return LazyKernel(np.full_like(distances, np.nan), distances, gamma)

    return make
