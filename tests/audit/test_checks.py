import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from minerisk.messages import InputError
from minerisk.splitting import Folds
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.inspection import inspect
from minerisk.workflow.results.summaries import TableSummary
from minerisk.workflow.simulated import simulate_goafs

ROWS = 90
RNG = np.random.default_rng(7)
INPUTS = ["depth", "span", "stress", "strength", "dip"]


def sites(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(10, 90, (rows, 5)).round(2), columns=INPUTS)
    return table.assign(grade=np.digitize(table.depth + table.span + table.stress, [130, 170]))


def log(rows=300):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).cumsum(axis=0), columns=["a", "b", "c"])
    return table.assign(grade=rng.integers(0, 2, rows))


def load(table, **options):
    return load_training_data(
        table, TableOptions(target="grade", **{"grades": "ascending"} | options)
    )


def said(summary, kind):
    return " ".join(str(f.message) for f in summary.findings if f.kind == kind)


def words(*choices):
    return np.resize(choices, ROWS)


@pytest.mark.parametrize(
    ("header", "values", "why"),
    [
        ("shift", 3.0, "same value"),
        ("rock", "shale", "same value"),
        ("spare", np.nan, "empty"),
        ("k", np.arange(ROWS) + 101, "serial"),
        ("k", RNG.permutation(ROWS), "serial"),
        ("k", np.delete(np.arange(ROWS + 6), [3, 9, 20, 41, 50, 77]), "serial"),
        ("k", np.arange(ROWS) % 45, "serial"),
        ("No.", RNG.choice(9000, ROWS, replace=False), "serial"),
        ("序号", RNG.choice(9000, ROWS, replace=False), "names a site"),
        ("StopeID", RNG.integers(1, 9, ROWS), "--group"),
        ("seen", words("2024-01-05", "2023-11-30"), "date"),
        ("Survey date", words(20240105, 20231130), "date"),
        ("监测日期", words(45296, 45260), "date"),
        ("Time", 1.7e9 + 30 * np.arange(ROWS), "date"),
        ("what", [f"Crack near bolt {n} was wet" for n in range(ROWS)], "free text"),
        ("Remarks", words("wet", "checked"), "free text"),
        ("Mine", words("Alder", "Birch", "Cedar"), "--group"),
        ("Data source", words("survey", "archive"), "--group"),
        ("矿山名称", words("甲", "乙", "丙"), "--group"),
        ("from", words("Li et al.", "Wang, 2019", "Zhou (2016)"), "--group"),
    ],
)
def test_a_column_about_the_record_is_carried(header, values, why):
    summary = load(sites().assign(**{header: values})).summary
    assert summary.features == INPUTS
    assert summary.columns[-1].role in ("carried", "site", "time")
    assert why in str(summary.columns[-1].why)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("NO", RNG.integers(0, 25, ROWS)),
        ("Stability number", RNG.choice(900, ROWS, replace=False)),
        ("Joint set no.", RNG.integers(1, 5, ROWS)),
        ("Number of pillars", RNG.integers(0, 9, ROWS)),
        ("Exposure time", RNG.integers(1, 12, ROWS)),
        ("Chainage (m)", np.arange(ROWS)),
        ("Depth of borehole", RNG.integers(50, 400, ROWS)),
        ("Hour", np.arange(ROWS) % 8),
        ("Id", RNG.uniform(60, 99, ROWS)),
        ("Fault", words("yes", "", "")),
        ("Water source", words("aquifer", "old workings")),
        ("Rock name", words("shale", "granite")),
        ("岩石名称", words("页岩", "花岗岩")),
        ("矿石", words("磁铁矿", "赤铁矿", "黄铜矿")),
        ("Mine type", words("coal mine", "salt mine", "metal mine")),
    ],
)
def test_a_measurement_with_a_misleading_header_is_an_input(header, values):
    assert header in load(sites().assign(**{header: values})).summary.features


def test_an_earlier_grading_is_no_input():
    table = sites().assign(likely_grade=lambda t: t.grade, action_grade=2, p_0=RNG.random(ROWS))
    assert load(table).summary.features == INPUTS


