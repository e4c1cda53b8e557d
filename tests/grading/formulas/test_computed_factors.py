import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from minerisk import RiskGrader
from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.messages import InputError

NAN = np.nan
BOX = Formulas(["volume", "area", "a", "b"], {"volume": "2 * area", "area": "a * b"})


def test_gaps_are_filled_through_other_formulas():
    sites = np.array([[NAN, NAN, 2, 3], [NAN, 5, NAN, 3], [NAN, NAN, NAN, 3]])
    assert_array_equal(BOX.filled(sites)[:, :2], [[12, 6], [10, 5], [NAN, NAN]])


def test_factors_follow_only_a_changed_source_that_gave_them():
    before = np.array([[12, 6, 2, 3], [12, 6.1, 2, 3], [10, 5, NAN, 3]])
    after = before.copy()
    after[[0, 2], 2] = 4
    assert_array_equal(BOX.follow(before, after)[:, :2], [[24, 12], [12, 6.1], [10, 5]])


@pytest.mark.parametrize("places", [1, 2, 4])
def test_rounding_is_allowed_and_a_slip_is_not(places):
    a, b = np.random.default_rng(places).uniform(3, 40, (2, 2000))
    sites = np.column_stack([2 * a * b, a * b, a, b]).round(places)
    assert not BOX.corrected(sites)[1].any()
    corrected, wrong = BOX.corrected(sites * [1, 1.15, 1, 1])
    assert wrong[:, 1].all()
    assert_array_equal(corrected[:, 1], sites[:, 2] * sites[:, 3])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [({"a": "b", "b": "a"}, "itself"), ({"a": "a + 1"}, "itself"), ({"rock": "a"}, "numeric")],
)
def test_refusals(texts, cause):
    with pytest.raises(InputError, match=cause):
        Formulas(["a", "b", ""], texts)


def test_a_computed_value_outside_its_range_does_not_reverse_its_sources_direction():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"strength": np.geomspace(20, 300, 90)})
    X["stress"] = X.strength * rng.uniform(0.2, 0.9, 90)
    X["ratio"] = X.stress / X.strength
    signs = {"stress": 1, "strength": -1, "ratio": 1}
    grader = RiskGrader(cv=2, formulas={"ratio": "stress / strength"}, monotonic_cst=signs)
    grader.fit(X, np.digitize(X.ratio, [0.4, 0.7]))
    sweep = pd.DataFrame({"strength": 250, "stress": np.geomspace(X.stress.min(), 200, 20)})
    graded = grader.assess(sweep.assign(ratio=sweep.stress / 250))
    assert graded.action_grade.is_monotonic_increasing
    assert graded.action_grade.iloc[[0, -1]].tolist() == [0, 2]
    assert "ratio is outside" in graded["flags"][0]
    slipped = grader.assess(pd.DataFrame({"strength": [250], "stress": 200, "ratio": 0.008}))
    assert slipped.action_grade[0] == 2
