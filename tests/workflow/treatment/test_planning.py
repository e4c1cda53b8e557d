from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import minerisk
from minerisk import InputError
from minerisk.cli.app import app
from minerisk.report.pages import render_report
from minerisk.workflow.presets.preset import Treatment
from minerisk.workflow.treatment.changeable import changeable_factors
from minerisk.workflow.treatment.planning import plan_treatments, preset_plans
from minerisk.workflow.treatment.plans import Plan

SPAN, AREA, RATE = "Maximum exposed span (m)", "Maximum exposed area (m²)", "Treatment rate (%)"


@pytest.fixture(scope="module")
def model():
    return minerisk.train(minerisk.simulate_goafs(), preset="goaf")


@pytest.fixture
def sites():
    return minerisk.simulate_goafs(40, seed=3).drop(columns="Risk rank")


def typed_back(sites, plans):
    """The sites with each plan's values, as a user would enter them."""
    changed = {h: plans[f"treated_{h}"] for h in sites if f"treated_{h}" in plans}
    return sites.assign(**{h: new.astype(object).fillna(sites[h]) for h, new in changed.items()})


def check_plans_hold(model, sites, **options):
    plans = model.treat(sites, **options)
    planned = plans["treated_grade"].notna()
    after = model.grade(typed_back(sites, plans), reasons=False)["action_grade"]
    assert planned.any()
    assert (after == plans["treated_grade"])[planned].all()
    assert (after.map(model.grades.index) < plans["action_grade"].map(model.grades.index))[
        planned
    ].all()
    assert plans.filter(like="treated_")[~planned].isna().all(axis=None)
    assert (plans["treatment"] != "").all()
    return plans


@pytest.mark.slow
def test_the_presets_plans_hold_and_move_only_the_safe_way_within_the_past_range(model, sites):
    plans = check_plans_hold(model, sites)
    for header, sign in ((SPAN, -1), (AREA, -1), (RATE, 1)):
        new = plans[f"treated_{header}"].dropna()
        low, _, high = model.ranges[header.rsplit(" ", 1)[0]]
        assert (sign * (new - sites[header][new.index]) > 0).all()
        assert new.between(low, high).all()
    assert plans["cautions"].str.contains("no engineering design").all()
    assert plans["treatment"][plans["action_grade"] == "1"].str.contains("no treatment is").all()


def test_one_factor_gets_the_least_round_figure_that_a_sweep_finds(model, sites):
    plans = check_plans_hold(model, sites, change="treatment rate=:90")
    rates = np.arange(1, 91)
    for row in sites.index[plans["action_grade"] > "1"]:
        swept = sites.loc[[row] * len(rates)].assign(**{RATE: rates})
        lower = model.assess(swept, reasons=False).predictions.action + 1
        enough = rates[lower < int(plans["action_grade"][row])]
        assert plans[f"treated_{RATE}"].fillna(0)[row] == (enough[0] if len(enough) else 0)
        assert ("no allowed change" in plans["treatment"][row]) == (not len(enough))


def test_values_bounds_and_costs_are_in_the_tables_unit(model, sites):
    feet = (sites.pop(SPAN) / 0.3048).round()
    plans = check_plans_hold(
        model, sites.assign(**{"Span (ft)": feet}), change={"Span": (50, None)}, costs={"Span": 10}
    )
    new = plans["treated_Span (ft)"]
    assert new.min() >= 50
    assert (new.dropna() % 1 == 0).all()
    np.testing.assert_allclose(plans["treatment_cost"], 10 * (feet - new))
    in_cells = check_plans_hold(model, sites.assign(Span=feet.map("{} ft".format)), change="Span")
    assert in_cells["treated_Span"].dropna().str.endswith(" ft").all()


def test_a_coded_factor_moves_between_its_words(model, sites):
    plans = check_plans_hold(model, sites, change=["Pillars", "Span"], costs="Pillars=1,Span=1")
    assert set(plans["treated_Pillars"].dropna()) <= {"boundary", "intermediate"}
    assert plans["treated_Pillars"].notna().any()


