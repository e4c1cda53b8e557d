import numpy as np
import pandas as pd
import pytest

from minerisk.web import what_if
from minerisk.workflow.presets.preset import load_preset

SITE = {"Dust": "4", "Temperature": "23", "Wind speed": "2", "Gas concentration": "0.6"}


def alone(model, answer, typed):
    """The action grade of one site, graded by itself."""
    site = {field.heading: typed[field.factor.name] for field in answer.fields}
    return model.grade(pd.DataFrame([site]), reasons=False)["action_grade"][0]


@pytest.mark.parametrize(
    "odd", [{}, {"Temperature": "2.3"}, {"Dust": "45"}, {"Wind speed": "2,5"}, {"Dust": "-999"}]
)
def test_a_band_shows_the_grade_that_each_value_would_get_alone(gas_model, odd):
    answer, random = what_if.answer(gas_model, SITE | odd, "en"), np.random.default_rng(0)
    assert len(answer.bands) == 4
    for name, band in answer.bands.items():
        for value in random.choice(list(band.grades), 3).tolist():
            assert band.grades[value] == alone(gas_model, answer, SITE | odd | {name: value})
        if band.marker is not None:
            under = [s.grade for s in band.stretches if s.low <= band.marker <= s.high]
            assert under == [answer.site["action_grade"]]


def test_a_band_changes_grade_exactly_at_a_legal_limit(gas_model):
    for typed in ("0.999", "1", "1.499", "1.5", "7"):
        answer = what_if.answer(gas_model, SITE | {"Gas concentration": typed}, "en")
        band = answer.bands["Gas concentration"]
        assert band.grades[float(typed)] == answer.site["action_grade"]
        assert all(s.grade == "4" for s in band.stretches if s.high > 1.5)
        assert all(s.grade >= "3" for s in band.stretches if s.high > 1)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_word_of_a_preset_is_offered(lang):
    for factor in (factor for factor in load_preset("goaf").factors if factor.codes):
        field = what_if._field(factor, None, "", [], lang)
        assert {*field.options, *field.options.values(), *field.synonyms} == set(factor.codes)
    assert list(field.options) == ["none", "boundary", "intermediate", "mixed"]


def test_a_presets_form_is_worded_in_chinese_and_grades_alike(gas_model):
    english, chinese = (what_if.answer(gas_model, SITE, lang) for lang in ("en", "zh"))
    assert [field.heading for field in chinese.fields][2:] == ["风速 (m/s)", "瓦斯 (%)"]
    assert chinese.bands == english.bands


def test_a_small_reading_on_the_page_is_in_the_unit_that_the_page_shows(gas_model):
    answer = what_if.answer(gas_model, SITE | {"Gas concentration": "0.02"}, "en")
    assert "limit" not in answer.site["flags"]


def test_trial_rows_do_not_cast_doubt_on_each_other(gas_model):
    rows = pd.DataFrame([SITE | {"Temperature": "2.3"}] * 9 + [SITE])
    together, apart = (gas_model.assess(rows, live=True, independent=own) for own in (False, True))
    assert together.predictions.flagged("other unit")[-1]
    assert not apart.predictions.flagged("other unit").any()
    assert apart.predictions.action[-1] == gas_model.assess(rows[-1:]).predictions.action[0]
