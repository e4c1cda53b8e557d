"""A value that may be no measurement never makes a site look safer than an empty cell would."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from minerisk import RiskGrader
from minerisk.grading.safety.flags import FLAG_KINDS, DoubtfulCell


def sites(rows, seed):
    """Danger rises with each factor's size. Some are narrow, some wide, and some reach zero."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "depth": rng.uniform(60, 900, rows),
            "stress": 3 * 100 ** rng.uniform(size=rows),
            "elevation": rng.uniform(-800, -90, rows),
            "inflow": rng.uniform(0.01, 30, rows),
            "tilt": rng.uniform(-5, 5, rows),
        }
    )
    danger = X.depth / 900 + X.stress / 300 - X.elevation / 800 + X.inflow / 30
    return X, np.digitize(danger, [1.6, 2.2])


def fitted(X, y, **options):
    return RiskGrader(make_pipeline(StandardScaler(), LogisticRegression()), **options).fit(X, y)


@pytest.fixture(scope="module")
def grader():
    return fitted(*sites(300, seed=0))


@pytest.fixture(scope="module")
def new():
    return sites(80, seed=1)[0]


def assert_flagged_and_no_lower_than_empty(grader, new, column, values):
    doubtful, empty = (grader.assess(new.assign(**{column: own})) for own in (values, np.nan))
    assert doubtful["flags"].str.contains(column).all()
    assert (doubtful.action_grade >= empty.action_grade).all()
    assert (doubtful.action_grade > doubtful.likely_grade).any()
    assert not doubtful.reasons.str.contains(rf"{column} = [^|]* lowers").any()


@pytest.mark.parametrize("column", ["depth", "stress", "elevation"])
@pytest.mark.parametrize("scale", [0, 1e-3, 1e-6])
def test_a_zero_or_a_shrunk_value_is_worth_no_more_than_an_empty_cell(grader, new, column, scale):
    assert_flagged_and_no_lower_than_empty(grader, new, column, new[column] * scale)


@pytest.mark.parametrize("column", ["inflow", "tilt"])
def test_zero_stays_a_value_where_past_sites_came_near_it(grader, new, column):
    assert not grader.assess(new.assign(**{column: 0.0}))["flags"].str.contains(column).any()


def test_a_code_that_a_model_learned_as_a_value_is_still_doubted(new):
    X, y = sites(300, seed=0)
    X.loc[(y == 0) & (X.index % 3 == 0), "depth"] = -999
    assert_flagged_and_no_lower_than_empty(fitted(X, y), new, "depth", -999)


def test_a_value_like_a_code_is_doubted_as_soon_as_it_leaves_the_past_range(grader, new):
    flags = grader.assess(new[:2].assign(depth=[998, 999]))["flags"]
    assert flags.str.contains("depth is outside").tolist() == [False, True]


def test_ordinary_sites_are_seldom_flagged(grader):
    flags = grader.assess(sites(2000, seed=2)[0], reasons=False)["flags"]
    assert (flags.str.replace("^borderline.*", "", regex=True) != "").mean() < 0.02


def test_a_site_is_borderline_exactly_if_half_the_miss_rate_would_raise_it():
    (X, y), (new, _) = sites(300, seed=0), sites(500, seed=3)
    y = np.where(np.arange(300) % 5, y, np.roll(y, 1))
    usual, cautious = (fitted(X, y, miss_rate=rate).assess(new) for rate in (0.2, 0.1))
    raised = cautious.action_grade > usual.action_grade
    assert usual["flags"].str.contains("borderline").equals(raised)
    assert 0.02 < raised.mean() < 0.5


def test_small_readings_of_a_gas_with_a_limit_are_believed():
    X = pd.DataFrame({"gas": np.linspace(0.1, 2, 100), "dust": np.tile([3.0, 5, 4, 6], 25)})
    grader = fitted(X, 1 * (X.gas > 1), limits={"gas": {1: 1}})
    graded = grader.assess(pd.DataFrame({"gas": [0.02, 0.00016], "dust": 4}))
    assert graded.action_grade.tolist() == [0, 1]


def test_a_range_is_graded_no_lower_than_any_value_within_it(grader, new):
    own, rng = grader.fitted_, np.random.default_rng(0)
    matrix = own.encoder.read(new)
    low, high = np.sort(rng.uniform(60, 900, (2, len(new))), axis=0)
    cells = [DoubtfulCell(row, 0, "inexact", low[row], high[row]) for row in range(len(new))]
    matrix[:, 0] = (low + high) / 2
    middle, ranged = own.predict(matrix).action, own.predict(matrix, cells).action
    worst = np.zeros(len(new))
    for matrix[:, 0] in np.linspace(low, high, 15):
        worst = np.maximum(worst, own.predict(matrix).action)
    assert ranged.tolist() == worst.tolist() != middle.tolist()


def test_every_kind_of_flag_has_a_sentence():
    from minerisk.grading.explanation.sentences import _FLAGS

    assert {*_FLAGS, "legal limit", "possible limit", "rule"} == set(FLAG_KINDS)
