import numpy as np
import pytest

from minerisk import LSSVMClassifier, RiskGrader
from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.validation import Sites, fit_and_score, outer_splits, paper_splits

GRADES = ["0", "1", "2"]


@pytest.mark.parametrize(
    ("rows", "protocol", "sizes"), [(120, (1, 3, 1), [(80, 40)]), (200, (3, 8, 4), [(125, 75)] * 4)]
)
def test_the_papers_splits_have_the_papers_sizes_and_every_grade(simulate, rows, protocol, sizes):
    sites = Sites(*simulate(rows), GRADES, None, False)
    splits = paper_splits(sites, *protocol, seed=0)
    assert [(len(train), len(test)) for train, test in splits] == sizes
    assert all(len(set(sites.y[test])) == 3 for _, test in splits)


def test_nothing_about_a_test_row_reaches_the_model_that_grades_the_others(simulate):
    X, y = simulate(80)
    grader = RiskGrader(grades=GRADES)
    split = outer_splits(Sites(X, y, GRADES, None, False), 0)[0]
    before = fit_and_score(grader, Sites(X, y, GRADES, None, False), split).held_out
    X.iloc[split[1][0]] = 1e6
    y[split[1]] = 2 - y[split[1]]
    after = fit_and_score(grader, Sites(X, y, GRADES, None, False), split).held_out
    np.testing.assert_array_equal(before.probabilities[1:], after.probabilities[1:])
    np.testing.assert_array_equal(before.action[1:], after.action[1:])


@pytest.mark.slow
def test_the_accuracy_interval_covers_the_true_accuracy(simulate):
    def scaled(X):
        return (X - [20, 80, 0]) / [10, 15, 1]

    new, truth = simulate(3000, seed=999)
    grader, covered = RiskGrader(LSSVMClassifier(), GRADES, cv=3), []
    for seed in range(50):
        X, y = simulate(160, seed)
        sites = Sites(scaled(X), y, GRADES, None, False)
        held_out = [
            fit_and_score(grader, sites, split).held_out for split in outer_splits(sites, seed)
        ]
        stated = score(HeldOutPredictions.joined(held_out), GRADES, sites.clusters()).accuracy
        true = sites.fit(grader).score(scaled(new), truth.astype(str))
        covered.append(stated.low <= true <= stated.high)
    assert np.mean(covered) >= 0.9
