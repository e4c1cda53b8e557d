import numpy as np
import pandas as pd
import pytest

import minerisk


@pytest.fixture(scope="module")
def sites(simulate):
    def make(rows, **options):
        X, y = simulate(rows, **options)
        return X.assign(risk=y)

    return make


@pytest.fixture(scope="module")
def model(sites):
    return minerisk.train(sites(120), "risk", grades="ascending", method="pca-naive-bayes")


@pytest.mark.parametrize(
    ("rows", "cuts", "status", "holds", "words"),
    [
        (2000, (-0.4, 0.9), "holds", True, "still holds"),
        (400, (-2.0, -0.8), "broken", False, "is broken"),
        (15, (-0.5, 0.8), "too few to tell", None, "too few sites to tell"),
    ],
)
def test_each_grade_gets_one_of_three_answers(model, sites, rows, cuts, status, holds, words):
    result = minerisk.check(model, sites(rows, seed=1, cuts=cuts)).plain()
    assert result["promise_status"] == {"1": status, "2": status}
    assert result["promise_holds"] == {"1": holds, "2": holds}
    assert sum(words in line for line in result["verdict"]) == 2
    assert status != "broken" or "Act on" not in " ".join(result["verdict"])


def test_the_scored_action_grades_are_those_that_grading_gives(model, sites):
    later = sites(200, seed=1, cuts=(-1.5, -0.3)).astype({"span (m)": object})
    later.loc[::3, "span (m)"] = "about ten"
    action = model.grade(later).action_grade.astype(int)
    result = minerisk.check(model, later)
    assert result.seen_before == 0
    assert result.scores.action.missed.estimate == (action < later.risk)[later.risk > 0].mean()


def test_near_duplicates_of_past_sites_are_counted_and_left_out(model, sites):
    new, again = sites(60, seed=1), sites(120)[:30]
    again["strength (MPa)"] += 0.02
    result = minerisk.check(model, pd.concat([again, new]))
    # With three columns, a few new sites lie as close to a past one by chance.
    assert 30 <= result.seen_before <= 35
    assert result.accuracy.rows == result.rows - result.seen_before
    assert f"{result.seen_before} of 90 rows" in str(result.verdict[0])


def test_the_training_table_leaves_nothing_to_score(model, sites):
    result = minerisk.check(model, sites(120))
    assert (result.rows, result.seen_before, result.accuracy) == (120, 120, None)
    assert result.promise_holds == {"1": None, "2": None}
    assert "No site is left to score" in str(result.verdict[-1])


def test_repeated_surveys_of_one_site_count_as_one_group(model, sites):
    rng, once = np.random.default_rng(0), sites(25, seed=2, blur=0.8)
    surveys = once.loc[once.index.repeat(8)].assign(noise=rng.normal(size=200))
    named = surveys.assign(Site=[f"S{site}" for site in surveys.index])
    found, naive = (minerisk.check(model, table).accuracy for table in (named, sites(200, seed=2)))
    assert found.high - found.low > 2 * (naive.high - naive.low)


def test_a_column_of_two_mines_does_not_make_two_sites(model, sites):
    later = sites(200, seed=2)
    mines = later.assign(Mine=["North", "South"] * 100)
    assert minerisk.check(model, mines).accuracy == minerisk.check(model, later).accuracy


def test_in_a_sequence_only_exact_copies_of_past_rows_are_left_out(sites):
    past = sites(120)
    model = minerisk.train(past, "risk", grades="ascending", method="lssvm", time_ordered=True)
    later = past.copy()
    later.loc[20:, "strength (MPa)"] += 0.02
    assert minerisk.check(model, later).seen_before == 20


def test_check_does_not_say_that_a_promise_holds_where_none_was_made(simulate):
    X, y = simulate(200)
    model = minerisk.train(X.assign(risk=y)[y < 2], "risk", grades="0,1,2", method="lssvm")
    checked = minerisk.check(model, X.assign(risk=y)[y == 2])
    assert checked.promise_holds["2"] is None
    assert "No miss rate was promised for grade 2" in str(checked.verdict[0])
