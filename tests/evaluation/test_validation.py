import pickle

import numpy as np
import pytest

from minerisk import LSSVMClassifier
from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.validation import (
    NestedFits,
    Sites,
    fit_and_score,
    outer_splits,
    paper_splits,
    partitions,
)
from minerisk.grading.procedure import GradingProcedure
from minerisk.models.baselines import NaiveBayes
from minerisk.models.multi_kernel.model import MultiKernelModel

GRADES = ["0", "1", "2"]


@pytest.mark.parametrize(
    ("rows", "protocol", "sizes"), [(120, (1, 3, 1), [(80, 40)]), (200, (3, 8, 4), [(125, 75)] * 4)]
)
def test_the_papers_splits_have_the_papers_sizes_and_every_grade(simulate, rows, protocol, sizes):
    sites = Sites(*simulate(rows), GRADES, None, False)
    splits = paper_splits(sites, *protocol, seed=0)
    assert [(len(train), len(test)) for train, test in splits] == sizes
    assert all(len(set(sites.y[test])) == 3 for _, test in splits)


def nested(estimator, X, y, seed=0, repeats=None, time_ordered=False):
    sites = Sites(X, y, GRADES, None, time_ordered)
    repeats = repeats or partitions(sites, seed)
    return NestedFits(GradingProcedure(estimator, GRADES), sites, repeats), outer_splits(repeats, y)


@pytest.mark.parametrize(("rows", "inner_fits"), [(400, 10), (2000, 5)])
def test_five_folds_share_their_inner_fits(simulate, monkeypatch, rows, inner_fits):
    sizes, fit = [], NaiveBayes.fit
    monkeypatch.setattr(NaiveBayes, "fit", lambda own, X, y: sizes.append(len(y)) or fit(own, X, y))
    fits, splits = nested(NaiveBayes(), *simulate(rows))
    fits()
    for split in splits:
        fit_and_score(fits, split)
    assert sorted(sizes) == [rows * 3 // 5] * inner_fits + [rows * 4 // 5] * 5 + [rows]


def test_shared_fits_give_what_a_fold_gives_alone(simulate):
    X, y = simulate(60)
    X.iloc[::7, 0] = np.nan
    X["rock"] = ["rare"] * 2 + ["shale", "coal"] * 29
    fits, splits = nested(NaiveBayes(), X, y)
    for split in splits[:5]:
        shared = fit_and_score(fits, split).held_out
        alone = fit_and_score(pickle.loads(pickle.dumps(fits)), split).held_out
        np.testing.assert_equal(shared, alone)


def test_a_category_that_only_later_rows_fill_in_stops_no_fold(simulate):
    X, y = simulate(90)
    X["rock"] = [None] * 60 + ["shale", "coal"] * 15
    fits, splits = nested(NaiveBayes(), X, y, time_ordered=True)
    assert sum(len(fit_and_score(fits, split).held_out.rows) for split in splits) == 60


def test_nothing_about_a_test_row_reaches_the_model_that_grades_the_others(simulate):
    X, y = simulate(80)
    X.iloc[::7, 0] = np.nan
    fits, (split, other, *_) = nested(MultiKernelModel(), X, y)
    before = fit_and_score(fits, split).held_out
    X.iloc[split[1][0]] = 1e6
    y[split[1]] = 2 - y[split[1]]
    fits, _ = nested(MultiKernelModel(), X, y, repeats=fits.repeats)
    fit_and_score(fits, other)  # It knows those rows, and makes a fit that both folds use.
    after = fit_and_score(fits, split).held_out
    np.testing.assert_array_equal(before.probabilities[1:], after.probabilities[1:])
    np.testing.assert_array_equal(before.action[1:], after.action[1:])


@pytest.mark.slow
def test_the_accuracy_interval_covers_the_true_accuracy(simulate):
    def scaled(X):
        return (X - [20, 80, 0]) / [10, 15, 1]

    new, truth = simulate(3000, seed=999)
    covered = []
    for seed in range(50):
        X, y = simulate(160, seed)
        fits, splits = nested(LSSVMClassifier(), scaled(X), y, seed)
        held_out = [fit_and_score(fits, split).held_out for split in splits]
        stated = score(HeldOutPredictions.joined(held_out), GRADES, fits.sites.clusters()).accuracy
        true = np.mean(fits().fitted_.probabilities(scaled(new).to_numpy()).argmax(axis=1) == truth)
        covered.append(stated.low <= true <= stated.high)
    assert np.mean(covered) >= 0.9
