import pickle

import pandas as pd
import pytest

import minerisk
from minerisk.messages import InputError
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.target import UnknownGradeOrder
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.inspection import inspect
from minerisk.workflow.simulated import simulate_gas, simulate_goafs

SITES = pd.DataFrame({"span": [3.5, 9.1, 4.2, 7.7], "rank": [10, 2, 10, 1]})


def load(table, **options):
    return load_training_data(table, TableOptions(**options))


def test_numbers_need_an_order_and_the_refusal_carries_them():
    with pytest.raises(UnknownGradeOrder, match=r"ascending if 10 .* descending if 1 is") as caught:
        load(SITES, target="rank")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.labels, error.numeric) == (["1", "2", "10"], True)
    assert not inspect(SITES, "rank").ordered


@pytest.mark.parametrize(
    ("grades", "y"),
    [("ascending", [2, 1, 2, 0]), (["Descending"], [0, 1, 0, 2]), ([2, 1, 10], [2, 0, 2, 1])],
)
def test_the_order_is_a_direction_or_a_list(grades, y):
    assert load(SITES, target="rank", grades=grades).y.tolist() == y


def test_words_have_no_direction():
    with pytest.raises(InputError, match=r"plain numbers.*high, low"):
        load(SITES.assign(rank=["low", "high"] * 2), target="rank", grades="ascending")


def test_a_direction_renumbers_a_presets_grades_and_limits():
    table = simulate_gas()
    found = load(
        table.assign(**{"Safety level": 5 - table["Safety level"]}),
        preset="gas",
        grades="descending",
    )
    assert found.y.tolist() == table["Safety level"].tolist()
    assert [limit.grade for limit in found.limits] == ["2", "1"]
    assert len(load(table[table["Safety level"] < 4], preset="gas", grades="ascending").grades) == 5


def test_a_table_numbered_against_its_preset_is_asked_about():
    table = simulate_gas()
    table["Safety level"] = 4 - table["Safety level"]
    with pytest.raises(UnknownGradeOrder, match="other way"):
        load(table, preset="gas")
    assert load(table, preset="gas", grades="descending").grades == list("43210")


def test_a_preset_without_limits_knows_the_numbering_by_its_directions():
    table = simulate_goafs()
    assert load(table, preset="goaf").grades == list("123")
    with pytest.raises(UnknownGradeOrder, match="other way"):
        load(table.assign(**{"Risk rank": 4 - table["Risk rank"]}), preset="goaf")


def test_a_table_that_starts_above_its_presets_first_grade_is_warned_of():
    table = simulate_gas()
    findings = inspect(table[table["Safety level"] > 0], preset="gas").findings
    assert "grade numbering" in [finding.kind for finding in findings]


def test_an_ordered_categorical_target_keeps_its_order(simulate):
    X, y = simulate(40)
    sites = X.assign(risk=pd.Categorical(3 - y, [3, 2, 1], ordered=True))
    assert list(minerisk.inspect(sites, "risk").grade_counts) == ["3", "2", "1"]
