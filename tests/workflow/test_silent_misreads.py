"""Tables that could be read, without a word, so that a dangerous site is called safe."""

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.tables.table import Upload
from minerisk.workflow.simulated import simulate_gas

AIR = "Dust (mg/m³),Temperature (°C),Wind speed (m/s)"


def csv(text):
    return Upload("new.csv", text.encode())


@pytest.fixture(scope="module")
def gas():
    return minerisk.train(simulate_gas(100), preset="gas", method="lssvm")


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


@pytest.mark.parametrize("first", ["A,800-900,30-40,poor", "A,deep,wide,poor"])
def test_a_first_site_of_words_is_no_second_header(first):
    assert (
        len(minerisk.read_table(csv(f"Site,Depth,Span,RMR\n{first}\nB,500,20,50\nC,400,25,60")))
        == 3
    )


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


def test_an_ordered_categorical_target_keeps_its_order(simulate):
    X, y = simulate(40)
    sites = X.assign(risk=pd.Categorical(3 - y, [3, 2, 1], ordered=True))
    assert list(minerisk.inspect(sites, "risk").grade_counts) == ["3", "2", "1"]


def test_check_does_not_say_that_a_promise_holds_where_none_was_made(simulate):
    X, y = simulate(200)
    model = minerisk.train(X.assign(risk=y)[y < 2], "risk", grades="0,1,2", method="lssvm")
    checked = minerisk.check(model, X.assign(risk=y)[y == 2])
    assert checked.promise_holds["2"] is None
    assert "No miss rate was promised for grade 2" in str(checked.verdict[0])


def test_the_cause_of_a_single_event_in_a_sequence_is_kept_and_mere_drift_is_named():
    rng = np.random.default_rng(1)
    log = pd.DataFrame({"span": rng.uniform(1, 9, 400), "water": rng.uniform(0, 5, 400)})
    log.loc[355:395, "water"] += 50
    log["pressure"] = np.cumsum(rng.normal(size=400))
    log["risk"] = 1 * ((log.span > 5) | (log.water > 30))
    model = minerisk.train(log, "risk", grades="ascending", time_ordered=True)
    assert model.grade(log.iloc[[360]].assign(span=1.2)).likely_grade.item() == "1"
    assert any(line.endswith("sequence: pressure.") for line in model.summary["cautions"])


def test_something_that_is_no_table_is_refused(gas):
    with pytest.raises(InputError, match="path or a DataFrame"):
        gas.grade(np.zeros((2, 4)))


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
