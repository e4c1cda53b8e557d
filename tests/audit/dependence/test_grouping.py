import numpy as np
import pandas as pd
import pytest

from minerisk.splitting import Folds
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import load_training_data

SITE = np.tile(np.arange(30), 4)
DATES = np.repeat(["2020-05-01", "2021-05-01", "2022-05-01", "2023-05-01"], 30)


def load(table, **options):
    return load_training_data(table, TableOptions(target="grade", grades="ascending", **options))


def kinds(data):
    return {finding.kind for finding in data.summary.findings}


def surveys():
    """Four surveys of 30 sites. Three inputs and the grade stay the same, and two inputs change."""
    rng = np.random.default_rng(0)
    fixed = pd.DataFrame(rng.uniform(5, 90, (30, 3)).round(1), columns=["depth", "span", "ucs"])
    table = fixed.assign(grade=rng.integers(0, 3, 30)).iloc[SITE].reset_index(drop=True)
    return table.assign(inflow=rng.lognormal(2, 1, 120), strain=rng.lognormal(2, 1, 120))


def spells(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(10, 90, (rows, 3)), columns=["a", "b", "c"])
    dates = pd.date_range("2024-01-01", periods=rows)
    return table.assign(Date=dates, grade=np.repeat(rng.integers(0, 3, rows // 10), 10))


@pytest.mark.slow
@pytest.mark.parametrize("dates", [{}, {"Date": DATES}])
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Site": [f"S{n}" for n in SITE]}, {}),
        ({"Site": [f"S{n}" for n in SITE]}, {"ignore": "Site"}),
        ({"Drive": [f"D{n}" for n in SITE]}, {}),
        ({"硐室": [f"{n}号" for n in SITE]}, {}),
        ({"测点编号": 7 * SITE}, {}),
        ({"Pkt": 101 + SITE}, {}),
        ({"Mine": np.array([*"ABC"])[SITE // 10], "Stope": SITE % 10}, {}),
        ({}, {}),
    ],
)
def test_a_sites_surveys_share_a_fold_and_its_name_is_no_input(dates, columns, options):
    data = load(surveys().assign(**dates, **columns), **options)
    assert data.groups.tolist() == SITE.tolist()
    assert list(data.X) == ["depth", "span", "ucs", "inflow", "strain"]
    assert [c.name for c in data.summary.columns if c.role == "site"] == list(columns)
    assert not data.time_ordered


def test_a_few_mines_stay_a_suggestion():
    data = load(spells().drop(columns="Date").assign(Location=np.resize([*"ABCDEF"], 200)))
    assert len(set(data.groups)) == 200
    assert "--group" in str(data.summary.columns[-1].why)


def test_a_stated_group_that_parts_a_site_is_warned_of():
    assert "linked groups" in kinds(load(surveys().assign(Site=SITE, Round=DATES), group="Round"))


def test_grades_in_spells_are_validated_in_time_order_however_the_file_is_sorted():
    table = spells()
    for saved in (table, table.sample(frac=1, random_state=0), table.sort_values("grade")):
        data = load(saved)
        assert data.time_ordered
        assert data.X.a.tolist() == table.a.tolist()
        times = data.roles.times(data.table)[data.X.index]
        assert times.tolist() == table.Date.dt.to_pydatetime().tolist()


def test_each_of_a_few_sensors_may_have_its_own_spells():
    first, second = spells().assign(Sensor="T1"), spells(seed=1).assign(Sensor="T2")
    second["Date"] += pd.Timedelta(hours=12)
    assert load(pd.concat([first, second])).time_ordered


def test_spells_over_sites_that_come_and_go_hold_out_both():
    table = spells(400).assign(Site=np.arange(400) // 2)
    data = load(table)
    assert data.time_ordered
    for train, test in Folds(time_ordered=True).split(data.X, data.y, data.groups):
        assert not set(table.Site[train]) & set(table.Site[test])


def test_spells_at_sites_that_stay_are_validated_in_time_order():
    table = spells(600).assign(Sensor=np.arange(600) % 10, grade=np.arange(600) // 50 % 3)
    data = load(table)
    assert (data.time_ordered, data.groups) == (True, None)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_an_ordinary_table_is_left_alone(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([25, 120, 700]), rng.integers(2, 8)
    z = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1)) * rng.choice([0, 2])
    table = pd.DataFrame(np.exp(z * 0.6 + rng.uniform(0, 3, width)).round(rng.integers(3)))
    table = table.add_prefix("x").assign(
        diameter=(diameter := rng.integers(3, 20, rows)),
        area=diameter**2,
        rock=rng.choice(["shale", "granite", "coal"], rows),
        Date=np.datetime64("2020-01-01") + rng.integers(0, 900, rows),
        grade=np.digitize(z[:, 0] + 2 * rng.normal(size=rows), [0, 1]),
    )
    data = load(table)
    assert not kinds(data) & {"sequence", "repeated surveys", "rescaled rows"}
    assert data.X.shape[1] == width + 3


@pytest.mark.parametrize("step", [7, 12.5])
def test_one_recurring_number_over_alike_rows_shows_the_sites(step):
    rng = np.random.default_rng(0)
    readings = rng.normal(10, 2, (30, 4))[SITE] + rng.normal(0, 0.5, (120, 4))
    table = pd.DataFrame(readings, columns=[*"abcd"]).assign(Bohrung=100 + step * SITE)
    data = load(table.assign(grade=rng.integers(0, 3, 30)[SITE]))
    assert pd.Series(data.groups).groupby(SITE).nunique().max() == 1
    assert len(set(data.groups)) == 30


def varied_surveys(change, seed=0):
    """Four surveys of 30 sites, each with a random grade. No input stays the same."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(30, 6))[SITE] + change * rng.normal(size=(120, 6))
    table = pd.DataFrame(np.exp(3 + z / 2).round(2)).add_prefix("factor ")
    return table.assign(grade=rng.integers(0, 3, 30)[SITE])


@pytest.mark.parametrize(
    "name",
    [
        lambda site, survey: f"P{site}-{survey}",
        lambda site, survey: f"P{site}{'abcd'[survey]}",
        lambda site, survey: f"P-{site} ({survey})" if survey else f"P-{site}",
        lambda site, survey: f"Panel {site} 202{survey}-05-1{survey}",
        lambda site, survey: f"{site}号采空区第{survey}次",
        lambda site, survey: f"202{survey}/P{site}",
        lambda site, survey: f"P{site}_{survey if site else 0}",
    ],
)
def test_names_that_number_a_sites_surveys_share_a_fold(name):
    names = [name(site, row // 30) for row, site in enumerate(SITE)]
    data = load(varied_surveys(0.6).assign(ID=names))
    assert data.groups.tolist() == SITE.tolist()
    assert data.roles.site_names(data.table) == names


@pytest.mark.parametrize("seed", range(3))
def test_separate_sites_with_such_names_stay_separate(seed):
    table = varied_surveys(5, seed).assign(ID=[f"P{n}-{row // 30}" for row, n in enumerate(SITE)])
    table["grade"] = np.digitize(table["factor 0"] / table["factor 1"], [0.3, 3])
    assert len(set(load(table).groups)) == 120


@pytest.mark.parametrize("changing", [0, 2])
@pytest.mark.parametrize("change", [0.08, 0.15])
def test_surveys_without_names_whose_inputs_all_vary_share_a_fold(change, changing):
    table, rng = varied_surveys(change), np.random.default_rng(1)
    data = load(table.assign(**{f"flow {k}": rng.lognormal(2, 0.5, 120) for k in range(changing)}))
    assert (pd.Series(data.groups).groupby(SITE).nunique() == 1).sum() >= 28
    assert len(set(data.groups)) >= 25
    assert "repeated surveys" in kinds(data)
