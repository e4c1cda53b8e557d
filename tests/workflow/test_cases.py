"""Presets and real files, from the file to its grades."""

import openpyxl
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.workflow.inspection import inspect
from minerisk.workflow.persistence.load import load
from minerisk.workflow.presets.export import write_template
from minerisk.workflow.simulated import simulate_gas, simulate_goafs
from minerisk.workflow.training import train

GAS = "Gas concentration (%)"


@pytest.fixture(scope="module")
def careless(tmp_path_factory):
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
def test_a_legal_limit_raises_the_action_grade(careless, tmp_path, methane, header, action):
    site = grade_one(careless, tmp_path, methane, header)
    assert site["action_grade"] == action
    assert "30 CFR 75.323" in site["flags"]


@pytest.mark.parametrize(("methane", "header"), [("0.99", GAS), ("5000", "CH4 (ppm)")])
def test_methane_under_the_limits_raises_nothing(careless, tmp_path, methane, header):
    site = grade_one(careless, tmp_path, methane, header)
    assert int(site["action_grade"]) < 3
    assert "CFR" not in site["flags"]


@pytest.mark.parametrize("methane", ["", "n/a", "ERR", "#DIV/0!", "-0.4", "140"])
def test_bad_methane_is_a_sensor_fault(careless, tmp_path, methane):
    site = grade_one(careless, tmp_path, methane)
    assert site["action_grade"] == "4"
    assert "sensor fault" in site["flags"].lower()


def test_a_share_of_the_explosive_limit_is_refused(careless, tmp_path):
    with pytest.raises(InputError, match="%LEL"):
        grade_one(careless, tmp_path, "20", "Methane (%LEL)")


def test_methane_formatted_as_a_percentage(careless, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Dust", "Temp", "Wind", "Methane"])
    book.active.append([1.8, 23, 2, 0.016])
    book.active["D2"].number_format = "0.0%"
    book.save(tmp_path / "new.xlsx")
    assert careless.grade(tmp_path / "new.xlsx").action_grade.tolist() == ["4"]


def filled_in(preset, table, path):
    write_template(preset, path)
    book = openpyxl.load_workbook(path)
    for row, site in enumerate(table.to_dict("records"), 2):
        for header in book["Sites"][1]:
            book["Sites"].cell(row, header.column, site.get(header.value))
    book.save(path)
    return path


@pytest.mark.parametrize(("preset", "simulate"), [("goaf", simulate_goafs), ("gas", simulate_gas)])
def test_a_filled_in_template_trains_and_is_graded(tmp_path, preset, simulate):
    past, new = simulate(100, 0), simulate(6, 1).iloc[:, :-1]
    model = train(filled_in(preset, past, tmp_path / "past.xlsx"), preset=preset, method="lssvm")
    graded = model.grade(filled_in(preset, new, tmp_path / "new.xlsx"))
    expected = train(past, preset=preset, method="lssvm").grade(new)
    assert graded.action_grade.tolist() == expected.action_grade.tolist()
    assert graded.p_1.tolist() == pytest.approx(expected.p_1.tolist())
    assert graded.Site.tolist() == new.Site.tolist()


def test_a_preset_column_left_empty_does_not_stop_training():
    table = simulate_gas().assign(**{"Dust (mg/m³)": None})
    graded = train(table, preset="gas").grade(table)
    assert (graded.action_grade == "0").any()


def test_an_impossible_goaf_gets_the_highest_action_grade():
    table = simulate_goafs()
    safe = table[table["Risk rank"] == 1].iloc[:2].copy()
    safe["Treatment rate (%)"], safe["Pillars"] = [130, 90], ["none", 7]
    graded = train(table, preset="goaf").grade(safe)
    assert graded.action_grade.tolist() == ["3", "3"]
    assert "Treatment rate" in graded["flags"].iloc[0]
    assert "Pillars" in graded["flags"].iloc[1]


GRAVEL_NAMES = ["Case No.", "Date", "Earthquake Name", "Site location & Borehole name", "Reference"]
ASCENDING = {"grades": "ascending"}
REAL = {
    "goaf.xlsx": ("Hazard level", ASCENDING, [108, 59], []),
    "stope.xlsx": ("State", {"grades": "Stable,Unstable,Failure"}, [184, 69, 63], ["Location"]),
    "rockburst.csv": ("Burst_Ranking", {"grades": "N,L,M,H"}, [43, 78, 81, 44], []),
    "outburst.csv": ("Y", {"grades": "无,小,中,大"}, [6, 8, 3, 5], []),
    "squeezing.csv": ("Class", ASCENDING | {"ignore": "ε (%)"}, [33, 24, 60], ["No", "ε (%)"]),
    "seismic-bumps.arff": ("class", ASCENDING, [2414, 170], ["nbumps6", "nbumps7", "nbumps89"]),
    "gravel.xlsx": ("Liqefied ？", {"grades": "No,Yes"}, [98, 136], GRAVEL_NAMES),
    "rockburst-merged.csv": ("MR", ASCENDING, [71, 106, 140, 72], []),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_is_inspected_trained_on_and_graded(real_data, name):
    path, (target, options, counts, carried) = real_data / "as-saved" / name, REAL[name]
    summary = inspect(path, target, **options)
    assert (summary.rows, list(summary.grade_counts.values())) == (sum(counts), counts)
    assert [column.name for column in summary.columns if column.why] == carried
    assert not summary.time_ordered
    model = train(path, target, **options)
    assert model.training.features == summary.features
    assert model.training.grade_counts == summary.grade_counts
    graded = model.grade(path)
    assert len(graded) == sum(counts)
    assert set(carried) <= set(graded.columns.str.strip())
    assert set(graded.action_grade) <= set(summary.grade_counts)


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("rockburst.csv", "Burst_Ranking", "unknown: H, L, M, N.*--grades"),
        ("squeezing.csv", "Class", r"ε \(%\).*--ignore.*--keep"),
    ],
)
def test_a_real_file_that_needs_an_option_stops_training(real_data, name, target, cause):
    path, options = real_data / "as-saved" / name, ASCENDING if target == "Class" else {}
    with pytest.raises(InputError, match=cause):
        train(path, target, **options)
    assert [finding.severity for finding in inspect(path, target, **options).findings].count(
        "stop"
    ) == 1


def test_gravels_hand_typed_columns_stay_numeric(real_data):
    summary = inspect(real_data / "as-saved/gravel.xlsx", "Liqefied ？", grades="No,Yes")
    assert {column.kind for column in summary.columns if column.role == "input"} == {"number"}
    notes = " ".join(map(str, summary.notes))
    assert all(f"'{cell}'" in notes for cell in ("*", "0.5a", "< 5", "～5"))


def test_merged_rockbursts_are_near_duplicates(real_data):
    findings = inspect(real_data / "as-saved/rockburst-merged.csv", "MR").findings
    (found,) = (str(f.message) for f in findings if f.kind == "near-duplicates")
    assert "(3, 386)" in found


def test_only_the_methane_logs_are_sequences_and_no_clean_table_is_stopped(real_data):
    paths = sorted((real_data / "tables").glob("*.csv"))
    assert paths
    for path in paths:
        summary = inspect(path, "grade", **ASCENDING)
        assert summary.time_ordered == path.name.startswith("methane")
        assert "stop" not in [finding.severity for finding in summary.findings]
