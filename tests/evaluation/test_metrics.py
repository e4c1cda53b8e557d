import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from minerisk import LSSVMClassifier, RiskGrader
from minerisk.evaluation.intervals import difference_p_value, holm, rate
from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.validation import Sites, fit_and_score, outer_splits, paper_splits

GRADES = ["0", "1", "2"]


@pytest.mark.parametrize(("hits", "rows"), [(37, 40), (0, 9), (75, 75), (120, 246)])
def test_independent_sites_get_wilsons_interval_however_often_they_repeat(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    sites = np.arange(rows)
    for repeats in (1, 3):
        found = rate(np.tile(sites < hits, repeats), np.tile(sites, repeats), sites)
        assert (found.low, found.high, found.rows) == pytest.approx((*expected, rows))


def test_an_interval_by_blocks_covers_the_truth_when_errors_come_in_runs():
    rng, rows = np.random.default_rng(0), np.arange(2000)
    by_blocks = by_rows = 0
    for _ in range(300):
        hits = np.repeat(rng.random(80) < 0.8, 25)
        blocks, naive = rate(hits, rows, rows // 50), rate(hits, rows, rows)
        by_blocks += blocks.low <= 0.8 <= blocks.high
        by_rows += naive.low <= 0.8 <= naive.high
    assert by_blocks >= 0.92 * 300 > 2 * by_rows


def test_the_figures_equal_scikit_learns_and_plain_counts():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(3), 400)
    truth = (rng.random((400, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    likely, rows = chances.argmax(axis=1), np.arange(400)
    action = np.minimum(likely + 1, 2)
    guesses = np.full((400, 3), 1 / 3)
    answers = HeldOutPredictions(
        rows, truth, chances, likely, action, rows < 4, guesses, action[:, None]
    )
    scores = score(answers, GRADES, rows)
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


def test_overlapping_folds_make_a_difference_less_certain_than_a_plain_t_test():
    rng = np.random.default_rng(0)
    first, second = ([rng.random(40) < share for _ in range(10)] for share in (0.85, 0.7))
    plain = stats.ttest_rel(np.mean(first, axis=1), np.mean(second, axis=1))
    widened = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 0.25), 9)
    assert difference_p_value(first, second, 0.25) == pytest.approx(widened)
    assert difference_p_value(first, first, 0.25) == 1


def test_one_split_gets_mcnemars_test_and_several_tests_holms_correction():
    first = np.arange(40) >= 2
    second = (np.arange(40) < 2) | (np.arange(40) > 10)
    assert difference_p_value([first], [second], 0.5) == pytest.approx(
        stats.binomtest(2, 11).pvalue
    )
    assert holm({"a": 0.04, "b": 0.01, "c": 0.03}) == pytest.approx(
        {"a": 0.06, "b": 0.03, "c": 0.06}
    )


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
    before = fit_and_score(grader, Sites(X, y, GRADES, None, False), split).answers
    X.iloc[split[1][0]] = 1e6
    y[split[1]] = 2 - y[split[1]]
    after = fit_and_score(grader, Sites(X, y, GRADES, None, False), split).answers
    np.testing.assert_array_equal(before.probabilities[1:], after.probabilities[1:])
    np.testing.assert_array_equal(before.action[1:], after.action[1:])


def test_the_accuracy_interval_covers_the_true_accuracy(simulate):
    def scaled(X):
        return (X - [20, 80, 0]) / [10, 15, 1]

    new, truth = simulate(3000, seed=999)
    grader, covered = RiskGrader(LSSVMClassifier(), GRADES, cv=3), []
    for seed in range(50):
        X, y = simulate(160, seed)
        sites = Sites(scaled(X), y, GRADES, None, False)
        answers = [
            fit_and_score(grader, sites, split).answers for split in outer_splits(sites, seed)
        ]
        stated = score(HeldOutPredictions.joined(answers), GRADES, sites.clusters()).accuracy
        true = sites.fit(grader).score(scaled(new), truth.astype(str))
        covered.append(stated.low <= true <= stated.high)
    assert np.mean(covered) >= 0.9
