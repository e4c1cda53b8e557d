"""A search's candidates as the table that scikit-learn's searches give."""

from typing import Any

import numpy as np

from minerisk.models.tuning.refit_objective import DECIMALS
from minerisk.utils.array_types import Floats


def results_table(candidates: list[dict[str, Any]], fold_scores: Floats) -> dict[str, Any]:
    """``fold_scores`` is candidates x folds. Equal scores share the best of their ranks."""
    means = fold_scores.mean(axis=1).round(DECIMALS)
    names = candidates[0] if candidates else ()
    with np.errstate(invalid="ignore"):  # A candidate that did not converge may score -inf.
        spread = fold_scores.std(axis=1)
    return {
        **{f"param_{name}": np.fromiter((c[name] for c in candidates), object) for name in names},
        "params": candidates,
        **{f"split{fold}_test_score": scores for fold, scores in enumerate(fold_scores.T)},
        "mean_test_score": means,
        "std_test_score": spread,
        "rank_test_score": 1 + np.searchsorted(np.sort(-means), -means),
    }
