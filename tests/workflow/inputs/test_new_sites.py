import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.tables.table import Upload
from minerisk.workflow.simulated import simulate_gas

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


def csv(text):
    return Upload("new.csv", text.encode())


def test_an_alias_never_hides_the_column_that_was_meant(gas):
    for headers in (
        "CH4 (%),CH4",
        "Gas concentration (%),CH4",
        "Gas concentration (%),Gas concentration",
    ):
        with pytest.raises(InputError, match="Several columns"):
            gas.grade(csv(f"{AIR},{headers}\n2,20,3,2.0,0"))


def test_a_bound_survives_read_table_until_the_cell_is_changed(gas):
    sites = minerisk.read_table(csv(f"{AIR},CH4 (%)\n2,20,3,0.1\n2,20,3,>0.2\n2,20,3,0.2"))
    assert (gas.grade(sites[::-1]).action_grade == "4").tolist() == [False, True, False]
    sites.loc[1, "CH4 (%)"] = 0.1
    assert gas.grade(sites).action_grade[1] != "4"


@pytest.mark.slow
@pytest.mark.parametrize(
    "cells",
    [["1", "2", "3a", "3b"], ["<5", ">5"], pd.Categorical([1, 2, 3, 4]), [None, 1], ["-", "yes"]],
)
def test_classes_bands_and_ticks_stay_apart(cells):
    rng = np.random.default_rng(0)
    chosen = rng.integers(len(cells), size=60)
    sites = pd.DataFrame(
        {"span": rng.uniform(size=60), "kind": pd.Series(cells).take(chosen).array}
    )
    sites["risk"] = 1 * ((chosen == len(cells) - 1) | (sites.span > 0.7))
    model = minerisk.train(sites, "risk", grades="ascending", method="lssvm")
    graded = model.grade(pd.DataFrame({"span": 0.3, "kind": cells}))
    assert graded.likely_grade.tolist() == ["0"] * (len(cells) - 1) + ["1"]


def test_a_unit_that_training_did_not_name_is_flagged(simulate):
    X, y = simulate(60)
    model = minerisk.train(X.assign(risk=y), "risk", grades="ascending", method="lssvm")
    graded = model.grade(X.rename(columns={"noise": "noise (km)"}))
    assert graded["cautions"].str.contains("is in km").all()
    assert "is in km" in graded.attrs["notes"][0]


def test_the_columns_of_earlier_gradings_are_never_inputs(gas):
    twice = gas.grade(gas.grade(simulate_gas(40))).drop(columns="action_grade")
    assert len(minerisk.inspect(twice, "Safety level").features) == 4


def test_something_that_is_no_table_is_refused(gas):
    with pytest.raises(InputError, match="path or a DataFrame"):
        gas.grade(np.zeros((2, 4)))


@pytest.mark.slow
def test_any_way_of_saying_yes_or_an_unknown_word_is_not_taken_for_a_blank():
    rng = np.random.default_rng(0)
    sites = pd.DataFrame(
        {"span": rng.uniform(size=120), "wet": rng.choice([True, False, None], 120)}
    )
    sites["risk"] = 1 * (sites.wet.eq(True) | (sites.span > 0.7))
    graded = minerisk.train(sites, "risk", grades="ascending").grade(
        csv("span,wet\n0.2,是\n0.2,√\n0.2,1\n0.2,damp\n0.2,无\n0.2,")
    )
    assert "".join(graded.action_grade) == "111100"
    assert (graded["flags"] != "").tolist() == [False, False, False, True, False, True]


def test_a_bound_is_graded_as_the_worst_that_it_allows(simulate):
    X, y = simulate(90)
    model = minerisk.train(X.assign(risk=y), "risk", grades="ascending", method="lssvm")
    graded = model.grade(csv("span (m),strength (MPa),noise\n12,95,0\n>12,95,0\n<12,95,0"))
    assert graded.action_grade.tolist() == ["0", "2", "0"]
