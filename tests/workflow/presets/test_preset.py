from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from minerisk import load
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
        ("format = 2", "format = 3", "Update minerisk"),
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


CHINESE = {
    "gas": "安全等级 安全 较安全 一般 较危险 极危险 粉尘 温度 风速 瓦斯",
    "goaf": "风险等级 低风险 中风险 高风险 开采深度 采矿方法 开采高度 最大暴露面积 最大暴露高度 "
    "最大暴露跨度 矿柱 实测体积 治理率",
}
LIMITS_IN_CHINESE = ["瓦斯 1.0%：断电停工", "瓦斯 1.5%：撤出人员"]


def chinese_names(preset):
    names = [preset.target, *(grade.name for grade in preset.grades)]
    words = [*map(preset.words, names), *(factor.words() for factor in preset.factors)]
    return " ".join(word.render("zh") for word in words)


@pytest.fixture(params=["with translations", "without"])
def copy_of(request, tmp_path):
    def load(name):
        text = preset_text(name)
        text = text.partition("[translations.zh]")[0] if request.param == "without" else text
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        return load_preset(tmp_path / "mine.toml")

    return load


def test_a_copy_of_a_built_in_preset_speaks_chinese(copy_of):
    gas, goaf = copy_of("gas"), copy_of("goaf")
    assert {"gas": chinese_names(gas), "goaf": chinese_names(goaf)} == CHINESE
    assert [limit.words().render("zh") for limit in gas.limits] == LIMITS_IN_CHINESE
    method, pillars = goaf.factors[1], goaf.factors[6]
    words = [method.words("medium/deep-hole"), *map(pillars.words, ["none", "intermediate"])]
    assert [word.render("zh") for word in words] == ["中深孔", "无", "中间矿柱"]
    assert [str(word) for word in words] == ["medium/deep-hole", "none", "intermediate"]


def test_a_model_of_format_1_keeps_its_chinese(tmp_path):
    stored = load(Path(__file__).parents[2] / "stored" / "format-1" / "gas-auto.model")
    stored.save(tmp_path / "again.model")
    for model in (stored, load(tmp_path / "again.model")):
        assert chinese_names(model.preset) == CHINESE["gas"]
        assert model.factors[0].words().render("zh") == "粉尘"
        assert model.training.grade_names["4"].render("zh") == "极危险"
        site = simulate_gas(1).assign(**{GAS: 1.6})
        assert LIMITS_IN_CHINESE[1] in model.grade(site, lang="zh")["flags"][0]
    with pytest.raises(InputError) as caught:
        stored.grade(site.drop(columns=GAS))
    assert "'瓦斯'" in caught.value.message.render("zh")


def test_an_edited_limit_does_not_keep_the_old_translation(tmp_path):
    preset = load_preset(edited(tmp_path, "1.0% methane: power", "0.8% methane: power"))
    assert preset.limits[0].words().render("zh").startswith("0.8% methane")


def test_a_translation_may_stand_in_a_table(tmp_path):
    preset = edited(tmp_path, '"Dust" = "粉尘"', '"Dust" = "浮尘"')
    table = simulate_gas().rename(columns={"Dust (mg/m³)": "浮尘"})
    assert study(table, preset).X["Dust"].equals(table["浮尘"])


def test_a_copy_of_a_preset_reads_back(tmp_path):
    write_template("gas", tmp_path / "mine.toml")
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
