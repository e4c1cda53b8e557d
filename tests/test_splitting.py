import numpy as np
import pytest

from minerisk.splitting import Folds, truncate_splits, without_copies


@pytest.mark.parametrize("seed", range(20))
def test_folds_cover_every_row_once_and_split_no_group(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, 200)
    y, groups = rng.integers(0, 4, rows), rng.integers(0, rng.integers(2, 150), rows)
    groups[:2] = 0, 1
    splits = list(Folds(random_state=seed).split(np.zeros((rows, 1)), y, groups))
    assert sorted(np.hstack([test for _, test in splits])) == list(range(rows))
    for train, test in splits:
        assert len(train) + len(test) == rows
        assert not set(groups[train]) & set(groups[test])


def test_identical_rows_share_a_fold_even_with_empty_cells():
    X = np.random.default_rng(0).normal(size=(30, 2))
    X[::3, 1] = np.nan
    for _, test in Folds().split(np.vstack([X, X]), np.arange(60) % 2):
        assert set(test[test < 30]) == set(test[test >= 30] - 30)


def test_each_grade_is_spread_evenly_however_rare():
    y = np.repeat([0, 1, 2], [31, 10, 3])
    counts = np.array([np.bincount(y[t], minlength=3) for _, t in Folds().split(np.arange(44), y)])
    assert np.ptp(counts, axis=0).max() == 1
    assert np.ptp(counts.sum(axis=1)) == 1


def test_a_sequence_is_tested_only_against_its_past_with_a_gap():
    splits = list(Folds(time_ordered=True).split(np.zeros((900, 1)), np.zeros(900)))
    assert [test[0] - train[-1] - 1 for train, test in splits] == [9] * 5
    assert np.array_equal(np.hstack([test for _, test in splits]), np.arange(300, 900))


def test_a_long_table_uses_more_folds_while_a_grade_is_scarce():
    common = np.arange(60_000) % 3
    scarce = np.where(np.arange(60_000) % 600 == 0, 3, common)
    for y, expected in ((common, 1), (scarce, 5)):
        assert len(truncate_splits(list(Folds().split(np.arange(60_000), y)), y)) == expected


def test_copies_are_dropped_but_frequent_or_disputed_rows_stay():
    X = np.array([1, 1, 2, 2, 3, 3, 3, 3, 4])[:, None]
    kept = without_copies(X, np.array([0, 0, 0, 1, 1, 1, 1, 1, 0]))
    assert kept.tolist() == [0, 2, 3, 4, 5, 6, 7, 8]
