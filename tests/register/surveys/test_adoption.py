import pytest

import minerisk
from minerisk import InputError


def test_a_preview_stores_nothing_and_foretells_the_adoption(register, add, strict_model, grades):
    add({"A": 8, "B": 20, "C": 30})
    before = register.path.read_bytes()
    preview = register.preview(strict_model)
    assert register.path.read_bytes() == before
    assert [(c.site, c.before, c.after) for c in preview.sites] == [("B", "mid", "high")]
    assert register.adopt(strict_model).sites == preview.sites
    assert grades()["B"] == "high"
    assert register.models.get().name == "strict"
    assert [(r.model, r.status) for r in register.history("B").replaced] == [("stopes", "regraded")]
    assert add({"A": 8, "B": 20, "C": 30}, by=None).survey is None
    register.adopt("stopes")
    assert grades()["B"] == "mid"


@pytest.mark.parametrize("adopted", [False, True])
def test_the_ground_is_told_from_the_model(register, add, model, strict_model, adopted):
    add({"same": 20, "grew": 8, "shrank": 20, "steady": 30})
    later = {"same": 20, "grew": 30, "shrank": 8, "steady": 30}
    add(later, "2026-01-01", model if adopted else strict_model)
    if adopted:
        register.adopt(strict_model)
    causes = {c.site: c.cause for c in register.changes().sites}
    assert causes == {"same": "model", "grew": "ground", "shrank": "both"}


def test_other_grades_are_not_compared_by_label(register, add, two_grade_model, grades):
    add({"A": 10, "B": 10, "old": 20})
    register.decide("A", "QA", "wet", grade="mid")
    add({"A": 10, "B": 32}, "2026-01-01", two_grade_model)
    changes = {c.site: (c.after, c.direction, c.cause) for c in register.changes().sites}
    assert changes == {"B": ("caving", "worse", "both"), "A": ("stable", "rescaled", "model")}
    assert list(grades().items()) == [("B", "caving"), ("old", "mid"), ("A", "stable")]
    assert register.history("A").decisions[0].override == "lapsed"
    assert "several models" in str(register.worklist().cautions[-1])


def test_an_old_survey_does_not_bring_its_model_back(register, add, strict_model):
    add({"A": 20}, "2026-01-01", strict_model)
    add({"A": 20}, "2020-01-01")
    assert register.models.get().name == "strict"
    assert "now the one in use" in str(add({"A": 20}, "2027-01-01").notes[-1])
    assert register.models.get().name == "stopes"


def test_sites_that_a_model_cannot_read_keep_their_grade(register, add, past, grades):
    past = past.assign(Water=past["Depth (m)"] % 7)
    wet = minerisk.train(past, "Risk", grades="low,mid,high", keep="Span", method="lssvm")
    add({"A": 30, "B": 10})
    with pytest.raises(InputError, match="Water"):
        register.adopt(wet)
    add({"B": 30}, "2026-01-01", Water=3.0)
    adoption = register.adopt(wet)
    assert (adoption.kept, adoption.unchanged) == (1, 1)
    assert grades() == {"A": "high", "B": "high"}
    assert register.changes().sites[0].cause == "unknown"
