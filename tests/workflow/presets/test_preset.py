import numpy as np
import openpyxl
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.inspection import inspect
from minerisk.workflow.presets.export import write_template
from minerisk.workflow.presets.preset import load_preset, preset_text
from minerisk.workflow.simulated import simulate_gas, simulate_goafs

GAS = "Gas concentration (%)"


def study(table, preset="gas", **options):
    return load_training_data(table, TableOptions(preset=preset, **options))


def edited(tmp_path, old, new):
    assert old in preset_text("gas")
    path = tmp_path / "mine.toml"
    path.write_text(preset_text("gas").replace(old, new, 1), encoding="utf-8-sig")
    return path


def test_goaf_words_become_the_papers_codes():
    table = simulate_goafs(60)
    X = study(table, "goaf").X
    assert X.shape == (60, 9)
    methods = {"shallow": 1, "medium/deep-hole": -1}
    pillars = {"none": 0, "boundary": 1, "intermediate": 2, "mixed": 2}
    assert X["Mining method"].tolist() == table["Mining method"].map(methods).tolist()
    assert X["Pillars"].tolist() == table["Pillars"].map(pillars).tolist()


def test_chinese_headers_words_and_other_units_give_the_same_rows(tmp_path):
    table = simulate_gas(60)
    chinese = table.set_axis(
        ["编号", "Data", "粉尘浓度", "温度/℃", "风速（m/s）", "瓦斯浓度(ppm)", "安全等级"], axis=1
    )
    chinese["瓦斯浓度(ppm)"] = (chinese["瓦斯浓度(ppm)"] * 10_000).round()
    chinese["安全等级"] = np.array(["安全", "较安全", "一般", "较危险", "极危险"])[
        table.iloc[:, -1]
    ]
    chinese.to_csv(tmp_path / "瓦斯.csv", index=False, encoding="gbk")
    found, clean = study(tmp_path / "瓦斯.csv"), study(table)
    pd.testing.assert_frame_equal(found.X, clean.X)
    assert found.y.tolist() == clean.y.tolist()
    assert str(found.summary.grade_names["4"]) == "hazardous"


def test_a_presets_columns_are_kept_and_others_only_on_request():
    table = simulate_gas().assign(**{"Temperature (°C)": 20.0, "CO": np.arange(200) % 7 / 3})
    table["Safety level"] = np.digitize(table[GAS], [0.3, 0.6, 1.0, 1.5])
    assert list(study(table).X) == ["Dust", "Temperature", "Wind speed", "Gas concentration"]
    assert list(study(table, keep="CO", ignore="Dust").X)[::3] == ["Temperature", "CO"]


def test_a_second_column_for_a_factor_is_refused_until_it_is_ignored_or_kept():
    table = simulate_gas().assign(CH4=np.arange(200) % 7 / 3)
    with pytest.raises(InputError, match=r"'Gas concentration \(%\)', 'CH4'"):
        study(table)
    for option in ("ignore", "keep"):
        assert study(table, **{option: "CH4"}).X["Gas concentration"].equals(table[GAS])


@pytest.mark.parametrize("value", [-0.2, 120])
def test_impossible_values_are_refused_in_training(value):
    table = simulate_gas()
    table.loc[3, GAS] = value
    with pytest.raises(InputError, match=rf"impossible.*F5 '{value}'.*0 % to 100 %"):
        study(table)
    assert "stop" in [finding.severity for finding in inspect(table, preset="gas").findings]


def test_limits_follow_renamed_grades_and_are_never_lost():
    table = simulate_gas()
    assert [(rule.at_least, rule.grade) for rule in study(table).limits] == [(1, "3"), (1.5, "4")]
    table["Safety level"] = 5 - table["Safety level"]
    assert [rule.grade for rule in study(table, grades=[5, 4, 3, 2, 1]).limits] == ["2", "1"]
    with pytest.raises(InputError, match="legal limits"):
        study(table, grades="1,2,3")
    with pytest.raises(InputError, match="legal limit"):
        study(simulate_gas(), ignore=[GAS])


@pytest.mark.parametrize(
    ("column", "cause"), [("Safety level", "--target"), (GAS, "lacks.*Gas concentration")]
)
def test_a_missing_column_is_named(column, cause):
    with pytest.raises(InputError, match=cause):
        study(simulate_gas().drop(columns=column))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "gas"', "name = gas", r"not valid TOML.*line \d+"),
        ("format = 1", "format = 2", "Update minerisk"),
        ("at_least = 1.5", "atleast = 1.5", "'limits #2 atleast' is not known"),
        ("at_least = 1.5", "at_least = nan", "limits #2 at_least"),
        ("at_least = 1.5", "", "either at_least or at_most"),
        ('target = "Safety level"', "", "'target' is missing"),
        ('column = "Gas concentration"', 'column = "Gass"', "names 'Gass'"),
        ('grade = "3"', 'grade = "7"', "names '7'"),
        ('"Temp"', '"dust"', "names two columns"),
        ('label = "1"', 'label = "0"', "two grades"),
        ("highest = 60", "highest = -1", "above its highest"),
        ('kind = "number"', 'kind = "category"', "mixes the two kinds"),
    ],
)
def test_a_faulty_preset_is_refused_with_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"mine\.toml.*{cause}"):
        load_preset(edited(tmp_path, old, new))


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match="goaf, gas"):
        load_preset("goff")


def test_dates_and_grades_need_no_quotes(tmp_path):
    date = load_preset("gas").limits[0].date
    assert load_preset(edited(tmp_path, f'"{date}"', date)) == load_preset("gas")
    assert load_preset(edited(tmp_path, 'grade = "3"', "grade = 3")) == load_preset("gas")


def test_a_copy_of_a_preset_reads_back_and_is_never_overwritten(tmp_path):
    write_template("gas", tmp_path / "mine.toml")
    with pytest.raises(InputError, match="already exists"):
        write_template("goaf", tmp_path / "mine.toml")
    assert load_preset(tmp_path / "mine.toml") == load_preset("gas")
    with pytest.raises(InputError, match=r"\.xlsx"):
        write_template("gas", tmp_path / "blank.doc")


def test_a_template_has_drop_downs(tmp_path):
    write_template("goaf", tmp_path / "blank.xlsx")
    book = openpyxl.load_workbook(tmp_path / "blank.xlsx")
    choices = {
        book["Sites"].cell(1, next(iter(rule.sqref)).min_col).value: [
            cell.value for (cell,) in book["Guide"][rule.formula1.removeprefix("Guide!")]
        ]
        for rule in book["Sites"].data_validations.dataValidation
        if rule.type == "list"
    }
    assert choices["Risk rank"] == ["1", "2", "3"]
    assert choices["Pillars"][:4] == ["none", "boundary", "intermediate", "mixed"]
    assert "浅孔" in choices["Mining method"]


def test_a_presets_text_stays_text_in_its_template(tmp_path):
    write_template(edited(tmp_path, 'name = "Dust"', 'name = "=1+1"'), tmp_path / "blank.xlsx")
    header = openpyxl.load_workbook(tmp_path / "blank.xlsx")["Sites"]["B1"]
    assert (header.value, header.data_type) == ("=1+1 (mg/m³)", "s")
