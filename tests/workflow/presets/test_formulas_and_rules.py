import io
import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.cli.printing import show
from minerisk.grading import conformal
from minerisk.messages import InputError
from minerisk.report.figures.journal import journal_figure
from minerisk.report.figures.rules import rule_chart
from minerisk.report.pages import render_report
from minerisk.tables.table import Upload
from minerisk.web.routes.api import _refuse_other_spellings
from minerisk.web.what_if import answer
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.preset import load_preset, preset_text

RULE = "0 if HR < 10^(0.573 + 0.338 * log10(N)) else 1"


def by_chart(table):
    return 10 ** (0.573 + 0.338 * np.log10(table["N"])) <= table["HR"]


@pytest.fixture(scope="module")
def stopes():
    """Simulated surfaces, which stand a little longer than the chart says."""
    rng = np.random.default_rng(0)
    low, high = [1, 0.3, 0.3, 2, 2], [40, 1, 1, 8, 25]
    table = pd.DataFrame(rng.uniform(low, high, (70, 5)).round(2), columns=[*"QABC", "HR"])
    table["N"] = table[[*"QABC"]].prod(axis=1)
    excess = np.log10(table["HR"]) - 0.338 * np.log10(table["N"])
    return table.assign(State=np.digitize(excess, [0.8, 1.0]))


@pytest.fixture(scope="module")
def model(stopes):
    trained = minerisk.train(stopes.drop(columns="N"), preset="stope")
    return minerisk.load(Upload("stope.model", trained.to_bytes()))


def edited(tmp_path, old, new):
    assert old in preset_text("stope")
    (path := tmp_path / "mine.toml").write_text(preset_text("stope").replace(old, new), "utf-8")
    return path


@pytest.mark.slow
def test_an_absent_column_or_cell_is_computed(model, stopes):
    whole = model.assess(stopes)
    for table in (stopes.drop(columns="N"), stopes.assign(N=stopes["N"].where(stopes["A"] < 0.6))):
        graded = model.assess(table)
        np.testing.assert_allclose(graded.sites, whole.sites)
        assert graded.flags.equals(whole.flags)
        assert graded.reasons.equals(whole.reasons)
        assert "'N' was computed as Q * A * B * C" in str(graded.notes[-1])


def test_a_code_is_computed_and_an_unreadable_cell_stays_a_fault(model, stopes):
    graded = model.assess(stopes[:2].assign(N=["-999", "#DIV/0!"]))
    np.testing.assert_allclose(graded.sites[:, -1], [stopes["N"][0], np.nan])
    flags = graded.flags.query("column == 'N'")
    assert (flags["row"].tolist(), flags["kind"].tolist()) == ([1], ["unreadable"])


def test_a_mismatch_is_listed_flagged_and_never_lowers_the_grade(model, stopes):
    wrong = stopes.assign(N=stopes["N"] * 4)
    graded = model.assess(wrong)
    assert graded.predictions.flagged("mismatch").all()
    assert (graded.predictions.action >= model.assess(stopes).predictions.action).all()
    assert "disagrees with its formula Q * A * B * C" in graded.columns()["flags"][0]
    findings = minerisk.inspect(pd.concat([wrong[:1], stopes[1:]]), preset="stope").findings
    [found] = [each for each in findings if each.kind == "formula mismatch"]
    assert "cells (1): F2" in str(found.message)


def test_a_gap_in_a_source_is_graded_at_its_worst_and_is_no_reason(model, stopes):
    sources = stopes.drop(columns="N")
    graded = model.assess(sources.assign(Q=np.nan))
    poorest = model.assess(sources.assign(Q=stopes["Q"].min()), live=True).predictions
    worst = conformal.actions(poorest.probabilities, model.grader.thresholds)
    assert (
        worst > conformal.actions(graded.predictions.probabilities, model.grader.thresholds)
    ).any()
    assert (graded.predictions.action >= worst).all()
    assert "Q" not in set(graded.reasons.query("kind in ['raises', 'lowers']")["column"])


def test_the_sweep_of_a_source_moves_the_formula_factor(model):
    site = {"Q": "20", "A": "0.5", "B": "0.5", "C": "4", "HR": "13"}
    typed, computed = answer(model, site | {"N": "20"}, "en"), answer(model, site, "en")
    assert computed.computed == {"N": 20}
    assert typed.bands == computed.bands
    assert typed.bands["Q"].stretches[0].grade > typed.bands["Q"].stretches[-1].grade


def test_a_source_cannot_be_ignored_unless_the_factor_is_given(stopes):
    assert "A" not in minerisk.inspect(stopes, preset="stope", ignore=["A"]).features
    with pytest.raises(InputError, match="'N' is computed from 'A'"):
        minerisk.inspect(stopes.drop(columns="N"), preset="stope", ignore=["A"])


def test_a_two_way_rule_is_scored_on_two_groups(model, stopes, capsys):
    [rule] = model.summary["rules"]
    right = by_chart(stopes) == (stopes["State"] > 0)
    assert (rule["groups"], rule["rows"]) == ([["0"], ["1", "2"]], 70)
    assert rule["rule"]["accuracy"]["estimate"] == pytest.approx(right.mean())
    confusion = np.array(model.training.scores.likely.confusion)
    grouped = (confusion[0, 0] + confusion[1:, 1:].sum()) / 70
    assert rule["likely"]["accuracy"]["estimate"] == pytest.approx(grouped)
    show(model.training, False, "zh")
    assert "规则“稳定图”与模型的对比" in capsys.readouterr().out


