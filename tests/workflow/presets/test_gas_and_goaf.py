import openpyxl
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.workflow.persistence.load import load
from minerisk.workflow.simulated import simulate_gas, simulate_goafs
from minerisk.workflow.training import train

GAS = "Gas concentration (%)"


@pytest.fixture(scope="module")
def ignores_methane(tmp_path_factory):
    """A saved gas model whose past sites taught it that methane does not matter."""
    table = simulate_gas()
    table["Safety level"] = pd.qcut(table["Dust (mg/m³)"], 5, labels=False)
    path = tmp_path_factory.mktemp("gas") / "gas.model"
    train(table, preset="gas").save(path)
    return load(path)


def grade_one(model, tmp_path, methane, header=GAS):
    path = tmp_path / "new.csv"
    path.write_text(f"Dust,Temp,Wind,{header}\n1.8,23,2,0.3\n1.8,23,2,{methane}\n", "utf-8")
    return model.grade(path).iloc[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("methane", "header", "action"),
    [
        ("1.0", GAS, "3"),
        ("1.49", GAS, "3"),
        ("1.5", GAS, "4"),
        ("1.6", GAS, "4"),
        ("1.6%", "Methane", "4"),
        ("１．６", "瓦斯浓度", "4"),
        (">5", GAS, "4"),
        ("15000", "CH4 (ppm)", "4"),
    ],
)
def test_a_legal_limit_raises_the_action_grade(ignores_methane, tmp_path, methane, header, action):
    site = grade_one(ignores_methane, tmp_path, methane, header)
    assert site["action_grade"] == action
    assert "30 CFR 75.323" in site["flags"]


@pytest.mark.parametrize(("methane", "header"), [("0.99", GAS), ("5000", "CH4 (ppm)")])
def test_methane_under_the_limits_raises_nothing(ignores_methane, tmp_path, methane, header):
    site = grade_one(ignores_methane, tmp_path, methane, header)
    assert int(site["action_grade"]) < 3
    assert "CFR" not in site["flags"]


@pytest.mark.parametrize("methane", ["", "n/a", "ERR", "#DIV/0!", "-0.4", "140"])
def test_bad_methane_is_a_sensor_fault(ignores_methane, tmp_path, methane):
    site = grade_one(ignores_methane, tmp_path, methane)
    assert site["action_grade"] == "4"
    assert "sensor fault" in site["flags"].lower()


def test_a_share_of_the_explosive_limit_is_refused(ignores_methane, tmp_path):
    with pytest.raises(InputError, match="%LEL"):
        grade_one(ignores_methane, tmp_path, "20", "Methane (%LEL)")


def test_methane_formatted_as_a_percentage(ignores_methane, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Dust", "Temp", "Wind", "Methane"])
    book.active.append([1.8, 23, 2, 0.016])
    book.active["D2"].number_format = "0.0%"
    book.save(tmp_path / "new.xlsx")
    assert ignores_methane.grade(tmp_path / "new.xlsx").action_grade.tolist() == ["4"]


@pytest.mark.slow
def test_a_preset_column_left_empty_does_not_stop_training():
    table = simulate_gas().assign(**{"Dust (mg/m³)": None})
    graded = train(table, preset="gas").grade(table)
    assert (graded.action_grade == "0").any()


@pytest.mark.slow
def test_an_impossible_goaf_gets_the_highest_action_grade():
    table = simulate_goafs()
    safe = table[table["Risk rank"] == 1].iloc[:2].copy()
    safe["Treatment rate (%)"], safe["Pillars"] = [130, 90], ["none", 7]
    graded = train(table, preset="goaf").grade(safe)
    assert graded.action_grade.tolist() == ["3", "3"]
    assert "Treatment rate" in graded["flags"].iloc[0]
    assert "Pillars" in graded["flags"].iloc[1]
