import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.tables.table import Upload

AIR = "Dust (mg/m³),Temperature (°C),Wind speed (m/s)"


def readings(header, *values):
    lines = [f"{AIR},{header}", *(f"3,21,2.8,{value}" for value in values)]
    return Upload("new.csv", "\n".join(lines).encode())


@pytest.fixture(scope="module")
def gas():
    return minerisk.train(minerisk.simulate_gas(160), preset="gas", method="lssvm")


def test_a_column_of_fractions_without_a_unit_is_refused_with_the_likely_unit(gas):
    with pytest.raises(InputError, match=r"'CH4 \(fraction\)'"):
        gas.grade(readings("CH4", 0.0041, 0.0161, 0.0017))
    named = gas.grade(readings("CH4 (fraction)", 0.0011, 0.0161))
    assert named.action_grade.tolist() == ["0", "4"]


def test_a_live_feed_of_fractions_is_flagged_and_not_stopped(gas):
    graded = gas.assess(readings("CH4", 0.0041, 0.0161, 0.0017), live=True)
    assert graded.predictions.action[1] == 4


def test_one_value_whose_assumed_unit_could_hide_a_limit_is_flagged(gas):
    graded = gas.assess(readings("CH4", 0.0161))
    assert graded.flags.kind.tolist() == ["possible limit", "no unit"]
    assert graded.predictions.action.tolist() == [4]


@pytest.mark.parametrize(
    "table", [("CH4 (%)", 0.02), ("CH4 (%)", 0.02, 0.01, 0.02), ("CH4", 0.2), ("CH4", 0.02, 0.2)]
)
def test_a_real_low_reading_stays_safe(gas, table):
    graded = gas.grade(readings(*table))
    assert (set(graded.action_grade), set(graded["flags"])) == ({"0"}, {""})


@pytest.mark.parametrize(
    ("typed", "worse_end"),
    [("0.5±1.5", 2), ("0.3+/-0.9", 1.2), ("0.1±0.05", 0.15), ("0.2~1.1", 1.1)],
)
def test_a_range_is_graded_at_its_worse_end(gas, typed, worse_end):
    graded = gas.grade(readings("CH4 (%)", typed, worse_end))
    assert graded.action_grade[0] == graded.action_grade[1]
    assert "not an exact value" in graded["flags"][0]


def test_a_shifted_column_is_doubted_even_where_it_falls_within_the_past_range():
    rng = np.random.default_rng(0)
    past = pd.DataFrame({"radius": rng.uniform(1, 24, 120), "dip": rng.uniform(20, 80, 120)})
    model = minerisk.train(
        past.assign(risk=1 * (past.radius > 7)), "risk", grades="0,1", keep="radius", method="lssvm"
    )
    slipped = model.grade(past[past.radius > 7].assign(radius=lambda sites: sites.radius / 10))
    assert set(slipped.action_grade) == {"1"}
    assert slipped["flags"].str.contains("radius may be in another unit").all()
    small = model.grade(past[past.radius < 3])
    assert (set(small.action_grade), set(small["flags"])) == ({"0"}, {""})


def test_flags_and_reasons_are_data_until_they_are_shown(gas):
    graded = gas.assess(readings("CH4 (%)", 0.2, -999, 1.6))
    assert graded.flags.to_numpy().tolist() == [
        [1, "sensor fault", "CH4 (%)", "-999"],
        [1, "placeholder", "CH4 (%)", "-999"],
        [2, "legal limit", "CH4 (%)", "1.6"],
    ]
    first = graded.reasons.groupby("row").first()
    assert first.kind[:2].tolist() == ["lowers", "flag"]
    assert "法定限值" in graded.columns("zh")["flags"][2]
    assert "legal limit" in graded.columns("en")["flags"][2]


def test_what_concerns_the_model_is_a_caution_and_flags_no_site(gas):
    graded = gas.grade(readings("CH4 (%)", 0.2, 0.3))
    assert graded["flags"].tolist() == ["", ""]
    assert graded.cautions.tolist() == ["the model learned from simulated data"] * 2