def test_ignore_and_keep_take_text_with_commas_and_headers_with_commas():
    table = sites().assign(**{"qc,cs": RNG.random(ROWS), "No": range(ROWS)})
    features = load(table, ignore="DEPTH,qc,cs，dip", keep=["No"]).summary.features
    assert features == ["span", "stress", "strength", "No"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore": "dept"}, "nearest .*'depth'"),
        ({"ignore": "dip", "keep": "dip"}, "both"),
        ({"keep": "grade"}, "is the grade"),
        ({"group": "grade"}, "is the grade"),
        ({"ignore": INPUTS}, "No column is left"),
    ],
)
def test_options_that_cannot_be_met_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        load(sites(), **options)


@pytest.mark.parametrize(
    "outcome",
    [
        lambda grade: grade * 2 + RNG.random(ROWS),
        lambda grade: np.array([5.0, 1.0, 3.0])[grade],
        lambda grade: np.array(["left", "bolted", "closed"])[grade],
        lambda grade: np.where(grade == 0, np.nan, grade + RNG.random(ROWS)),
        lambda grade: np.where(np.arange(ROWS) < 2, 2 - grade, grade) + RNG.random(ROWS),
    ],
)
def test_a_deciding_column_stops_training_until_it_is_kept_or_ignored(outcome):
    table = sites().assign(damage=lambda t: outcome(t.grade.to_numpy()))
    with pytest.raises(InputError, match=r"'damage' decides.*--ignore.*--keep"):
        load(table)
    assert [f.severity for f in inspect(table, "grade").findings if "damage" in str(f.message)] == [
        "stop"
    ]
    assert "damage" not in load(table, ignore="damage").X
    assert "damage" in load(table, keep="damage").X


def test_neither_luck_nor_a_rare_grade_makes_a_deciding_column():
    for seed in range(20):
        tiny = sites(6, seed).assign(grade=[0, 0, 0, 1, 1, 1])
        assert not said(inspect(tiny, "grade"), "deciding column")
    lopsided = sites(600).assign(grade=(np.arange(600) % 50 == 0) * 1)
    assert not said(inspect(lopsided, "grade"), "deciding column")


def test_duplicates_and_near_duplicates_are_kept_in_one_fold():
    table = sites()
    near = table.iloc[10:20].copy()
    near[INPUTS] *= 1.001
    found = load(pd.concat([table, table.iloc[:5], near]))
    assert found.summary.rows == 105
    assert "(2, 92)" in said(found.summary, "duplicates")
    assert "(12, 97)" in said(found.summary, "near-duplicates")
    for _, test in Folds().split(found.X, found.y, found.groups):
        held = np.isin(np.arange(105), test)
        assert held[90:].tolist() == [*held[:5], *held[10:20]]


def test_conflicting_grades_and_outliers_are_listed_by_row():
    table = sites()
    table.loc[40] = [*table.loc[3, INPUTS], (table.grade[3] + 1) % 3]
    table.loc[7, "span"], table.loc[8, "dip"] = 5230, -7310
    summary = load(table).summary
    assert summary.rows == ROWS
    assert "(5, 42)" in said(summary, "conflicting grades")
    assert "B9 '5230'" in said(summary, "wild values")
    assert "E10 '-7310'" in said(summary, "wild values")


def test_a_long_tail_holds_no_outliers():
    table = sites().assign(energy=np.random.default_rng(0).lognormal(8, 2, ROWS))
    assert not said(load(table).summary, "wild values")


def test_stated_groups_are_joined_by_duplicates_and_blanks_stand_alone():
    table = sites().assign(Mine=[f"M{n // 3}" for n in range(ROWS - 2)] + [None, None])
    table.loc[3, INPUTS] = table.loc[0, INPUTS]
    found = load(table, group="mine")
    assert found.groups[:9].tolist() == [0] * 6 + [1] * 3
    assert len(set(found.groups[-3:])) == 3
    assert found.summary.columns[-1].role == "group"


