import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import minerisk
from minerisk import InputError


def test_an_override_moves_the_site_and_shows_the_models_grade(register, add, grades):
    add({"A": 30, "B": 10, "C": 20})
    register.decide("a", "QA", "backfilled", grade="LOW")
    register.decide("B", "HR", "cracks", grade="high")
    register.decide("B", "HR", "a later note")
    assert list(grades().items()) == [("B", "high"), ("C", "mid"), ("A", "low")]
    first = register.worklist().sites[0]
    assert (first.model_grade, first.override.note) == ("low", "cracks")
    register.decide("B", "HR", "only the lining", grade="low")
    assert grades(only="overridden") == {"A": "low"}


@pytest.mark.parametrize(
    ("first", "override", "later", "after"),
    [
        (20, "low", [("2026", 20)], "low"),
        (20, "low", [("2026", 30)], "high"),
        (20, "low", [("2025", 30)], "high"),  # A correction counts.
        (20, "low", [("2020", 30)], "low"),  # An old survey does not.
        (20, "low", [("2026", 30), ("2027", 20)], "mid"),  # It does not come back.
        (26, "low", [("2026", 31)], "high"),  # Worse within the highest grade.
        (30, "low", [("2026", 900)], "high"),
        (10, "high", [("2026", 20)], "high"),  # A worse survey never lowers a site.
        (10, "mid", [("2026", 30)], "high"),
    ],
)
def test_an_override_lapses_when_a_survey_is_worse(
    register, add, grades, first, override, later, after
):
    add({"A": first})
    register.decide("A", "QA", "seen", grade=override)
    for year, span in later:
        add({"A": span}, f"{year}-01-01")
    assert grades() == {"A": after}
    status = register.history("A").decisions[0].override
    assert status == ("in force" if after == override else "lapsed")


def test_no_override_is_below_a_legal_limit(register, grades):
    model = minerisk.load(Path(__file__).parents[1] / "stored/format-1/gas-auto.model")
    readings = minerisk.simulate_gas(2).assign(Site=["A", "B"])
    (gas,) = readings.filter(like="Gas")
    register.add(readings.assign(**{gas: [1.2, 0.9]}), model, date="2025-01-01")
    with pytest.raises(InputError, match=r"legal limit.* below 3"):
        register.decide("A", "QA", "fine", grade=2)
    assert not register.history("A").decisions
    register.decide("B", "QA", "fine", grade=0)
    register.add(readings.assign(**{gas: [1.2, 1.0]}), date="2026-01-01")
    assert int(grades()["B"]) >= 3


def test_a_decision_stays_open_with_its_due_date_until_it_is_done(register, add, grades):
    add({"A": 30, "B": 30})
    register.decide("A", "QA", "backfill", due="2020-05-01")
    register.decide("A", "HR", "ordered")
    (entry,) = register.worklist(only="overdue").sites
    assert (entry.decision.note, entry.due, entry.overdue) == ("ordered", "2020-05-01", True)
    assert list(grades(search="BACKF")) == ["A"]
    register.decide("A", "QA", "filled", done=True)
    assert not grades(only="open")
    assert [d.note for d in register.history("A").decisions] == ["backfill", "ordered", "filled"]
    with closing(sqlite3.connect(register.path)) as db:
        for change in ("DELETE FROM decisions", "UPDATE decisions SET note = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
                db.execute(change)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"site": "North 2"}, "nearest .* 'North 1'"),
        ({"by": " "}, "needs the name"),
        ({"grade": "4"}, "low, mid, high"),
        ({"due": "soon"}, "not a date"),
        ({"note": "\udcff"}, "cannot be stored"),
    ],
)
def test_a_faulty_decision_is_refused(register, add, given, cause):
    add({"North 1": 30})
    with pytest.raises(InputError, match=cause):
        register.decide(**{"site": "North 1", "by": "QA", "note": "seen"} | given)
    assert not register.history("North 1").decisions


def test_a_grade_may_be_any_of_the_presets_words_for_it(register, grades):
    sites = minerisk.simulate_goafs(60)
    model = minerisk.train(sites, preset="goaf", method="lssvm")
    register.add(sites[:1], model, date="2025-01-01")
    for word, grade in (("高", "3"), ("Medium risk", "2"), ("LOW", "1"), ("高风险", "3")):
        register.decide(sites["Site"][0], "Li", "seen", grade=word)
        assert list(grades().values()) == [grade]


@pytest.mark.slow
def test_an_override_lapses_when_a_site_that_was_surely_dangerous_gets_worse(
    register, past, add, grades
):
    model = minerisk.train(past, "Risk", grades="low,mid,high", keep="Span", rising=["Span"])
    add({"A": 35, "B": 35}, by=model)
    for site in "AB":
        register.decide(site, "Li", "seen", grade="low")
    add({"A": 38, "B": 35.5}, "2026-01-01", by=model)
    assert grades() == {"A": "high", "B": "low"}