def test_costs_choose_the_plan_and_no_single_factor_is_cheaper(model, sites):
    priced = [Treatment(factor="Treatment rate", cost=1), Treatment(factor=SPAN[:-4], cost=1e4)]
    model = replace(model, preset=model.preset.model_copy(update={"treatments": priced}))
    graded = model.assess(sites)
    for costs, cheap in ((None, RATE), ({"Span": 1e-4}, SPAN)):
        plans = plan_treatments(graded, costs=costs).plans
        both = [plan for plan in plans if len(plan.options) == 2]
        assert len(both) > 3
        for plan in both:
            assert [change.column for change in plan.best.changes] == [cheap]
            assert plan.best.cost <= min(option.cost for option in plan.options)


def test_a_list_may_be_one_text_as_in_the_reports_record(model, sites):
    graded = model.assess(sites.rename(columns={SPAN: "Span, m"}).head(6))
    listed = plan_treatments(graded, {"Span": (12.5, None), "X9": None}, costs={"X6": 9, "X9": 2})
    for change in ("Span, m=12,5:,Treatment rate", ",".join(listed.options["change"]) + ","):
        assert plan_treatments(graded, change, costs="Span, m=9，X9＝2").plans == listed.plans


def test_a_goal_may_be_named_and_a_plan_can_be_stored(model, sites):
    plans = plan_treatments(model.assess(sites), to="Low risk").plans
    assert plan_treatments(model.assess(sites[:3]), to="中").plans[0].goal == "2"
    assert {plan.best.grade for plan in plans if plan.best} == {"1"}
    plan = next(plan for plan in plans if plan.best and "backfill" in plan.text())
    stored = Plan.model_validate_json(plan.model_dump_json())
    assert stored.text() == plan.text()
    assert "充填" in stored.text("zh")


def test_odd_cells_are_named_and_other_plans_still_hold(model, sites):
    sites = sites.astype({SPAN: object, AREA: object})
    worst = sites.index[model.assess(sites).predictions.action == 2]
    sites.loc[:, "Mining height (m)"] = sites["Mining height (m)"].mask(sites.index % 3 == 0)
    sites.loc[worst[:2], SPAN] = ["35-45", None]
    safe = sites.index[model.assess(sites).predictions.action == 0][0]
    sites.loc[safe, AREA] = "see note"
    plans = check_plans_hold(model, sites)
    assert "a missing value sets the grade" in plans["treatment"][safe]
    assert "'see note'" in plans["treatment"][safe]
    assert pd.isna(plans[f"treated_{SPAN}"][worst[1]])


@pytest.mark.slow
def test_a_legal_limit_is_named_and_only_its_own_factor_lifts_it():
    model = minerisk.train(minerisk.simulate_gas(80), preset="gas", falling="Wind speed")
    site = minerisk.simulate_gas(1).assign(**{"Gas concentration (%)": 1.6})
    (plan,) = plan_treatments(model.assess(site), "Wind speed").plans
    assert (plan.status, plan.best) == ("legal limit", None)
    assert "1.5% methane" in plan.text()
    plans = check_plans_hold(model, site, change="Gas")
    assert plans["treated_Gas concentration (%)"][0] < 1.5
    assert "legal limit" in plans["treatment"][0]
    assert preset_plans(model.assess(site)) is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"change": "Site"}, "'Site' is no input"),
        ({"change": "Spam"}, "no column 'Spam'"),
        ({"change": "Span=40"}, "LOW:HIGH"),
        ({"change": {"Span": 40}}, "LOW:HIGH"),
        ({"change": "Span=a:b"}, "'a' is no bound"),
        ({"change": "Span=40:20"}, "above its highest"),
        ({"change": "Span=100:"}, "no value that past sites cover"),
        ({"change": ["Span=:30", "X6=:40"]}, "named twice"),
        ({"to": 7}, "no grade '7'"),
        ({"costs": {"Span": 1}}, "Give --cost for: Treatment rate"),
        ({"change": "Span", "costs": {"Span": -1}}, "above 0"),
        ({"change": "Span", "costs": "Span"}, "above 0"),
    ],
)
def test_a_faulty_request_is_refused(model, sites, options, cause):
    with pytest.raises(InputError, match=cause):
        model.treat(sites, **options)


