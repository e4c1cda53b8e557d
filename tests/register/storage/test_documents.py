from datetime import datetime

import pytest

import minerisk
from minerisk import InputError, Register
from minerisk.tables.table import Upload
from minerisk.workflow.presets.preset import preset_text


def test_tables_choices_and_results_are_there_after_a_restart(register):
    table = register.tables.add(Upload("past.csv", b"a,b"), choices={"sheet": "2"})
    register.tables.choose(table.id, grades=["3", "2"])
    register.tables.choose(table.id, seed=4)
    result = register.results.add("compare", "past", b"{}", figures={"best": 1}, table_id=table.id)
    again = Register(register.path)
    assert again.tables.all()[0].choices == {"sheet": "2", "grades": ["3", "2"], "seed": 4}
    assert again.tables.open(table.id) == Upload("past.csv", b"a,b")
    assert (again.results.all("compare"), again.results.all("check")) == ([result], [])
    again.tables.remove(table.id)
    assert (again.results.open(result.id), again.results.get(result.id).table_id) == (b"{}", None)
    assert again.tables.add(Upload("other.csv", b"")).id != table.id
    with pytest.raises(InputError, match="does not hold"):
        again.tables.get(table.id)


def test_a_result_and_the_apps_state_can_be_changed(register):
    result = register.results.add("train", "past", b"x", figures={"state": "running", "rows": 9})
    register.results.update(result.id, figures={"state": "done"})
    assert register.results.get(result.id).figures == {"state": "done", "rows": 9}
    assert register.results.open(result.id) == b"x"
    with pytest.raises(InputError, match="does not hold"):
        register.results.update(result.id, model_id=7)
    register.app_state.set("draft", {"note": "wet"})
    assert register.app_state.get("draft") == {"note": "wet"}
    register.app_state.set("draft", None)
    assert register.app_state.get("draft", 0) == 0


def test_models_have_unique_names_and_those_that_graded_stay(register, add, model, strict_model):
    add({"A": 30})
    assert register.models.add(model, "other").name == "stopes"
    second = register.models.add(strict_model, "STOPES")
    assert (second.name, second.accuracy) == ("STOPES (2)", strict_model.training.accuracy)
    assert (
        register.models.open(register.models.rename(second.id, "new").name).sha256 == second.sha256
    )
    register.models.remove("new")
    with pytest.raises(InputError, match="so it is kept"):
        register.models.remove("stopes")
    assert [stored.name for stored in register.models.all()] == ["stopes"]


def test_a_preset_is_checked_and_cannot_pass_for_a_built_in_one(register):
    with pytest.raises(InputError, match=r"mine\.toml is not valid TOML"):
        register.presets.add(Upload("mine.toml", b"= 1"))
    stored = register.presets.add(Upload("mine.toml", preset_text("gas").encode()))
    assert register.presets.all() == [stored]
    assert stored.name == "gas (2)"
    assert minerisk.inspect(
        minerisk.simulate_gas(30), preset=register.presets.open("gas (2)")
    ).ordered


def test_an_alarm_stays_until_it_is_both_acknowledged_and_over(register):
    alarms, time = register.alarms, datetime(2026, 1, 1, 8)
    first = alarms.add("face.csv", "CH4", "limit", time, {"value": 1.2})
    second = alarms.add("face.csv", "CH4", "fault")
    assert alarms.add("face.csv", "CH4", "limit") == first
    alarms.end(first.id, time)
    alarms.acknowledge(second.id, "QA")
    assert len(Register(register.path).alarms.active()) == 2
    assert alarms.acknowledge(second.id, "HR").acknowledged_by == "QA"
    assert alarms.acknowledge(first.id, "HR", "vented").over == time
    assert [alarm.id for alarm in alarms.active()] == [second.id]
    assert alarms.add("face.csv", "CH4", "limit", time).id == first.id
    assert alarms.add("face.csv", "CH4", "limit").id > second.id
    assert [alarm.details for alarm in alarms.journal(offset=2)] == [{"value": 1.2}]
