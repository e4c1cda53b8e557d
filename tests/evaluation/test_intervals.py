import numpy as np
import pytest
from scipy import stats

from minerisk.evaluation.intervals import lead_p_values, promise_statuses, rate
from minerisk.grading.conformal import Promise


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


def test_two_methods_get_mcnemars_test_however_often_the_sites_repeat():
    rows = np.arange(100)
    hits = np.array([rows >= 5, (rows < 5) | (rows >= 25)])
    expected = stats.chi2.sf((20 - 5) ** 2 / (20 + 5) / 1.25, 1)
    for repeats in (1, 3):
        found = lead_p_values(np.tile(hits, repeats), np.tile(rows, repeats), rows, 0, 1.25)
        assert found == pytest.approx([1, expected])


@pytest.mark.parametrize("size", [1, 6])
def test_the_best_of_nine_equal_methods_seldom_leads_beyond_noise(size):
    rng, rows, leads = np.random.default_rng(0), np.arange(60 * size), []
    for _ in range(400):
        hits = np.repeat(rng.random((9, 60)) < 0.75, size, axis=1)
        leads.append(lead_p_values(hits, rows, rows // size, hits.sum(axis=1).argmax(), 1).min())
    assert np.mean(np.array(leads) < 0.05) <= 0.06


def test_a_large_gap_among_nine_methods_is_more_than_noise():
    rng, rows = np.random.default_rng(0), np.arange(300)
    hits = rng.random((9, 300)) < np.array([0.85] * 8 + [0.62])[:, None]
    behind = lead_p_values(hits, rows, rows, hits.sum(axis=1).argmax(), 1) < 0.05
    assert behind.tolist() == [False] * 8 + [True]


@pytest.mark.slow
@pytest.mark.parametrize(("sites", "size"), [(3, 1), (40, 1), (3000, 1), (10, 8)])
def test_a_sound_model_is_seldom_called_broken_in_any_of_its_grades(sites, size):
    rng, bound = np.random.default_rng(0), stats.beta.ppf(0.95, 3, 27)
    promises = [Promise(grade=grade, rows=29, rate=0.1, upper=bound) for grade in "123"]
    truth, broken = np.repeat([1, 2, 3], sites * size), []
    for _ in range(120):
        missed = np.repeat(rng.random((3, sites)) < rng.beta(3, 27, (3, 1)), size)
        found = promise_statuses(promises, truth, truth - missed, np.arange(len(truth)) // size)
        broken.append("broken" in found.values())
    assert np.mean(broken) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 120)


@pytest.mark.parametrize(
    ("missed", "sites", "status"),
    [
        (8, 100, "holds"),
        (2, 20, "too few to tell"),
        (22, 100, "too few to tell"),
        (35, 100, "broken"),
    ],
)
def test_a_promise_is_tested_against_its_bound(missed, sites, status):
    promise = Promise(grade="1", rows=29, rate=0.1, upper=stats.beta.ppf(0.95, 3, 27))
    rows, truth = np.arange(sites), np.ones(sites, dtype=int)
    assert promise_statuses([promise], truth, truth - (rows < missed), rows) == {"1": status}
