import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.cli.printing import show
from minerisk.grading.directions import Direction
from minerisk.report.pages import render_report
from minerisk.workflow.inputs.directions import weak_contradictions
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.target import UnknownGradeOrder
from minerisk.workflow.inputs.training_data import load_training_data

RISK = {"target": "risk", "grades": "low,mid,high"}


def load(table, **options):
    return load_training_data(table, TableOptions(**options))


@pytest.fixture(scope="module")
def model(past_sites):
    return minerisk.train(past_sites, **RISK, rising="STRENGTH", free=["noise"])


@pytest.mark.slow
def test_the_summary_gives_each_direction_and_its_source(model, capsys):
    assert model.summary["directions"] == {
        "span (m)": {"direction": "rising", "source": "learned"},
        "strength (MPa)": {"direction": "rising", "source": "given"},
        "noise": {"direction": None, "source": "given"},
        "rock": {"direction": None, "source": "learned"},
    }
    show(model.training, False, "en")
    for text in (capsys.readouterr().out, render_report(model.training)):
        assert "Danger rising" in text
        assert "contradict the direction of" in text


def test_a_slight_trend_against_a_given_direction_is_noted():
    y = np.arange(300) // 100
    X = pd.DataFrame({"slight": np.arange(300) % 100 + 4.0 * y, "flat": np.arange(300) % 100})
    fitted = [Direction(name, -1, False, False) for name in X]
    (note,) = weak_contradictions(fitted, list(X), X, y)
    assert "direction of: slight." in str(note)
    assert not weak_contradictions([Direction("slight", 1, False, False)], ["slight"], X, y)


def test_reasons_never_contradict_a_direction(model, simulate):
    reasons = model.assess(simulate(300, seed=5)[0].assign(rock="shale")).reasons
    own = reasons[reasons["column"].isin(["span (m)", "strength (MPa)"])]
    own = own[own["kind"].isin(["raises", "lowers"])]
    above = own["value"].astype(float) > [model.ranges[name][1] for name in own["column"]]
    assert len(own) > 100
    assert (above == (own["kind"] == "raises")).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rising": "span", "free": "noise,Span (m)"}, r"'span \(m\)' is in more than one"),
        ({"falling": "rock"}, "'rock' holds categories"),
        ({"rising": "risk"}, "'risk' is no input"),
        ({"rising": "noise", "ignore": "noise"}, "'noise' is no input"),
        ({"rising": "spam"}, "no column 'spam'"),
        ({"rising": "span", "method": "lssvm"}, r"lssvm cannot.*span \(m\)"),
    ],
)
def test_a_direction_that_cannot_be_kept_is_refused_by_name(past_sites, options, cause):
    with pytest.raises(InputError, match=cause):
        minerisk.train(past_sites, **RISK, **options)


def test_options_override_the_preset_but_not_a_legal_limit():
    data = load(minerisk.simulate_gas(), preset="gas", free="Dust", falling="wind speed")
    assert data.given_signs == {"Wind speed": -1, "Dust": 0}
    assert data.preset_signs == {"Temperature": 1, "Gas concentration": 1}
    with pytest.raises(InputError, match="legal limit"):
        load(minerisk.simulate_gas(), preset="gas", falling="Gas concentration")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_grades_against_most_of_a_preset_stop_training(seed):
    table = minerisk.simulate_goafs(60, seed)
    for upside_down in (
        lambda: load(table, preset="goaf", grades="descending"),
        lambda: load(table.assign(**{"Risk rank": 4 - table["Risk rank"]}), preset="goaf"),
    ):
        with pytest.raises(UnknownGradeOrder, match="upside down"):
            upside_down()
    load(table, preset="goaf", grades="descending", free=list(table.columns[2:-1]))
    # One factor against its direction is no cause to stop, and neither is a table of noise.
    table["Treatment rate (%)"] = 100 - table["Treatment rate (%)"]
    load(table, preset="goaf")
    table["Risk rank"] = np.random.default_rng(seed).permutation(table["Risk rank"])
    load(table, preset="goaf")


@pytest.mark.slow
def test_compare_gives_directions_to_auto_alone(past_sites):
    methods = ["auto", "pca-naive-bayes"]
    found = minerisk.compare(past_sites, **RISK, methods=methods, protocol="goaf", falling="noise")
    assert found.plain()["directions"]["noise"] == {"direction": "falling", "source": "given"}
    assert "no directions: pca-naive-bayes." in found.plain()["direction_notes"][0]


def test_a_papers_method_says_that_it_has_no_directions():
    model = minerisk.train(minerisk.simulate_gas(60), preset="gas", method="pca-naive-bayes")
    assert model.summary["directions"] == {}
    assert "have no directions" in render_report(model.training)