def test_duplicates_do_not_merge_every_stated_group():
    table = (sites()[["depth", "span", "grade"]] // [30, 30, 1]).assign(Mine=words(*"ABCDE"))
    found = load(table, group="Mine")
    assert found.groups.tolist() == [n % 5 for n in range(ROWS)]
    assert said(found.summary, "linked groups")


def test_rows_without_a_grade_are_left_out_and_counted():
    table = sites().astype({"grade": float})
    table.loc[[4, 6], "grade"] = np.nan
    found = load(table)
    assert found.X.index.tolist() == [n for n in range(ROWS) if n not in (4, 6)]
    assert found.y.tolist() == table.grade.dropna().tolist()
    assert "no grade: 2. Rows: 6, 8" in said(found.summary, "no grade")


def test_words_need_an_order_and_named_grades_need_no_rows():
    table = sites().assign(grade=lambda t: np.array(["I", "II", "III"])[t.grade])
    with pytest.raises(InputError, match=r"unknown: I, II, III.*--grades"):
        load(table, grades=None)
    assert not inspect(table, "grade").ordered
    found = load(table, grades="IV,III,II,I")
    assert found.y.tolist() == (3 - sites().grade).tolist()
    assert found.grades == ["IV", "III", "II", "I"]
    assert "No row has grade IV" in said(found.summary, "rare grade")


@pytest.mark.parametrize("grade", [1, np.nan])
def test_fewer_than_two_grades_stop_training_but_not_inspection(grade):
    with pytest.raises(InputError, match="at least two grades"):
        load(sites().assign(grade=grade))
    assert inspect(sites().assign(grade=grade), "grade").features == INPUTS


def test_inspection_needs_no_target():
    summary = inspect(sites())
    assert (summary.rows, summary.grade_counts) == (ROWS, {})
    assert "--target" in said(summary, "no grade column")


def test_a_log_is_a_sequence_but_sorted_cases_are_not():
    found = load(log())
    assert found.time_ordered
    assert found.groups is None
    assert not load(sites().sort_values("depth")).time_ordered
    assert not load(log().assign(grade=np.arange(300) // 100), keep="a,b,c").time_ordered


@pytest.mark.slow
@pytest.mark.parametrize(
    "written",
    [
        lambda t: {"When": t.strftime("%Y-%m-%d %H:%M:%S")},
        lambda t: {"When": t},
        lambda t: {"When": t.strftime("%d/%m/%Y %H:%M")},
        lambda t: {"When": t.strftime("%m/%d/%Y %H:%M")},
        lambda t: {"时间": [f"{m.year}年{m.month}月{m.day}日 {m:%H:%M}" for m in t]},
        lambda t: {"Date": t.strftime("%Y.%m.%d"), "Time": t.strftime("%H:%M")},
        lambda t: {"timestamp": 1.7e9 + (t - t[0]).total_seconds()},
    ],
)
def test_a_sequence_is_put_in_the_order_of_its_dates(written):
    table = log().assign(**written(pd.date_range("2024-01-25", periods=300, freq="90min")))
    for saved in (table, table[::-1], table.sample(frac=1, random_state=0)):
        found = load(saved)
        assert found.time_ordered
        assert found.X.a.tolist() == table.a.tolist()
        assert found.y.tolist() == table.grade.tolist()
        assert saved.a.iloc[found.X.index].tolist() == table.a.tolist()


def test_a_clock_that_passes_midnight_gives_only_the_direction():
    clock = pd.date_range("2024-01-01 22:00", periods=300, freq="1min").strftime("%H:%M:%S")
    table = log().assign(Time=clock)
    assert load(table).X.a.tolist() == load(table[::-1]).X.a.tolist() == table.a.tolist()


def test_dates_that_read_two_ways_are_not_guessed():
    table = sites().assign(Date=words("03/04/2024", "02/05/2024", "04/01/2024"))
    found = load(table, time_ordered=True)
    assert found.X.index.tolist() == list(range(ROWS))
    assert "cannot be put in order" in said(found.summary, "time order")
    assert "day/month or month/day" in said(load(table).summary, "time order")


def test_correlations_and_components_agree_with_scipy_and_numpy():
    table = sites()
    found = inspect(table, "grade").structure
    assert found.eigenvalues == pytest.approx(np.linalg.eigvalsh(table[INPUTS].corr())[::-1])
    assert f"{abs(found.loadings[1][0]):.3f} × span" in found.formulas[0]
    table.loc[:9, "span"] = np.nan
    found, expected = inspect(table, "grade").structure, pearsonr(table.depth[10:], table.span[10:])
    assert found.correlations[0][1] == pytest.approx(expected.statistic)
    assert found.p_values[0][1] == pytest.approx(expected.pvalue)


def test_a_summary_stays_small_for_a_wide_table_and_survives_json():
    table = pd.DataFrame(RNG.normal(size=(1000, 150))).add_prefix("x")
    summary = inspect(table.assign(grade=np.arange(1000) % 2), "grade")
    assert (len(summary.structure.factors), summary.structure.factors_left_out) == (40, 110)
    assert len(summary.model_dump_json()) < 200_000
    assert TableSummary.model_validate_json(summary.model_dump_json()).plain() == summary.plain()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_any_small_untidy_table_can_be_inspected(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([1, 2, 3, 8, 30]))
    kinds = [[0, 1], [1e-300, 1e300, -1e300], ["a", "b"], ["2024-01-02", "9:30"], rng.random(30)]
    columns = {f"c{k}": rng.choice(kinds[rng.integers(5)], rows) for k in range(rng.integers(1, 7))}
    table = pd.DataFrame(columns).mask(rng.random((rows, len(columns))) < rng.choice([0, 0.6]))
    table["grade"] = rng.integers(0, 3, rows)
    keep = list(columns) if seed % 3 == 0 else []
    summary = inspect(table, "grade", time_ordered=bool(seed % 2), keep=keep)
    assert sum(summary.grade_counts.values()) == rows
    assert TableSummary.model_validate_json(summary.model_dump_json()).plain() == summary.plain()


@pytest.mark.parametrize(
    "scale", [lambda x: (x - x.min()) / (x.max() - x.min()), lambda x: (x - x.mean()) / x.std()]
)
@pytest.mark.parametrize("rows", [[4], [4, 9, 30], list(range(4, 60))])
def test_rescaled_rows_stop_training_unless_they_are_kept(scale, rows):
    table = sites()
    table.loc[rows, INPUTS] = scale(table[INPUTS]).loc[rows]
    with pytest.raises(InputError, match=rf"others are not: {len(rows)}\. Rows: 6\b"):
        load(table)
    assert load(table, keep=INPUTS).summary.rows == ROWS


def test_a_wholly_scaled_table_and_rows_of_zeros_are_not_rescaled_rows():
    table = sites()
    table.loc[:3, INPUTS] = 0
    assert not said(load(table).summary, "rescaled rows")
    assert not said(load(sites() / [*[90] * 5, 1]).summary, "rescaled rows")


def test_codes_for_not_measured_are_empty_throughout_the_audit():
    coded, emptied = sites(), sites()
    coded.loc[:9, "span"], emptied.loc[:9, "span"] = -999, np.nan
    found, expected = load(coded).summary, load(emptied).summary
    assert found.columns[1].empty == 10
    assert (found.structure, found.findings) == (expected.structure, expected.findings)


def test_a_column_with_too_many_categories_names_the_limit():
    table = sites(3300).assign(zone=[f"zone {n % 1100}" for n in range(3300)])
    summary = load(table).summary
    assert "1,100 different values, more than the limit of 1,000" in str(summary.columns[-1].why)


def test_a_time_split_over_columns_is_one_time_and_no_inputs():
    moments = pd.date_range("2022-01-31 07:02:53", periods=ROWS, freq="4001s")
    parts = ["year", "month", "day", "hour", "minute", "second"]
    found = load(sites().assign(**{part: getattr(moments, part) for part in parts}))
    assert found.summary.features == INPUTS
    assert [column.name for column in found.summary.columns if column.role == "time"] == parts
    assert (
        found.roles.times(found.table)[found.X.index].tolist() == moments.to_pydatetime().tolist()
    )


def test_a_misspelt_word_in_a_presets_coded_column_stops_training():
    table = simulate_goafs(40)
    table.loc[[2, 5], "Pillars"] = "boundry"
    with pytest.raises(
        InputError, match=r"not in the preset.*I4 'boundry', I7 'boundry'.*boundary"
    ):
        load_training_data(table, TableOptions(preset="goaf"))
