import numpy as np
import pytest

import minerisk
from minerisk import InputError
from minerisk.tables.table import Upload


def test_the_check_equals_that_of_the_same_table(register, model, survey):
    rng = np.random.default_rng(1)
    spans = {f"S{n}": span for n, span in enumerate(rng.uniform(6, 34, 30))}
    table = survey(spans, **{"Depth (m)": rng.uniform(110, 290, 30)})
    table["Risk"] = np.array(["low", "mid", "high"])[np.digitize(table["Span (m)"], (12, 21))]
    register.add(table.drop(columns="Risk"), model, date="2025-01-01")
    with pytest.raises(InputError, match="No outcome"):
        register.check()
    assert register.add_outcomes(table, date="2025-06-01") == 30
    assert register.add_outcomes(table, date="2025-06-01") == 0
    ours, theirs = register.check(), minerisk.check(model, table)
    assert ours.scores.action == theirs.scores.action
    assert (ours.accuracy, ours.promise_status) == (theirs.accuracy, theirs.promise_status)


def test_an_outcome_is_judged_by_the_grade_that_had_been_given(register, add, strict_model):
    add({"A": 20})
    add({"A": 30}, "2026-01-01")
    with pytest.raises(InputError, match="no survey on or before 2024-01-01"):
        register.outcome("A", "high", date="2024-01-01")
    register.outcome("A", "low", date="2025-06-01")
    register.outcome("A", "high", date="2025-06-01", note="a correction")
    add({"A": 20}, by=strict_model)
    checked = register.check()
    assert checked.model == "stopes"
    assert [(o.action_grade, o.grade, o.missed) for o in checked.sites] == [("mid", "high", True)]


def test_a_table_of_outcomes_is_stored_whole_or_not_at_all(register, add, survey):
    add({"A": 20})
    with pytest.raises(InputError, match="no site 'Z'"):
        register.add_outcomes(survey({"A": 0, "Z": 0}, Risk="high"), date="2026-01-01")
    assert not register.history("A").outcomes


def test_training_again_adds_the_outcomes_and_changes_no_grade(register, model, past, survey):
    table = register.tables.add(Upload("past.csv", past.to_csv(index=False).encode()))
    register.models.add(model, table_id=table.id)
    sites = survey({"A": 2050, "B": 1000}).rename(columns={"Span (m)": "Span (cm)"})
    register.add(sites, model, date="2025-01-01")
    register.outcome("A", "high", date="2025-02-01")
    register.outcome("A", "mid", date="2025-03-01")
    frame, _ = register.training_inputs()
    assert frame.iloc[-1][["Span (m)", "Risk"]].tolist() == [20.5, "high"]
    stored = register.retrain()
    assert (stored.name, stored.rows, stored.method) == ("stopes (2)", 61, "lssvm")
    assert (stored.factors, stored.in_use) == (register.models.get().factors, False)
    assert register.worklist().sites[0].model == "stopes"
    assert register.models.open(stored.id).training.provenance.table == "past.csv + mine.db"


def test_training_again_keeps_the_kernel_and_takes_no_source_for_a_site(register, past, add):
    past = past.assign(Location=np.resize(["North", "South", "East"], 60), **{"x --kernel y": 1})
    options = {"method": "lssvm", "kernel": "linear", "multiclass": "ova"}
    add({"A": 20}, by=minerisk.train(past, "Risk", grades="low,mid,high", keep="Span", **options))
    register.outcome("A", "high", date="2025-02-01")
    frame, again = register.training_inputs(past)
    assert options.items() <= again.items()
    assert set(frame["Site ID"]) == {"", "A"}


def test_training_again_keeps_a_preset_whole_and_its_ignored_factor_out(register, tmp_path):
    minerisk.simulate_goafs(40).to_csv(past := tmp_path / "past.csv", index=False)
    model = minerisk.train(past, preset="goaf", ignore="Treatment rate", method="pca-naive-bayes")
    later = minerisk.simulate_goafs(5, seed=1)
    register.add(later.drop(columns="Risk rank"), model, date="2025-01-01")
    register.add_outcomes(later, date="2025-06-01")
    again = register.models.open(register.retrain(past=past).id)
    assert (again.preset, again.factors) == (model.preset, model.factors)


def test_a_site_that_turned_out_worse_than_its_grade_is_raised(register, add, grades):
    add({"A": 10, "B": 20, "C": 30})
    register.outcome("A", "high", date="2025-02-01", note="roof fall")
    register.outcome("C", "low", date="2025-02-01")
    assert grades() == {"A": "high", "C": "high", "B": "mid"}
    (entry,) = register.worklist(only="flagged", search="A").sites
    assert entry.model_grade == "low"
    assert entry.flags.startswith("turned out to be grade high on 2025-02-01 (roof fall)")
    register.outcome("A", "low", date="2025-02-01", note="that was another site")
    assert grades()["A"] == "low"


def test_a_worse_outcome_holds_until_a_survey_is_safer(register, add, grades):
    add({"A": 20})
    register.outcome("A", "high", date="2025-02-01")
    add({"A": 20}, "2025-03-01")
    assert grades() == {"A": "high"}
    safer = add({"A": 10}, "2025-04-01")
    assert grades() == {"A": "low"}
    register.withdraw(safer.survey)
    assert grades() == {"A": "high"}


def test_the_later_of_an_outcome_and_an_override_holds(register, add, grades):
    add({"A": 20})
    register.decide("A", "Li", "bolted", grade="low")
    register.outcome("A", "high", date="2025-02-01")
    assert grades() == {"A": "high"}
    register.decide("A", "Li", "inspect it")
    assert grades() == {"A": "high"}
    register.decide("A", "Li", "filled", grade="mid")
    assert grades() == {"A": "mid"}