def test_sites_that_the_rule_grades_worse_are_flagged_and_not_raised(model, stopes):
    graded = model.assess(stopes)
    action = graded.predictions.action
    expected = by_chart(stopes) & (action == 0)
    assert expected.any()
    assert graded.predictions.flagged("rule").tolist() == expected.tolist()
    assert action.tolist() == model.grader.predict(graded.sites).action.tolist()
    flags = graded.columns()["flags"][expected]
    assert flags.str.contains("'Stability graph' gives a worse grade: 1 or worse").all()


def test_the_api_takes_rows_without_a_formula_column():
    rows, needed = [{"Site": "S1", "Q": 1.0}], {"Q", "N"}
    assert _refuse_other_spellings(rows, needed) is None
    with pytest.raises(InputError, match="have 'q' and lack 'Q'"):
        _refuse_other_spellings([*rows, {"q": 2.0}], needed)


def test_the_chart_holds_the_sites(model, stopes):
    [rule] = model.training.rules
    [axes] = journal_figure(
        rule_chart(rule, rule.sites, dict.fromkeys(model.grades, "#0000ff")), "en"
    ).axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "log")
    drawn = np.vstack([line.get_xydata() for line in axes.lines])
    np.testing.assert_allclose(np.sort(drawn, axis=0), np.sort(stopes[["HR", "N"]], axis=0))
    graded = model.grade(stopes.drop(columns="N"))
    page = render_report([model.training, graded[:1]])
    assert "The past sites on the chart" in page
    assert "The sites on the chart" in page
    assert "The sites on the chart" not in render_report(graded.drop(columns="HR"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Q * A * B * C", "Q.real", "formula of 'N' is refused"),
        ("Q * A * B * C", "Q * N", "depends on itself"),
        (RULE, "HR / N", "must give a grade"),
        (RULE, "0 if HR < N else 3", "must give a grade"),
        (RULE, "0 if HR < Span else 1", "'Span' is not among"),
        ('axes = ["HR", "N"]', 'axes = ["HR", "Q"]', "axes"),
        ('[["1", "2", "3"]]', "[[1, 2]]", "every grade once"),
    ],
)
def test_a_bad_preset_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_preset(edited(tmp_path, old, new))


def test_a_rule_may_name_its_grades(tmp_path):
    [rule] = load_preset(edited(tmp_path, RULE, "failure if HR > N else stable")).grade_rules()
    values = {"HR": np.array([1, 3, np.nan]), "N": np.full(3, 2.0)}
    assert rule.grade(values).tolist() == [0, 2, -1]
    assert rule.group(np.arange(3)).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "place",
    [
        ("factors", 5, "formula"),
        ("preset", "factors", 5, "formula"),
        ("preset", "rules", 0, "formula"),
        ("training", "rules", 0, "formula"),
        ("grader", "fields", "formulas", "fields", "texts", "mapping", "N"),
    ],
)
def test_a_hostile_formula_in_a_model_file_is_refused(model, place):
    changed = io.BytesIO()
    with ZipFile(io.BytesIO(model.to_bytes())) as old, ZipFile(changed, "w") as new:
        header = holder = json.loads(old.read("model.json"))
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = "HR.__class__"
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "model.json" else old.read(name))
    with pytest.raises(InputError, match=r"is refused: HR\.__class__"):
        minerisk.load(Upload("other.model", changed.getvalue()))


def test_grades_may_be_words_or_count_from_one(stopes):
    counts = stopes["State"].value_counts().sort_index().tolist()
    for labels in (["Stable", "不稳定", "caved"], [1, 2, 3]):
        table = stopes.assign(State=np.array(labels)[stopes["State"]])
        found = minerisk.inspect(table, preset="stope")
        assert found.ordered
        assert list(found.grade_counts.values()) == counts


def test_every_shipped_preset_is_listed_and_translated():
    folder = Path(minerisk.__file__).parent / "workflow" / "presets"
    assert {path.stem for path in folder.glob("*.toml")} == set(BUILT_IN)
    for preset in map(load_preset, BUILT_IN):
        named = [*preset.grades, *preset.factors, *preset.rules, *preset.treatments]
        assert {each.name for each in named} <= set(preset.translations["zh"])


def test_a_preset_of_format_1_loads():
    preset = load_preset(Path(__file__).parents[2] / "stored" / "presets" / "gas-format-1.toml")
    assert (preset.format, len(preset.factors), preset.rules) == (1, 4, [])
    assert [limit.at_least for limit in preset.limits] == [1.0, 1.5]


@pytest.mark.parametrize(
    ("name", "file", "counts"),
    [
        ("stope", "stope.xlsx", [184, 69, 63]),
        ("rockburst", "rockburst.csv", [43, 78, 81, 44]),
        ("squeezing", "squeezing.csv", [33, 24, 60]),
    ],
)
def test_real_tables_need_only_the_preset(real_data, name, file, counts):
    for path in (real_data / "as-saved" / file, real_data / "tables" / f"{name}.csv"):
        found = minerisk.inspect(path, preset=name)
        assert list(found.grade_counts.values()) == counts
        assert "stop" not in {each.severity for each in found.findings}
