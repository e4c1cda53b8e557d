import numpy as np
import pytest
from sklearn import metrics

from minerisk.evaluation.metrics import HeldOutPredictions, score

GRADES = ["0", "1", "2"]


def test_the_figures_equal_scikit_learns_and_plain_counts():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(3), 400)
    truth = (rng.random((400, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    likely, rows = chances.argmax(axis=1), np.arange(400)
    action = np.minimum(likely + 1, 2)
    guesses = np.full((400, 3), 1 / 3)
    held_out = HeldOutPredictions(
        rows, truth, chances, likely, action, rows < 4, guesses, action[:, None]
    )
    scores = score(held_out, GRADES, rows)
    briers = [metrics.brier_score_loss(truth <= k, chances.cumsum(axis=1)[:, k]) for k in (0, 1)]
    assert scores.rps == pytest.approx(np.mean(briers))
    assert scores.kappa == pytest.approx(metrics.cohen_kappa_score(truth, likely))
    assert scores.likely.confusion == metrics.confusion_matrix(truth, likely).tolist()
    recalls = [scores.recall[grade].estimate for grade in GRADES]
    assert recalls == pytest.approx(metrics.recall_score(truth, likely, average=None))
    assert scores.likely.missed.estimate == (likely < truth).sum() / (truth > 0).sum()
    assert scores.action.over_graded.estimate == (action > truth).sum() / (truth < 2).sum()
    assert scores.likely.worst_called_safest.estimate == (likely[truth == 2] == 0).mean()
    assert scores.calibration_error < 0.05
    assert (scores.outside, scores.skill) == (0.01, "clear")
