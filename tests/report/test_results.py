"""Reports of real runs, on simulated tables."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.report import excerpts
from minerisk.report.pages import render_report
from minerisk.search.grid import GridSearch
from minerisk.tables.reader import open_table
from minerisk.workflow.comparison import compare
from minerisk.workflow.inspection import inspect
from minerisk.workflow.training import train


def sites(counts, seed=0):
    random = np.random.default_rng(seed)
    grade = random.permutation(np.repeat(np.arange(len(counts)), counts))
    noise = random.normal(size=(3, len(grade)))
    return pd.DataFrame(
        {"Span": grade + 0.5 * noise[0], "Depth": grade + 0.5 * noise[1], "Dip": noise[2]}
        | {"Grade": grade}
    )


@pytest.fixture(scope="module")
def model():
    return train(sites([61, 91, 9, 9]), "Grade", grades="ascending")


@pytest.mark.slow
def test_each_grades_recall_stands_beside_always_guessing_the_commonest(model):
    page = render_report(model.training)
    recalls = re.findall(r'"Recognised \(recall\)"><span>(\d+%)', page)
    assert recalls == [f"{rate.estimate:.0%}" for rate in model.training.scores.recall.values()]
    assert re.findall(r'"Recognised by guessing"><span>(\d+)%', page) == ["0", "100", "0", "0"]


@pytest.mark.slow
def test_shuffled_labels_are_reported_as_no_skill_above_the_grades_too():
    table = sites([60, 60, 60])
    table["Grade"] = np.random.default_rng(1).permutation(table["Grade"])
    shuffled = train(table, "Grade", grades="ascending")
    assert "This model has no skill" in render_report(shuffled.training)
    page = render_report(shuffled.assess(open_table(table.head())))
    assert page.index("This model has no skill") < page.index("Sites by action grade")


def test_graded_sites_come_most_dangerous_first_and_a_long_table_stays_small(model):
    table = sites([4000, 900, 50, 50], seed=2).drop(columns="Grade")
    table.insert(0, "Name", [f"<b>S{row}" for row in range(len(table))])
    graded = model.assess(open_table(table), reasons=False)
    excerpt, actions = excerpts.most_dangerous(graded), graded.columns()["action_grade"].astype(str)
    assert [site.action for site in excerpt.sites[:200]] == sorted(actions, reverse=True)[:200]
    assert all(site.action == actions[int(site.row) - 2] for site in excerpt.sites)
    assert all(site.name == f"<b>S{int(site.row) - 2}" for site in excerpt.sites)
    assert excerpt.action_counts == actions.value_counts().to_dict()
    page = render_report(graded)
    assert "200 most dangerous of 5,000" in page and "<b>S" not in page
    assert len(page.encode()) < 300_000


def test_a_table_without_grades_or_their_order_has_a_report():
    table = sites([20, 20]).replace({"Grade": {0: "I", 1: "II"}})
    assert "Name the grade column" in render_report(inspect(table))
    assert "The order of the grades is unknown" in render_report(inspect(table, "Grade"))
    assert "Correlations" not in render_report(inspect(table[["Span", "Grade"]], "Grade"))


def test_a_model_of_two_rows_a_grade_has_a_report_that_doubts_it():
    assert "Too few sites" in render_report(
        train(sites([2, 2]), "Grade", grades="ascending", keep="Span,Depth").training
    )


def test_a_best_parameter_on_the_edge_of_the_space_is_said(monkeypatch):
    # A grid of two points a side holds only the corners of the space.
    monkeypatch.setattr("minerisk.search.grid.GridSearch", lambda: GridSearch(points=2))
    model = train(
        sites([15, 15]), "Grade", grades="ascending", method="grid-lssvm", keep="Span,Depth"
    )
    assert "The best C lies on the edge of the search space" in render_report(model.training)


def test_a_comparison_shows_every_method():
    page = render_report(
        compare(sites([30, 30]), "Grade", grades="ascending", methods=["lssvm", "pca-naive-bayes"])
    )
    assert re.findall(r'"Method"><span>([\w-]+)', page).count("lssvm") == 1
    assert page.count('class="matrix confusion"') == 2


@pytest.fixture(scope="module")
def graded(model):
    table = sites([4, 4, 2, 2], seed=3).drop(columns="Grade")
    names = {"Mine": "North", "Date": "2026-03-01", "Site": [f"S-{row}" for row in range(12)]}
    return model.grade(table.assign(**names)[[*names, *table]])


def listed(frame):
    cells = r'"Site">(.*?)<.*?class="chip".*?>(.*?)<'
    return re.findall(cells, render_report(frame), flags=re.S)


def test_a_graded_table_has_a_report_after_it_is_sorted_filtered_or_stored(graded, tmp_path):
    graded.to_parquet(tmp_path / "graded.parquet")
    stored = [pd.read_parquet(tmp_path / "graded.parquet"), pickle.loads(pickle.dumps(graded))]
    some = graded.sort_values("Dip").iloc[::2].reset_index(drop=True)
    for frame in (graded, *stored, some):
        assert dict(listed(frame)) == dict(zip(frame["Site"], frame["action_grade"], strict=True))
    assert "covers 6 of the 12 rows" in render_report(some)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: pd.DataFrame(frame.to_dict()), "which model graded it"),
        (lambda frame: frame.drop(columns="flags"), "lacks columns: flags"),
        (lambda frame: frame.assign(action_grade="9"), "0, 1, 2, 3"),
        (lambda frame: frame[:0], "at least one row"),
        (lambda frame: frame["flags"], "no report of a Series"),
    ],
)
def test_what_is_no_graded_table_gets_a_clear_error(graded, change, cause):
    with pytest.raises(InputError, match=cause):
        render_report(change(graded))


def test_the_list_comes_first_and_no_flagged_site_is_cut(model):
    table = sites([2000, 900, 50, 50], seed=2).drop(columns="Grade")
    table.insert(0, "Site", [f"S{row}x" for row in range(len(table))])
    table.loc[::2, "Dip"] = np.nan
    graded = model.grade(table, reasons=False)
    page = render_report(graded)
    assert set(graded["Site"][graded["flags"] != ""]) <= set(re.findall(r"S\d+x", page))
    assert page.index("The other flagged sites") < page.index("Graded right")
    assert len(page.encode()) < 500_000


def test_inspect_says_whether_a_table_is_ready_and_why():
    table = sites([30, 30])
    unordered, ready = inspect(table, "Grade"), inspect(table, "Grade", grades="ascending")
    assert (unordered.plain()["ready"], ready.plain()["ready"]) == (False, True)
    assert "--grades" in unordered.plain()["verdict"][1]
    assert "is not ready for training" in render_report(unordered)
    few = inspect(table[:30], "Grade", grades="ascending").plain()
    assert few["ready"] and "30 rows prove little" in few["verdict"][1]


def test_a_comparison_on_noise_opens_with_no_skill_and_names_each_rates_grade():
    table = sites([60, 60])
    table["Grade"] = np.random.default_rng(1).permutation(table["Grade"])
    page = render_report(compare(table, "Grade", grades="ascending", methods=["lssvm"]))
    assert "no skill" in re.search("<h2>(.*?)</h2>", page)[1]
    assert "Missed by the likely grade" in page and "Missed by the action grade" in page
    assert "Missed hazards" not in page