def test_what_cannot_be_trusted_is_refused(model, sites):
    free = [replace(own, sign=0) for own in model.grader.directions]
    with pytest.raises(InputError, match=r"span \(m\)' has no direction"):
        replace(model, grader=replace(model.grader, directions=free)).treat(sites, "Span")
    with pytest.raises(InputError, match="no skill"):
        replace(model, grader=replace(model.grader, skill="none")).treat(sites)
    stored = Path(__file__).parents[2] / "stored" / "format-1"
    with pytest.raises(InputError, match="Train it again"):
        minerisk.load(stored / "auto.model").treat(stored / "auto.csv")


def test_the_graded_report_holds_the_presets_treatments(model, sites):
    plans = model.treat(sites)
    sentence = plans["treatment"][plans["treated_grade"].first_valid_index()].split(" | ")[0]
    for result in (model.assess(sites), plans):
        assert sentence in render_report(result)
        assert "no engineering design" in render_report(result)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_command_gives_the_librarys_plans_and_replaces_only_its_own(
    model, sites, tmp_path, suffix
):
    files = [str(tmp_path / name) for name in ("site.model", "new.csv", "plan" + suffix)]
    model.save(files[0])
    sites.to_csv(files[1], index=False)
    arguments = [*files[:2], "-o", files[2]]
    for _ in range(2):
        run = CliRunner().invoke(app, ["treat", *arguments, "--change", "Span=15:", "--to", "1"])
        assert run.exit_code == 0, run.exception
    written = minerisk.read_table(files[2])
    expected = model.treat(files[1], {"Span": (15, None)}, to=1)
    assert list(written["treatment"]) == list(expected["treatment"])
    np.testing.assert_array_equal(written[f"treated_{SPAN}"], expected[f"treated_{SPAN}"])
    assert "--force" in str(CliRunner().invoke(app, ["grade", *arguments]).exception)


@pytest.mark.slow
def test_a_formula_factor_follows_its_source_whether_or_not_the_table_holds_it():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.uniform([1, 0.1, 0.2, 2, 2], [60, 1, 1, 8, 20], (80, 5)).round(2),
        columns=["Q", "A", "B", "C", "HR"],
    )
    table["N"] = table[["Q", "A", "B", "C"]].prod(axis=1)
    danger = np.log(table["HR"]) - 0.4 * np.log(table["N"]) + rng.normal(0, 0.1, 80)
    states = np.array(["stable", "unstable", "failure"])[np.digitize(danger, [0.7, 1.3])]
    model = minerisk.train(table.assign(State=states), preset="stope")
    for sites in (table, table.drop(columns="N")):
        plans = check_plans_hold(model, sites, change=["Q", "B"])
        after = typed_back(sites, plans)[["Q", "A", "B", "C"]].prod(axis=1).astype(float)
        planned = plans["treated_grade"].notna()
        np.testing.assert_allclose(plans["treated_N"][planned], after[planned], rtol=1e-3)
        assert plans["treated_N"].max() <= table["N"].max()
    with pytest.raises(InputError, match="'N' is computed from Q, A, B, C"):
        model.treat(table, "N")


@pytest.mark.slow
def test_a_factor_that_spans_decades_is_changed_by_ratios_unless_it_has_a_cost():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"D": rng.uniform(3, 12, 50), "K": 10 ** rng.uniform(0, 4, 50)}).round(2)
    table["Risk"] = (table["D"] / 2 - np.log10(table["K"]) > 1.7).astype(int)
    table.loc[table["K"].idxmin(), "K"] = 0
    model = minerisk.train(table, "Risk", grades="ascending", rising="D", falling="K")
    graded = model.assess(table)
    stiffness, diameter = changeable_factors(graded, "K,D", None)[0]
    assert diameter.log_offset is None
    low, _, high = model.ranges["K"]
    assert np.ptp(stiffness.scaled(np.array([low, high]))) == pytest.approx(1)
    tenfold = np.diff(stiffness.scaled(np.array([100.0, 1000, 10_000])))
    assert tenfold[0] == pytest.approx(tenfold[1], rel=0.1)
    check_plans_hold(model, table, change=["D", "K"])
    plans = model.treat(table, "K", costs={"K": 2}).dropna(subset="treated_K")
    np.testing.assert_allclose(plans["treatment_cost"], 2 * (plans["treated_K"] - plans["K"]))
