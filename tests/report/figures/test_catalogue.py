"""The figures and tables of real runs, against answers that are worked out apart from them."""

import io
import logging
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import fontManager

import minerisk
from minerisk.report.figures import fonts
from minerisk.report.figures.tables import sheets
from minerisk.report.wording import labels
from minerisk.tables.table import Upload

NAMES = ["$x_1$", "a$\\frac{$b", "_<b>&"]
GRADES = ["low", "mid", "high"]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    grade = random.permutation(np.arange(48) % 3)
    factors = pd.DataFrame(grade[:, None] + random.normal(size=(48, 3)), columns=NAMES)
    ids = [f"{row:04}" for row in range(48)]
    return factors.assign(Site=ids, Grade=np.array(GRADES)[grade])


@pytest.fixture(scope="module")
def study(table):
    methods = ["lssvm", "ga-lssvm"]
    return minerisk.compare(table, "Grade", grades=GRADES, methods=methods, protocol="gas")


@pytest.fixture(scope="module")
def figures(study):
    return minerisk.draw_figures(study)


def test_the_components_follow_the_goaf_papers_formula(table, study):
    tables, X = minerisk.make_tables(study), table[NAMES]
    pd.testing.assert_frame_equal(tables["correlations"], X.corr(), check_names=False)
    eigenvalues = np.linalg.eigvalsh(X.corr())[::-1]
    np.testing.assert_allclose(tables["eigenvalues"]["Eigenvalue"], eigenvalues)
    np.testing.assert_allclose(tables["eigenvalues"]["Share of variance"], eigenvalues / 3)
    expected = (X - X.min()) / (X.max() - X.min()) @ tables["loadings"]
    scores = tables["component-scores"]
    np.testing.assert_allclose(scores[expected.columns], expected)
    assert scores[["Site", "Grade"]].values.tolist() == table[["Site", "Grade"]].values.tolist()


def test_the_test_samples_add_up_to_each_splits_accuracy(table, study):
    tables = minerisk.make_tables(study)
    samples, comparison = tables["test-samples"], tables["comparison"]
    truth = table.set_index("Site")["Grade"]
    assert samples["True grade"].tolist() == truth[samples["Site"]].tolist()
    assert len(comparison) == 8 and comparison["Kernel width σ"].gt(0).all()
    for (split, method), accuracy in comparison["Accuracy"].items():
        own = samples.loc[split]
        assert accuracy == pytest.approx((own[method] == own["True grade"]).mean())


def test_the_gas_papers_figures_show_the_tables_numbers(study, figures):
    tables = minerisk.make_tables(study)
    best, mean = (line.get_ydata() for line in figures["search-ga-lssvm"].axes[0].lines)
    np.testing.assert_array_equal(np.c_[best, mean], tables["search"])
    assert (np.array(mean) <= np.array(best) + 1e-12).all() and mean[0] < best[0]
    actual, given = (line.get_ydata() for line in figures["predicted-lssvm"].axes[0].lines)
    first = tables["test-samples"].loc[1]
    drawn = sorted((GRADES[a], GRADES[g]) for a, g in zip(actual, given, strict=True))
    assert drawn == sorted(zip(first["True grade"], first["lssvm"], strict=True))


def test_a_figure_fits_a_column_and_users_text_stays_editable_text(figures):
    assert {round(figure.get_figwidth() * 25.4) for figure in figures.values()} == {85}
    figures["correlations"].savefig(svg := io.BytesIO(), format="svg")
    texts = [each.text for each in ElementTree.fromstring(svg.getvalue()).iterfind(".//{*}text")]
    assert {f"X{j + 1} {name}" for j, name in enumerate(NAMES)} <= set(texts)
    figures["scree"].savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


def test_a_character_without_a_font_is_named_once(table, caplog, monkeypatch):
    latin = [font for font in fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(fontManager, "ttflist", latin)
    monkeypatch.setattr(fonts, "_add_new_fonts", lambda: False)
    with caplog.at_level(logging.WARNING, "minerisk"):
        minerisk.draw_figures(minerisk.inspect(table.rename(columns={NAMES[0]: "a深"})))
    assert caplog.text.count("No installed font has the characters 深") == 1


def test_chinese_gets_a_font_that_has_it(table):
    if fonts.fonts_for("特征值").missing:
        pytest.skip("No Chinese font is installed.")
    scree = minerisk.draw_figures(minerisk.inspect(table), "zh")["scree"]
    label = scree.axes[0].yaxis.label
    assert label.get_text() == "特征值" and not scree.missing_characters
    assert any(not fonts._lacking(name, set("特征值")) for name in label.get_fontfamily()[:-1])


def test_a_model_file_holds_nothing_for_each_row(table):
    model = minerisk.train(table, "Grade", grades=GRADES, method="lssvm")
    loaded = minerisk.load(Upload("a.model", model.to_bytes()))
    lost = minerisk.make_tables(model).keys() - minerisk.make_tables(loaded).keys()
    assert lost == {"component-scores", "test-samples"} and "details" not in model.summary


def test_names_that_differ_only_in_the_middle_stay_apart():
    cut = labels([f"{'left ' * 20}{word}{' right' * 20}" for word in "abc"], 20, 2)
    assert len(set(cut)) == 3
    assert all(len(lines := each.split("\n")) <= 2 and max(map(len, lines)) <= 20 for each in cut)


def test_what_has_no_figures_gets_a_clear_error(table):
    with pytest.raises(minerisk.InputError, match="A DataFrame has no figures"):
        minerisk.draw_figures(table)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_table_has_a_title_of_its_own_that_can_name_a_sheet(study, trained, lang):
    for summary in (study, trained()):
        titles = [sheet.title.render(lang) for sheet in sheets(summary)]
        assert len(set(titles)) == len(titles)
        assert all(re.fullmatch(r"[^][:*?/\\]{1,31}", title) for title in titles)
