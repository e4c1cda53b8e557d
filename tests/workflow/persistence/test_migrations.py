"""Files of the released format 1, with the grades and summaries that the release gave for them."""

import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.report.pages import render_report
from minerisk.tables.table import Upload
from minerisk.workflow.methods import METHODS
from minerisk.workflow.persistence import migrations

STORED = Path(__file__).parents[2] / "stored" / "format-1"


@pytest.fixture(params=["gas-auto", *METHODS])
def stored(request):
    return STORED / f"{request.param}.model"


def holds(whole, part):
    """Whether JSON values hold all of ``part``. Later releases may add keys."""
    if isinstance(part, dict):
        return all(holds(whole[key], own) for key, own in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_it_keeps_its_probabilities_and_lowers_no_action_grade(stored):
    labels = {"likely_grade": str, "action_grade": str}
    released = pd.read_csv(stored.with_suffix(".csv"), dtype=labels)
    model = minerisk.load(stored)
    graded = model.grade(released.loc[:, :"likely_grade"].iloc[:, :-1])
    columns = ["likely_grade", *released.filter(like="p_")]
    pd.testing.assert_frame_equal(graded[columns], released[columns], atol=3e-6, rtol=0)
    rise = graded.action_grade.map(model.grades.index) - released.action_grade.map(
        model.grades.index
    )
    assert (rise >= 0).all()
    assert (rise[graded["flags"] == ""] == 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_it_keeps_its_summary_and_report_also_once_saved_again(stored, lang):
    released = json.loads(stored.with_suffix(".json").read_text(encoding="utf-8"))[lang]
    model = minerisk.load(stored)
    again = minerisk.load(Upload("again.model", model.to_bytes()))
    assert holds(model.training.plain(lang), released)
    assert again.training.plain(lang) == model.training.plain(lang)
    if stored.stem in ("gas-auto", "pca-de-svm"):
        text = html.unescape(re.sub("<[^>]*>", "", render_report(model.training, lang)))
        assert released["validation"] in text
        assert not re.search(r"\{[a-z]+\}", text)


def test_a_failed_migration_is_not_called_damage(monkeypatch):
    monkeypatch.delitem(migrations._FORMAT_1_CLASSES, "Trees")
    with pytest.raises(InputError, match="is whole, but could not be converted from format 1"):
        minerisk.load(STORED / "auto.model")


def test_a_damaged_file_of_format_1_is_called_damaged():
    content = bytearray((STORED / "auto.model").read_bytes())
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(InputError, match="is damaged"):
        minerisk.load(Upload("site.model", bytes(content)))
